"""The one way into a results root."""

import threading
import warnings
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from pathlib import Path
from types import TracebackType
from typing import Self

from evalpress.errors import RecordError, WriterError
from evalpress.files import StrPath
from evalpress.format import layout
from evalpress.format.attempt_encoding import checked_result, encode_artifacts
from evalpress.format.models import Name, Producer, Record, Time
from evalpress.format.validation import RecordLike, Stored, checked
from evalpress.store.namesakes import apart_from_namesakes
from evalpress.store.snapshot_search import open_snapshot
from evalpress.store.snapshot_writer import SnapshotWriter, checked_declaration, with_measures


class ResultsWriter:
    """Writes snapshots under `root`. As a context manager it finishes them, on a clean exit only."""

    def __init__(self, root: StrPath, producer: RecordLike) -> None:
        self.root = Path(root).absolute()
        self._producer = checked(Producer, producer, "Producer")
        self._lock = threading.RLock()
        self._snapshots: list[SnapshotWriter] = []
        self._by_experiment: dict[str, SnapshotWriter] = {}
        self._declared: dict[object, SnapshotWriter] = {}
        self._is_finished = False

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        if error is None and not self._is_finished:
            self.finish()

    def snapshot(
        self,
        *,
        experiment_id: str,
        agent: str,
        started_at: Time,
        model: str | None = None,
        experiment: RecordLike | None = None,
        completed_at: Time | None = None,
        known_eval_ids: Iterable[str] | None = None,
        name: Name | None = None,
        totals: Iterable[RecordLike] | None = None,
        suites: Iterable[RecordLike] | None = None,
        series: str | None = None,
        step: float | None = None,
        labels: Mapping[str, object] | None = None,
        evalpress: RecordLike | None = None,
    ) -> SnapshotWriter:
        """Declares an experiment's snapshot. Again with the same labels, only ids, end and name count."""
        record = self._declaration(
            experimentId=experiment_id, experiment=experiment, agent=agent, model=model, startedAt=started_at,
            completedAt=completed_at, knownEvalIds=known_eval_ids, name=name,
            evalpress=with_measures(evalpress, totals, suites, series, step, labels),
        )  # fmt: skip
        with self._lock:
            known = self._declared.get(_subject(record))
            if known is None:
                return self._start(record)
        if record["startedAt"] != known._record.get("evalpress", {}).get("trueStartedAt", known.started_at):
            warnings.warn(
                f'"{experiment_id}" was declared again with another start, and stays the snapshot of '
                f"{known.started_at}. For another run of it, call new_snapshot().",
                stacklevel=2,
            )
        known.declare(completed_at=completed_at, known_eval_ids=record.get("knownEvalIds"), name=name)
        return known

    def new_snapshot(
        self,
        *,
        experiment_id: str,
        agent: str,
        started_at: Time,
        model: str | None = None,
        experiment: RecordLike | None = None,
        completed_at: Time | None = None,
        known_eval_ids: Iterable[str] | None = None,
        name: Name | None = None,
        totals: Iterable[RecordLike] | None = None,
        suites: Iterable[RecordLike] | None = None,
        series: str | None = None,
        step: float | None = None,
        labels: Mapping[str, object] | None = None,
        evalpress: RecordLike | None = None,
        **other_fields: object,
    ) -> SnapshotWriter:
        """Always starts another snapshot. `other_fields` are kept in `snapshot.json` as they are spelled."""
        record = self._declaration(
            experimentId=experiment_id, experiment=experiment, agent=agent, model=model, startedAt=started_at,
            completedAt=completed_at, knownEvalIds=known_eval_ids, name=name,
            evalpress=with_measures(evalpress, totals, suites, series, step, labels), **other_fields,
        )  # fmt: skip
        return self._start(record)

    def reopen(self, path: StrPath) -> SnapshotWriter:
        """Adds to the snapshot in the folder `path`. It keeps its `completedAt` unless another is declared."""
        folder = Path(path) if Path(path).exists() else self.root / path
        snapshot = open_snapshot(folder)
        with self._lock:
            self._require_open()
            for known in self._snapshots:
                if known.path.resolve() == snapshot.path:
                    return known
            reopened = SnapshotWriter(snapshot.path, dict(snapshot.record))
            reopened._resume(snapshot)
            self._declared[_subject(dict(snapshot.record))] = self._declared[snapshot.experiment_id,] = reopened
            return self._register(reopened)

    def write_result(self, result: RecordLike) -> str:
        """Writes a result that holds its snapshot's fields and its artifacts, and returns its locator."""
        fields = dict(result) if isinstance(result, Mapping | Record) else {}
        experiment_id = fields.get("experimentId", fields.get("experiment_id"))
        if not isinstance(experiment_id, str):
            raise RecordError("Result: experimentId is missing. Give a dict or a Result that names its experiment.")
        with self._lock:
            snapshot = self._by_experiment.get(experiment_id)
            if snapshot is None:
                record, artifacts = checked_result(result)
                encode_artifacts(artifacts, f'Result "{record["id"]}"')  # A wrong result must not start a snapshot.
                declared = {key: fields.get(key) for key in ("experiment", "agent", "model")}
                started_at = record.get("startedAt") or datetime.now(UTC)
                snapshot = self._start(self._declaration(experimentId=experiment_id, startedAt=started_at, **declared))
        return snapshot.write_attempt(result)

    def finish(self, *, name: Name | None = None) -> None:
        """Marks every snapshot as completed: when it was declared to be, or else now."""
        with self._lock:
            self._require_open()
            for snapshot in self._snapshots:
                snapshot._finish(name)
            self._is_finished = True

    def _declaration(self, **fields: object) -> Stored:
        envelope = {"format": layout.FORMAT, "schemaVersion": layout.SCHEMA_VERSION, "producer": self._producer}
        record = checked_declaration({**envelope, **fields})
        for key in ("experimentId", "agent"):
            if not record[key]:
                raise RecordError(f"Snapshot: {key} is empty. Give it a name.")
        return record

    def _start(self, record: Stored) -> SnapshotWriter:
        with self._lock:
            self._require_open()
            subject, record = _subject(record), apart_from_namesakes(self.root, record)
            folder = layout.make_snapshot_folder(self.root, record["experimentId"], record["startedAt"])
            snapshot = self._declared[subject] = SnapshotWriter(folder, record)
            snapshot._save(finished=False)
            return self._register(snapshot)

    def _register(self, snapshot: SnapshotWriter) -> SnapshotWriter:
        self._snapshots.append(snapshot)
        self._by_experiment[snapshot.experiment_id] = snapshot
        return snapshot

    def _require_open(self) -> None:
        if self._is_finished:
            raise WriterError(f"The writer of {self.root} has already finished. Make a new one to write more.")


def _subject(record: Stored) -> tuple[object, ...]:
    return record["experimentId"], *sorted(record.get("evalpress", {}).get("labels", {}).items())
