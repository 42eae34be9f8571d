"""The files of a snapshot that can no longer be read, and those of a new one that mend it."""

import os
import re
import shutil
from collections.abc import Container, Iterable
from datetime import datetime
from pathlib import Path
from typing import Any

from evalpress import jsonio
from evalpress.files import read_bytes
from evalpress.format import layout
from evalpress.format.rows import VERDICTS
from evalpress.format.times import parse_time
from evalpress.store.snapshots import Skipped, Snapshot

_SHAPES = {
    name: list if kind in ("events", "trace", "sources") else dict for kind, name in layout.ARTIFACT_FILES.items()
}


def damaged_files(snapshot: Snapshot) -> set[str]:
    """Results, artifacts and sources that are damaged or missing, relative to the snapshot's folder."""
    damaged: set[str] = set()
    hashes: set[str] = set()
    for folder, files in snapshot.folders():
        paths = {file.name: file.path for file in files if file.is_file()}
        if layout.RESULT_FILE not in paths and _SHAPES.keys().isdisjoint(paths):
            continue
        if layout.RESULT_FILE not in paths and not layout.ATTEMPT_FOLDER.fullmatch(os.path.basename(folder[:-1])):
            continue
        record = _load(paths.get(layout.RESULT_FILE))
        if not _is_result(record):
            damaged.add(folder + layout.RESULT_FILE)
            record = {}
        for kind, name in layout.ARTIFACT_FILES.items():
            if name in paths:
                if type(value := _load(paths[name])) is not _SHAPES[name]:
                    damaged.add(folder + name)
                elif kind == "sources":
                    hashes.update(
                        str(each.get("sha256")) for each in value if type(each) is dict and "content" not in each
                    )
            elif record.get(layout.ARTIFACT_FLAGS.get(kind)) and not (kind in record or "artifactBase" in record):
                damaged.add(folder + name)
    for digest in filter(str.isalnum, hashes):
        blob = _load(f"{snapshot.path}/{(name := f'{layout.SOURCES_FOLDER}/{digest}.json')}")
        content = blob.get("content") if type(blob) is dict else None
        if not isinstance(content, str) or layout.source_hash(content) != digest:
            damaged.add(name)
    return damaged


def replacements(snapshot: Snapshot, damaged: set[str], spares: Snapshot) -> dict[str, Path]:
    """The files of `spares` that take the place of the `damaged` ones, by those names."""
    folders = {(attempt.id, attempt.attempt): attempt.folder for attempt in snapshot.iter_attempts()}
    found = {name: spares.path / name for name in damaged if name.startswith(f"{layout.SOURCES_FOLDER}/")}
    for attempt in spares.iter_attempts():
        folder = folders.get((attempt.id, attempt.attempt))
        if folder or f"{attempt.folder}/{layout.RESULT_FILE}" in damaged:
            for name in (layout.RESULT_FILE, *layout.ARTIFACT_FILES.values()):
                if (target := f"{folder or attempt.folder}/{name}") in damaged:
                    found[target] = attempt.path / name
    return {name: file for name, file in found.items() if file.is_file()}


def keep_stranded_reviews(snapshot: Snapshot, readable: Container[str], successor: Path) -> None:
    """Copies those beside a result that cannot be read, which only their folder ties to an attempt."""
    for skipped in snapshot.skipped:
        if skipped.path.name in (layout.RESULT_FILE, layout.REVIEW_FILE) and skipped.path.is_relative_to(snapshot.path):
            folder = skipped.path.parent.relative_to(snapshot.path)
            review = snapshot.file_in_root(skipped.path.with_name(layout.REVIEW_FILE))
            if review and folder.as_posix() not in readable and (successor / folder).is_dir():
                shutil.copyfile(review, successor / folder / layout.REVIEW_FILE)


def headless_folders(skipped: Iterable[Skipped]) -> list[Path]:
    """The runs' folders whose snapshot.json is damaged or missing."""
    found = []
    for each in skipped:
        folder = each.path.parent if each.path.name == layout.SNAPSHOT_FILE else each.path
        if (each.reason == "incomplete" or folder != each.path) and layout.SNAPSHOT_FOLDER.fullmatch(folder.name):
            found.append(folder)
    return found


def is_folder_of(run_folder: Path, experiment_id: str) -> bool:
    return run_folder.parent.name == layout.experiment_folder(experiment_id)


def start_in_name(folder: Path) -> datetime:
    return parse_time(re.sub(r"T(\d\d)-(\d\d)-(\d\d)-(\d{3})Z.*", r"T\1:\2:\3.\4Z", folder.name))


def _is_result(record: Any) -> bool:
    is_named = type(record) is dict and type(record.get("id")) is str and type(record.get("attempt")) in (int, float)
    return is_named and record.get("verdict") in VERDICTS


def _load(file: str | None) -> Any:
    try:
        return jsonio.loads(read_bytes(file)) if file else None
    except (OSError, ValueError):
        return None
