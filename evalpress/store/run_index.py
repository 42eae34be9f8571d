"""The index: what was read from each run, kept in the user's cache with a stamp of the files that it came from.

An entry counts only while those files are as they were. A fault of the index costs only time.
"""

import hashlib
import marshal
import os
import pickle
import sqlite3
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from functools import cache
from operator import attrgetter, itemgetter
from pathlib import Path
from typing import Any, NamedTuple

from evalpress.files import cache_folder
from evalpress.scratch import is_scratch

_SCHEMA = """
PRAGMA auto_vacuum = FULL; PRAGMA secure_delete = ON; PRAGMA synchronous = OFF;
CREATE TABLE IF NOT EXISTS entries (run BLOB, part TEXT, value BLOB, watched BLOB, PRIMARY KEY (run, part));
"""
_SECONDS_OF_PATIENCE = 2
_SECOND = 10**9
_FINE_TICK, _COARSE_TICK = _SECOND // 50, 2 * _SECOND
_MARKS_OF_CHANGE = attrgetter("st_size", "st_mtime_ns", "st_mtime_ns" if os.name == "nt" else "st_ctime_ns")
_WITHOUT_REFERENCES = 2
"""The version of `marshal` that gives equal values equal bytes."""


class Stamp(NamedTuple):
    digest: str
    newest_change: int
    """In nanoseconds."""

    def is_settled(self, read_since: int) -> bool:
        """A file can change twice within one tick of its disk's clock, and keep its time."""
        return self.newest_change + (_FINE_TICK if self.newest_change % _SECOND else _COARSE_TICK) < read_since


def stamp_of(folder: Path, names: Sequence[str]) -> Stamp:
    """Of files and folders within `folder`. One that is added or removed shows in the time of the folder above it."""
    try:
        with _looking_in(folder) as status_of:
            found = list(map(_MARKS_OF_CHANGE, map(status_of, names)))
    except (OSError, ValueError):
        found = [_marks_if_there(f"{folder}{os.sep}{name}") for name in names]
    newest = max(map(itemgetter(2), found), default=0)
    return Stamp(hashlib.sha256(marshal.dumps(found, _WITHOUT_REFERENCES)).hexdigest(), newest)


@contextmanager
def _looking_in(folder: Path) -> Iterator[Callable[[str], os.stat_result]]:
    """Most of a look at a file goes to the folders above it, unless one of them is held open."""
    if os.stat not in os.supports_dir_fd:
        yield lambda name: os.stat(f"{folder}{os.sep}{name}")
        return
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        yield lambda name: os.stat(name or ".", dir_fd=descriptor)
    finally:
        os.close(descriptor)


def _marks_if_there(file: str) -> tuple[int, ...]:
    try:
        return _MARKS_OF_CHANGE(os.stat(file))
    except (OSError, ValueError):
        return -1, 0, 0


class IndexedRun:
    """The entries of one run. `context` is all else that they depend on."""

    def __init__(self, run: Path, context: object = None) -> None:
        self._run, self._key, self._version = run, os.fsencode(run), ascii((_code_stamp(), context))

    def recall(self, part: str) -> Any:
        """None unless it is there and still true."""
        if (entry := self._load(part, "value, watched")) is None:
            return None
        (digest, value), (watched_digest, names) = entry
        return value if digest == watched_digest == stamp_of(self._run, names).digest else None

    def hint(self, part: str) -> Any:
        """Without looking at the run's files."""
        return entry[0][1] if (entry := self._load(part, "value")) else None

    def remember(
        self, parts: dict[str, Any], names: Sequence[str], read_since: int, stamp: Stamp | None = None
    ) -> None:
        """`names` are what was read, after the time `read_since`."""
        stamp = stamp or stamp_of(self._run, names)
        if is_scratch(self._run) or not stamp.is_settled(read_since):
            return
        watched = self._packed((stamp.digest, names))
        entries = [(self._key, part, self._packed((stamp.digest, value)), watched) for part, value in parts.items()]
        with _failing_quietly() as file:
            file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with closing(sqlite3.connect(file, _SECONDS_OF_PATIENCE)) as database, database:
                database.executescript(_SCHEMA).executemany("REPLACE INTO entries VALUES (?, ?, ?, ?)", entries)
                _forget_removed_runs(database)

    def _load(self, part: str, columns: str) -> list[Any] | None:
        query = f"SELECT {columns} FROM entries WHERE run = ? AND part = ?"
        with _failing_quietly() as file:
            if not file.exists():
                return None
            with closing(sqlite3.connect(file, _SECONDS_OF_PATIENCE)) as database:
                found = database.execute(query, (self._key, part)).fetchone()
            # Damaged bytes can unpickle to wrong values, or raise anything at all.
            if found and all(type(each) is bytes and each[:4] == self._checksum(each[4:]) for each in found):
                return [pickle.loads(each[4:]) for each in found]
        return None

    def _packed(self, value: object) -> bytes:
        payload = pickle.dumps(value, pickle.HIGHEST_PROTOCOL)
        return self._checksum(payload) + payload

    def _checksum(self, payload: bytes) -> bytes:
        return zlib.crc32(payload, zlib.crc32(self._key + self._version.encode())).to_bytes(4)


@contextmanager
def _failing_quietly() -> Iterator[Path]:
    file = cache_folder() / "index" / "runs.sqlite"
    try:
        yield file
    except (OSError, sqlite3.Error, UnicodeError) as error:
        if getattr(error, "sqlite_errorname", "") in ("SQLITE_CORRUPT", "SQLITE_NOTADB"):
            with suppress(OSError):
                file.unlink()


def _forget_removed_runs(database: sqlite3.Connection) -> None:
    """Some at each write, so that a write costs the same however many runs there are."""
    runs = database.execute("SELECT run FROM entries GROUP BY run ORDER BY random() LIMIT 32").fetchall()
    database.executemany("DELETE FROM entries WHERE run = ?", [each for each in runs if not os.path.isdir(each[0])])


@cache
def _code_stamp() -> str:
    """Of the code that reads a run."""
    package = Path(__file__).parent.parent
    files = sorted(
        str(file.relative_to(package)) for each in ("format", "store") for file in (package / each).rglob("*.py")
    )
    return stamp_of(package, files).digest
