"""When each of many inputs was last committed, without running git for each."""

import os
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple

from evalpress.git.git_program import PublishError, git

_OPTIONS = ("--literal-pathspecs", "--no-optional-locks", "-c", "core.fsmonitor=false")
_FAILURES = (OSError, PublishError, ValueError)
_ASKED_SINGLY = 3
"""For so few, reading a long history to its end costs more than it saves."""


def commit_time(path: Path) -> datetime | None:
    """When the path was last committed, if git tracks it and it has not changed since."""
    folder, name = (path, ".") if path.is_dir() else (path.parent, path.name)
    if any((parent / ".git").exists() for parent in (folder, *folder.parents)):
        with suppress(*_FAILURES):
            seconds = int(_git(folder, "log", "-1", "--no-show-signature", "--format=%at", "--", name))
            if not _git(folder, "status", "--porcelain", "--", name):
                return datetime.fromtimestamp(seconds, UTC)
    return None


class CommitTimes:
    """Gives the answers of `commit_time` for these real paths, which are looked at only when one is asked for."""

    def __init__(self, paths: Iterable[Path]) -> None:
        self._paths = paths
        self._top_of = cache(self._find_top)

    def of(self, path: Path) -> datetime | None:
        if history := self._histories.get(path):
            with suppress(_UnsureError):
                return history.time_of(path.relative_to(history.top).as_posix())
        return commit_time(path)

    def _find_top(self, folder: Path) -> Path | None:
        if (folder / ".git").exists():
            return folder
        return None if folder == folder.parent else self._top_of(folder.parent)

    @cached_property
    def _histories(self) -> dict[Path, "_History"]:
        by_top = defaultdict(list)
        for path in self._paths:
            if (top := self._top_of(path if path.is_dir() else path.parent)) and top != path:
                by_top[top].append(path)
        histories: dict[Path, _History] = {}
        for top, paths in by_top.items():
            with suppress(*_FAILURES):
                if len(paths) > _ASKED_SINGLY and not _git(top, "rev-parse", "--show-prefix").strip():
                    histories |= dict.fromkeys(paths, _History(top, os.path.relpath(os.path.commonpath(paths), top)))
        return histories


class _UnsureError(Exception):
    """Only asking git about this very path can tell."""


class _Commit(NamedTuple):
    id: str
    seconds: int
    parents: tuple[str, ...]


class _History:
    """At a merge, `git log PATH` follows the first parent that has the path as the merge has it. So does this."""

    def __init__(self, top: Path, scope: str) -> None:
        self.top, self._scope = top, scope
        self._main_line = self._last_changes("HEAD")
        self._branch_of = cache(self._brought_by)
        listed = self._ask("status", "--porcelain", "--no-renames", "-z").split("\0")
        self._changed = {entry[3:].rstrip("/") for entry in listed if entry}
        self._holding_changes = _with_folders(self._changed)

    def time_of(self, name: str) -> datetime | None:
        commit = self._main_line.get(name)
        if commit is None and name.isascii():  # On macOS, git may spell an accent in another way.
            return None
        if name in self._holding_changes or not self._changed.isdisjoint(_with_folders([name])):
            raise _UnsureError
        while commit and len(commit.parents) > 1:
            commit = self._branch_of(commit).get(name)
        if commit is None:
            raise _UnsureError
        return datetime.fromtimestamp(commit.seconds, UTC)

    def _brought_by(self, merge: _Commit) -> dict[str, _Commit]:
        """The paths that the merge took unchanged from its second parent, and that were changed on that branch."""
        first, second = merge.parents[:2]
        try:
            differing = _with_folders(self._ask("diff-tree", "-r", "--name-only", "-z", second, merge.id).split("\0"))
            return {name: it for name, it in self._last_changes(second, f"^{first}").items() if name not in differing}
        except _FAILURES:
            return {}

    def _last_changes(self, *revisions: str) -> dict[str, _Commit]:
        """Along the first parents."""
        listed = self._ask(
            "log", "--first-parent", "--diff-merges=first-parent", "--root", "--no-renames", "--no-follow",
            "--no-show-signature", "--name-only", "-z", "--format=%x00%H %at %P", *revisions,
        )  # fmt: skip
        changes: dict[str, _Commit] = {}
        for entry in reversed(listed.removeprefix("\0").split("\0\0") if listed else []):
            heading, _, names = entry.partition("\0\n")
            name, seconds, *parents = heading.strip("\0").split()
            changes |= dict.fromkeys(_with_folders(names.split("\0")), _Commit(name, int(seconds), tuple(parents)))
        return changes

    def _ask(self, *arguments: str) -> str:
        return _git(self.top, *arguments, "--", self._scope)


def _with_folders(names: Iterable[str]) -> set[str]:
    found = set()
    for name in names:
        while name and name not in found:
            found.add(name)
            name = name.rpartition("/")[0]
    return found


def _git(folder: Path, *arguments: str) -> str:
    return os.fsdecode(git(*_OPTIONS, *arguments, folder=str(folder)))
