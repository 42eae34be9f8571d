"""What a masking rule is, and the pieces of pattern that rules share.

A rule reads UTF-8 bytes and answers in byte offsets. Hyperscan screens all text by the rules' hints, and `re` searches
only what passes. A pattern that serves as both may hold a simple look-ahead, `(?!words)`, that changes no answer and
only saves `re` from reading the same text again and again.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from typing import NamedTuple

# Text often holds JSON, or JSON within JSON, so these also match their own escaped forms.
BLANK = r"(?:[ \t]|\\+t)"
QUOTE = r"""(?:\\*["'`])"""
WORD_START = r"(?:^|[^A-Za-z0-9]|\\[nrtbf]|\\u[0-9a-fA-F]{4}|%[0-9A-Fa-f]{2}|\[[0-9;]*m)"

Span = tuple[int, int]


class Rule(NamedTuple):
    kind: str
    hint: str
    """A pattern that matches the JSON of every text in which `find` finds something."""
    find: Callable[[bytes], Iterable[Span]]


def pattern_rule(kind: str, pattern: str, accept: Callable[[str], bool] | None = None, hint: str | None = None) -> Rule:
    """A rule that masks the pattern's one group, wherever `accept` agrees."""

    def find(data: bytes) -> Iterator[Span]:
        for start, end in spans(pattern, data, group=1):
            if accept is None or accept(data[start:end].decode("latin-1")):
                yield start, end

    return Rule(kind, hint or pattern, find)


def spans(pattern: str, data: bytes, group: int = 0) -> Iterator[Span]:
    return (match.span(group) for match in _compiled(pattern).finditer(data))


def literal(data: bytes) -> str:
    return "".join(f"\\x{byte:02x}" for byte in data)


@cache
def _compiled(pattern: str) -> re.Pattern[bytes]:
    return re.compile(pattern.encode())
