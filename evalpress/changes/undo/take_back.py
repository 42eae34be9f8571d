"""Taking changes back."""

import os
import shutil
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal
from zipfile import ZipFile

from evalpress.changes import checksums, log, zips
from evalpress.changes.curation.annotations import write_review
from evalpress.changes.curation.review_transfer import without_changes
from evalpress.changes.log import LoggedChange, Touched
from evalpress.changes.root_change import RootChange
from evalpress.changes.state_folder import REPORTS, VERSION, ChangeError, require_root
from evalpress.changes.undo.undo_plan import SkippedStep, Tree, UndoPlan
from evalpress.changes.undo.undo_report import render_report
from evalpress.format.layout import REVIEW_FILE
from evalpress.format.reviews import Review
from evalpress.query.results import open_results
from evalpress.settings.defaults import Quotas

Scope = Literal["files", "all"]


@dataclass(frozen=True)
class Undo:
    changes: list[LoggedChange]
    """What is taken back, oldest first."""
    steps: list[Touched] = field(default_factory=list)
    skipped: list[SkippedStep] = field(default_factory=list)
    id: str | None = None
    """None if the root was left as it was."""
    report: Path | None = None


def undo(
    root: Path,
    change_id: str | None = None,
    *,
    scope: Scope = "files",
    dry_run: bool = False,
    quotas: Quotas | None = None,
) -> Undo:
    """Takes back a change (the newest by default), and with the scope `all` every later one too."""
    require_root(root)
    if dry_run:
        outcome = _plan(root, log.read_log(root), change_id, scope)[0]
        return _without_entries(outcome, _reviews_without(root, outcome))
    inputs = [*([change_id] if change_id else []), *(["--scope", "all"] if scope == "all" else [])]
    with RootChange(root, "undo", inputs, quotas=quotas, protective=True) as change:
        if change.recovered and change.recovered.command == "undo" and not change_id:
            # Whoever runs a killed undo again wants it finished, not undone.
            return _finished(root, change.history)
        outcome, plan = _plan(root, change.history, change_id, scope)
        if reviews := _reviews_without(root, outcome):
            sources = {path: write_review(change.stage(), review) for path, review in reviews.items()}
            return _carry_out(change, _without_entries(outcome, reviews), sources, dict.fromkeys(sources, ""))
        sources = {path: _stage(change, path, plan.trees[path]) for path in plan.groups if plan.trees[path]}
        return _carry_out(change, outcome, sources, plan.groups) if outcome.steps else outcome


def _reviews_without(root: Path, outcome: Undo) -> dict[str, Review]:
    """An annotation's files cannot be put back once their run was replaced or others wrote, but its entries can go."""
    if [each.command for each in outcome.changes] != ["annotate"]:
        return {}
    found = without_changes(open_results(root).snapshots, {outcome.changes[0].id})
    reviews = {(folder / REVIEW_FILE).relative_to(root.resolve()).as_posix(): review for folder, review in found}
    return {} if reviews.keys() <= {step.path for step in outcome.steps} else reviews


def _without_entries(outcome: Undo, reviews: Mapping[str, Review]) -> Undo:
    return replace(outcome, steps=[Touched("replaced", path) for path in reviews], skipped=[]) if reviews else outcome


def _plan(root: Path, history: list[LoggedChange], change_id: str | None, scope: Scope) -> tuple[Undo, UndoPlan]:
    if not history:
        raise ChangeError(f"{root} has no change to undo. A program that writes through the Python API logs none.")
    target = history[-1] if change_id is None else log.find_change(history, change_id)
    if not target.batches:
        raise ChangeError(f"{target.id} emptied the archive, which cannot be undone. `evalpress history` lists others.")
    changes = [it for it in history[history.index(target) :] if it.batches] if scope == "all" else [target]
    plan = UndoPlan(root, history, changes)
    if scope == "files" and not plan.groups and target.undone_by and not target.partly_undone:
        raise ChangeError(f"{target.id} is already undone. To bring it back, run `evalpress undo {target.undone_by}`.")
    return Undo(changes, plan.steps(), plan.skipped), plan


def _carry_out(change: RootChange, outcome: Undo, sources: Mapping[str, Path], groups: Mapping[str, str]) -> Undo:
    report, report_path = change.stage() / "report.md", _report_path(change.id)
    text = render_report(change.id, outcome.changes, outcome.steps, outcome.skipped)
    report.write_bytes(text.encode(errors="backslashreplace"))
    partly = {skipped.change_id for skipped in outcome.skipped}
    marks = [{"version": VERSION, "mark": it.id, "by": change.id, "partly": it.id in partly} for it in outcome.changes]
    change.apply_groups(sources, groups, {report_path: report}, marks)
    return replace(outcome, id=change.id, report=change.root / report_path)


def _stage(change: RootChange, top: str, tree: Tree) -> Path:
    staged = change.stage() / "restored"
    with ExitStack() as stack:
        archives = {path: stack.enter_context(ZipFile(path)) for path in {it.zip for it in tree.values()} if path}
        # Links come last, so that nothing is written through one.
        for name, content in sorted(tree.items(), key=lambda item: (item[1].sum.startswith(checksums.LINK), item[0])):
            target = f"{staged}{name[len(top) :]}"
            if name != top and tree.get(name.rpartition("/")[0], content).sum != checksums.FOLDER:
                raise ChangeError(f"{name} has no folder to go into, so nothing was changed.")
            if content.sum == checksums.FOLDER:
                os.mkdir(target)
            elif content.zip:
                zips.extract(archives[content.zip], content.name, content.sum, target)
            else:
                shutil.copy2(change.root / content.name, target, follow_symlinks=False)
    expected = checksums.in_order({name: content.sum for name, content in tree.items()})
    if checksums.digest(checksums.walk(staged, top)) != checksums.digest(expected):
        raise ChangeError(f"{top} does not match its SHA-256 sums once restored, so nothing was changed. Try again.")
    return staged


def _finished(root: Path, history: list[LoggedChange]) -> Undo:
    last = history[-1]
    changes = [change for change in history if change.id in last.undoes]
    return Undo(changes, last.touched, id=last.id, report=root / _report_path(last.id))


def _report_path(change_id: str) -> str:
    return f"{REPORTS}/{change_id}.md"
