"""What an undo would do, worked out on sums alone: changes are taken back, newest first, on a picture of the root."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple
from zipfile import ZipFile

from evalpress.changes import checksums, restore_points, zips
from evalpress.changes.carried import carried_attempts
from evalpress.changes.log import LoggedChange, Touched
from evalpress.changes.restore_points import Entry
from evalpress.changes.state_folder import ancestors, is_within, locate
from evalpress.format.layout import RESULT_FILE, SNAPSHOT_FILE
from evalpress.query.results import open_results


class Content(NamedTuple):
    sum: str
    zip: Path | None
    """Where to get it. None if it is in the root."""
    name: str
    """What it is called there."""


Tree = dict[str, Content]


class SkippedStep(NamedTuple):
    change_id: str
    path: str
    reason: str


class _Group(NamedTuple):
    change: LoggedChange
    batch: int
    entries: list[Entry]


class UndoPlan:
    """Taking back `changes`, which are some of `history`; both are oldest first."""

    trees: dict[str, Tree]
    """How each outermost path that the changes touched is to be. Empty if it is to go."""
    groups: dict[str, str]
    """For each of those paths that differs from the root: a name that it shares with those it must move with."""
    skipped: list[SkippedStep]

    def __init__(self, root: Path, history: Sequence[LoggedChange], changes: Sequence[LoggedChange]) -> None:
        self._root = root
        ids = {change.id for change in changes}
        start = next(index for index, change in enumerate(history) if change.id in ids)
        self._later = [change for change in history[start:] if change.id not in ids]
        self._standing = {
            touched.path: change
            for change in self._later
            if not change.undoes and not change.undone_by
            for touched in change.touched
        }
        self._pending = [group for change in reversed(changes) for group in _groups_of(root, change)]
        entries = [entry for group in self._pending for entry in group.entries]
        paths = {path for it in entries for path in ((it.folder, it.moved_to) if it.moved_to else [it.path])}
        self._now = {
            path: dict(checksums.walk(root / path, path)) for path in paths if paths.isdisjoint(ancestors(path))
        }
        self._needed: dict[str, str] = {}
        self._staying: dict[tuple[str, str], str] = {}
        """Why a run that a change added and then moved cannot go. It is not moved back either."""
        self._take_back_all()
        self._keep_what_is_carried()

    def steps(self) -> list[Touched]:
        return [
            Touched("archived" if not self.trees[path] else "replaced" if self._now[path] else "added", path)
            for path in self.groups
        ]

    def _take_back_all(self) -> None:
        self.trees = {
            top: {name: Content(it, None, name) for name, it in sums.items()} for top, sums in self._now.items()
        }
        self.skipped = []
        labels = {top: top for top in self.trees}
        moved_back: set[tuple[str, str]] = set()
        staying = len(self._staying)
        for group in self._pending:
            moves = {entry.folder: entry.moved_to for entry in group.entries if entry.moved_to}
            clashes = {new: reason for old, new in moves.items() if (reason := self._move_clash(group, old, new))}
            if clashes:
                self.skipped += [SkippedStep(group.change.id, *each) for each in clashes.items()]
                continue
            for old, new in moves.items():
                self._move(new, old)
            entries = [entry for entry in group.entries if self._digest(entry.path) != _digest_before(entry)]
            clashes = {entry.path: reason for entry in entries if (reason := self._clash(group, entry))}
            if clashes:
                companion = f"it goes together with {next(iter(clashes))}"
                skipped = [SkippedStep(group.change.id, it.path, clashes.get(it.path, companion)) for it in entries]
                self.skipped += [step for step in skipped if step[:2] not in self._staying]
                self._staying |= {step[:2]: step.reason for step in skipped if step[:2] in moved_back}
                for old, new in moves.items():
                    self._move(old, new)
                continue
            for entry in entries:
                self._take_back(group, entry)
            moved_back.update((group.change.id, old) for old in moves)
            touched = (*(entry.path for entry in entries), *moves.values())
            if len(linked := {labels[self._top(path)] for path in touched}) > 1:
                labels |= dict.fromkeys((top for top, label in labels.items() if label in linked), min(linked))
        if len(self._staying) > staying:
            self._take_back_all()
            return
        self.groups = {
            top: labels[top] for top in sorted(labels) if self._digest(top) != checksums.digest(self._now[top].items())
        }

    def _keep_what_is_carried(self) -> None:
        """An attempt whose artifacts a remaining attempt uses must stay, and then so must what that one uses."""
        if not any(self._vanishes(name) for top in self.groups for name in self._now[top]):
            return
        carried = [pair for it in open_results(self._root).snapshots for pair in carried_attempts(self._root, it)]
        while needed := {
            base: folder
            for folder, base in carried
            if base not in self._needed and self._vanishes(f"{base}/{RESULT_FILE}") and self._stays(folder)
        }:
            self._needed |= needed
            self._take_back_all()

    def _vanishes(self, name: str) -> bool:
        top = self._top(name)
        return name in self._now.get(top, ()) and name not in self.trees[top]

    def _stays(self, folder: str) -> bool:
        top = self._top(name := f"{folder}/{RESULT_FILE}")
        return top not in self.trees or (name in self.trees[top] and self.trees[top][name].sum == self._now[top][name])

    def _move_clash(self, group: _Group, old: str, new: str) -> str | None:
        if reason := self._staying.get((group.change.id, old)) or self._later_change(f"{new}/{SNAPSHOT_FILE}"):
            return reason
        if self._digest(old) or not self._digest(new):
            return f"its place before, {old}, is taken" if self._digest(new) else "it is gone"
        needing = (folder for base, folder in self._needed.items() if is_within(base, new))
        return next((f"the carried attempt {folder} needs its artifacts" for folder in needing), None)

    def _move(self, source: str, target: str) -> None:
        tree = self.trees[self._top(source)]
        moved = {target + name[len(source) :]: tree.pop(name) for name in list(tree) if is_within(name, source)}
        self.trees[self._top(target)].update(moved)

    def _later_change(self, changed: str) -> str | None:
        for path, change in self._standing.items():
            if is_within(path, changed) or is_within(changed, path):
                return f"the later {change.command} {change.id} changed it; undo that first, or use --scope all"
        return None

    def _clash(self, group: _Group, entry: Entry) -> str | None:
        if reason := self._later_change(entry.path):
            return reason
        if (found := self._digest(entry.path)) != entry.after and not self._differs_in_line_ends_only(entry):
            return "it has changed since" if found and entry.after else "it is gone" if entry.after else "it is taken"
        for base, folder in self._needed.items():
            if is_within(base, entry.path) and base not in entry.before:
                return f"the carried attempt {folder} needs its artifacts"
        return self._twin(group.change, entry) or self._unusable_zip(group, entry)

    def _differs_in_line_ends_only(self, entry: Entry) -> bool:
        """With `core.autocrlf`, git rewrites the line ends of a root that it checks out."""
        tree = {name: it for name, it in self.trees[self._top(entry.path)].items() if is_within(name, entry.path)}
        with ExitStack() as stack:
            archives = {path: stack.enter_context(ZipFile(path)) for path in {it.zip for it in tree.values()} if path}

            def sum_of(content: Content, line_end: bytes) -> str:
                name = content.name
                if content.sum == checksums.FOLDER or content.sum.startswith(checksums.LINK):
                    return content.sum
                data = archives[content.zip].read(name) if content.zip else (self._root / name).read_bytes()
                return checksums.sum_with_line_ends(data, line_end)

            versions = ({name: sum_of(it, end) for name, it in tree.items()} for end in (b"\n", b"\r\n"))
            return bool(entry.after) and any(checksums.digest(checksums.in_order(it)) == entry.after for it in versions)

    def _twin(self, change: LoggedChange, entry: Entry) -> str | None:
        """A run that was archived and then converted again would be in the root twice."""
        if entry.after or not self._later:
            return None
        run = next((touched[2:] for touched in change.touched if touched.path == entry.path), (None, None))
        for later in self._later if all(run) else ():
            for action, path, *other in later.touched:
                brought_back = any(touched.path == path for touched in change.touched)
                if action == "added" and tuple(other) == run and not brought_back and (self._root / path).exists():
                    return f"{later.command} {later.id} has put the same run at {path}"
        return None

    def _unusable_zip(self, group: _Group, entry: Entry) -> str | None:
        fault = zips.fault_in(path := self._zip(group, entry), entry.before)
        return f"its saved copy, {path}, {fault}" if fault else None

    def _take_back(self, group: _Group, entry: Entry) -> None:
        top, source = self._top(entry.path), self._zip(group, entry)
        rest = {name: content for name, content in self.trees[top].items() if not is_within(name, entry.path)}
        above = {
            name: Content(checksums.FOLDER, None, name)
            for name in ancestors(entry.path)
            if entry.before and is_within(name, top)
        }
        self.trees[top] = above | rest | {name: Content(value, source, name) for name, value in entry.before.items()}

    def _zip(self, group: _Group, entry: Entry) -> Path:
        return locate(self._root, restore_points.zip_path(group.change.id, group.batch, entry.action))

    def _top(self, path: str) -> str:
        return next((folder for folder in ancestors(path) if folder in self._now), path)

    def _digest(self, path: str) -> str | None:
        tree = self.trees[self._top(path)]
        return checksums.digest(
            checksums.in_order({name: it.sum for name, it in tree.items() if is_within(name, path)})
        )


def _digest_before(entry: Entry) -> str | None:
    return checksums.digest(checksums.in_order(entry.before))


def _groups_of(root: Path, change: LoggedChange) -> Iterator[_Group]:
    for batch in range(change.batches, 0, -1):
        groups = defaultdict(list)
        for entry in restore_points.read_manifest(root, change.id, batch):
            groups[entry.group].append(entry)
        for entries in groups.values():
            yield _Group(change, batch, entries)
