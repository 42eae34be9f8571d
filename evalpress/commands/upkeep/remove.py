from pathlib import Path

import click

from evalpress import wording
from evalpress.changes.curation.removals import Removed, remove
from evalpress.query.targets import Targets
from evalpress.settings import find_root, load_settings
from evalpress.store.snapshots import Snapshot
from evalpress.terminal import print_json, printable

_MOST_LISTED = 20


@click.command("remove")
@click.argument("names", metavar="TARGET...", nargs=-1, required=True)
@click.option("--root", type=click.Path(path_type=Path), help="The results root.")
@click.option("--dry-run", is_flag=True, help="Show what would happen, and change nothing.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def command(names: tuple[str, ...], root: Path | None, dry_run: bool, as_json: bool) -> None:
    """Take a bad run or experiment out of the root, and keep `convert` and `publish` from bringing it back.

    \b
    evalpress remove quiz/small~0            its newest run
    evalpress remove quiz/small@2026-03-02   its run of that day
    evalpress remove quiz/small              the whole experiment
    evalpress remove engine=broken           every run with this label
    """
    settings = load_settings()
    targets = Targets(find_root(root, settings))

    def choose() -> list[Snapshot]:
        return [snapshot for name in names for snapshot in targets.find(name).results.snapshots]

    removed = remove(targets.root, choose, settings.restore_points, names=names, dry_run=dry_run)
    if as_json:
        runs = [{"experiment": each.experiment_id, "startedAt": each.started_at} for each in removed.runs]
        ended = {"endedLinks": removed.ended_links, "endedExperiments": removed.ended_experiments}
        print_json({"id": removed.change_id, "dryRun": dry_run, "runs": runs, **ended})
    else:
        click.echo(printable("\n".join(_lines(removed))))


def _lines(removed: Removed) -> list[str]:
    lines = [f"  {each.experiment_id}  {wording.moment(each.start)} UTC" for each in removed.runs[:_MOST_LISTED]]
    verb, breaks = ("Removed", "no longer open") if removed.change_id else ("Would remove", "would no longer open")
    lines.append(f"{verb} {wording.plural(len(removed.runs), 'run')}.")
    if links := removed.ended_links:
        lines.append(f"Links to {wording.plural(len(links), 'attempt')} {breaks}: {wording.some(links)}.")
    if removed.ended_experiments:
        lines.append(f"The pages and badges of these {breaks}: {wording.some(removed.ended_experiments)}.")
    if links or removed.ended_experiments:
        lines.append("If they are published, the next publish needs --allow-broken-links.")
    return lines + [f"To take this back: evalpress undo {removed.change_id}"] * bool(removed.change_id)
