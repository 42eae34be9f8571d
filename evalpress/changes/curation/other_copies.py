"""Carries to a copy of a root what a merge cannot: that a run was removed, a review cleared or a decision undone."""

import shutil
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from evalpress.changes.curation.annotations import write_review
from evalpress.changes.curation.relabelling import carry_out, plan_relabelling
from evalpress.changes.curation.removals import copy_markers, marked_runs, markers_in, withdrawn_markers
from evalpress.changes.curation.review_transfer import withdrawn_changes, without_changes
from evalpress.changes.root_change import RootChange
from evalpress.format.layout import REMOVED_FOLDER, REVIEW_FILE
from evalpress.format.reviews import Review
from evalpress.query.results import open_results
from evalpress.settings.defaults import Quotas


def apply_decisions(origins: Sequence[Path], copy: Path) -> set[Path]:
    """`copy` is scratch, and is changed in place. Returns the folders in which files were written."""
    roots = [each for each in origins if each.is_dir()]
    added = {path for root in roots for path in markers_in(root)} - markers_in(copy)
    for path in {path for root in roots for path in withdrawn_markers(root)} & markers_in(copy):
        (copy / path).unlink()
    copy_markers(added, copy)
    written = {copy.resolve() / REMOVED_FOLDER} if added else set()
    undone = {change for root in roots for change in withdrawn_changes(root, "annotate")}
    snapshots = open_results(copy).snapshots if added or undone else []
    for folder, review in without_changes(snapshots, undone):
        written.add(write_review(folder, review).parent)
    for snapshot in marked_runs(snapshots, added):
        shutil.rmtree(snapshot.path)
    if unlabelled := {change for root in roots for change in withdrawn_changes(root, "label")}:
        written |= _without_labels(copy, unlabelled)
    return written


def drop_cleared_entries(copy: Path, files: Iterable[str]) -> Iterator[str]:
    """Yields those of the `files` in `copy` that it rewrote. The clearing stays, and sets aside others' entries too."""
    reviews = (path for path in files if path.endswith(f"/{REVIEW_FILE}"))
    runs = {copy.joinpath(*path.split("/")[:2]) for path in reviews if b'"clear"' in (copy / path).read_bytes()}
    for run in open_results(*sorted(runs)).snapshots if runs else ():
        for attempt in run.reviewed_attempts():
            if len(standing := attempt.review.standing) < len(attempt.review.entries):
                yield write_review(attempt.path, Review(standing)).relative_to(copy.resolve()).as_posix()


def _without_labels(copy: Path, undone: set[str]) -> set[Path]:
    snapshots = open_results(copy).snapshots
    kept = {run: run.identity.labelling.without_changes(undone) for run in snapshots}
    edits = {run: replace(run.identity, labelling=new) for run, new in kept.items() if new != run.identity.labelling}
    if plan := plan_relabelling(snapshots, edits):
        with RootChange(copy, "label", quotas=Quotas()) as change:
            carry_out(plan, snapshots, change)
    return {run.path for run in plan.values()}
