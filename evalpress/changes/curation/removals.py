"""Takes runs out of a root, and leaves a marker by which each is known if it comes again."""

import hashlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import NamedTuple

from evalpress import jsonio
from evalpress.changes.carried import carried_attempts
from evalpress.changes.log import read_log
from evalpress.changes.retention import ended_links, own_results
from evalpress.changes.root_change import RootChange
from evalpress.changes.state_folder import ChangeError, ancestors, is_within, require_root
from evalpress.format.layout import REMOVED_FOLDER
from evalpress.format.runs.identity import Identity
from evalpress.format.times import format_time
from evalpress.settings.defaults import Quotas
from evalpress.store.snapshots import Snapshot, scan

_MARKER = "A run was removed here. The name of this file is a digest by which `convert` and `publish` know it.\n"


class Removed(NamedTuple):
    runs: list[Snapshot]
    ended_links: list[str]
    ended_experiments: list[str]
    change_id: str | None


def remove(
    root: Path, choose: Callable[[], Sequence[Snapshot]], quotas: Quotas, *, names: Sequence[str], dry_run: bool
) -> Removed:
    """`choose` is called once the root is locked."""
    require_root(root)
    with nullcontext() if dry_run else RootChange(root, "remove", names, quotas=quotas) as change:
        results, chosen, top = own_results(root), {each.path for each in choose()}, root.resolve()
        going = {each.path.relative_to(top).as_posix(): each for each in results.snapshots if each.path in chosen}
        if len(going) < len(chosen):
            raise ChangeError(f"That is not in {root}. Name its root with --root.")
        staying = [each for each in results.snapshots if each.path not in chosen]
        for folder, original in (pair for snapshot in staying for pair in carried_attempts(root, snapshot)):
            if needed := going.keys() & set(ancestors(original)):
                raise ChangeError(f"The carried attempt {folder} needs {min(needed)}. Remove its run too, or first.")
        links = sorted(ended_links(results, set(going.values())))
        ended = {each.experiment_id for each in going.values()} - {each.experiment_id for each in staying}
        if change:
            staging = change.stage()
            markers = {path: staging / Path(path).name for each in going.values() for path in markers_of_run(each)}
            for file in markers.values():
                file.write_bytes(_MARKER.encode())
            change.apply(markers, going)
        return Removed(list(going.values()), links, sorted(ended), change.id if change else None)


def markers_of(identity: Identity, true_start: str | None) -> list[str]:
    """The places of a run's markers. Their names give nothing away."""
    key = identity.key
    if key.finished:
        marks: list[object] = [(true_start, name) for name in {identity.labelling.usual_id, identity.linking[0]}]
    else:
        alike = (key.content, key.part, key.settings, key.date)
        marks = [*key.harness, key.id, (*alike, key.path) if key.twin else alike]
        marks += [(key.path, key.part, key.start)] if key.path and key.start else []
    digests = (hashlib.sha256(jsonio.dumps(mark)).hexdigest()[:32] for mark in marks)
    return [f"{REMOVED_FOLDER}/{digest}.txt" for digest in digests]


def markers_that_bar(identity: Identity, true_start: str | None, markers: set[str]) -> set[str]:
    """Those of a root's `markers` that say that this run was removed."""
    earlier = (f"{REMOVED_FOLDER}/{digest}.txt" for digest in identity.key.markers)
    return markers.intersection((*markers_of(identity, true_start), *earlier)) if markers else set()


def markers_of_run(snapshot: Snapshot) -> list[str]:
    return markers_of(snapshot.identity, format_time(snapshot.true_start))


def markers_in(root: Path) -> set[str]:
    return {f"{REMOVED_FOLDER}/{entry.name}" for entry in scan(root / REMOVED_FOLDER)}


def withdrawn_markers(root: Path) -> set[str]:
    """Those that this root had, and has no more. A copy of the root may still hold them."""
    touched = (each.path for change in read_log(root) for each in change.touched)
    return {path for path in touched if is_within(path, REMOVED_FOLDER)} - markers_in(root)


def copy_markers(markers: Iterable[str], root: Path) -> None:
    for path in markers:
        (root / path).parent.mkdir(exist_ok=True)
        (root / path).write_bytes(_MARKER.encode())


def marked_runs(snapshots: Iterable[Snapshot], markers: set[str]) -> Iterator[Snapshot]:
    return (each for each in snapshots if markers_that_bar(each.identity, format_time(each.true_start), markers))
