"""Writes one snapshot's files."""

import json
import os
import shutil
import threading
from collections.abc import Iterable, Mapping
from contextlib import nullcontext
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from evalpress.errors import WriterError
from evalpress.fields import present
from evalpress.files import write_atomically, write_new
from evalpress.format import layout
from evalpress.format.attempt_encoding import EncodedArtifacts, EncodedAttempt, encode, encode_attempt
from evalpress.format.models import Name, SnapshotRecord, Time
from evalpress.format.runs.labels import LabelError, checked_label
from evalpress.format.validation import RecordLike, Stored, checked
from evalpress.store.snapshots import Snapshot

_FIELD_ORDER = [info.alias or name for name, info in SnapshotRecord.model_fields.items()]
_IDENTITY_FIELDS = ("format", "schemaVersion", "producer", "experimentId", "agent", "startedAt")
_SAID_BY_AN_ARGUMENT = {"experiment": "experiment_id", "date": "started_at"}


def checked_declaration(fields: Mapping[str, Any]) -> Stored:
    record = checked(SnapshotRecord, fields, f'Snapshot of "{fields.get("experimentId")}"')
    if "knownEvalIds" in record:
        record["knownEvalIds"] = list(dict.fromkeys(record["knownEvalIds"]))
    encode(record, f'Snapshot of "{record["experimentId"]}"')
    return record


def make_attempt_folder(folder: str) -> bool:
    """False if it is there already. Trying is cheaper than looking first, since it is nearly always new."""
    eval_folder = folder.rpartition("/")[0]
    try:
        os.mkdir(eval_folder)
    except FileExistsError:
        pass
    except FileNotFoundError:
        os.makedirs(eval_folder, exist_ok=True)
    try:
        os.mkdir(folder)
    except FileExistsError:
        return False
    return True


def repeated_attempt(experiment_id: str, eval_id: str, attempt: int) -> WriterError:
    return WriterError(
        f'Attempt {attempt} of "{eval_id}" is already in this snapshot of "{experiment_id}". '
        "Give each try its own attempt number."
    )


def write_sources(snapshot: Path, artifacts: EncodedArtifacts) -> None:
    for digest, blob in artifacts.blobs.items():
        file = snapshot / layout.SOURCES_FOLDER / f"{digest}.json"
        if not file.exists():
            file.parent.mkdir(exist_ok=True)
            write_atomically(file, blob)


def write_artifacts(snapshot: Path, folder: str, artifacts: EncodedArtifacts) -> None:
    write_sources(snapshot, artifacts)
    for name, data in artifacts.files.items():
        write_new(f"{folder}/{name}", data)


class SnapshotWriter:
    """One run of one experiment, as `ResultsWriter` hands it out. It may be used from several threads."""

    def __init__(self, path: Path, record: Stored) -> None:
        self.path = path
        self.experiment_id: str = record["experimentId"]
        self.started_at: str = record["startedAt"]
        self._record = record
        self._lock = threading.Lock()
        self._eval_folders = layout.EvalFolders()
        self._taken: set[tuple[str, int]] = set()
        """Attempts being written, and those found on reopening. The disk knows the rest."""
        self._origins: set[str] = set()
        """The runs whose attempts it carries."""
        self._stays_unfinished = False
        self._is_closed = False
        self._is_staged = False
        """Nobody reads it before it is finished, so its header can wait."""

    def write_attempt(
        self,
        record: RecordLike,
        *,
        events: Iterable[RecordLike] | None = None,
        trace: Iterable[RecordLike] | None = None,
        o11y: RecordLike | None = None,
        agent_setup: RecordLike | None = None,
        diff: RecordLike | None = None,
        sources: Iterable[RecordLike] | None = None,
        extra: Mapping[str, Any] | None = None,
    ) -> str:
        """Writes an attempt and returns its locator. `extra` goes to `extra.json`, which is never published."""
        encoded = encode_attempt(
            self.experiment_id, self.started_at, record,
            events=events, trace=trace, o11y=o11y, agent_setup=agent_setup, diff=diff, sources=sources, extra=extra,
        )  # fmt: skip
        folder = self._claim(encoded)
        if encoded.artifact_base:
            self._note_origin(encoded.artifact_base)
        try:
            with self._lock if encoded.artifacts.blobs else nullcontext():  # Attempts share their sources.
                write_artifacts(self.path, folder, encoded.artifacts)
            write_atomically(f"{folder}/{layout.RESULT_FILE}", encoded.result)
        finally:
            with self._lock:
                self._taken.discard((encoded.eval_id, encoded.attempt))
        return encoded.locator

    def declare(
        self,
        *,
        completed_at: Time | None = None,
        known_eval_ids: Iterable[str] | None = None,
        name: Name | None = None,
        experiment: RecordLike | None = None,
        totals: Iterable[RecordLike] | None = None,
        suites: Iterable[RecordLike] | None = None,
        series: str | None = None,
        step: float | None = None,
        evalpress: RecordLike | None = None,
    ) -> None:
        """Adds what became known after the start. Ids join those declared; keys of `experiment` and `evalpress` too."""
        evalpress = with_measures(evalpress, totals, suites, series, step)
        identity = {key: self._record[key] for key in _IDENTITY_FIELDS}
        fields = {"completedAt": completed_at, "knownEvalIds": known_eval_ids, "name": name}
        added = checked_declaration({**identity, **fields, "experiment": experiment, "evalpress": evalpress})
        with self._lock:
            self._require_open()
            if "knownEvalIds" in added and "knownEvalIds" in self._record:
                added["knownEvalIds"] = list(dict.fromkeys(self._record["knownEvalIds"] + added["knownEvalIds"]))
            for key in {"experiment", "evalpress"} & added.keys():
                added[key] = {**self._record.get(key, {}), **added[key]}
            self._record = {**self._record, **added}
            self._save(finished=False)

    def write_extra(self, fields: Mapping[str, Any]) -> None:
        """Keeps a snapshot's fields from another version of the format in `extra.json`, which is never published."""
        write_atomically(self.path / layout.EXTRA_FILE, encode(fields, f'Snapshot of "{self.experiment_id}", extra'))

    def leave_unfinished(self) -> None:
        """The run was interrupted: the snapshot gets no `completedAt` when the writer finishes."""
        self._stays_unfinished = True

    def artifact_base(self, eval_id: str, attempt: int = 0) -> str:
        """The `artifact_base` by which a later snapshot carries an attempt that this writer wrote."""
        with self._lock:
            return f"{self.path.parent.name}/{self.path.name}/{self._eval_folders.folder_of(eval_id)}/a{attempt}"

    def _note_origin(self, artifact_base: str) -> None:
        """Relabelling looks for carried attempts beside their originals. Any others must be named in the header."""
        with self._lock:
            if (origin := layout.run_of(artifact_base)) in self._origins:
                return
            self._origins.add(origin)
            extras = self._record.get("evalpress", {})
            if "carriesFrom" in extras or "knownBy" in extras or not origin.startswith(f"{self.path.parent.name}/"):
                self._record = {**self._record, "evalpress": {**extras, "carriesFrom": sorted(self._origins)}}
                self._save(finished=False)

    def _resume(self, snapshot: Snapshot) -> None:
        for attempt in snapshot.iter_attempts():
            self._origins.update([layout.run_of(attempt.artifact_base)] if attempt.artifact_base else [])
            self._eval_folders.reserve(attempt.id, attempt.folder.rpartition("/")[0])
            self._taken.add((attempt.id, attempt.attempt))

    def _finish(self, name: Name | None) -> None:
        if name is not None or not self._record.get("completedAt"):
            self.declare(completed_at=self._record.get("completedAt") or datetime.now(UTC), name=name)
        with self._lock:
            self._is_closed = True
            self._save(finished=not self._stays_unfinished)

    def _save(self, *, finished: bool) -> None:
        if self._is_staged and not self._is_closed:
            return
        record = {key: self._record[key] for key in _FIELD_ORDER if key in self._record} | self._record
        if not finished:
            record.pop("completedAt", None)
        if not record.get("knownEvalIds"):
            record.pop("knownEvalIds", None)
        if "experiment" in record:
            record["experiment"] = {key: value for key, value in record["experiment"].items() if key != "id"}
        write_atomically(self.path / layout.SNAPSHOT_FILE, encode(record, "Snapshot", indent=True))

    def _claim(self, encoded: EncodedAttempt) -> str:
        key = encoded.eval_id, encoded.attempt
        with self._lock:
            self._require_open()
            folder = f"{self.path}/{self._eval_folders.folder_of(encoded.eval_id)}/a{encoded.attempt}"
            if key in self._taken:
                raise repeated_attempt(self.experiment_id, *key)
            if not make_attempt_folder(folder):
                if os.path.exists(f"{folder}/{layout.RESULT_FILE}"):
                    raise repeated_attempt(self.experiment_id, *key)
                shutil.rmtree(folder)  # Left by a write that failed; its artifacts must not pass for ours.
                os.mkdir(folder)
            self._taken.add(key)
        return folder

    def _require_open(self) -> None:
        if self._is_closed:
            raise WriterError(f"{self.path} is finished. Use reopen() on a new writer to add to it.")


def with_measures(
    extras: RecordLike | None,
    totals: Iterable[RecordLike] | None,
    suites: Iterable[RecordLike] | None,
    series: str | None,
    step: float | None,
    labels: Mapping[str, object] | None = None,
) -> RecordLike | None:
    """The writer's arguments for measures and labels, where they are stored: under `evalpress`."""
    named = {name: checked_label(name, value) for name, value in (labels or {}).items() if value is not None}
    for name in sorted(named.keys() & _SAID_BY_AN_ARGUMENT.keys()):
        raise LabelError(f"The writer takes no label {name}. Give {_SAID_BY_AN_ARGUMENT[name]} in its place.")
    series, step = named.pop("series", series), json.loads(named.pop("step")) if "step" in named else step
    given = present(
        totals=None if totals is None else list(totals),
        suites=list(suites or ()) or None,
        series=series,
        step=step,
        labels=named or None,
    )
    return {**dict(extras or {}), **given} if given else extras
