"""How a known secret reads once it is encoded."""

import base64
import re
from urllib.parse import quote, quote_plus

_PERCENT_CODE = re.compile("%[0-9A-F]{2}")


def base64_forms(secret: bytes) -> list[str]:
    """For each of the three places in a group of bytes at which it may start, the characters that it alone decides."""
    return [
        base64.b64encode(bytes(lead) + secret).decode()[(lead * 8 + 5) // 6 : (lead + len(secret)) * 8 // 6]
        for lead in range(3)
    ]


def url_forms(secret: bytes) -> set[str]:
    """Encoders differ in the signs that they leave alone, and in the case of their digits."""
    forms = {encode(secret, safe=safe) for encode in (quote, quote_plus) for safe in ("", "/", "*", "!*'()")}
    return forms | {_PERCENT_CODE.sub(lambda code: code[0].lower(), form) for form in forms}
