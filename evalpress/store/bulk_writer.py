"""Writes many attempts into a snapshot that is still staged, on several cores."""

import pickle
from collections import deque
from collections.abc import Mapping
from concurrent.futures import Executor, Future
from contextlib import ExitStack
from io import BytesIO
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from evalpress.errors import EvalpressError, RecordError, WriterError
from evalpress.files import write_new
from evalpress.format import layout
from evalpress.format.attempt_encoding import encode_attempt
from evalpress.processes import can_fork, process_pool, usable_cores
from evalpress.store.bundles import BUNDLE_FILE, line_of
from evalpress.store.snapshot_writer import (
    SnapshotWriter,
    make_attempt_folder,
    repeated_attempt,
    write_artifacts,
    write_sources,
)

ATTEMPTS_BEFORE_A_POOL = 300
_BATCH_BYTES = 200_000
_MAX_WORKERS = 6
"""One process cannot feed more."""


class _Header(NamedTuple):
    path: Path
    experiment_id: str
    started_at: str
    is_bundled: bool


class _Line(NamedTuple):
    """An attempt on its way into a bundle."""

    key: tuple[str, int]
    place: str
    content: bytes


class RefusedAttemptError(EvalpressError):
    """The message starts with the attempt's place."""


class BulkWriter:
    """Gives the files that `SnapshotWriter.write_attempt` gives, but a fault may only come up in a later call.

    Nobody may read the snapshot before this is closed, and after a fault it must be thrown away.
    """

    def __init__(self, snapshot: SnapshotWriter, *, is_bundled: bool = False) -> None:
        """Nothing can carry an attempt from a bundle, or review one in it."""
        self._snapshot, snapshot._is_staged = snapshot, True
        self._header = _Header(snapshot.path, snapshot.experiment_id, snapshot.started_at, is_bundled)
        self._bundle: BinaryIO | None = None
        self._bundled: set[tuple[str, int]] = set()
        self._count = self._workers = 0
        self._pool: Executor | None = None
        self._batch = bytearray()
        self._sent: deque[Future[list[_Line]]] = deque()
        self._closing = ExitStack()

    def __enter__(self) -> "BulkWriter":
        return self

    def __exit__(self, kind: type[BaseException] | None, *error: Any) -> None:
        """The first fault is the one to tell, and it may still be with a worker."""
        with self._closing:
            if self._pool and (kind is None or issubclass(kind, Exception)):
                self._send(self._pool, leaving=0)

    def write(self, record: Mapping[str, Any], artifacts: Mapping[str, Any], place: str) -> None:
        """`artifacts` go by the writer's keywords. `place` says where the record came from."""
        eval_id = record.get("id")
        # Without an id the record is refused before it needs a folder.
        base = self._snapshot.artifact_base(eval_id) if eval_id and isinstance(eval_id, str) else ""
        job = "/".join(base.split("/")[2:-1]), record, artifacts, place
        self._count += 1
        if self._count == ATTEMPTS_BEFORE_A_POOL + 1:
            self._start_pool()
        if self._pool is None:
            self._add_to_bundle(_write(self._header, *job))
            return
        self._batch += pickle.dumps(job, pickle.HIGHEST_PROTOCOL)
        if len(self._batch) >= _BATCH_BYTES:
            self._send(self._pool, leaving=2 * self._workers)

    def _start_pool(self) -> None:
        self._workers = min(usable_cores(), _MAX_WORKERS)
        if self._workers > 1 and can_fork():
            when_broken = "a writing process was ended, perhaps for lack of memory. Convert again."
            self._pool = self._closing.enter_context(process_pool(self._workers, when_broken))

    def _send(self, pool: Executor, *, leaving: int) -> None:
        self._sent.append(pool.submit(_write_batch, self._header, bytes(self._batch)))
        self._batch.clear()
        while len(self._sent) > leaving:
            # A batch that failed stays first, so that no later fault is told in its place.
            self._add_to_bundle(self._sent[0].result())
            self._sent.popleft()

    def _add_to_bundle(self, lines: list[_Line]) -> None:
        for key, place, content in lines:
            if key in self._bundled:
                self._pool = None  # So that no later fault is told in its place.
                raise RefusedAttemptError(f"{place}: {repeated_attempt(self._header.experiment_id, *key)}")
            if self._bundle is None:
                (file := self._header.path / BUNDLE_FILE).parent.mkdir()
                self._bundle = self._closing.enter_context(file.open("xb"))
            self._bundled.add(key)
            self._bundle.write(content)


def _write_batch(header: _Header, batch: bytes) -> list[_Line]:
    jobs, lines = BytesIO(batch), []
    while jobs.tell() < len(batch):
        lines += _write(header, *pickle.load(jobs))
    return lines


def _write(
    header: _Header, eval_folder: str, record: Mapping[str, Any], artifacts: Mapping[str, Any], place: str
) -> list[_Line]:
    """Returns what is left to write, since only one process can add to a bundle."""
    path, experiment_id, started_at, is_bundled = header
    try:
        encoded = encode_attempt(experiment_id, started_at, record, **artifacts)
        key, folder = (encoded.eval_id, encoded.attempt), f"{eval_folder}/a{encoded.attempt}"
        if not (is_bundled or make_attempt_folder(f"{path}/{folder}")):
            raise repeated_attempt(experiment_id, *key)
    except (RecordError, WriterError, AttributeError, TypeError, ValueError) as error:
        raise RefusedAttemptError(f"{place}: {error}") from None
    if is_bundled:
        write_sources(path, encoded.artifacts)
        return [_Line(key, place, line_of(folder, encoded.result, encoded.artifacts.files))]
    write_artifacts(path, f"{path}/{folder}", encoded.artifacts)
    write_new(f"{path}/{folder}/{layout.RESULT_FILE}", encoded.result)
    return []
