from pathlib import Path

import click

from evalpress.changes.log import ACTIONS
from evalpress.changes.undo.take_back import Scope, Undo, undo
from evalpress.changes.undo.undo_report import UNDO_VERBS, command_line, one_line
from evalpress.settings import find_root, load_settings
from evalpress.terminal import print_json, printable


@click.command("undo")
@click.argument("change_id", metavar="[ID]", required=False)
@click.option(
    "--scope",
    type=click.Choice(["files", "all"]),
    default="files",
    show_default=True,
    help="files: only this change, leaving later ones. all: this change and every later one.",
)
@click.option("--root", type=click.Path(path_type=Path), help="The results root.")
@click.option("--dry-run", is_flag=True, help="Show what would happen, and change nothing.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def command(change_id: str | None, scope: Scope, root: Path | None, dry_run: bool, as_json: bool) -> None:
    """Take back the change ID, or the newest in `evalpress history`, which may itself be an undo.

    Nothing is deleted or overwritten: what has to go moves to the archive, and what has changed since is skipped,
    which makes the exit code 1. Any start or end of an ID will do, if no other has it.
    """
    settings = load_settings()
    outcome = undo(find_root(root, settings), change_id, scope=scope, dry_run=dry_run, quotas=settings.restore_points)
    (_print_as_json if as_json else _print)(outcome, dry_run)
    if outcome.skipped:
        raise SystemExit(1)


def _print(outcome: Undo, dry_run: bool) -> None:
    for change in reversed(outcome.changes):
        click.echo(f"{'Would undo' if dry_run else 'Undoing'} {change.id}: {command_line(change, 5)}")
    for step in outcome.steps:
        click.echo(f"  {UNDO_VERBS[step.action]:8}  {one_line(step.path)}")
    for skipped in outcome.skipped:
        click.echo(f"  {click.style('skipped', fg='yellow')}   {one_line(f'{skipped.path}: {skipped.reason}')}")
    if outcome.id:
        click.echo(printable(f"Report: {outcome.report}\nTo take this undo back: evalpress undo {outcome.id}"))
    elif outcome.steps or outcome.skipped:
        click.echo("Nothing was changed.")
    else:
        click.echo("Nothing to do: those files are already as they were before.")


def _print_as_json(outcome: Undo, dry_run: bool) -> None:
    print_json(
        {
            "id": outcome.id,
            "dryRun": dry_run,
            "undoes": [change.id for change in outcome.changes],
            **{UNDO_VERBS[action]: [it.path for it in outcome.steps if it.action == action] for action in ACTIONS},
            "skipped": [{"change": it.change_id, "path": it.path, "reason": it.reason} for it in outcome.skipped],
            "report": outcome.report and str(outcome.report),
        }
    )
