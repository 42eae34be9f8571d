"""Values given to secret names within text: in code, shell lines, headers, URLs, settings files and nested JSON."""

import re
from collections.abc import Iterator

from evalpress.masking.literals import has_random_run, is_call, is_name, looks_generated
from evalpress.masking.rules import BLANK, QUOTE, Rule, Span, pattern_rule, spans
from evalpress.masking.secret_names import NAME_END, NAME_LIMIT, SCHEME, VALUE_LIMIT, Name, classify, secret_start

KIND = "named value"

_SPACE = r"(?:\s|\\+[nrt])"
_SIGNS = (
    rf"{QUOTE}?\]?{BLANK}*(?::=|=>|[:=]){BLANK}*",
    rf": ?(?:str|string|String|&str){BLANK}*={BLANK}*",
    rf"{QUOTE}?,?{_SPACE}+{QUOTE}?value{QUOTE}?:{BLANK}*|{QUOTE},{QUOTE}value{QUOTE}:",
)
_ASSIGNMENT = f"{NAME_END}({_SIGNS[1]}|{_SIGNS[0]}|{_SIGNS[2]}|>)"
_ARGUMENT = rf"(?:--|ENV |setx )(?:(?!--)[\w-])*?{NAME_END}( +|{QUOTE},{_SPACE}*)"
# A name that ends a JSON string may be a key, a flag in a list, or the name in a pair of name and value.
_HINT = rf'{NAME_END}(?:"[\s:,}}]|{QUOTE}?\]?{BLANK}*(?::[^:]|=[^=])|{_SIGNS[2]}|>[^ <]*</)|{_ARGUMENT}'

_NAME_BACKWARDS = re.compile(r"(?:yek |YEK |yeK )?[\w.-]*", re.ASCII)
_OPENING_QUOTE = re.compile(r"""(?:[bru]|\[ ?|SecretStr\()?(\\{0,15}["'`])""")
_BARE = r"""[^\x00-\x20"'`\\<>()\[\]{},;%s]*"""
_BARE_VALUE = re.compile(f"(?:{SCHEME})?" + _BARE % "")
_QUERY_VALUE = re.compile(_BARE % "&#")
_SHELL_VALUE = re.compile(r"""[^\x00-\x20"'`\\]*""")
_REST_OF_LINE = re.compile(r"""[^\x00-\x1f"'`\\]*""")
_ELEMENT_TEXT = re.compile(r"[^\x00-\x20<\\]*")
_LINE_END = re.compile(r"""[ \t]*(?:$|[\r\n#"']|--|\\+[nr"])""")
_OPERATOR = re.compile(r"[=:!&*|>@-]|\d+(?:\.\d+)?(?:e-?\d+)?[.:]?$")
_SECRET_WORD = re.compile(r"(?i)key|token|secret|pass|pwd|auth|cred")


def _find(data: bytes) -> Iterator[Span]:
    text = data.decode("latin-1")
    for pattern in (_ASSIGNMENT, _ARGUMENT):
        masked_to = 0
        for name_end, value_start in spans(pattern, data, group=1):
            if name_end >= masked_to and (span := _secret_after(text, name_end, value_start)):
                masked_to = span[1]
                yield span


def _secret_after(text: str, name_end: int, start: int) -> Span | None:
    before = text[max(0, name_end - NAME_LIMIT) : name_end]
    length = _matched_length(_NAME_BACKWARDS, before[::-1], 0, NAME_LIMIT)
    name, lead = before[-length:], before[:-length][-1:]
    if lead == "\\":  # The name's first letter belongs to an escape such as \n.
        name, lead = name[1:], "\n"
    kind = classify(name)
    if kind is None:
        return None
    sign = text[name_end:start]
    if sign == ">":
        is_element = lead == "<" and text.startswith("</", start + _matched_length(_ELEMENT_TEXT, text, start))
        return _literal(kind, _ELEMENT_TEXT, text, start) if is_element else None
    if quote := _OPENING_QUOTE.match(text, start):
        # In `input("Password: ")` the quote closes a string, and code follows it.
        is_closing = text.startswith((" ", ",", ")", ";", "+", ".", "]", "}"), quote.end())
        return None if is_closing else _literal(kind, _quoted_value(quote[1]), text, quote.end())
    if kind is Name.COOKIE:
        return _literal(kind, _REST_OF_LINE, text, start) if sign.startswith(":") else None
    return _bare(kind, name, lead, sign, text, start)


def _bare(kind: Name, name: str, lead: str, sign: str, text: str, start: int) -> Span | None:
    """A value without quotes, which in code is an expression and everywhere else a literal."""
    if sign == "=" and lead in ("?", "&"):
        return _literal(kind, _QUERY_VALUE, text, start)
    end = start + _matched_length(_BARE_VALUE, text, start)
    value, following = text[start:end], text[end : end + 1]
    if value.startswith(("=", ":")) or is_call(value + following):
        return None
    if sign == "=" and (name.isupper() or name.startswith("--")):
        is_argument = following in (",", ")") and is_name(value)
        is_plain = following in (",", ")", "]", "}") or text.startswith("; ", end)
        return None if is_argument else _literal(kind, _BARE_VALUE if is_plain else _SHELL_VALUE, text, start)
    if value.isdigit():
        is_secret = len(value) >= (4 if kind is Name.PASSWORD else 16)
    elif _OPERATOR.match(value):
        is_secret = has_random_run(value) and not is_name(value.lstrip("&*!@-"))
    elif is_name(value.rstrip(".:?")):
        is_secret = _is_word_given_as_secret(kind, name, sign, value, text, end)
    else:
        stands_alone = sign == "=" or bool(_LINE_END.match(text, end))
        is_secret = looks_generated(value.rpartition(" ")[2]) or (kind is Name.PASSWORD and stands_alone)
    return _literal(kind, _BARE_VALUE, text, start) if is_secret else None


def _is_word_given_as_secret(kind: Name, name: str, sign: str, word: str, text: str, end: int) -> bool:
    """Tells `password: swordfish` from `password: SecretStr`, `password=pw)` and `--password to log in`."""
    if not word.isalnum() or text[end : end + 1] in (",", ")", "}"):
        return False
    if len(word) >= 20 and word.islower():
        return True
    if kind is not Name.PASSWORD or len(word) < 6 or (_SECRET_WORD.search(word) and not word.islower()):
        return False
    if sign == "=" or word[-1].isdigit():
        return True
    return word.islower() and "=" not in sign and "." not in name and bool(_LINE_END.match(text, end))


def _literal(kind: Name, value: re.Pattern[str], text: str, start: int) -> Span | None:
    offset = secret_start(kind, text[start : start + _matched_length(value, text, start)])
    return None if offset is None else (start + offset, start + _matched_length(value, text, start, len(text)))


def _matched_length(pattern: re.Pattern[str], text: str, start: int, limit: int = VALUE_LIMIT) -> int:
    match = pattern.match(text, start, start + limit)
    return match.end() - start if match else 0


def _quoted_value(quote: str) -> re.Pattern[str]:
    """Matches up to the quote that closes this one, at the same depth of escaping, or to the end of the line."""
    mark, escape = quote[-1], rf"\\{{{len(quote)}}}"
    inner_escape = rf"{escape}(?:{escape}|\\{{{len(quote) - 1}}}{mark}|[^\\nr\r\n\"'])"
    return re.compile(rf"(?:[^\\\r\n{mark}]++|\\++u(?=[0-9a-fA-F]{{4}})|{inner_escape})*+")


ASSIGNMENT_RULES = (
    Rule(KIND, _HINT, _find),
    pattern_rule(
        "URL credentials",
        r"(?:[?&]|&amp;|\\u0026)(?i:key|sig|signature|x-amz-signature|x-goog-signature)=([\w%.~+/=-]{16,})",
        has_random_run,
    ),
)
