"""Packs: JSON, gzipped, in base64, handed over by a classic script, because `file://` allows nothing else."""

import base64
import gzip
import hashlib
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import deflate

from evalpress import jsonio
from evalpress.browser_json import json_array
from evalpress.processes import forked_map
from site_builder.interfaces import WORKER_ENDED, SiteFiles

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")
_JOBS_WORTH_FORKING = 64
_OPENING, _CLOSING = b'evalpressPack("', b'")\n'
# Within 5% of the best ratio at several times its speed. libdeflate gives the same bytes on every processor.
_QUICK_LEVEL = 3
TIGHT_LEVEL = 9
"""For figures, of which it saves a tenth."""


def content_name(data: bytes) -> str:
    return base64.b32encode(hashlib.sha256(data).digest())[:12].decode().lower()


def pack_file(name: str) -> str:
    return f"data/{name}.js"


def pack_script(payload: str) -> bytes:
    return _OPENING + payload.encode() + _CLOSING


def pack_bytes(script: bytes) -> bytes:
    return base64.b64decode(script.removeprefix(_OPENING).removesuffix(_CLOSING))


def decode_pack(script: bytes) -> Any:
    return jsonio.loads(gzip.decompress(pack_bytes(script)))


class PackStore:
    """Adds packs to a site under the names of their content, and remembers their files."""

    def __init__(self, site: SiteFiles, level: int = _QUICK_LEVEL) -> None:
        self._site, self._level = site, level
        self.files: set[str] = set()

    def add(self, json: bytes) -> str:
        packed = bytes(deflate.gzip_compress(json, self._level))
        name = content_name(packed)
        if pack_file(name) not in self.files:
            self.files.add(self._site.add(pack_file(name), _OPENING + base64.b64encode(packed) + _CLOSING))
        return name

    def reuse(self, name: str) -> bool:
        """Counts a pack in, if the site has it already."""
        if is_there := self._site.has(pack_file(name)):
            self.files.add(pack_file(name))
        return is_there

    def share(self, job: Callable[[_Item, "PackStore"], _Result], items: Sequence[_Item]) -> list[_Result]:
        """Does a job that adds packs for each item, and many of them on every core. It may change nothing else."""
        if len(items) < _JOBS_WORTH_FORKING:
            return [job(item, self) for item in items]

        def with_own_store(item: _Item) -> tuple[_Result, set[str]]:
            store = PackStore(self._site, self._level)
            return job(item, store), store.files

        done = list(forked_map(with_own_store, items, WORKER_ENDED))
        self.files.update(*(files for _, files in done))
        return [result for result, _ in done]


class PackSeries:
    """Fills one pack after another with items. A pack's name is known once it is closed."""

    def __init__(self, store: PackStore, json_size: int, first_item: bytes | None = None) -> None:
        self._store, self._json_size = store, json_size
        self._opening = [] if first_item is None else [first_item]
        self._items, self._size = list(self._opening), 0
        self.names: list[str] = []

    def add(self, json: bytes) -> tuple[int, int]:
        """Returns the pack's place in `names`, and the item's place in the pack."""
        if self._size + len(json) > self._json_size:
            self.close()
        self._items.append(json)
        self._size += len(json)
        return len(self.names), len(self._items) - 1

    def close(self) -> None:
        if self._size:
            self.names.append(self._store.add(json_array(self._items)))
            self._items, self._size = list(self._opening), 0
