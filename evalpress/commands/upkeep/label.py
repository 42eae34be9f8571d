from collections import Counter
from pathlib import Path
from typing import Any

import click

from evalpress import wording
from evalpress.changes.curation.labelling import Labelled, label
from evalpress.format.runs.labels import LabelError, parse_label
from evalpress.query.targets import Targets
from evalpress.settings import find_root, load_settings
from evalpress.store.snapshots import Snapshot
from evalpress.terminal import print_json, printable

_MOST_LISTED = 20


@click.command("label")
@click.argument("target")
@click.argument("words", metavar="[NAME=VALUE]...", nargs=-1)
@click.option("--unset", multiple=True, metavar="NAME", help="Take back your own value, or else hide the label.")
@click.option("--root", type=click.Path(path_type=Path), help="The results root.")
@click.option("--dry-run", is_flag=True, help="Show what would happen, and change nothing.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def command(
    target: str, words: tuple[str, ...], unset: tuple[str, ...], root: Path | None, dry_run: bool, as_json: bool
) -> None:
    """Say what stored runs are runs of. Their experiments' ids follow, and their links stay.

    \b
    evalpress label quiz/small engine=v0.11       every run of an experiment
    evalpress label quiz/small~0 model=small-2    its newest run
    evalpress label quiz --unset engine           a whole group
    evalpress label quiz                          list the labels
    """
    try:
        labels = dict(map(parse_label, words))
    except LabelError as error:
        raise click.UsageError(printable(str(error))) from error
    for name in sorted(labels.keys() & set(unset)):
        raise click.UsageError(f"The label {name} is both set and unset. Give only one of them.")
    settings = load_settings()
    targets = Targets(find_root(root, settings))

    def choose() -> list[Snapshot]:
        return targets.find(target).results.snapshots

    if not (labels or unset):
        _list(choose(), as_json)
        return
    said = [target, *words, *(word for name in unset for word in ("--unset", name))]
    done = label(targets.root, choose, labels, unset, settings.restore_points, words=said, dry_run=dry_run)
    if as_json:
        runs = [_as_json(new) | {"formerExperiment": old.experiment_id} for old, new in done.changes.items()]
        print_json({"id": done.change_id, "dryRun": dry_run, "runs": runs})
    else:
        click.echo(printable("\n".join(_lines(done, dry_run))))


def _as_json(run: Snapshot) -> dict[str, Any]:
    return {"experiment": run.experiment_id, "startedAt": run.started_at, "path": run.source_path, "labels": run.labels}


def _list(runs: list[Snapshot], as_json: bool) -> None:
    if as_json:
        print_json(list(map(_as_json, runs)))
        return
    for run in sorted(runs, key=lambda run: run.experiment_id):
        origin = f"  from {run.source_path}" if run.source_path else ""
        click.echo(printable(f"{run.experiment_id}  {wording.moment(run.start)} UTC{origin}"))
        click.echo(printable("  " + "  ".join(f"{name}={value}" for name, value in run.labels.items())))


def _lines(done: Labelled, dry_run: bool) -> list[str]:
    if not done.changes:
        return ["Nothing changed: the runs have those labels already."]
    moves = Counter((old.experiment_id, new.experiment_id) for old, new in done.changes.items())
    lines = [
        f"  {old}{f' → {new}' * (old != new)}  ({wording.plural(runs, 'run')})"
        for (old, new), runs in sorted(moves.items())[:_MOST_LISTED]
    ]
    lines += [f"  and {len(moves) - _MOST_LISTED:,} more"] * (len(moves) > _MOST_LISTED)
    lines.append(f"{'Would relabel' if dry_run else 'Relabelled'} {wording.plural(len(done.changes), 'run')}.")
    return lines + [f"To take this back: evalpress undo {done.change_id}"] * bool(done.change_id)
