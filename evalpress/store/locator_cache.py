"""Finds attempts by locator without reading a whole root.

The cache holds a file for each snapshot, with a line for each locator. It only says where to look: the record there
is always read, and a locator that the cache does not lead to is looked for in every record.
"""

import hashlib
import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote_from_bytes, unquote_to_bytes

from evalpress.errors import CorruptFileError
from evalpress.files import cache_folder, read_bytes, write_atomically
from evalpress.format import layout
from evalpress.store.snapshots import Attempt, Snapshot

_FOLDER = "locators-1"
_FEWEST_WORTH_CACHING = 20


def find_attempts(snapshots: Sequence[Snapshot], locator: str) -> list[Attempt]:
    """In the order of `snapshots`."""
    folder = cache_folder() / _FOLDER
    indexes = [_Index(folder, snapshot) for snapshot in snapshots]
    found = [attempt for index in indexes for attempt in index.find(locator)]
    if not found:
        found = [attempt for index in indexes if not index.was_scanned for attempt in index.scan(locator)]
    if any(index.was_written for index in indexes):
        _forget_removed_snapshots(folder)
    for snapshot in () if found else snapshots:
        if damaged := snapshot.damaged_reviews.get(locator):
            raise CorruptFileError(f"{damaged.path}: {damaged.detail}.")
    return found


class _Index:
    def __init__(self, folder: Path, snapshot: Snapshot) -> None:
        self.was_scanned = self.was_written = False
        self._snapshot = snapshot
        self._file = folder / hashlib.sha256(os.fsencode(snapshot.path)).hexdigest()[:32]
        self._header = f"{_spelled(snapshot.path)}\n{_stamp(snapshot)}\n".encode()

    def find(self, locator: str) -> list[Attempt]:
        try:
            data = read_bytes(self._file)
        except OSError:
            return self.scan(locator)
        if not data.startswith(self._header):
            return self.scan(locator)
        places = [rest[: rest.find(b"\n")] for rest in data.split(f"\n{locator} ".encode())[1:]]
        attempts = [self._snapshot.attempt_in(_path(place)) for place in places]
        found = [attempt for attempt in attempts if attempt and locator in _locators(attempt)]
        return found if len(found) == len(places) else self.scan(locator)

    def scan(self, locator: str) -> list[Attempt]:
        found, lines = [], []
        for attempt in self._snapshot.iter_attempts():
            locators = _locators(attempt)
            # Each line starts with its own line end, so that two in a row can be told apart.
            lines += [f"\n{each} {_spelled(attempt.folder)}\n" for each in locators]
            if locator in locators:
                found.append(attempt)
        self.was_scanned = True
        if len(lines) >= _FEWEST_WORTH_CACHING:
            with suppress(OSError):  # A cache that cannot be written only costs time.
                self._file.parent.mkdir(parents=True, exist_ok=True)
                write_atomically(self._file, self._header + "".join(lines).encode())
                self.was_written = True
        return found


def _stamp(snapshot: Snapshot) -> str:
    """Changes when the snapshot is replaced or finished again. One that is being written grows with neither."""
    if snapshot.completed_at is None:
        return snapshot.list_files(fingerprint=True).fingerprint
    try:
        statuses = [os.stat(path) for path in (snapshot.path, snapshot.path / layout.SNAPSHOT_FILE)]
    except OSError:
        return "gone"
    return " ".join(f"{each.st_ino} {each.st_size} {each.st_mtime_ns} {each.st_ctime_ns}" for each in statuses)


def _forget_removed_snapshots(folder: Path) -> None:
    with suppress(OSError):
        for file in folder.glob("?" * 32):
            with file.open("rb") as lines:
                snapshot = _path(lines.readline().rstrip())
            if not os.path.isdir(snapshot):
                file.unlink()


def _locators(attempt: Attempt) -> set[str]:
    return {attempt.locator, *attempt.aliases}


def _spelled(path: str | Path) -> str:
    return quote_from_bytes(os.fsencode(path))


def _path(spelled: bytes) -> str:
    return os.fsdecode(unquote_to_bytes(spelled))
