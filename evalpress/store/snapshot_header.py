"""A snapshot without its attempts."""

import os
import sys
from collections.abc import Mapping
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import Any, cast

from evalpress.fields import first, mapping, text
from evalpress.files import StrPath
from evalpress.format.checkpoints import Checkpoint, checkpoint_in
from evalpress.format.runs.identity import Identity, former_ids_in, identity_of, linking_of, linkings_in
from evalpress.format.runs.labels import labels_in, step_text
from evalpress.format.stored_records import StoredSnapshotExtras, StoredSnapshotRecord
from evalpress.format.times import parse_time


class SnapshotHeader:
    """What `snapshot.json` says of a run."""

    def __init__(self, path: Path, record: Mapping[str, Any]) -> None:
        """Raises `ValueError` for a header that cannot be used."""
        for key in ("experimentId", "startedAt"):
            if not isinstance(record.get(key), str):
                raise ValueError(f"it has no {key}")
        self.path = path
        self.root = path.parent.parent
        self.record = cast(StoredSnapshotRecord, record)
        """`snapshot.json` as it is stored, unknown fields included."""
        self.experiment_id: str = record["experimentId"]
        self.started_at: str = record["startedAt"]
        self.start: datetime = parse_time(self.started_at)
        self.agent: str = self._field("agent", str) or ""
        self.model: str | None = self._field("model", str)
        self.completed_at: str | None = self._field("completedAt", str)
        self.experiment: dict[str, Any] = self._field("experiment", dict) or {}
        self.producer: dict[str, Any] = self._field("producer", dict) or {}
        self.extras = cast(StoredSnapshotExtras, self._field("evalpress", dict) or {})
        self.linking, self.other_linkings = linking_of(record), linkings_in(self.extras.get("alsoLinkedAs"))
        declared = self._field("knownEvalIds", list) or []
        self.known_eval_ids: list[str] = [sys.intern(name) for name in declared if type(name) is str]
        if len(declared) == len(self.known_eval_ids):
            declared[:] = self.known_eval_ids  # Every run declares the same ids, and one copy of each will do.

    def __repr__(self) -> str:
        return f"<Snapshot {self.experiment_id!r} {self.started_at}>"

    @property
    def recency(self) -> tuple[datetime, str, str]:
        """Sorts the older first. A folder's name ends at random, so it counts last."""
        return self.start, self.experiment_id, self.path.name

    @property
    def true_start(self) -> datetime:
        """`start`, unless that was moved to keep two runs apart."""
        try:
            return parse_time(self.extras["trueStartedAt"])
        except (KeyError, TypeError, ValueError):
            return self.start

    @property
    def known_eval_count(self) -> int:
        count = self.extras.get("knownEvalCount")
        return count if type(count) is int else 0

    @property
    def stops_at_first_pass(self) -> bool:
        return self.experiment.get("earlyExit") is True

    @property
    def reported(self) -> dict[str, Any]:
        """The harness's own totals."""
        reported = self.extras.get("reported")
        return reported if isinstance(reported, dict) else {}

    @property
    def former_ids(self) -> list[str]:
        """The experiment ids that the run had before."""
        return former_ids_in(self.extras)

    @property
    def checkpoint(self) -> Checkpoint | None:
        return checkpoint_in(self.experiment_id, self.extras)

    @cached_property
    def labels(self) -> dict[str, str]:
        """What it is a run of: its benchmark, model, series and step, its settings, and its owner's labels."""
        series, step = self.checkpoint or ("", None)
        usual = {"benchmark": self.experiment_id.rpartition("/")[0], "model": self.model or "", "series": series}
        usual["step"] = "" if step is None else step_text(step)
        return {name: value for name, value in (usual | labels_in(self.extras.get("labels"))).items() if value}

    @property
    def source_path(self) -> str | None:
        """The input that it was converted from, within its archive."""
        return text(first(mapping(self.extras.get("source")), "path", "input")) or None

    @cached_property
    def identity(self) -> Identity:
        return identity_of(self.record)

    def name(self, locale: str = "en") -> str | None:
        return name_in_locale(self.record.get("name"), locale)

    def file_in_root(self, file: StrPath) -> str | None:
        """The file's real path, if it exists and no link or `..` takes it out of the root."""
        try:
            real = os.path.realpath(file)
        except ValueError:
            return None
        return real if real.startswith(os.path.join(self.root, "")) and os.path.isfile(real) else None

    def _field(self, key: str, kind: type) -> Any:
        value = self.record.get(key)
        return value if isinstance(value, kind) else None


def name_in_locale(name: object, locale: str) -> str | None:
    """In `locale`, else in its language, else in English, else as it comes first."""
    if not isinstance(name, dict):
        return name if isinstance(name, str) else None
    names = {key.lower().replace("_", "-"): text for key, text in name.items() if isinstance(text, str)}
    wanted = locale.lower().replace("_", "-")
    language = wanted.partition("-")[0]
    preferred = [wanted, language, *(key for key in names if key.startswith(f"{language}-")), "en", *names]
    return next((names[key] for key in preferred if key in names), None)
