"""Telling a secret from a placeholder, a word or a piece of code."""

import re

from evalpress.format.runs.labels import DIGEST_START

_PLACEHOLDER = re.compile(
    r"""
      \$(?:[A-Z_][A-Z0-9_]*|[a-z_]+|\d|env:\w+)$ | [$#]?\{ | \$\( | < | %(?:\w+%$|[sdrv]\b|\()
    | \[.*\][+*]?$ | \#[0-9A-Fa-f]{6}$
    | [\W_]*$ | .*(?:\*\*\*|\[REDACTED(?:-\d+)?\])
    | (?i: (?:\w+[-_]){0,3}x{3,}$ | (?:\w+[-_])?(?:your|insert|replace|enter)[-_ ][a-z_ -]*$ | (?:os\.environ|env)[/:] )
    | [A-Z]+(?:_[A-Z]+)*_(?:KEY|TOKEN|SECRET|PASSWORD|HERE)$
    """,
    re.VERBOSE,
)
_NO_VALUE = re.compile(
    r"(?:null|none|nil|undefined|true|false|yes|no|on|off|empty|unset|set|not[-_ ]set|missing|required|optional|n/a"
    r"|passed|failed|errored|error|skipped|redacted|masked|hidden|invalid|expired|unknown|default|placeholder|dummy|include|omit|same-origin"
    r"|str|string|text|bool|boolean|number|object|any|bytes\d*|u?int\d*(?:array)?|[iuf]\d\d?|varchar"
    r"|(?:api[-_ ]?)?(?:key|token|secret)|pass(?:word|wd)?|pwd|value)\??",
    re.IGNORECASE,
)
_DIGEST = re.compile(rf"{DIGEST_START}[0-9a-f]{{6}}\b")
_WORD = r"[A-Za-z_]+(?:\d{1,3}[A-Za-z_]*)?"
_NAME = re.compile(rf"[A-Za-z_]+\d?!?|{_WORD}(?:(?:\.|::|->|\?\.){_WORD})+!?")
_CALLED = re.compile(rf"[&*!$]?{_WORD}(?:(?:\.|::|->|\?\.){_WORD})*!?[(\[<{{]")
_DOTTED_NAME = re.compile(r"[a-z_]+(?:\.[a-z_]+)+", re.IGNORECASE)
_PATH = re.compile(r"(?:~|\.{0,2})/[a-z_.][\w.-]*(?:/[a-z_.][\w.-]*)+|[\w./~-]+\.(?:json|pem|txt|key|ya?ml|env)")


def is_placeholder(value: str) -> bool:
    """Whether the value stands for a secret, or says that there is none, or says where one is kept."""
    if ("..." in value or "…" in value) and not is_random(value):  # A key that was cut short is still most of a key.
        return True
    return bool(
        _PLACEHOLDER.match(value) or _DIGEST.match(value) or _NO_VALUE.fullmatch(value) or _PATH.fullmatch(value)
    )


def is_given(value: str) -> bool:
    return not is_placeholder(value)


def is_name(value: str) -> bool:
    """Whether the value reads as a variable, an attribute or a type."""
    return bool(_NAME.fullmatch(value)) and not _has_random_case(value)


def is_call(text: str) -> bool:
    """Whether the text starts as a call, a subscript or a generic type does."""
    return bool(_CALLED.match(text))


def looks_generated(value: str) -> bool:
    """Whether the value is unlike a word or a number, for where a name alone does not prove a secret."""
    if len(value) < 6 or not value.isascii() or " " in value or _DOTTED_NAME.fullmatch(value):
        return False
    has_letter, has_digit = any(map(str.isalpha, value)), any(map(str.isdigit, value))
    return (has_letter and has_digit) or (len(value) >= 16 and (has_letter or has_digit))


def has_random_run(value: str) -> bool:
    """Whether some part of the value is too long and too mixed to be a word, as in a key but not in a slug."""
    return not all(map(_may_be_word, re.findall(r"[A-Za-z0-9]{8,}", value)))


def is_random(value: str) -> bool:
    """Whether no person would have made the value up as a name. The strictest test, for where all else is a guess."""
    runs = re.findall(r"[A-Za-z0-9]{12,}", value)
    return any(len(re.findall(r"\d[A-Za-z]", run)) >= 3 or _has_random_case(run) for run in runs)


def _may_be_word(run: str) -> bool:
    is_short = len(run) < (24 if run.islower() else 20)
    return is_short and (run.isalpha() or run.isdigit()) and not _has_random_case(run)


def _has_random_case(value: str) -> bool:
    return len(value) >= 12 and len(re.findall(r"[a-z][A-Z]", value)) * 5 > len(value)
