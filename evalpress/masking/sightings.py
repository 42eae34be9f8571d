"""The secrets that masking has seen in one place, and the pieces of them that turn up nearby.

A piece has lost what gave its secret away: an id keeps the value of `api_key` without its name, and in lower case.
"""

import re
import string
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

from evalpress.errors import RecordError
from evalpress.masking.derived import KIND, SLUG
from evalpress.masking.encoded import base64_forms, url_forms
from evalpress.masking.literals import has_random_run
from evalpress.masking.masks import ANY_MASK, MASK, Masks, Replacement

TOO_DEEP = "A value is nested too deeply to be searched for secrets. Flatten it."
SHORTEST_PIECE = 12
_ANCHOR = SHORTEST_PIECE // 2
"""Every piece holds one of the blocks of this size into which its secret divides."""
_FOLDED = str.maketrans(string.ascii_uppercase + string.punctuation + " ", string.ascii_lowercase + "-" * 33)
_MAY_BE_BASE64 = re.compile(r"[A-Za-z0-9+/_-]{15}")


class _Keys(NamedTuple):
    """The secrets' spellings, folded, with their masks. Folding also makes the two alphabets of base64 one."""

    plain: dict[str, str]
    in_urls: dict[str, str]
    in_base64: dict[str, str]

    def possible_in(self, text: str) -> dict[str, str]:
        in_base64 = self.in_base64 if self.in_base64 and _MAY_BE_BASE64.search(text) else {}
        return in_base64 | (self.in_urls if "%" in text else {}) | self.plain


class Sightings(Counter[str]):
    """How many secrets of each kind were masked, and their values, which must never be stored.

    With an attempt's `masks`, each secret gets its own, and is masked wherever it stands. Ids and headers have none,
    since they must come out alike in every run, whatever else was found there.
    """

    def __init__(self, secrets: set[str] | None = None, masks: Masks | None = None) -> None:
        super().__init__()
        self.secrets = set() if secrets is None else secrets
        self._masks = masks

    def add(self, kind: str, secret: str) -> str:
        """Returns its mask."""
        self[kind] += 1
        self.secrets.add(secret)
        return self._mask_of(secret)

    def mask_pieces(self, value: Any) -> Any:
        """A copy of text or a JSON value without pieces of the secrets, or the value itself if it has none."""
        if not self.secrets:
            return value
        keys = _Keys({}, {}, {})
        for secret in sorted(self.secrets):
            for word in ANY_MASK.sub(" ", secret).split():
                if len(word) >= SHORTEST_PIECE and has_random_run(word):
                    mask, folded = self._mask_of(secret), word.translate(_FOLDED)
                    keys.plain.update({folded: mask, re.sub("-+", "-", folded): mask})
                    for known, forms in ((keys.in_urls, url_forms), (keys.in_base64, base64_forms)):
                        spellings = sorted(forms(word.encode(errors="surrogatepass")))
                        known.update({form.translate(_FOLDED): mask for form in spellings})
        try:
            return self._masked(value, keys)
        except RecursionError:
            raise RecordError(TOO_DEEP) from None

    def _mask_of(self, secret: str) -> str:
        return self._masks.of(secret) if self._masks else MASK

    def _masked(self, value: Any, keys: _Keys) -> Any:
        if isinstance(value, str):
            return self._masked_text(value, keys.possible_in(value))
        masked: Any = value
        if isinstance(value, list):
            masked = [self._masked(item, keys) for item in value]
        elif isinstance(value, dict):
            names = [self._masked(name, keys) for name in value]
            if len(set(names)) < len(names):  # Keys that differed only in a secret stay apart.
                names = [name if name in value else f"{name} ({place})" for place, name in enumerate(names, 1)]
            masked = dict(zip(names, (self._masked(item, keys) for item in value.values()), strict=True))
        return value if masked == value else masked

    def _masked_text(self, text: str, keys: dict[str, str]) -> str:
        repeats = self._masks.repeats_in(text) if self._masks else ()
        found = [*repeats, *_pieces(text, keys), *self._words_in_slug(text)]
        if not found:
            return text
        kept, position = [], 0
        for start, end, mask in sorted(found, key=lambda each: (each[0], -each[1])):
            if start >= position:
                kept += [text[position:start], mask]
                self[KIND] += 1
            position = max(position, end)
        return "".join([*kept, text[position:]])

    def _words_in_slug(self, text: str) -> Iterator[Replacement]:
        """A slug is made of the case's own text, so there a short or wordy secret is no coincidence."""
        if len(text) > 200 or not (slug := SLUG.fullmatch(text)):
            return
        words = f"-{slug[1]}-"
        for secret in sorted(self.secrets):
            spelled = "-{}-".format("-".join(re.findall(r"\w+", secret.lower())))
            for start in (dash.start() for dash in re.finditer("-", words)):
                rest = words[start:-1]
                if len(spelled) > 4 and words.startswith(spelled, start):
                    yield start, start + len(spelled) - 2, self._mask_of(secret)
                elif len(rest) > _ANCHOR and spelled.startswith(rest):
                    yield start, len(slug[1]), self._mask_of(secret)


def _pieces(text: str, keys: dict[str, str]) -> Iterator[Replacement]:
    if len(text) < SHORTEST_PIECE or not keys:
        return
    folded = text.translate(_FOLDED)
    for key, mask in keys.items():
        for offset in range(0, len(key) - _ANCHOR + 1, _ANCHOR):
            at = folded.find(key[offset : offset + _ANCHOR])
            while at >= 0:
                before = _shared_length(folded[max(0, at - offset) : at][::-1], key[:offset][::-1])
                after = _shared_length(folded[at : at + len(key) - offset], key[offset:])
                if before + after >= SHORTEST_PIECE:
                    yield at - before, at + after, mask
                at = folded.find(key[offset : offset + _ANCHOR], at + after)


def _shared_length(one: str, other: str) -> int:
    return next(
        (place for place, pair in enumerate(zip(one, other, strict=False)) if pair[0] != pair[1]),
        min(len(one), len(other)),
    )
