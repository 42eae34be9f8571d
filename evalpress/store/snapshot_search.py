"""Finds the snapshots under a path, and what looks like results but cannot be read."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from evalpress import jsonio
from evalpress.errors import CorruptFileError, EvalpressError
from evalpress.files import STATE_FOLDER, StrPath, read_bytes
from evalpress.format import layout
from evalpress.store.snapshots import ATTEMPT_FILES, Skipped, Snapshot, malformed, scan

_NEVER_RESULTS = frozenset({STATE_FOLDER, ".git", "node_modules"})
_MARKERS_OF_OTHER_VERSIONS = ("record.json", "run.json", "summary.json")


def discover(path: StrPath) -> Iterator[Snapshot | Skipped]:
    """`path` is a root, an experiment's or a snapshot's folder, or a `snapshot.json`."""
    top = Path(path)
    if not top.exists():
        raise EvalpressError(f"{path} does not exist. Name a results root, or make one with `evalpress convert`.")
    if not top.is_dir():
        if top.name in (layout.SNAPSHOT_FILE, *_MARKERS_OF_OTHER_VERSIONS):
            found = _identify(top.parent.resolve(), {top.name})
            yield from [found] if found else []
        return
    top = top.resolve()
    pending, incomplete, reported = [top], set[Path](), set[Path]()
    while pending:
        folder = pending.pop()
        try:
            entries = scan(folder)
        except OSError as error:
            yield malformed(folder, error)
            continue
        names = {entry.name for entry in entries}
        if found := _identify(folder, names):
            yield found
            if isinstance(found, Snapshot) or found.reason != "malformed":
                continue
            reported.add(folder)  # Its broken header may be a stray file, above real snapshots.
        is_attempt = layout.ATTEMPT_FOLDER.fullmatch(folder.name) and names & ATTEMPT_FILES
        if is_attempt and reported.isdisjoint(folder.parents):
            incomplete.add(_run_folder(folder, top))
        for entry in sorted(entries, key=lambda entry: entry.name, reverse=True):
            if entry.is_dir(follow_symlinks=False) and entry.name not in _NEVER_RESULTS:
                pending.append(folder / entry.name)
            elif entry.is_symlink() and os.path.isdir(entry) and not Path(entry.path).resolve().is_relative_to(top):
                yield Skipped(folder / entry.name, "malformed", "it is a link that leads out of the root")
    for folder in sorted(incomplete):
        yield Skipped(folder, "incomplete", f"it has attempts but no {layout.SNAPSHOT_FILE}")


def open_snapshot(path: StrPath) -> Snapshot:
    folder = Path(path).parent if Path(path).name == layout.SNAPSHOT_FILE else Path(path)
    found = _identify(folder.resolve(), {layout.SNAPSHOT_FILE})
    if not isinstance(found, Snapshot):
        cause = found.detail if found else f"its {layout.SNAPSHOT_FILE} is of another format"
        raise CorruptFileError(f"{path} is not a readable run: {cause}. Name a run's folder.")
    return found


def root_above(path: Path) -> Path | None:
    """The root in which `path` is an experiment's or a snapshot's folder, if it is one."""
    folder = path.resolve()
    with suppress(OSError, CorruptFileError):
        runs = (folder / name for name in os.listdir(folder) if layout.SNAPSHOT_FOLDER.fullmatch(name))
        snapshot = open_snapshot(next(runs, folder))
        if snapshot.path.parent.name == layout.experiment_folder(snapshot.experiment_id):
            return snapshot.root
    return None


def _identify(folder: Path, names: set[str]) -> Snapshot | Skipped | None:
    if layout.SNAPSHOT_FILE in names:
        file = folder / layout.SNAPSHOT_FILE
        try:
            header = _header(file, folder.parent.parent)
            if header.get("format") == layout.FORMAT:
                is_ours = header.get("schemaVersion") == layout.SCHEMA_VERSION
                return Snapshot(folder, header) if is_ours else _incompatible(folder, header)
            if layout.SNAPSHOT_FOLDER.fullmatch(folder.name):
                raise ValueError(f'its format is not "{layout.FORMAT}"')
        except (OSError, ValueError) as error:
            return malformed(file, error)
    for name in _MARKERS_OF_OTHER_VERSIONS:
        try:
            header = _header(folder / name, folder) if name in names else {}
        except (OSError, ValueError):
            continue
        is_unversioned = name == "summary.json" and isinstance(header.get("results"), list) and "startedAt" in header
        if header.get("format") in (layout.FORMAT, "niceeval.record") or is_unversioned:
            return _incompatible(folder, header)
    return None


def _header(file: Path, root: Path) -> dict[str, Any]:
    """The file's folder is resolved already."""
    if not os.path.isfile(file) or (os.path.islink(file) and not file.resolve().is_relative_to(root)):
        raise ValueError("it is not a file inside the root")
    header = jsonio.loads(read_bytes(file))
    return header if isinstance(header, dict) else {}


def _incompatible(folder: Path, header: dict[str, Any]) -> Skipped:
    producer = header.get("producer") if isinstance(header.get("producer"), dict) else None
    version = f"version {header['schemaVersion']}" if "schemaVersion" in header else "without a version"
    writer = f", written by {producer.get('name')} {producer.get('version', '')}".rstrip() if producer else ""
    detail = (
        f"it is {header.get('format', layout.FORMAT)} {version}{writer}; `evalpress convert` reads versions up to 15"
    )
    return Skipped(folder, "incompatible-version", detail, producer)


def _run_folder(attempt_folder: Path, top: Path) -> Path:
    """The folder to name once for all of an unreadable run's attempts."""
    above = [folder for folder in attempt_folder.parents if folder.is_relative_to(top)]
    named_as_run = next((folder for folder in above if layout.SNAPSHOT_FOLDER.fullmatch(folder.name)), None)
    return named_as_run or top.joinpath(*attempt_folder.relative_to(top).parts[:-1][:2])
