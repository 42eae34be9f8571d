"""Secrets in text that was lower-cased, joined with dashes or cut short, as ids and shortened reasons are.

These rules need no other copy of the secret, so they also work on a results branch, where that copy is masked.
"""

import re
from collections.abc import Iterator

from evalpress.masking.literals import has_random_run, is_random
from evalpress.masking.rules import WORD_START, Rule, Span, pattern_rule, spans
from evalpress.masking.secret_names import KEY_NAME
from evalpress.masking.shapes import KEY_SHAPES

KIND = "part of a secret"
SLUG = re.compile(r"([\w-]+)-[0-9a-f]{10}(?:-\d+)?")
"""The id of a case that has none of its own: the first words of its text, and a hash."""

_UUID = r"[0-9a-f]{8}-[0-9a-f]{4}(?:-[0-9a-f]+){0,3}"
_LONG_WORD = re.compile(rf"{_UUID}|[a-z0-9]{{12,}}".encode())
_SLUG_HINT = r'"[\w\x80-\xff-]*(?:[a-z0-9]{12}|[0-9a-f]{8}-[0-9a-f]{4})[\w\x80-\xff-]*-[0-9a-f]{10}(?:-\d+)?"'
_ELLIPSIS = r"(?:\xe2\x80\xa6|\.\.\.)"
_ANY_KEY = "|".join(KEY_SHAPES.values()).replace(r"\.", "[.-]")
_KEY_STARTS = [re.sub(r"\{\d+,?\}", "{6,}", shape).replace(r"\.", "[.-]") for shape in KEY_SHAPES.values()]
_CUT_SHORT = rf"{WORD_START}((?i:{'|'.join(_KEY_STARTS)}))(?:{_ELLIPSIS}|-[0-9a-f]{{6}}(?:[0-9a-f]{{4}})?(?:\W|$))"
_CUT_SHORT_HINT = "|".join(f"(?i:{start})(?:{_ELLIPSIS}|-[0-9a-f]{{6}})" for start in _KEY_STARTS)


def _find_in_slug(data: bytes) -> Iterator[Span]:
    if slug := SLUG.fullmatch(data.decode(errors="replace")):
        for word in _LONG_WORD.finditer(data, 0, len(slug[1].encode())):
            if _is_no_word(word[0].decode()):
                yield word.span()


def _is_no_word(run: str) -> bool:
    return len(run) >= 24 if run.isalpha() else len(re.findall(r"\d[a-z]|[a-z]\d", run)) >= 2


def _find_lowered_keys(data: bytes) -> Iterator[Span]:
    for start, end in spans(rf"{WORD_START}((?i:{_ANY_KEY}))", data, group=1):
        key = data[start:end].decode()
        if key.islower() and has_random_run(key):
            yield start, end


# Only the shapes with a capital or a dot read differently in a slug.
_LOWERED_HINT = "|".join(shape for shape in KEY_SHAPES.values() if re.search(r"[A-Z]{2}|\\\.", shape))

DERIVED_RULES = (
    Rule(KIND, _SLUG_HINT, _find_in_slug),
    Rule(KIND, "(?i:{})".format(_LOWERED_HINT.replace(r"\.", "[.-]")), _find_lowered_keys),
    pattern_rule(KIND, _CUT_SHORT, has_random_run, hint=_CUT_SHORT_HINT),
    pattern_rule(
        KIND,
        rf"(?:(?i:bearer)|{KEY_NAME})-([A-Za-z0-9]{{12,}}|{_UUID})",
        lambda value: is_random(value.replace("-", "")),
    ),
    pattern_rule(KIND, r"(?:https?|wss?):-[\w.-]*:([^\x00-\x20/@\"]+)@\w"),
)
