"""Spares the rendering of pages, and of a long table's rows, whose inputs are as they were in the last build."""

import hashlib
from collections.abc import Callable, Mapping
from typing import NamedTuple

from markupsafe import Markup

from site_builder.code_version import digest
from site_builder.interfaces import WHOLE_SITE, Cache, SiteFiles
from site_builder.packs.pack_store import PackStore

_PART = "rendered"
KeptRow = Callable[..., Markup]
"""What a template calls around a run's row, with its key and all else that the row shows."""
AddPack = Callable[[bytes], str]


class KeptPage(NamedTuple):
    seal: bytes
    """Covers the page's inputs and its bytes, so an edited page, or a killed build's, is rendered again."""
    rows: dict[str, str]
    """By a digest of their inputs."""
    packs: list[str]
    """Those that only the page names."""


class UnchangedPages:
    def __init__(self, folder: SiteFiles, cache: Cache, version: str | None, run_versions: Mapping[str, str]) -> None:
        """`version` is that of the templates. Without one, nothing is kept."""
        self._folder, self._cache, self._version, self._run_versions = folder, cache, version, run_versions
        last_version, pages = cache.load(WHOLE_SITE, _PART) or (None, {})
        self._before = {name: KeptPage(*each) for name, each in pages.items() if version and version == last_version}

    def add(self, name: str, inputs: str, render: Callable[[KeptRow, AddPack], bytes], store: PackStore) -> KeptPage:
        before, rows = self._before.get(name), {}
        if before and self._is_as_kept(name, inputs, before) and all(map(store.reuse, before.packs)):
            return before

        def kept_row(run_key: str, *shown: object, caller: Callable[[], str]) -> Markup:
            key = digest(self._run_versions[run_key], shown)
            rows[key] = (before and before.rows.get(key)) or str(caller())
            return Markup(rows[key])

        def add_pack(json: bytes) -> str:
            packs.append(store.add(json))
            return packs[-1]

        packs: list[str] = []
        self._folder.add(name, content := render(kept_row, add_pack))
        return KeptPage(_seal(inputs, content), rows, packs)

    def _is_as_kept(self, name: str, inputs: str, kept: KeptPage) -> bool:
        return self._folder.has(name) and kept.seal == _seal(inputs, self._folder.read(name))

    def save(self, pages: Mapping[str, KeptPage]) -> None:
        """As plain tuples, which other code can load before it sees the version."""
        self._cache.save(WHOLE_SITE, _PART, (self._version, {name: tuple(each) for name, each in pages.items()}))


def _seal(inputs: str, content: bytes) -> bytes:
    return hashlib.sha256(inputs.encode() + content).digest()
