"""The paths that lead into a row's nested values."""

import re
from typing import Any

from converter.authoring import Row, column_names, decoded

_PATH_DEPTH = 4


def flattened(row: Row, prefix: str = "", depth: int = 1) -> Row:
    """With `usage.tokens` beside `usage`."""
    flat = {}
    for name, value in row.items():
        flat[prefix + name] = value
        if type(value) is dict and depth < _PATH_DEPTH:
            flat.update(flattened(value, f"{prefix}{name}.", depth + 1))
    return flat


def follow(row: Row, path: str) -> Any:
    """What a path such as `choices[0].text` leads to, also within a cell of JSON text; else None."""
    value: Any = row
    for step in re.findall(r"[^.\[\]]+", path.removeprefix("$.")):
        value = decoded(value)
        if isinstance(value, list) and re.fullmatch(r"-?[0-9]{1,9}", step):
            value = value[int(step)] if -len(value) <= int(step) < len(value) else None
        elif isinstance(value, dict):
            value = (
                value[step]
                if step in value
                else next((value[n] for n in value if column_names.key(n) == column_names.key(step)), None)
            )
        else:
            return None
    return value
