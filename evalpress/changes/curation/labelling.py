"""`label`: what the user says that stored runs are runs of."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from evalpress.changes.curation.relabelling import Relabelling, carry_out, plan_relabelling
from evalpress.changes.root_change import RootChange
from evalpress.changes.state_folder import ChangeError, require_root
from evalpress.format.runs.labels import LabelError, Labelling
from evalpress.query.results import open_results
from evalpress.settings.defaults import Quotas
from evalpress.store.snapshots import Snapshot
from evalpress.wording import some


class Labelled(NamedTuple):
    changes: Relabelling
    """The chosen runs that change, and the neighbours whose ids follow."""
    change_id: str | None


def label(
    root: Path,
    choose: Callable[[], Sequence[Snapshot]],
    labels: Mapping[str, str],
    unset: Sequence[str],
    quotas: Quotas,
    *,
    words: Sequence[str],
    dry_run: bool,
) -> Labelled:
    """`choose` is called once the root is locked. `words` go into the history."""
    require_root(root)
    with nullcontext() if dry_run else RootChange(root, "label", words, quotas=quotas) as change:
        snapshots, paths = open_results(root).snapshots, {each.path for each in choose()}
        chosen = [each for each in snapshots if each.path in paths and each.root.is_relative_to(root.resolve())]
        if len(chosen) < len(paths):
            raise ChangeError(f"That is not in {root}. Name its root with --root.")
        known = sorted(
            {name for run in chosen for name in (*run.identity.labelling.labels, *run.identity.labelling.given)}
        )
        for name in sorted(set(unset).difference(known)):
            raise LabelError(f"No such run has the label {name}. They have {some(known, 12)}.")
        edits = {}
        for run in chosen:
            labelling = run.identity.labelling
            said = {**labels, **{name: _unset(labelling, name) for name in unset}}
            edits[run] = replace(run.identity, labelling=labelling.deciding(said, change.id if change else None))
        plan = plan_relabelling(snapshots, edits)
        if change:
            carry_out(plan, snapshots, change)
        return Labelled(plan, change.id if change and change.batches else None)


def _unset(labelling: Labelling, name: str) -> str | None:
    """The user's own value gives way to the other sources'. One of theirs is hidden."""
    if labelling.given.get(name) or name not in {*labelling.labels, *labelling.given}:
        return None
    if name in ("benchmark", "agent", "date"):
        raise LabelError(f"Every run has a {name}. Give it another with {name}=VALUE.")
    return ""
