"""One snapshot's artifacts, masked and packed: a series of packs for each kind, and its sources."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

from evalpress.browser_json import json_array, to_json
from evalpress.errors import CorruptFileError, RecordError
from evalpress.format.artifact_kinds import ARTIFACT_KINDS
from evalpress.masking.redactor import Masked, Redactor
from evalpress.store.attempt_folders import AttemptSource
from evalpress.store.snapshots import Attempt
from site_builder.interfaces import Cache
from site_builder.packs.large_values import LARGE, cut_large_values, cut_whole
from site_builder.packs.pack_store import PackSeries, PackStore
from site_builder.packs.prose.message_html import render_message
from site_builder.packs.source_packs import SourcePacker

_PACK_JSON_SIZE = 200_000
_SMALLER_PACKS = {"events": 60_000}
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
        self._source_entries: dict[tuple[str, str], dict[tuple[str, ...], dict[str, Any]]] = {}
        """By path and hash, and then by the secrets of the attempts that have it."""
        self.sources = SourcePacker(store, cache)
        self.faults: list[str] = []
        self.last_events: list[dict[str, Any]] = []
        """The transcript that was added last, masked."""

    def read(
        self, attempt: Attempt, kind: str, sources: Sequence[AttemptSource] = ()
    ) -> Callable[[], Reference | None]:
        """Learns the artifact's secrets. The function packs it, with a reference that `close` completes.

        `sources` saves reading them again.
        """
        try:
            if kind == "sources":
                return partial(self._add_sources, attempt.locator, sources or attempt.sources() or ())
            value = attempt.artifact(kind)
            masked = self._redactor.search(value, attempt.locator, kind) if value else None
        except (CorruptFileError, RecordError) as error:
            return partial(self._fault, attempt.locator, error)
        return lambda: self._add(attempt.locator, kind, masked) if masked else None

    def _fault(self, locator: str, error: Exception) -> Reference:
        self.faults.append(f"{locator}: {error}")
        return {"fault": "Its file was damaged when the site was built."}

    def _add(self, locator: str, kind: str, masked: Callable[[], Masked]) -> Reference:
        try:
            value, json = masked()
        except RecordError as error:
            return self._fault(locator, error)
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

    def _add_sources(self, locator: str, sources: Sequence[AttemptSource]) -> Reference | None:
        files, secrets = [], tuple(self._redactor.masks.by_secret if self._redactor.masks else ())
        for path, digest, content in sources:
            masked_path, _ = self._redactor.mask(path, locator, "sources")
            variants = self._source_entries.setdefault((masked_path, digest), {})
            if content is not None and secrets not in variants:
                masked = (
                    self._redactor.text(content) if variants else self._redactor.mask(content, locator, "sources")[0]
                )
                variants[secrets] = self.sources.add(masked_path, masked)
            files.append(variants.get(secrets, {"path": masked_path, "pack": None}))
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
