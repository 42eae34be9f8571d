"""Masks text and JSON values. One pass over a value's JSON clears nearly all of them without a walk."""

import hashlib
import json
import os
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from functools import cache
from typing import Any, TypeVar, cast

import orjson

from evalpress.errors import EvalpressError, RecordError
from evalpress.masking.assignments import ASSIGNMENT_RULES, KIND
from evalpress.masking.derived import DERIVED_RULES
from evalpress.masking.environment import environment_rule, secret_values
from evalpress.masking.masks import ANY_MASK, mask_around
from evalpress.masking.neighbours import NEIGHBOUR_RULES
from evalpress.masking.screen import screen_for
from evalpress.masking.secret_names import Name, classify, classify_field, secret_start
from evalpress.masking.shapes import SHAPE_RULES
from evalpress.masking.sightings import TOO_DEEP, Sightings
from evalpress.version import __version__

Value = TypeVar("Value")
Hit = tuple[int, int, str]

_LINE = re.compile(r"[^\r\n]+")
_LEADING_LITERAL = re.compile(r"(?:\\b|\^)?((?:[\w:/@=-](?![?*{]))+)[^|]*", re.ASCII)
_VALUE_KEYS = ("value", "stringValue", "Value")
_NAME_KEYS = ("name", "key", "Name", "Key")
_SCREENED_DEPTH = 2
_FIXED_RULES = (*SHAPE_RULES, *ASSIGNMENT_RULES, *NEIGHBOUR_RULES, *DERIVED_RULES)
_FIXED_HINTS = tuple(rule.hint for rule in _FIXED_RULES)


class Masker:
    """Replaces secrets with `[REDACTED]`.

    `patterns` are further regular expressions; where one has a group named `secret`, only that is masked. The values
    of the secret variables in `environment` are masked wherever they appear.
    """

    def __init__(self, patterns: Iterable[str] = (), environment: Mapping[str, str] = os.environ) -> None:
        self.__setstate__((tuple(patterns), secret_values(environment)))

    def __getstate__(self) -> tuple[tuple[str, ...], tuple[str, ...]]:
        return self._state

    def __setstate__(self, state: tuple[tuple[str, ...], tuple[str, ...]]) -> None:
        self._state = patterns, values = state
        self._patterns = [_compile(pattern) for pattern in patterns]
        self._rules = (*_FIXED_RULES, *map(environment_rule, values))
        self._own_hints = (*(rule.hint for rule in self._rules[len(_FIXED_RULES) :]), *map(_hint_for, patterns))

    @property
    def fingerprint(self) -> str:
        """A digest of all that masking depends on. It covers secrets, so it belongs in a cache and not in a site."""
        values = self._state[1]
        return hashlib.sha256(json.dumps([self.rules_digest, values and _slow_digest(values)]).encode()).hexdigest()

    @property
    def rules_digest(self) -> str:
        """Of all but the secret variables."""
        return hashlib.sha256(json.dumps([__version__, self._state[0]]).encode()).hexdigest()

    def may_hold_variable(self, json_bytes: bytes) -> bool:
        """As `may_hold_secret`, for the values of the secret variables alone."""
        return any(hit < len(self._rules) for hit in self._own_hits(json_bytes))

    def may_hold_secret(self, json_bytes: bytes) -> bool:
        """False if `mask` would leave alone the value that orjson wrote as these bytes."""
        return bool(self._hints(json_bytes))

    def mask(self, value: Value, found: Sightings) -> Value:
        """A masked copy of text or a JSON value, or the value itself if it is clean.

        Its secrets are added to `found`. What is left of any secret there is masked too.
        """
        return self.finish(self.search(value, found), found)

    def finish(self, searched: Value, found: Sightings) -> Value:
        """The second half of `mask`. A masked piece changes its neighbours' context, so those are searched again."""
        while (masked := found.mask_pieces(searched)) is not searched:
            if (searched := self.search(masked, found)) is masked:
                break
        return searched

    def search(self, value: Value, found: Sightings) -> Value:
        """The first half of `mask`, which takes only what the rules find in this value."""
        try:
            return cast(Value, self._walk(value, found, None, 0))
        except RecursionError:
            raise RecordError(TOO_DEEP) from None

    def _walk(self, value: Any, found: Sightings, name: Name | None, depth: int) -> Any:
        """`name` is the class of the secret name that the value is given to, if it is."""
        if isinstance(value, str):
            return self._mask_string(value, found, name)
        if not isinstance(value, dict | list | tuple):
            if name is Name.PASSWORD and isinstance(value, int) and value >= 1000:
                return found.add(KIND, str(value))
            return value
        # Deeper down, screening each container would read the same bytes once for every level.
        if name is None and depth <= _SCREENED_DEPTH and not self._hints_in(value):
            return value
        if isinstance(value, dict):
            return self._mask_dict(value, found, name, depth + 1)
        items = []
        for index, item in enumerate(value):
            items.append(self._walk(item, found, name or _name_before(value, index), depth + 1))
        return value if all(new is old for new, old in zip(items, value, strict=True)) else items

    def _mask_dict(self, value: dict[Any, Any], found: Sightings, name: Name | None, depth: int) -> dict[Any, Any]:
        masked: dict[Any, Any] = {}
        repeats: Counter[str] = Counter()
        is_changed = False
        for key, item in value.items():
            new_key, item_name = key, None
            if isinstance(key, str):
                new_key = self._mask_text(key, found)
                item_name = (name or _name_in_pair(value)) if key in _VALUE_KEYS else classify_field(key, item, name)
            if new_key is not key:
                plain = new_key
                while new_key in masked or new_key in value:  # Keys that differed only in a secret stay apart.
                    repeats[plain] += 1
                    new_key = f"{plain} ({repeats[plain] + 1})"
            masked[new_key] = new_item = self._walk(item, found, item_name, depth)
            is_changed = is_changed or new_key is not key or new_item is not item
        return masked if is_changed else value

    def _mask_string(self, text: str, found: Sightings, name: Name | None) -> str:
        start = None if name is None else secret_start(name, text)
        if start is not None:
            text = _replace(text, [(start, len(text), KIND)], found)
        return self._mask_text(text, found)

    def _mask_text(self, text: str, found: Sightings) -> str:
        # A mask changes its neighbours' context, so go on until nothing more is found.
        while (hits := self._hints_in(text)) and (masked := self._mask_once(text, hits, found)) != text:
            text = masked
        return text

    def _mask_once(self, text: str, hits: Iterable[int], found: Sightings) -> str:
        data = text.encode(errors="surrogatepass")
        # A variable's value is named as that, unless it has a shape of its own.
        order = sorted(hits, key=lambda hit: hit if hit < len(_FIXED_RULES) else len(SHAPE_RULES) - 0.5)
        rules = [self._rules[index] for index in order if index < len(self._rules)]
        if findings := [(start, end, rule.kind) for rule in rules for start, end in rule.find(data)]:
            text = _from_bytes(_replace(data.decode("latin-1"), findings, found, is_bytes=True))
        for pattern in self._patterns:
            group = "secret" if "secret" in pattern.groupindex else 0
            text = _replace(text, [(*match.span(group), "custom pattern") for match in pattern.finditer(text)], found)
        return text

    def _hints(self, json_bytes: bytes) -> list[int]:
        return screen_for(_FIXED_HINTS, is_kept=True).hits(json_bytes) + self._own_hits(json_bytes)

    def _own_hits(self, json_bytes: bytes) -> list[int]:
        return screen_for(self._own_hints, first_number=len(_FIXED_RULES)).hits(json_bytes) if self._own_hints else []

    def _hints_in(self, value: Any) -> Iterable[int] | None:
        try:
            return self._hints(orjson.dumps(value))
        except TypeError:  # Lone surrogates, huge integers and the like: try every rule.
            return range(len(self._rules))


def _replace(text: str, findings: list[Hit], found: Sightings, *, is_bytes: bool = False) -> str:
    """Masks each line of each finding. Findings that overlap count as one, of the kind that comes first."""
    merged: list[Hit] = []
    for start, end, kind in sorted(findings, key=lambda finding: finding[0]):
        if merged and start < merged[-1][1]:
            merged[-1] = (merged[-1][0], max(end, merged[-1][1]), merged[-1][2])
        elif start < end:
            merged.append((start, end, kind))
    pieces, position = [], 0
    for start, end, kind in merged:
        start, end = max(position, mask_around(text, start)[1]), mask_around(text, end)[0]
        secret = text[start:end]
        if ANY_MASK.sub("", secret).strip("\r\n"):
            mask = found.add(kind, _from_bytes(secret) if is_bytes else secret)
            pieces += [text[position:start], _LINE.sub(mask, secret)]
            position = end
    return "".join([*pieces, text[position:]]) if pieces else text


def _from_bytes(latin_1: str) -> str:
    data = latin_1.encode("latin-1")
    try:
        return data.decode(errors="surrogatepass")
    except UnicodeDecodeError:  # A finding may end within a character.
        return data.decode(errors="replace")


def _name_before(items: list[Any] | tuple[Any, ...], index: int) -> Name | None:
    """The name in `["--api-key", value]`, or in a header's pair."""
    previous = items[index - 1] if index else None
    if not isinstance(previous, str) or not isinstance(items[index], str) or items[index].startswith("-"):
        return None
    is_header = len(items) == 2 and previous.lower().startswith(("authorization", "proxy-", "api-", "cookie", "x-"))
    return classify(previous) if previous.startswith("--") or is_header else None


def _name_in_pair(pair: dict[Any, Any]) -> Name | None:
    """The name in `{"name": "API_KEY", "value": value}`."""
    return next((classify(pair[key]) for key in _NAME_KEYS if isinstance(pair.get(key), str)), None)


@cache
def _slow_digest(secrets: tuple[str, ...]) -> str:
    """A cache may be read by others, for whom each guess must cost as much as one at a site's password."""
    return hashlib.pbkdf2_hmac("sha256", json.dumps(secrets).encode(), b"evalpress masking", 600_000).hex()


def _compile(pattern: str) -> re.Pattern[str]:
    try:
        return re.compile(pattern)
    except re.error as error:
        raise EvalpressError(f"masking.patterns: {pattern!r} is not a regular expression: {error}.") from error


def _hint_for(pattern: str) -> str:
    """The plain text that starts every match of a user's pattern. Without any, the hint matches everything."""
    match = _LEADING_LITERAL.fullmatch(pattern)
    return match[1] if match else ""
