"""Moves very long values into packs of their own, which load only when a reader asks for all of one."""

from collections.abc import Callable
from typing import Any

import orjson

from evalpress import jsonio
from evalpress.browser_json import to_json
from site_builder.packs.pack_store import PackStore

LARGE = 64_000
"""Bytes of JSON above which an event, span or record has its long values cut out."""
_LONG_TEXT = 16_000
_KEPT_AT_EACH_END = 1_500
_PIECE = 1_000_000
_MAX_DEPTH = 3


def cut_large_values(value: Any, store: PackStore, depth: int = 0) -> Any:
    """A long value becomes `{"$cut": {head, tail, length, packs}}`; the packs join to its text."""
    if isinstance(value, str):
        return _cut(value, store) if len(value) > _LONG_TEXT else value
    if isinstance(value, dict) and depth < _MAX_DEPTH:
        return {key: cut_large_values(item, store, depth + 1) for key, item in value.items()}
    if isinstance(value, list) and depth < _MAX_DEPTH and len(value) <= 1000:
        return [cut_large_values(item, store, depth + 1) for item in value]
    return value


def cut_whole(value: Any, store: PackStore) -> Any:
    """For a tool's input or output, which is shown as one text whatever its shape. A search reads it back."""
    if isinstance(value, str) or len(to_json(value)) <= LARGE:
        return value
    text = orjson.dumps(jsonio.loads(to_json(value)), option=orjson.OPT_INDENT_2).decode()
    return {"$cut": _cut(text, store)["$cut"] | {"isJson": True}}


def with_large_values(value: Any, load: Callable[[str], Any], depth: int = 0) -> Any:
    """Puts back what was cut. `load` gives a pack's value."""
    if isinstance(value, dict) and value.keys() == {"$cut"} and isinstance(cut := value["$cut"], dict):
        text = "".join(map(load, cut.get("packs", ())))
        return jsonio.loads(text) if cut.get("isJson") else text
    if isinstance(value, dict) and depth < _MAX_DEPTH:
        return {key: with_large_values(item, load, depth + 1) for key, item in value.items()}
    if isinstance(value, list) and depth < _MAX_DEPTH:
        return [with_large_values(item, load, depth + 1) for item in value]
    return value


def _cut(text: str, store: PackStore) -> dict[str, Any]:
    packs = [store.add(to_json(text[start : start + _PIECE])) for start in range(0, len(text), _PIECE)]
    ends = {"head": text[:_KEPT_AT_EACH_END], "tail": text[-_KEPT_AT_EACH_END:]}
    return {"$cut": {**ends, "length": len(text), "packs": packs}}
