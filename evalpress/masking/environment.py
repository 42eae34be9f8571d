"""The values of the secret variables in an environment, in each spelling that results may hold them in."""

import json
import os
import re
from collections.abc import Iterator, Mapping

from evalpress.masking.encoded import base64_forms, url_forms
from evalpress.masking.rules import Rule, Span, literal
from evalpress.masking.secret_names import SETTING, classify

FROM_ENVIRONMENT = "environment value"
MIN_LENGTH = 12
_HINT_LENGTH = 32
_BASE64_SIGNS = {"+": "(?:[+-]|%2[Bb])", "/": r"(?:[/_]|%2[Ff]|\\+/)"}
_WRAP = r"(?:(?:[\r\n]|\\+[rn])+ *)?"
_SECRET_WORD = re.compile(r"(?:^|_)(?:API_?KEY|TOKEN|SECRET|PASSWORD)_", re.IGNORECASE)


def secret_values(environment: Mapping[str, str]) -> tuple[str, ...]:
    values = {value.strip() for name, value in environment.items() if _is_secret_name(name)}
    return tuple(sorted(value for value in values if len(value) >= MIN_LENGTH and not _is_file(value)))


def environment_rule(value: str) -> Rule:
    exact = value.encode(errors="surrogatepass")
    spellings = {exact, *(form.encode() for form in url_forms(exact))}
    for ascii_only in (False, True):
        once = json.dumps(value, ensure_ascii=ascii_only)[1:-1]
        spellings |= {once.encode(errors="surrogatepass"), _in_json(once)}

    in_base64 = [[_BASE64_SIGNS.get(sign, sign) for sign in form] for form in base64_forms(exact)]

    def find(data: bytes) -> Iterator[Span]:
        for spelling in spellings:
            start = data.find(spelling)
            while start >= 0:
                yield start, start + len(spelling)
                start = data.find(spelling, start + len(spelling))
        for signs in in_base64:
            yield from (match.span() for match in re.finditer(_WRAP.join(signs).encode(), data))

    # base64 is often wrapped. A line may end within one of these two stretches, but not within both.
    stretches = ["".join(part) for signs in in_base64 for part in (signs[:7], signs[-7:])]
    hints = (_in_json(spelling.decode(errors="surrogatepass"))[:_HINT_LENGTH] for spelling in sorted(spellings))
    return Rule(FROM_ENVIRONMENT, "|".join([*map(literal, dict.fromkeys(hints)), *stretches]), find)


def _in_json(text: str) -> bytes:
    return json.dumps(text, ensure_ascii=False)[1:-1].encode(errors="surrogatepass")


def _is_secret_name(name: str) -> bool:
    return classify(name.upper()) is not None or bool(_SECRET_WORD.search(name) and not SETTING.search(name))


def _is_file(value: str) -> bool:
    return os.path.isabs(value) and os.path.exists(value)
