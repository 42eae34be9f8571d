"""A snapshot as it is read: its header now, its attempts on demand."""

import hashlib
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, NamedTuple

from evalpress import jsonio
from evalpress.files import STATE_FOLDER, TEMPORARY_SUFFIX, StrPath, read_bytes
from evalpress.format import layout
from evalpress.format.rows import Row, question_in
from evalpress.store.attempt_folders import AttemptFolder, DamagedReviewError
from evalpress.store.snapshot_header import SnapshotHeader

ATTEMPT_FILES = frozenset({layout.RESULT_FILE, layout.REVIEW_FILE, *layout.ARTIFACT_FILES.values()})
_SNAPSHOT_FILES = re.compile(rf"{layout.SNAPSHOT_FILE}|{layout.SOURCES_FOLDER}/[0-9a-f]{{64}}\.json")


class Skipped(NamedTuple):
    """Something that looks like results and could not be read."""

    path: Path
    reason: Literal["incompatible-version", "malformed", "incomplete"]
    detail: str
    producer: dict[str, Any] | None = None


class Listing(NamedTuple):
    """What one walk of a snapshot's folder found."""

    attempts: list[tuple[str, frozenset[str] | None]]
    """Each folder with a result, and its files' names unless one of them is a link."""
    stamps: dict[str, str]
    """Every file's and folder's size and time of change, if they were asked for."""
    skipped: tuple[Skipped, ...] = ()
    """The folders that could not be looked into."""

    @property
    def fingerprint(self) -> str:
        return hashlib.sha256(os.fsencode("\0".join(sorted(map(" ".join, self.stamps.items()))))).hexdigest()


class Attempt(AttemptFolder):
    """One try at one eval. An artifact is None if it is missing; a corrupt one raises `CorruptFileError`."""

    __slots__ = ()
    snapshot: "Snapshot"


class Snapshot(SnapshotHeader):
    """One run of one experiment."""

    _skipped: list[Skipped] | None = None

    @property
    def repeat(self) -> str | None:
        """Runs of one experiment that differ in this label are pooled."""
        return self.labels.get("repeat")

    @cached_property
    def damaged_reviews(self) -> dict[str, Skipped]:
        """Those that reading has met so far, by their attempts' locators."""
        return {}

    @cached_property
    def attempts(self) -> list[Attempt]:
        """By eval and attempt number."""
        return sorted(self.iter_attempts(), key=lambda attempt: (attempt.id, attempt.attempt))

    @cached_property
    def rows(self) -> list[Row]:
        """In the order of `attempts`, but without holding their records in memory."""
        rows = []
        for attempt in self.__dict__.get("attempts") or self.iter_attempts():
            rows.append(row := attempt.row)
            if not row.question and (
                found := question_in(attempt.record.get("events")) or attempt.artifact_file("events")
            ):
                self._questions[row.locator] = found
        return sorted(rows, key=lambda row: row[:2])

    @cached_property
    def asked_rows(self) -> list[Row]:
        """`rows` with the questions that only transcripts have. It reads those, so it is for pairing alone."""
        rows, questions = self.rows, self._questions
        return [
            row._replace(question=_digest(questions[row.locator])) if row.locator in questions else row for row in rows
        ]

    @cached_property
    def _questions(self) -> dict[str, str | int]:
        """By locator, for rows without a question: their transcript's file, or the digest from an inline one."""
        return {}

    @property
    def skipped(self) -> list[Skipped]:
        """The results in this snapshot that cannot be read."""
        if self._skipped is None:
            _ = self.rows
        return self._skipped or []

    def iter_attempts(self, listing: Listing | None = None) -> Iterator[Attempt]:
        listing = listing or self.list_files()
        skipped = list(listing.skipped)
        for folder, plain_files in listing.attempts:
            found = self._read(folder, plain_files)
            if isinstance(found, Attempt):
                yield found
            else:
                skipped.append(found)
        self._skipped = skipped

    def attempt_in(self, folder: str) -> Attempt | None:
        """The attempt in one folder, given relative to the snapshot's, without reading the others."""
        found = self._read(folder, None)
        return found if isinstance(found, Attempt) else None

    def reviewed_attempts(self) -> Iterator[Attempt]:
        """Those with a review of their own, without reading the others."""
        for folder, names in self.list_files().attempts:
            found = self._read(folder, names) if names is None or layout.REVIEW_FILE in names else None
            if isinstance(found, Attempt) and found.review.entries:
                yield found

    def is_as_stamped(self, stamps: Mapping[str, str]) -> bool:
        """Lists no folder. A new or removed file shows in its folder's time of change."""
        base = f"{self.path}{os.sep}"
        return all(file_stamp(base + name) == stamp for name, stamp in stamps.items())

    def list_files(self, *, fingerprint: bool = False) -> Listing:
        attempts: list[tuple[str, frozenset[str] | None]] = []
        stamps: dict[str, str] = {}
        name_sets: dict[frozenset[str], frozenset[str]] = {}
        skipped: list[Skipped] = []
        for folder, files in self._walk(skipped, stamps if fingerprint else None):
            names = frozenset([file.name for file in files])
            is_plain = all(file.is_file(follow_symlinks=False) for file in files)
            for file in files if fingerprint else ():
                stamps[folder + file.name] = file_stamp(file.path)
            if layout.RESULT_FILE in names:
                attempts.append((folder[:-1] or ".", name_sets.setdefault(names, names) if is_plain else None))
            elif not is_plain:
                links = (Path(file.path) for file in files if os.path.isdir(file.path))
                skipped += [Skipped(link, "malformed", "it is a link, and not a folder") for link in links]
        attempts.sort(key=lambda found: found[0])
        return Listing(attempts, stamps, tuple(sorted(skipped)))

    def json_files(self) -> Iterator[Path]:
        """Every JSON file in the snapshot's folder, whether or not the format knows it."""
        return (file for file in self.path.rglob("*.json") if file.is_file())

    def other_files(self) -> Iterator[str]:
        """The files that are not the format's own, such as `extra.json`, relative to the snapshot's folder."""
        for folder, files in self.folders():
            names = [file.name for file in files if not file.name.endswith(TEMPORARY_SUFFIX)]
            if layout.RESULT_FILE in names or layout.ATTEMPT_FOLDER.fullmatch(Path(folder).name):
                yield from (folder + name for name in names if name not in ATTEMPT_FILES)
            else:
                yield from (folder + name for name in names if not _SNAPSHOT_FILES.fullmatch(folder + name))

    def folders(self) -> Iterator[tuple[str, list[os.DirEntry[str]]]]:
        """Each folder that holds files, as a prefix of relative paths, with those files."""
        return self._walk([])

    def _walk(
        self, skipped: list[Skipped], stamps: dict[str, str] | None = None
    ) -> Iterator[tuple[str, list[os.DirEntry[str]]]]:
        """Each folder that holds more than folders, as a prefix of relative paths, with those other entries."""
        base, pending = f"{self.path}{os.sep}", [""]
        while pending:
            folder, files = pending.pop(), []
            if stamps is not None:  # Before the scan, so that what the scan misses changes the stamp.
                stamps[folder] = file_stamp(base + folder)
            try:
                entries = scan(base + folder)
            except OSError as error:
                skipped.append(malformed(self.path / folder, error))
                continue
            for entry in entries:
                if not entry.is_dir(follow_symlinks=False):
                    files.append(entry)
                elif entry.name != STATE_FOLDER:
                    pending.append(f"{folder}{entry.name}/")
            if files:
                yield folder, files

    def _read(self, folder: str, plain_files: frozenset[str] | None) -> Attempt | Skipped:
        file = f"{self.path}{os.sep}{folder}{os.sep}{layout.RESULT_FILE}"
        try:
            if plain_files is None and not self.file_in_root(file):
                raise ValueError("it is not a file inside the root")
            return Attempt(self, folder, jsonio.loads(read_bytes(file)), plain_files)
        except DamagedReviewError as error:
            self.damaged_reviews |= dict.fromkeys(error.locators, skipped := malformed(error.file, error))
            return skipped
        except (OSError, ValueError) as error:
            return malformed(Path(file), error)


def _digest(question: str | int) -> int:
    try:
        return question if isinstance(question, int) else question_in(jsonio.loads(read_bytes(question)))
    except (OSError, ValueError):  # Whoever shows the transcript reports that.
        return 0


def is_private(path: str) -> bool:
    """Whether the file at this path within a root, written with `/`, must never be published."""
    *folders, name = path.split("/")
    return name == layout.EXTRA_FILE or STATE_FOLDER in folders


def malformed(path: Path, error: Exception) -> Skipped:
    return Skipped(path, "malformed", str(getattr(error, "strerror", None) or error))


def each_once(newest_first: Iterable[Snapshot]) -> Iterator[Attempt]:
    """One experiment's attempts. Where one was carried into a later snapshot, the newest copy stands."""
    seen: set[tuple[str, int, str, str | None]] = set()
    for snapshot in newest_first:
        for attempt in snapshot.iter_attempts():
            if (identity := (attempt.id, attempt.attempt, attempt.started_at, snapshot.repeat)) not in seen:
                seen.add(identity)
                yield attempt


def scan(folder: StrPath) -> list[os.DirEntry[str]]:
    """A folder's entries; none if another process has just moved it away."""
    try:
        return list(os.scandir(folder))
    except (FileNotFoundError, NotADirectoryError):
        return []


def file_stamp(file: StrPath) -> str:
    try:
        status = os.stat(file)
    except OSError:
        return ""
    return f"{status.st_size} {status.st_mtime_ns}"
