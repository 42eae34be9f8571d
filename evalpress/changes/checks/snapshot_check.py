"""Everything inside one snapshot's folder."""

import json
import os
from collections.abc import Generator, Iterator
from pathlib import Path
from typing import Any

import orjson

from evalpress import jsonio
from evalpress.changes.checks.problems import Problem
from evalpress.changes.checks.record_check import SourceBlob, check_artifact, check_record
from evalpress.errors import CorruptFileError
from evalpress.files import TEMPORARY_SUFFIX, read_bytes
from evalpress.format import layout
from evalpress.format.models import ResultRecord, SnapshotRecord
from evalpress.store.snapshots import Attempt, Snapshot, scan

_UNREADABLE = object()


def check_snapshot(snapshot: Snapshot) -> Iterator[Problem]:
    """All but its attempts."""
    file = snapshot.path / layout.SNAPSHOT_FILE
    if (record := (yield from _load(snapshot, file))) is not _UNREADABLE:
        yield from check_record(SnapshotRecord, record, file)
    if "completedAt" not in snapshot.record:
        yield Problem("unfinished", snapshot.path, "the run has no completedAt")
    yield from _check_source_store(snapshot)
    yield from _strays(snapshot)


def check_attempt(attempt: Attempt) -> Iterator[Problem]:
    file = attempt.path / layout.RESULT_FILE
    if (record := (yield from _load(attempt.snapshot, file))) is not _UNREADABLE:
        yield from check_record(ResultRecord, record, file)
    for kind, name in layout.ARTIFACT_FILES.items():
        if (inline := attempt.record.get(kind)) is not None:
            yield from check_artifact(kind, inline, file, kind)
        elif os.path.lexists(own := os.path.join(file.parent, name)):
            value = yield from _load(attempt.snapshot, Path(own))
            if value is not _UNREADABLE:
                yield from check_artifact(kind, value, Path(own))
    if fault := _fault_of_base(attempt):
        yield Problem("artifact-base", file, f"artifactBase {attempt.artifact_base} {fault}")
    else:
        yield from _check_flags(attempt, file)
        yield from _check_sources(attempt)


def _load(snapshot: Snapshot, file: Path) -> Generator[Problem, None, Any]:
    """Returns the file's JSON, or `_UNREADABLE`."""
    try:
        if file.is_symlink() and not snapshot.file_in_root(file):
            raise ValueError("it is a link that leads to no file inside the root")
        if not file.is_file():
            raise ValueError("it is not a file")
        data = read_bytes(file)
        try:
            return orjson.loads(data)
        except orjson.JSONDecodeError:
            value = jsonio.loads(data)
    except (OSError, ValueError) as error:
        yield Problem("malformed", file, str(getattr(error, "strerror", None) or error))
        return _UNREADABLE
    try:
        json.loads(data.decode(), parse_constant=_refuse_constant)
    except ValueError as error:
        yield Problem("not-plain-json", file, "it is not UTF-8" if isinstance(error, UnicodeError) else str(error))
    return value


def _refuse_constant(name: str) -> None:
    raise ValueError(f"it holds {name}")


def _fault_of_base(attempt: Attempt) -> str | None:
    if (base := attempt.artifact_base) is None:
        return None
    root = attempt.snapshot.root
    if "\0" in base or os.path.isabs(base) or not Path(os.path.realpath(root / base)).is_relative_to(root):
        return "is not a relative path inside the root"
    return None if os.path.isdir(root / base) else "does not exist"


def _check_flags(attempt: Attempt, file: Path) -> Iterator[Problem]:
    for kind, flag in layout.ARTIFACT_FLAGS.items():
        claimed, name = attempt.record.get(flag), layout.ARTIFACT_FILES[kind]
        exists = attempt.record.get(kind) is not None or attempt.artifact_file(kind) is not None
        if claimed is True and not exists:
            yield Problem("artifact-flag", file, f"{flag} is true, but there is no {name}")
        elif claimed is False and exists and _has_items(attempt, kind):
            # A carried attempt's flags stay as they were, whatever is attached to its original later.
            is_own = kind in attempt.record or (attempt.path / name).exists()
            yield Problem("artifact-flag" if is_own else "loose-record", file, f"{flag} is false, but it has {name}")


def _has_items(attempt: Attempt, kind: str) -> bool:
    try:
        return bool(attempt.artifact(kind))
    except CorruptFileError:
        return False  # Reported with the file itself.


def _check_sources(attempt: Attempt) -> Iterator[Problem]:
    try:
        sources = attempt.sources() or []
    except CorruptFileError:
        return  # Reported with the file itself.
    for source in sources:
        if source.content is None:
            message = f"{source.path} has no content: {layout.SOURCES_FOLDER}/{source.sha256:.64}.json is missing"
            yield Problem("missing-source", attempt.path, message)


def _check_source_store(snapshot: Snapshot) -> Iterator[Problem]:
    store = snapshot.path / layout.SOURCES_FOLDER
    for entry in sorted(scan(store) if not store.is_symlink() else (), key=lambda entry: entry.name):
        if not entry.name.endswith(".json") or entry.is_dir():
            continue
        file = Path(entry.path)
        if (blob := (yield from _load(snapshot, file))) is _UNREADABLE:
            continue
        if faults := list(check_record(SourceBlob, blob, file)):
            yield from faults
        elif (found := layout.source_hash(blob["content"])) != file.stem:
            yield Problem("source-hash", file, f"its content has the hash {found}")


def _strays(snapshot: Snapshot) -> Iterator[Problem]:
    artifacts = set(layout.ARTIFACT_FILES.values())
    for folder, subfolders, names in os.walk(snapshot.path):
        subfolders.sort()
        for name in sorted(names):
            if name.endswith(TEMPORARY_SUFFIX):
                yield Problem("stray-file", Path(folder, name), "a write that never finished")
        is_attempt = layout.ATTEMPT_FOLDER.fullmatch(os.path.basename(folder))
        if is_attempt and layout.RESULT_FILE not in names and not artifacts.isdisjoint(names):
            yield Problem("stray-file", Path(folder), f"an attempt's artifacts without its {layout.RESULT_FILE}")
