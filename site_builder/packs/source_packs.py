"""Source files as packs, one for each distinct source in the whole site."""

import random
from typing import Any

from evalpress.browser_json import to_json
from site_builder.code_version import code_version, digest
from site_builder.interfaces import Cache
from site_builder.packs.pack_store import PackStore
from site_builder.packs.prose.highlighting import language_of, token_runs

_MOST_WAITING = 256


class SourcePacker:
    """Highlighting is slow and most snapshots have the same sources, so the cache remembers each one's pack."""

    def __init__(self, store: PackStore, cache: Cache) -> None:
        self._store, self._cache = store, cache
        self._waiting: dict[str, tuple[str, str]] = {}
        self._entries: list[tuple[dict[str, Any], str]] = []
        self._packs: dict[str, str] = {}

    @property
    def cache_keys(self) -> set[str]:
        return set(self._packs)

    def add(self, path: str, content: str) -> dict[str, Any]:
        """Takes masked text. The entry gets its `pack` when the packer is closed."""
        language = language_of(path)
        key = digest(code_version(), language, content)
        if key not in self._packs:
            self._waiting[key] = content, language
        if len(self._waiting) >= _MOST_WAITING:
            self._pack_waiting()
        self._entries.append(({"path": path}, key))
        return self._entries[-1][0]

    def close(self) -> None:
        self._pack_waiting()
        for entry, key in self._entries:
            entry["pack"] = self._packs[key]

    def _pack_waiting(self) -> None:
        # In one order, processes would all work on the same source at the same moment.
        for key in random.Random().sample(list(self._waiting), len(self._waiting)):
            name = self._cache.load(key, "source")
            if not (name and self._store.reuse(name)):
                name = self._store.add(_source_json(*self._waiting[key]))
                self._cache.save(key, "source", name)
            self._packs[key] = name
        self._waiting.clear()


def _source_json(content: str, language: str) -> bytes:
    text = content.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    runs = [(kind, len(run.encode("utf-16-le", "surrogatepass")) // 2) for kind, run in token_runs(text, language)]
    return to_json({"text": text, "runs": runs})
