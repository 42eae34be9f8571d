"""A snapshot as it is read: its header now, its attempts on demand."""

import math
import os
import re
import time
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import Any, Literal, NamedTuple

from evalpress import jsonio
from evalpress.errors import CorruptFileError
from evalpress.files import STATE_FOLDER, TEMPORARY_SUFFIX, StrPath, read_bytes
from evalpress.format import layout
from evalpress.format.rows import Row, columns_of, rows_of, with_question
from evalpress.store.attempt_folders import AttemptFolder, DamagedReviewError
from evalpress.store.bundles import BUNDLE_FILE, Bundle
from evalpress.store.run_index import IndexedRun, stamp_of
from evalpress.store.snapshot_header import SnapshotHeader

ATTEMPT_FILES = frozenset({layout.RESULT_FILE, layout.REVIEW_FILE, *layout.ARTIFACT_FILES.values()})
_FEWEST_WORTH_INDEXING = 20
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
    folders: list[str]
    """All of them, as prefixes of relative paths."""
    files: list[str]
    skipped: tuple[Skipped, ...] = ()
    """The folders that could not be looked into."""

    @property
    def is_plain(self) -> bool:
        """Whether its own files are all that was read, and all could be."""
        return not self.skipped and all(names is not None for _, names in self.attempts)

    def parts(self, most: int) -> list["Listing"]:
        """Equal shares of its attempts, to be read apart. The first also has what was skipped."""
        count = math.ceil(len(self.attempts) / most) or 1
        cuts = pairwise(len(self.attempts) * place // count for place in range(count + 1))
        return [
            self._replace(attempts=self.attempts[start:end], skipped=() if start else self.skipped)
            for start, end in cuts
        ]


class Attempt(AttemptFolder):
    """One try at one eval. An artifact is None if it is missing; a corrupt one raises `CorruptFileError`."""

    __slots__ = ()
    snapshot: "Snapshot"


class Snapshot(SnapshotHeader):
    """One run of one experiment."""

    _skipped: list[Skipped] | None = None
    _records_digest: str | None = None
    """Of the files that `rows` came from."""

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
        if attempts := self.__dict__.get("attempts"):
            return [attempt.row for attempt in attempts]
        if (entry := self._index.recall("rows")) is None:
            return self._read_into_index()[0]
        self._skipped, (self._records_digest, columns) = [], entry
        return rows_of(columns)

    @cached_property
    def asked_rows(self) -> list[Row]:
        """`rows` with the questions that only transcripts have. It reads those, so it is for pairing alone."""
        if all(row.question for row in self.rows):
            return self.rows
        if attempts := self.__dict__.get("attempts"):
            return list(map(_asked_row, attempts))
        digest, columns = self._index.recall("asked") or ("", {})
        return rows_of(columns) if digest == self._records_digest else self._read_into_index(asking=True)[0]

    def may_have(self, locator: str) -> bool:
        """A quick guess. A run that is not in the index, or whose own folder has changed since, may."""
        stamp, places = self._index.hint("places") or (None, "")
        return stamp != file_stamp(self.path) or f"\0\0{locator}" in places

    def attempts_with(self, locator: str) -> list[Attempt]:
        """As their locator or an alias."""
        _, places = self._index.recall("places") or (None, self._read_into_index()[1])
        folders = (rest.partition("\0")[0] for rest in places.split(f"\0\0{locator}\0")[1:])
        return list(filter(None, map(self.attempt_in, folders)))

    def fingerprint(self, *, is_indexed: bool = True) -> tuple[str, Listing | None]:
        """It changes with any of the run's files. Also gives the listing, if one had to be made."""
        if is_indexed and (known := self._index.recall("fingerprint")):
            return known, None
        began, listing = time.time_ns(), self.list_files()
        stamp = stamp_of(self.path, names := sorted([*listing.folders, *listing.files]))
        if is_indexed and len(names) >= _FEWEST_WORTH_INDEXING and not listing.skipped:
            self._index.remember({"fingerprint": stamp.digest}, names, began, stamp)
        return stamp.digest, listing

    @cached_property
    def _bundle(self) -> Bundle | None:
        file = f"{self.path}/{BUNDLE_FILE}"
        return Bundle(file) if os.path.isfile(file) and self.file_in_root(file) else None

    @property
    def _index(self) -> IndexedRun:
        return IndexedRun(self.path, (self.linking, self.other_linkings))

    def _read_into_index(self, *, asking: bool = False) -> tuple[list[Row], str]:
        """The rows, and each locator with its folder as one text, which loads faster than a dict."""
        began, stamp, listing = time.time_ns(), file_stamp(self.path), self.list_files()
        rows, places, originals = [], [], []
        for attempt in self.iter_attempts(listing):
            rows.append(row := _asked_row(attempt) if asking else attempt.row)
            places += [f"\0\0{each}\0{attempt.folder}" for each in dict.fromkeys((row.locator, *row.aliases))]
            originals += [f"../../{attempt.artifact_base}/"] if attempt.artifact_base else []
        rows.sort(key=lambda row: row[:2])
        if len(rows) < _FEWEST_WORTH_INDEXING or not listing.is_plain or self._skipped:
            return rows, "".join(places)

        def named(name: str) -> list[str]:
            return [file for file in listing.files if file.rpartition("/")[2] == name]

        def with_originals(name: str) -> list[str]:
            return [*named(name), *(folder + name for folder in originals)]

        watched = [*listing.folders, *named(layout.RESULT_FILE), *with_originals(layout.REVIEW_FILE)]
        watched += [BUNDLE_FILE] if self._bundle else []
        records = stamp_of(self.path, watched)
        entry = records.digest, columns_of(rows)
        if not asking:
            self._records_digest = records.digest
            self._index.remember({"rows": entry, "places": (stamp, "".join(places))}, watched, began, records)
        elif records.is_settled(began):  # The records are looked at for `rows`, and once is enough.
            self._index.remember({"asked": entry}, with_originals(layout.ARTIFACT_FILES["events"]), began)
        return rows, "".join(places)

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

    def list_files(self) -> Listing:
        attempts: list[tuple[str, frozenset[str] | None]] = []
        folders: list[str] = []
        all_files: list[str] = []
        name_sets: dict[frozenset[str], frozenset[str]] = {}
        skipped: list[Skipped] = []
        for folder, files in self._walk(skipped, folders):
            names = frozenset([file.name for file in files])
            is_plain = all(file.is_file(follow_symlinks=False) for file in files)
            all_files += [folder + name for name in names]
            if layout.RESULT_FILE in names:
                attempts.append((folder[:-1] or ".", name_sets.setdefault(names, names) if is_plain else None))
            elif not is_plain:
                links = (Path(file.path) for file in files if os.path.isdir(file.path))
                skipped += [Skipped(link, "malformed", "it is a link, and not a folder") for link in links]
        if self._bundle:
            attempts += [(folder, frozenset()) for folder in self._bundle.folders]
            all_files.append(BUNDLE_FILE)
        attempts.sort(key=lambda found: found[0])
        return Listing(attempts, folders, all_files, tuple(sorted(skipped)))

    def json_files(self) -> Iterator[Path]:
        """Every JSON file in the snapshot's folder, whether or not the format knows it."""
        return (file for file in self.path.rglob("*.json") if file.is_file())

    def json_texts(self) -> Iterator[bytes]:
        """All the JSON that it holds, a file or a bundled attempt at a time."""
        yield from map(read_bytes, self.json_files())
        if self._bundle:
            yield from map(self._bundle.record_in, self._bundle.folders)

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
        return self._walk([], [])

    def _walk(self, skipped: list[Skipped], met: list[str]) -> Iterator[tuple[str, list[os.DirEntry[str]]]]:
        """Each folder that holds more than folders, as a prefix of relative paths, with those other entries."""
        base, pending = f"{self.path}{os.sep}", [""]
        while pending:
            folder, files = pending.pop(), []
            met.append(folder)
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
            if self._bundle:
                return Attempt(self, folder, jsonio.loads(self._bundle.record_in(folder)), ())
            if plain_files is None and not self.file_in_root(file):
                raise ValueError("it is not a file inside the root")
            return Attempt(self, folder, jsonio.loads(read_bytes(file)), plain_files)
        except DamagedReviewError as error:
            self.damaged_reviews |= dict.fromkeys(error.locators, skipped := malformed(error.file, error))
            return skipped
        except (OSError, ValueError) as error:
            return malformed(Path(file), error)


def _asked_row(attempt: Attempt) -> Row:
    row = attempt.row
    try:
        return row if row.question else with_question(row, attempt.events())
    except CorruptFileError:
        return row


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
