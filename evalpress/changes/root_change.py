"""`RootChange`, through which every command changes a root."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from datetime import UTC, datetime
from itertools import count
from pathlib import Path
from typing import Any, Self

from evalpress import jsonio
from evalpress.changes import checksums, journal, log, restore_points
from evalpress.changes.journal import Journal, Move
from evalpress.changes.lock import root_lock
from evalpress.changes.restore_points import Entry
from evalpress.changes.state_folder import JOURNAL, STAGING, VERSION, ChangeError, ancestors, locate, locate_result
from evalpress.files import STATE_FOLDER, TEMPORARY_SUFFIX, StrPath
from evalpress.format.layout import SNAPSHOT_FILE
from evalpress.format.times import format_time
from evalpress.settings import load_settings
from evalpress.settings.defaults import Quotas
from evalpress.store.snapshot_search import root_above
from evalpress.terminal import describe_error, note


class RootChange:
    """One command's change to a root: one hold of the lock, one restore point and one entry in the history.

    Entering waits for the lock and tidies up after a dead command. If nothing is applied, the root stays as it was.
    """

    id: str
    history: list[log.LoggedChange]
    """The changes before this one, oldest first."""
    recovered: Journal | None
    """The batch of a dead command that had to be finished first."""

    def __init__(
        self,
        root: StrPath,
        command: str,
        inputs: Iterable[StrPath] = (),
        *,
        quotas: Quotas | None = None,
        protective: bool = False,
        notify: Callable[[str], None] = note,
    ) -> None:
        self.root = Path(root)
        self.batches = 0
        self._command, self._protective, self._notify = command, protective, notify
        self._inputs = [os.fspath(each) for each in inputs]
        self._quotas = quotas or load_settings().restore_points
        self._stages = count(1)

    def __enter__(self) -> Self:
        if outer := root_above(self.root):  # It would get a lock and a history of its own, unknown to the root's.
            raise ChangeError(f"{self.root} is a folder inside the results root {outer}. Name that root.")
        with ExitStack() as stack:
            stack.enter_context(root_lock(self.root, self._command, self._notify))
            locate(self.root, journal.WORK)  # Work folders get deleted, so no link may lead them elsewhere.
            self._recover()
            stack.callback(journal.clear, self.root, STAGING)
            self.history = log.read_log(self.root)
            self._at = datetime.now(UTC)
            self.id = _free_id(self._at, {change.id for change in self.history})
            self._release = stack.pop_all()
        return self

    def __exit__(self, *exception: object) -> None:
        with self._release:
            if self.batches:
                self.expire_restore_points()

    def stage(self) -> Path:
        """A fresh, empty folder on the root's file system, hidden from readers and removed at the end."""
        folder = self.root / STAGING / str(next(self._stages))
        folder.mkdir(parents=True)
        return folder

    def apply(self, add: Mapping[str, StrPath] | None = None, remove: Iterable[str] = ()) -> None:
        """Moves staged files or folders to their root-relative paths and archives `remove`, all or nothing.

        Adding at a path that exists replaces it, in one step where the system can; the same bytes again change nothing.
        """
        sources = {path: Path(source) for path, source in (add or {}).items()}
        removed = [path for path in dict.fromkeys(remove) if path not in sources]
        # Something added while something else goes may be one run under a new name: never undo half of that.
        groups = {path: "" if sources and removed else self._snapshot_of(path) for path in [*sources, *removed]}
        self.apply_groups(sources, groups)

    def move_runs(self, files: Mapping[str, Path], places: Mapping[str, str]) -> None:
        """Replaces files of runs, among them the header of each run in `places`, which then moves there.

        A move is one rename, and the restore point holds only the files.
        """
        # A file of an attempt is a reference from one run to another, so those runs go back together.
        are_tied = any(not path.endswith(f"/{SNAPSHOT_FILE}") for path in files)
        self.apply_groups(files, {path: "" if are_tied else path for path in files}, places=places)

    def apply_groups(
        self,
        sources: Mapping[str, Path],
        groups: Mapping[str, str],
        then_add: Mapping[str, Path] | None = None,
        then_log: Sequence[dict[str, Any]] = (),
        places: Mapping[str, str] | None = None,
    ) -> None:
        """`apply` for the paths in `groups`, removing those without a source. An undo adds its report and marks."""
        headers = {f"{old}/{SNAPSHOT_FILE}": new for old, new in (places or {}).items()}
        entries = [replace(entry, moved_to=headers.get(entry.path)) for entry in self._entries(sources, groups)]
        if not entries:
            return
        if (self.root / JOURNAL).exists():
            raise ChangeError(f"{self.root} has a batch that could not be taken back. Run the command again.")
        work = self.root / journal.WORK
        work.mkdir(parents=True)
        try:
            point = restore_points.prepare(self.root, work, self.id, self.batches + 1, entries)
            moves = [Move(it.path, checksums.digest(it.before.items()), it.after) for it in entries]
            moves = [*_additions(point), *moves, *_additions(then_add or {})]
            renames = {entry.folder: entry.moved_to for entry in entries if entry.moved_to}
            lines = [self._line(entries, sources), *then_log]
            batch = Journal(self.id, self._command, moves, log.whole_size(self.root), lines, renames)
            batch.commit(self.root, {**point, **sources, **(then_add or {})})
            self.batches += 1
        finally:
            journal.clear(self.root, journal.WORK)

    def log_only(self) -> None:
        """Enters the command in the history although it applied nothing."""
        log.write_tail(self.root, log.whole_size(self.root), [self._line([], {}) | {"batch": 0}])

    def expire_restore_points(self) -> list[log.LoggedChange]:
        expired = []
        try:
            for change in restore_points.over_quota(self.root, log.read_log(self.root), self._quotas):
                restore_points.expire(self.root, change)
                expired.append(change)
        except OSError as error:  # No reason to fail a change that is made: the next one tries again.
            self._notify(f"Old restore points were not moved to the archive: {describe_error(error)}")
        return expired

    def _recover(self) -> None:
        self.recovered = journal.recover(self.root)
        for leftover in (self.root / STATE_FOLDER).glob(f"*{TEMPORARY_SUFFIX}"):
            leftover.unlink(missing_ok=True)
        if log.cut_line(self.root):
            log.write_tail(self.root, log.whole_size(self.root), log.lost_lines(self.root))
        if self.recovered:
            self._notify(f"Finished the interrupted {self.recovered.command} {self.recovered.id} in {self.root}.")

    def _entries(self, sources: Mapping[str, Path], groups: Mapping[str, str]) -> Iterable[Entry]:
        for path, group in groups.items():
            target = locate_result(self.root, path)
            if outer := next((folder for folder in ancestors(path) if folder in groups), None):
                raise ChangeError(f"{path} lies inside {outer}, and one batch cannot change both.")
            if path in sources:
                os.lstat(sources[path])  # A missing source must not be taken for a removal.
            after = checksums.digest(checksums.walk(sources[path], path)) if path in sources else None
            before = dict(checksums.walk(target, path))
            if checksums.digest(before.items()) != after:
                yield Entry(path, group, before, after)

    def _snapshot_of(self, path: str) -> str:
        return next((folder for folder in ancestors(path) if (self.root / folder / SNAPSHOT_FILE).is_file()), path)

    def _line(self, entries: list[Entry], sources: Mapping[str, Path]) -> dict[str, Any]:
        line: dict[str, Any] = {"version": VERSION, "id": self.id, "batch": self.batches + 1}
        line |= {"at": format_time(self._at), "command": self._command, "protective": self._protective}
        if not self.batches:
            line["inputs"] = self._inputs
        for entry in entries:
            identity = _identity(sources.get(entry.path, self.root / entry.path))
            line.setdefault(entry.action, []).append({"path": entry.path, **identity})
            if entry.moved_to:
                line.setdefault("moved", []).append({"path": entry.moved_to})
        return line


def _free_id(moment: datetime, taken: set[str]) -> str:
    """Drawn under the lock and held against the log, so it cannot clash, whatever the clock does."""
    while (candidate := f"{moment:%Y%m%d-%H%M%S}-{os.urandom(3).hex()}") in taken:
        pass
    return candidate


def _additions(files: Mapping[str, Path]) -> list[Move]:
    return [Move(path, None, checksums.digest(checksums.walk(file, path))) for path, file in files.items()]


def _identity(folder: Path) -> dict[str, str]:
    with suppress(OSError, ValueError, LookupError, TypeError):
        record = jsonio.loads((folder / SNAPSHOT_FILE).read_bytes())
        return {name: str(record[name]) for name in ("experimentId", "startedAt")}
    return {}
