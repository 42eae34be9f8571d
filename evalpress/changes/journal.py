"""Putting a batch in place, all or nothing.

Everything is prepared in a work folder, and then the journal is written. From there on only renames and the log's
lines are left. A command that meets an error takes them back; if it is killed, the next command finishes them.
"""

import os
import shutil
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from evalpress import jsonio
from evalpress.changes import checksums, log, zips
from evalpress.changes.exchange import exchange
from evalpress.changes.state_folder import (
    ARCHIVE,
    JOURNAL,
    STAGING,
    VERSION,
    ChangeError,
    damage_reported,
    locate,
    locate_result,
    remove_empty_parents,
    require_version,
    write_new,
)

WORK = f"{STAGING}/batch"


@dataclass(frozen=True)
class Move:
    path: str
    before: str | None
    after: str | None
    """Digests of what is at `path`. None where there is nothing."""


class _Mover:
    """One move. How far it has come is read from the disk: what comes waits at `new`, and what went is at `old`."""

    def __init__(self, root: Path, number: int, move: Move) -> None:
        self.root, self.move = root, move
        self.target = locate(root, move.path)
        self.new, self.old = root / WORK / f"new-{number}", root / WORK / f"old-{number}"

    def settle(self) -> None:
        """An exchange that was cut short leaves what went at `new`."""
        if os.path.lexists(self.new) and not os.path.lexists(self.old) and self._digest(self.new) != self.move.after:
            os.rename(self.new, self.old)

    def forward(self) -> None:
        locate(self.root, self.move.path)  # Again, since an earlier move may have put a link in the way.
        arriving = os.path.lexists(self.new)
        if os.path.lexists(self.target) and not os.path.lexists(self.old) and (arriving or not self.move.after):
            if arriving and exchange(self.new, self.target):
                os.rename(self.new, self.old)
                return
            os.rename(self.target, self.old)
        if arriving:
            self.target.parent.mkdir(parents=True, exist_ok=True)
            os.rename(self.new, self.target)

    def back(self) -> None:
        if self.move.after and not os.path.lexists(self.new):
            if os.path.lexists(self.old):
                os.rename(self.old, self.new)
                if exchange(self.new, self.target):
                    return
                os.rename(self.new, self.old)
            os.rename(self.target, self.new)
        if os.path.lexists(self.old):
            self.target.parent.mkdir(parents=True, exist_ok=True)
            os.rename(self.old, self.target)

    def displaced_unsaved(self) -> bool:
        """Whether what went differs from what the restore point holds: someone wrote to it in between."""
        return os.path.lexists(self.old) and self._digest(self.old) != self.move.before

    def _digest(self, place: Path) -> str | None:
        return checksums.digest(checksums.walk(place, self.move.path))


@dataclass(frozen=True)
class Journal:
    id: str
    command: str
    moves: list[Move]
    log_offset: int
    log_lines: list[dict[str, Any]]
    renames: dict[str, str] = field(default_factory=dict)
    """Folders that get another place once the moves are made."""

    def commit(self, root: Path, sources: dict[str, Path]) -> None:
        """Makes the moves, with the new content taken from `sources`, and logs them. On an error, nothing is left."""
        movers = self._movers(root)
        for mover in movers:
            if mover.move.after:
                os.rename(sources[mover.move.path], mover.new)
        try:
            write_new(root / JOURNAL, jsonio.dumps({"version": VERSION, **asdict(self)}), durable=self._displaces)
            for mover in movers:
                mover.forward()
                if mover.displaced_unsaved():
                    raise ChangeError(f"{mover.target} is being written to, so nothing was changed. Try again later.")
            _rename(root, self.renames)
            self._close(root)
        except BaseException:
            with suppress(OSError):  # The journal then stays, and the next command finishes the batch.
                self._take_back(root, movers)
            raise

    def finish(self, root: Path) -> None:
        """Carries on from wherever a dead command stopped."""
        for number, mover in enumerate(self._movers(root)):
            mover.settle()
            mover.forward()
            if mover.displaced_unsaved():
                _salvage(mover, root / ARCHIVE / f"{self.id}-salvaged-{number}.zip")
        _rename(root, self.renames)
        self._close(root)

    @property
    def _displaces(self) -> bool:
        """A batch that only adds can lose nothing in a power cut, so it does not wait for the disk."""
        return any(move.before for move in self.moves)

    def _movers(self, root: Path) -> list[_Mover]:
        return [_Mover(root, number, move) for number, move in enumerate(self.moves)]

    def _close(self, root: Path) -> None:
        log.write_tail(root, self.log_offset, self.log_lines, durable=self._displaces)
        self._end(root)

    def _end(self, root: Path) -> None:
        # Not sooner: on a full disk, a folder that was removed could not be made again to take the batch back.
        for path in (*(move.path for move in self.moves), *self.renames, *self.renames.values()):
            remove_empty_parents(root, path)
        (root / JOURNAL).unlink()

    def _take_back(self, root: Path, movers: list[_Mover]) -> None:
        if not (root / JOURNAL).exists():
            return
        log.write_tail(root, self.log_offset, [])
        _rename(root, {new: old for old, new in self.renames.items()})
        for mover in reversed(movers):
            mover.settle()
            mover.back()
        self._end(root)


def _rename(root: Path, renames: dict[str, str]) -> None:
    for old, new in renames.items():
        source, target = locate_result(root, old), locate_result(root, new)
        if os.path.lexists(source) and not os.path.lexists(target):
            target.parent.mkdir(parents=True, exist_ok=True)
            os.rename(source, target)


def recover(root: Path) -> Journal | None:
    """Tidies up after a dead command, and returns the batch that it had to finish, if any. Needs the lock."""
    journal = _read(root / JOURNAL)
    if journal:
        journal.finish(root)
    (root / JOURNAL).unlink(missing_ok=True)
    clear(root, STAGING)
    return journal


def clear(root: Path, folder: str) -> None:
    """Removes a work folder, unless a batch still needs what is in it."""
    if not (root / JOURNAL).exists():
        shutil.rmtree(root / folder, ignore_errors=True)


def _read(path: Path) -> Journal | None:
    try:
        record = jsonio.loads(path.read_bytes())
    except (FileNotFoundError, ValueError):
        return None  # Half a journal: nothing has moved yet.
    with damage_reported(path, "Move it out of the root, then run `evalpress check`."):
        require_version(record, path)
        if not log.CHANGE_ID.fullmatch(record["id"]):
            raise ValueError("its id is not one of ours")
        moves = [Move(str(move["path"]), move["before"], move["after"]) for move in record["moves"]]
        renames = {str(old): str(new) for old, new in record.get("renames", {}).items()}
        offset, lines = int(record["log_offset"]), list(record["log_lines"])
        return Journal(record["id"], record["command"], moves, offset, lines, renames)


def _salvage(mover: _Mover, target: Path) -> None:
    temporary = mover.old.with_suffix(".zip")
    temporary.unlink(missing_ok=True)
    zips.save(temporary, [(mover.old, mover.move.path, dict(checksums.walk(mover.old, mover.move.path)))])
    target.parent.mkdir(exist_ok=True)
    os.replace(temporary, target)
