"""What stands in a secret's place. Within an attempt, each secret has a mask of its own."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress

from evalpress.masking.encoded import url_forms

MASK = "[REDACTED]"
MASK_START = MASK[:-1]
ANY_MASK = re.compile(r"\[REDACTED(?:-[0-9]{1,9})?\]")
_LONGEST_MASK = len(MASK) + 10

_ORDINARY = re.compile(r".{0,3}|\d{4}|[\d.,]{0,5}\.\d*|[\W_]*")
_LONGEST_WORD = 15
_UNPRONOUNCEABLE = re.compile(r"[b-df-hj-np-tv-xz]{6}|^[b-df-hj-np-tv-xz]+$", re.IGNORECASE)
_ESCAPE = re.compile(r"\\[nrtbf]|\\u[0-9a-fA-F]{4}|%[0-9A-Fa-f]{2}|\[[0-9;]*m")
_ESCAPE_END = re.compile(rf"(?:{_ESCAPE.pattern})\Z")
_WORD = re.compile(r"[A-Za-z0-9]+")
_FEW = 32

Replacement = tuple[int, int, str]
"""A span, and the mask for it."""


class Masks:
    """One attempt's masks, numbered in the order in which their secrets were found, which tells nothing of a value."""

    def __init__(self) -> None:
        self.by_secret: dict[str, str] = {}
        self._by_spelling: dict[str, str] = {}
        self._by_last_word: dict[str, list[str]] = {}
        self._taken: set[str] = set()
        self._number = 1

    def reserve(self, json_bytes: bytes) -> None:
        """Text that was masked before has masks whose secrets are unknown, so no other secret may get them."""
        if MASK_START.encode() in json_bytes:
            self._taken.update(ANY_MASK.findall(json_bytes.decode("latin-1")))

    def of(self, secret: str) -> str:
        value = _unescaped(secret)
        if value not in self.by_secret:
            while (mask := MASK if self._number == 1 else f"{MASK_START}-{self._number}]") in self._taken:
                self._number += 1
            self._taken.add(mask)
            self.by_secret[value] = mask
            for spelling in {secret, *_spellings(value)} if _is_telling(value) else ():
                self._by_spelling[spelling] = mask
                self._by_last_word.setdefault(["", *_WORD.findall(spelling)][-1], []).append(spelling)
        return self.by_secret[value]

    def repeats_in(self, text: str) -> Iterator[Replacement]:
        """Where a secret stands again, and not within a longer word or number."""
        for spelling in self._by_spelling if len(self._by_spelling) <= _FEW else self._possible_in(text):
            start = text.find(spelling)
            while start >= 0:
                end = start + len(spelling)
                if _stands_alone(text, start, end):
                    yield start, end, self._by_spelling[spelling]
                start = text.find(spelling, end)

    def _possible_in(self, text: str) -> list[str]:
        """An agent may try thousands of passwords, and to look for each in each text would take too long."""
        words = {"", *_WORD.findall(text), *_WORD.findall(_ESCAPE.sub(" ", text))}
        return [spelling for word in words for spelling in self._by_last_word.get(word, ())]


def mask_around(text: str, position: int) -> tuple[int, int]:
    """The span of the mask that the position lies within, or an empty span at the position."""
    near = ANY_MASK.finditer(text, max(0, position - _LONGEST_MASK), position + _LONGEST_MASK)
    return next((mask.span() for mask in near if mask.start() < position < mask.end()), (position, position))


def _unescaped(secret: str) -> str:
    """One that was found in JSON within text is the same secret as outside it."""
    with suppress(ValueError):
        return str(json.loads(f'"{secret}"')) if "\\" in secret else secret
    return secret


def _spellings(value: str) -> set[str]:
    in_json = {json.dumps(value, ensure_ascii=ascii_only)[1:-1] for ascii_only in (False, True)}
    return {value, *in_json, *(() if value.isalnum() else url_forms(value.encode(errors="surrogatepass")))}


def _is_telling(value: str) -> bool:
    """To mask an ordinary word or a small number everywhere would spoil the text, and let it be read from the gaps."""
    is_word = value.isalpha() and len(value) <= _LONGEST_WORD and (value[1:] == value[1:].lower() or value.isupper())
    if is_word and not _UNPRONOUNCEABLE.search(value):
        return False
    return not (_ORDINARY.fullmatch(value) or MASK_START in value or value in MASK or "\n" in value or "\r" in value)


def _stands_alone(text: str, start: int, end: int) -> bool:
    before, after = text[max(0, start - 12) : start], text[end : end + 1]
    if text[start:end].isdigit() and re.search(r"\d\.\Z", before):
        return False
    goes_back = _joins(before[-1:], text[start]) and not _ESCAPE_END.search(before)
    return not (goes_back or _joins(text[end - 1], after) or mask_around(text, start)[0] < start)


def _joins(one: str, other: str) -> bool:
    """Only in ASCII, since Chinese and Japanese put no space around a word."""
    return len(pair := one + other) == 2 and pair.isascii() and pair.isalnum()
