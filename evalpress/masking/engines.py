"""The two ways to run the masking rules' patterns over bytes. Both give the same answers.

Patterns are written for RE2, but may hold a simple look-ahead, `(?!words)`, that changes no answer and only saves a
backtracking search from reading the same text again and again.
"""

import re
from collections.abc import Callable
from functools import cache, lru_cache
from importlib.util import find_spec
from typing import Any, NamedTuple

HintMatcher = Callable[[bytes], list[int] | None]

_LOOK_AHEAD = re.compile(r"\(\?![^()]*\)")
_SET_OR_ESCAPE = re.compile(r"\[(?:\\.|[^\]\\])+\]|\\.")
_ASCII_SETS = {r"\w": "0-9A-Za-z_", r"\d": "0-9", r"\s": r"\t\n\f\r "}


class Engine(NamedTuple):
    compile: Callable[[str], Any]
    """Gives an object with `finditer`, as `re.compile` does."""
    hint_matcher: Callable[[tuple[str, ...]], HintMatcher]


@cache
def _compile_for_re2(pattern: str) -> Any:
    import re2

    return re2.compile(_LOOK_AHEAD.sub("", pattern).encode(), _re2_options())


@lru_cache(maxsize=4)
def _re2_hint_matcher(hints: tuple[str, ...]) -> HintMatcher:
    """Kept, since it builds its automaton as it reads, and each job brings a new copy of the masker."""
    import re2

    matcher = re2.Set.SearchSet(_re2_options())
    for hint in hints:
        matcher.Add(_LOOK_AHEAD.sub("", hint).encode())
    matcher.Compile()
    match: HintMatcher = matcher.Match
    return match


def _re2_options() -> Any:
    import re2

    options = re2.Options()
    options.encoding = re2.Options.Encoding.LATIN1
    options.max_mem = 32 << 20
    options.log_errors = False
    return options


@cache
def _compile_for_re(pattern: str) -> re.Pattern[bytes]:
    return re.compile(_with_ascii_sets(pattern).encode())


def _portable_hint_matcher(hints: tuple[str, ...]) -> HintMatcher:
    """Hints read every byte of a root, for which `re` is far too slow. pydantic brings Rust's linear engine.

    Joined into one pattern they outgrow its automaton, and real text is then read a hundred times more slowly.
    """
    searches = [_rust_search(_with_ascii_sets(_LOOK_AHEAD.sub("", hint))) for hint in hints]

    def match(data: bytes) -> list[int] | None:
        text = data.decode("latin-1")
        return [index for index, matches in enumerate(searches) if matches(text)] or None

    return match


@cache
def _rust_search(pattern: str) -> Callable[[str], bool]:
    from pydantic_core import SchemaValidator, core_schema

    return SchemaValidator(core_schema.str_schema(pattern=pattern, regex_engine="rust-regex")).isinstance_python


def _with_ascii_sets(pattern: str) -> str:
    r"""Spells out `\w`, `\d` and `\s` as RE2 means them. Each engine has its own idea of those."""

    def spelled(match: re.Match[str]) -> str:
        if match[0] in _ASCII_SETS:
            return f"[{_ASCII_SETS[match[0]]}]"
        return re.sub(r"\\.", lambda escape: _ASCII_SETS.get(escape[0], escape[0]), match[0])

    return _SET_OR_ESCAPE.sub(spelled, pattern)


RE2 = Engine(_compile_for_re2, _re2_hint_matcher)
PORTABLE = Engine(_compile_for_re, _portable_hint_matcher)
# google-re2 is optional, because it has no wheel for musl.
ENGINE = RE2 if find_spec("re2") else PORTABLE
