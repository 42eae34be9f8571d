"""One snapshot's artifacts, masked and packed: a series of packs for each kind, and its sources."""

from collections.abc import Iterator
from typing import Any

from evalpress.browser_json import json_array, to_json
from evalpress.errors import CorruptFileError, RecordError
from evalpress.format.artifact_kinds import ARTIFACT_KINDS
from evalpress.masking.redactor import Redactor
from evalpress.store.snapshots import Attempt
from site_builder.interfaces import Cache
from site_builder.packs.large_values import LARGE, cut_large_values, cut_whole
from site_builder.packs.pack_store import PackSeries, PackStore
from site_builder.packs.prose.message_html import render_message
from site_builder.packs.source_packs import SourcePacker

_PACK_JSON_SIZE = 200_000
_SMALLER_PACKS = {"events": 80_000}
"""Every link loads a transcript."""
_PIECE_JSON_SIZE = 500_000

Reference = dict[str, Any]
"""`pieces` (each a pack and a place in it), `files` (for sources), or `fault` (why it cannot be read)."""


class ArtifactPacker:
    def __init__(self, store: PackStore, redactor: Redactor, cache: Cache) -> None:
        self._store, self._redactor = store, redactor
        self._series = {
            kind: PackSeries(store, _SMALLER_PACKS.get(kind, _PACK_JSON_SIZE)) for kind in ARTIFACT_KINDS.values()
        }
        self._unnamed: list[tuple[PackSeries, list[Any]]] = []
        self._source_entries: dict[tuple[str, str], dict[str, Any]] = {}
        self.sources = SourcePacker(store, cache)
        self.faults: list[str] = []
        self.last_events: list[dict[str, Any]] = []
        """The transcript that was added last, masked."""

    def add(self, attempt: Attempt, kind: str) -> Reference | None:
        """The reference is complete once the packer is closed."""
        try:
            if kind == "sources":
                return self._add_sources(attempt)
            value = attempt.artifact(kind)
            if not value:
                return None
            value, json = self._redactor.mask(value, attempt.locator, kind)
        except (CorruptFileError, RecordError) as error:
            self.faults.append(f"{attempt.locator}: {error}")
            return {"fault": "Its file was damaged when the site was built."}
        if kind == "events":
            self.last_events = value
        series = self._series[kind]
        pieces = [list(series.add(piece)) for piece in self._pieces(kind, value, json)]
        self._unnamed += [(series, piece) for piece in pieces]
        return {"pieces": pieces}

    def close(self) -> None:
        self.sources.close()
        for series in self._series.values():
            series.close()
        for series, piece in self._unnamed:
            piece[0] = series.names[piece[0]]

    def _pieces(self, kind: str, value: Any, json: bytes) -> Iterator[bytes]:
        """An object is one piece. A list is cut into pieces of `[items, {place: rendered Markdown}]`."""
        if isinstance(value, dict):
            yield json if len(json) <= _PIECE_JSON_SIZE else to_json(cut_large_values(value, self._store))
        elif len(json) <= _PIECE_JSON_SIZE:
            yield _list_piece(kind, value, json)
        else:
            start, size, encoded = 0, 0, []
            for end, item in enumerate(value, 1):
                encoded.append(self._item_json(item))
                size += len(encoded[-1])
                if size > _PIECE_JSON_SIZE or end == len(value):
                    yield _list_piece(kind, value[start:end], json_array(encoded))
                    start, size, encoded = end, 0, []

    def _item_json(self, item: dict[str, Any]) -> bytes:
        json = to_json(item)
        if len(json) <= LARGE:
            return json
        item = {key: cut_whole(field, self._store) if key == "output" else field for key, field in item.items()}
        return to_json(cut_large_values(item, self._store))

    def _add_sources(self, attempt: Attempt) -> Reference | None:
        files = []
        for path, digest, content in attempt.sources() or ():
            masked_path, _ = self._redactor.mask(path, attempt.locator, "sources")
            if content is not None and (masked_path, digest) not in self._source_entries:
                masked, _ = self._redactor.mask(content, attempt.locator, "sources")
                self._source_entries[masked_path, digest] = self.sources.add(masked_path, masked)
            files.append(self._source_entries.get((masked_path, digest), {"path": masked_path, "pack": None}))
        return {"files": files} if files else None


def _list_piece(kind: str, items: list[dict[str, Any]], json: bytes) -> bytes:
    rendered = {}
    if kind == "events":
        for place, event in enumerate(items):
            if _is_prose(event) and (html := render_message(event["text"])):
                rendered[str(place)] = html
    return b"[%b,%b]" % (json, to_json(rendered))


def _is_prose(event: dict[str, Any]) -> bool:
    extras = event.get("evalpress")
    return type(event.get("text")) is str and not (isinstance(extras, dict) and extras.get("plain"))
