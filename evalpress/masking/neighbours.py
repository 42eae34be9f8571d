"""Secrets that are not assigned to a name, but stand beside one or are a command's password."""

import re
from collections.abc import Iterator

from evalpress.masking.literals import is_given, is_random
from evalpress.masking.rules import BLANK, QUOTE, Rule, Span, pattern_rule, spans
from evalpress.masking.secret_names import ANY_KEY_VALUE, KEY_NAME, Name, classify, is_any_key, secret_start

# A line may end only after a sign that promises a value: the next line of a log may well start with a hash.
_SIGN = rf"(?:[:=,|*(>]|{BLANK}|{QUOTE}|&quot;)"
_LINE_BREAK = r"(?:[:=(|>]| \\+)(?:[\r\n]|\\+[rn])+"
_GAP = rf"(?: is| was| provided)?(?:{_SIGN}|{_LINE_BREAK})+(?:b{QUOTE}|(?i:basic|token) )?"
_NAME = re.compile(rf"[\w-]*(?:{KEY_NAME})".encode())
_NAME_LENGTH = 40
_ARGUMENT = r"""([^\x00-\x20"'`\\]*[^\x00-\x20"'`\\;])"""
_WORD = r"[^\x00-\x20|;&\\]+"
_LOGIN = rf"(?:docker|podman) login(?: +(?!docker login |podman login ){_WORD})*? +"
_MYSQL = rf"(?:mysql|mysqldump|mariadb)(?: +(?!mysql |mysqldump |mariadb ){_WORD})*? +"
_COOKIE_FLAG = r"(?:\s|\\[nt])(?:-[sSLkvif]*b ?|--cookie[ =])"
_COOKIES = (
    rf"""{_COOKIE_FLAG}\$?\\*'([\w.-]+=[^\x00-\x1f'\\]*)""",
    rf"""{_COOKIE_FLAG}\\*"([\w.-]+=[^\x00-\x1f"\\]*)""",
    rf"""{_COOKIE_FLAG}([\w.-]+=[^\x00-\x20"'`\\;]*)""",
)
# `key` is also given columns, ids and paths, so only a random word in quotes counts, and no field of JSON does.
_BARE_KEY = rf"(?:^|[^\w-]|--|\\[nrt])(?:key|KEY){BLANK}*[=:]{BLANK}*b?{QUOTE}([\w+/-]{{16,}}=*){QUOTE}"
_ANY_KEY = rf"(?:Key|[_-]key){QUOTE}?{BLANK}*[=:]{BLANK}*{QUOTE}?({ANY_KEY_VALUE})"
_LAST_NAME = re.compile(rb"[\w-]+(?=\W*$)")


def _find_any_keys(data: bytes) -> Iterator[Span]:
    for start, end in spans(_ANY_KEY, data, group=1):
        name = _LAST_NAME.search(data, max(0, start - _NAME_LENGTH), start)
        if name and is_any_key(name[0].decode(), data[start:end].decode()):
            yield start, end


def _find_cookies(data: bytes) -> Iterator[Span]:
    """A browser's "Copy as cURL" puts them many lines below the command's name."""
    command = data.find(b"curl")
    for start, end in (span for pattern in _COOKIES for span in spans(pattern, data, group=1)):
        cookies = data[start:end].decode("latin-1")
        has_value = any(is_given(pair.partition("=")[2]) for pair in cookies.split(";"))
        if 0 <= command < start and has_value and secret_start(Name.COOKIE, cookies) is not None:
            yield start, end


def _find_beside_names(data: bytes) -> Iterator[Span]:
    pattern = rf"(?:{KEY_NAME})({_GAP})[\w+/-]{{16,}}=*"
    for (start, end), (name_end, value_start) in zip(spans(pattern, data), spans(pattern, data, group=1), strict=True):
        names = _NAME.findall(data, max(0, start - _NAME_LENGTH), name_end)
        is_secret_name = bool(names) and classify(names[-1].decode()) in (Name.KEY, Name.PASSWORD)
        if is_secret_name and is_random(data[value_start:end].decode()):
            yield value_start, end


NEIGHBOUR_RULES = (
    Rule("named value", rf"(?:{KEY_NAME}){_GAP}[\w+/-]{{16}}", _find_beside_names),
    Rule("named value", _ANY_KEY, _find_any_keys),
    pattern_rule("named value", _BARE_KEY, is_random),
    Rule("named value", rf"{_COOKIE_FLAG}\$?{QUOTE}?[\w.-]+=", _find_cookies),
    pattern_rule(
        "password",
        rf"curl (?:(?:(?!curl )[^\n|;])*? )?(?:-u ?|--user[ =]){QUOTE}?[\w.@-]*:{_ARGUMENT}",
        is_given,
        hint=rf" (?:-u ?|--user[ =]){QUOTE}?[\w.@-]*:",
    ),
    pattern_rule(
        "password",
        rf"(?:sshpass -p ?|{_LOGIN}-p |{_MYSQL}-p){QUOTE}?{_ARGUMENT}",
        is_given,
        hint="sshpass -p|(?:docker|podman) login |(?:mysql|mysqldump|mariadb) ",
    ),
    pattern_rule(
        "password", rf"(?:auth ?= ?|BasicAuth)\({QUOTE}[\w.@-]*{QUOTE}, ?{QUOTE}{_ARGUMENT}{QUOTE}\)", is_given
    ),
    pattern_rule("API key", r"wandb login (?:--\w+ )*([0-9a-f]{40})"),
)
