"""Parts of long texts. None is cut within a word, because masking would not recognise half a key."""

import re

from evalpress.terminal_codes import without_terminal_codes

LOG_CHARACTERS = 200_000
_EXCERPT_CHARACTERS = 2_000
_FAILED_TEST = re.compile(
    r"^[ \t]*+(?:FAILED (?P<pytest>[^\s(].*?)(?: - .*)?|(?:--- )?FAIL:? +(?P<others>\S.*?)(?: \([\d.]+s\))?"
    r"|not ok \d+ (?:- )?(?P<tap>.+?)|test (?P<cargo>\S+) \.\.\. FAILED)\r?$",
    re.MULTILINE,
)
_FAILURE_STARTS = [
    re.compile(pattern, re.MULTILINE)
    for pattern in (
        r"^(?:=+ FAILURES =+|failures:\r?$|.{0,40} Failed Tests \d)",  # The reports of pytest, Cargo and Vitest.
        r"^[ \t]*+(?:(?:--- )?FAIL\b|ERROR: \S+ \(|● |not ok \d|=+ ERRORS =+)",
        r"^(?:Traceback \(most recent|.{0,200}(?:\bFAILED\b|[✕✗✘×] |\berror TS\d))",
    )
]


def first_words(text: str, limit: int) -> str:
    """The first `limit` characters, without a word that goes on after them."""
    if len(text) <= limit:
        return text
    part = text[: limit + 1]
    return part[:-1] if part[-1].isspace() else part.removesuffix(part.rsplit(maxsplit=1)[-1])


def last_words(text: str, limit: int) -> str:
    """The last `limit` characters, without a word that begins before them."""
    if len(text) <= limit:
        return text
    part = text[-limit - 1 :]
    return part[1:] if part[0].isspace() else part.removeprefix(part.split(maxsplit=1)[0])


def shortened(text: str, limit: int) -> str:
    """At most `limit` characters, ending in `…` if any are left out."""
    return text if len(text) <= limit else first_words(text, limit - 1).rstrip() + "…"


def _last_lines(log: str, limit: int) -> str:
    return log[-limit:].partition("\n")[2] or last_words(log, limit)


def clipped(text: str, limit: int = LOG_CHARACTERS) -> str:
    """Keeps the start and, since that is where a log gives its result, more of the end."""
    if len(text) <= limit:
        return text
    head = text[: limit // 4].rpartition("\n")[0] or first_words(text, limit // 4)
    tail = _last_lines(text, limit - limit // 4)
    return f"{head}\n[{len(text) - len(head) - len(tail):,} characters left out]\n{tail}"


def excerpt(log: str) -> str | None:
    """From where it reports its first failing test, and its last lines."""
    plain = without_terminal_codes(log)
    start = next((found.start() for pattern in _FAILURE_STARTS if (found := pattern.search(plain))), None)
    if start is None:
        return (log if len(log) <= _EXCERPT_CHARACTERS else _last_lines(log, _EXCERPT_CHARACTERS)).strip("\n") or None
    return clipped(plain[start:], 2 * _EXCERPT_CHARACTERS).strip("\n")


def failed_tests_in(log: str) -> list[str]:
    """Their names, as the usual test runners print them."""
    lines = _FAILED_TEST.finditer(without_terminal_codes(log))
    return list(dict.fromkeys(shortened(line[line.lastgroup or 0].strip(), 200) for line in lines))
