"""JSON that a browser reads back as it was meant."""

import re
from collections.abc import Iterable

import orjson

from evalpress import jsonio

_LONG_INTEGER = re.compile(
    rb'"(?:[^"\\]++|\\.)*+"|(?<=[:,\[])(-?\d{16,})(?=[,\]}])'
)  # Strings match, to be passed over.


def to_json(value: object) -> bytes:
    """Quicker than `jsonio.dumps` for values that were read from JSON."""
    try:
        return orjson.dumps(value, option=orjson.OPT_STRICT_INTEGER)
    except TypeError:
        return _LONG_INTEGER.sub(_quoted_if_inexact, jsonio.dumps(value))


def _quoted_if_inexact(match: re.Match[bytes]) -> bytes:
    """A browser would round an integer beyond 2^53, such as a time in nanoseconds."""
    return b'"%b"' % match[1] if match[1] and abs(int(match[1])) >= 2**53 else match[0]


def json_array(items: Iterable[bytes]) -> bytes:
    return b"[" + b",".join(items) + b"]"
