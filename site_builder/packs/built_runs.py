"""A snapshot once it is packed."""

from dataclasses import dataclass
from typing import Any

from evalpress.store.snapshots import Snapshot
from site_builder.packs.snapshot_packs import Built
from site_builder.page_addresses import experiment_key


@dataclass(frozen=True)
class BuiltRun:
    key: str
    snapshot: Snapshot
    """Masked, with its rows in natural order. Its attempts must not be read: they are not masked."""
    built: Built
    was_cached: bool
    version: str
    """Changes whenever its header, rows or packs may have."""

    @property
    def list_source(self) -> dict[str, Any]:
        lists = list(map(tuple, self.built.list_packs))
        return {**header_of(self.snapshot, self.key), "labels": self.snapshot.labels, "lists": lists}

    @property
    def search_source(self) -> dict[str, Any]:
        return {"records": self.built.record_packs, "index": self.built.search_index, "gaps": self.built.gaps}


def header_of(snapshot: Snapshot, key: str) -> dict[str, Any]:
    return {
        "key": key,
        "experimentKey": experiment_key(snapshot.experiment_id),
        "experimentId": snapshot.experiment_id,
        "startedAt": snapshot.started_at,
        "completedAt": snapshot.completed_at,
        "stopsAtFirstPass": snapshot.stops_at_first_pass,
        "agent": snapshot.agent,
        "model": snapshot.model,
    }
