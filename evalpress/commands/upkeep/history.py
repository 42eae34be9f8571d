from pathlib import Path
from typing import Any, get_args

import click

from evalpress.changes.log import Action, LoggedChange, find_change, read_log
from evalpress.changes.restore_points import is_kept
from evalpress.changes.state_folder import JOURNAL, require_root
from evalpress.changes.undo.undo_report import UNDO_VERBS, command_line, one_line
from evalpress.settings import find_root, load_settings
from evalpress.terminal import note, print_json

_SHOWN = 5


@click.command("history")
@click.argument("change_id", metavar="[ID]", required=False)
@click.option("--root", type=click.Path(path_type=Path), help="The results root.")
@click.option("-n", "--limit", type=click.IntRange(min=1), metavar="N", help="List only the newest N.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON, with every input and path.")
def command(change_id: str | None, root: Path | None, limit: int | None, as_json: bool) -> None:
    """List the changes made to a root, newest first. With an ID, show that one in full."""
    root = find_root(root, load_settings())
    require_root(root)
    history = read_log(root)
    changes = [find_change(history, change_id)] if change_id else history[::-1][:limit]
    if (root / JOURNAL).exists():
        note("A change is under way, or was interrupted. It is listed once it, or the next command, finishes it.")
    if as_json:
        print_json([_as_json(root, change) for change in changes])
    elif changes:
        click.echo("\n\n".join(_describe(root, change, None if change_id else _SHOWN) for change in changes))
    else:
        note(f"No change to {root} is logged. A program that writes through the Python API logs none.")


def _describe(root: Path, change: LoggedChange, most: int | None) -> str:
    when = f"{change.at[:10]} {change.at[11:19]} UTC"
    lines = [f"{click.style(change.id, fg='yellow')}  {when}  {click.style(command_line(change, most), bold=True)}"]
    lines += [f"  undoes    {one_line(each)}" for each in change.undoes[:most]]
    for action in get_args(Action):
        paths = [touched.path for touched in change.touched if touched.action == action]
        verb = UNDO_VERBS.get(action) if change.undoes else action
        lines += [f"  {verb:8}  {one_line(path)}" for path in paths[:most]]
        if most and len(paths) > most:
            lines.append(f"  {verb:8}  {len(paths) - most:,} more; `evalpress history {change.id}` lists all")
    if change.undone_by:
        lines.append(click.style(f"  {'partly ' * change.partly_undone}undone by {change.undone_by}", fg="cyan"))
    elif not is_kept(root, change):
        lines.append(f"  cannot be undone{': its restore point has expired' if change.batches else ''}")
    return "\n".join(lines)


def _as_json(root: Path, change: LoggedChange) -> dict[str, Any]:
    return {
        "id": change.id,
        "at": change.at,
        "command": change.command,
        "inputs": change.inputs,
        **{action: [it.path for it in change.touched if it.action == action] for action in get_args(Action)},
        "undoes": change.undoes,
        "undoneBy": change.undone_by,
        "partlyUndone": change.partly_undone,
        "restorePoint": ("protective" if change.protective else "ordinary") if is_kept(root, change) else None,
    }
