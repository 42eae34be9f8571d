"""Values out of records whose shape nobody promises: a field of another type counts as absent."""

import math
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from evalpress import jsonio

Json = dict[str, Any]
Fields = Mapping[str, Any]
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?", re.ASCII | re.IGNORECASE)


def mapping(value: object) -> Fields:
    if type(value) is dict:  # By far the most common, and several times for each row of a table.
        return value
    return {} if value is None or not isinstance(value, Mapping) else value


def mappings(values: object) -> Iterator[Fields]:
    if isinstance(values, Iterable) and not isinstance(values, str | Mapping):
        yield from (value for value in values if isinstance(value, dict | Mapping))


def text(value: object) -> str:
    return value if isinstance(value, str) else ""


def as_text(value: object) -> str:
    """Text as it is, anything else as JSON."""
    return value if isinstance(value, str) else jsonio.dumps(value).decode()


def _number(value: object) -> object:
    """Some producers write their counts as text."""
    if isinstance(value, str) and (match := re.fullmatch(r"-?\d{1,18}(\.\d+)?", value)):
        return float(value) if match[1] else int(value)
    return value


def integer(value: object) -> int | None:
    value = _number(value)
    if isinstance(value, float) and value.is_integer():
        return int(value)
    return value if isinstance(value, int) and not isinstance(value, bool) else None


def amount(value: object) -> float | None:
    """A finite number that is not negative."""
    value = _number(value)
    if isinstance(value, bool) or not isinstance(value, int | float):
        return None
    return value if 0 <= value < math.inf else None


def first(record: Fields, *keys: str) -> Any:
    """The value of the first of the keys that has one."""
    for key in keys:
        if (value := record.get(key)) is not None:
            return value
    return None


def decoded(value: object) -> Any:
    """The object or array that JSON text holds. Anything else, such as broken JSON from a model, stays as it is."""
    if isinstance(value, str) and value.lstrip()[:1] in ("{", "["):
        try:
            return jsonio.loads(value)
        except ValueError:
            pass
    return value


def error_text(error: object) -> str:
    message = mapping(error).get("message")
    return as_text(message or error) if error else "Unknown error"


def present(**fields: object) -> Json:
    """The format leaves an absent field out, rather than writing null."""
    return {name: value for name, value in fields.items() if value is not None}


def number_in(value: str | float | bool) -> float | None:
    """Tables give their numbers as text."""
    if isinstance(value, str):
        return float(value) if _NUMBER.fullmatch(value) else None
    return None if isinstance(value, bool) else value
