from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

import click

from evalpress.changes.retention import Pruned, Purged, Retention, prune, purge
from evalpress.changes.undo.undo_report import one_line
from evalpress.errors import EvalpressError
from evalpress.format.times import parse_age, parse_time
from evalpress.query.former_names import current_filters
from evalpress.query.results import open_results
from evalpress.settings import find_root, load_settings
from evalpress.terminal import print_json
from evalpress.wording import plural, size


@click.command("prune")
@click.option("--keep-last", type=click.IntRange(min=1), metavar="N", help="Keep each experiment's newest N runs.")
@click.option(
    "--older-than", metavar="AGE|DATE", help="Archive only what started before this, as in 90d or 2026-03-01."
)
@click.option(
    "--experiment", "experiments", multiple=True, metavar="ID", help="Only this experiment or group. Repeatable."
)
@click.option("--purge", "purging", is_flag=True, help="Delete all that the archive holds, for good.")
@click.option("--root", type=click.Path(path_type=Path), help="The results root.")
@click.option("--dry-run", is_flag=True, help="Show what would happen, and change nothing.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def command(
    keep_last: int | None,
    older_than: str | None,
    experiments: tuple[str, ...],
    purging: bool,
    root: Path | None,
    dry_run: bool,
    as_json: bool,
) -> None:
    """Move old runs to the root's archive, from where `evalpress undo` brings them back.

    A run stays if the current selection or a carried attempt needs it. Without options, prune only tidies up
    after a crash and expires restore points over their quota. Example: evalpress prune --keep-last 10
    """
    rules = [("--keep-last", keep_last), ("--older-than", older_than), *(("--experiment", it) for it in experiments)]
    arguments = [str(word) for rule in rules if rule[1] is not None for word in rule]
    if experiments and keep_last is None and older_than is None:
        raise click.UsageError("--experiment only narrows --keep-last or --older-than. Give one of them too.")
    cutoff = None if older_than is None else _cutoff(older_than)
    settings = load_settings()
    root, quotas = find_root(root, settings), settings.restore_points
    current = (
        current_filters(open_results(root).snapshots, experiments) if experiments and root.exists() else experiments
    )
    retention = Retention(keep_last, cutoff, current)
    pruned = prune(root, retention, quotas, arguments=arguments, dry_run=dry_run) if arguments or not purging else None
    purged = purge(root, quotas, dry_run=dry_run) if purging else None
    if as_json:
        _print_as_json(pruned or Pruned(), purged, dry_run)
        return
    if pruned:
        _print_pruned(pruned, dry_run, can_undo=not purging)
    if purged:
        _print_purged(purged, dry_run, and_more=dry_run and bool(pruned and pruned.archived))


def _cutoff(text: str) -> datetime:
    with suppress(ValueError):
        return parse_time(text)
    try:
        return datetime.now(UTC) - parse_age(text)
    except (EvalpressError, OverflowError):
        hint = f'"{one_line(text)}" is not an age such as 90d (h, d, w or y) or a date such as 2026-03-01.'
        raise click.BadParameter(hint, param_hint="--older-than") from None


def _print_pruned(pruned: Pruned, dry_run: bool, *, can_undo: bool) -> None:
    for path in pruned.archived:
        click.echo(f"  archived  {one_line(path)}")
    for path, reason in pruned.kept:
        click.echo(f"  kept      {one_line(f'{path}: {reason}')}")
    if pruned.archived:
        verb, ends = ("Would archive", "would end") if dry_run else ("Archived", "ends")
        click.echo(f"{verb} {plural(len(pruned.archived), 'run')}, which {ends} {plural(pruned.ended_links, 'link')}.")
    else:
        click.echo("No run to archive.")
    if pruned.expired:
        click.echo(f"{plural(len(pruned.expired), 'old restore point')} {'would expire' if dry_run else 'expired'}.")
    if pruned.id and can_undo:
        click.echo(f"To take this back: evalpress undo {pruned.id}")


def _print_purged(purged: Purged, dry_run: bool, *, and_more: bool) -> None:
    if purged.files or and_more:
        amount = f"{plural(purged.files, 'file')} ({size(purged.size)})" + (", and the runs above," * and_more)
        click.echo(f"{'Would delete' if dry_run else 'Deleted'} {amount} from the archive, for good.")
    else:
        click.echo("The archive is empty.")


def _print_as_json(pruned: Pruned, purged: Purged | None, dry_run: bool) -> None:
    print_json(
        {
            "id": pruned.id,
            "dryRun": dry_run,
            "archived": pruned.archived,
            "kept": [kept._asdict() for kept in pruned.kept],
            "endedLinks": pruned.ended_links,
            "expired": pruned.expired,
            "purged": purged and {"files": purged.files, "bytes": purged.size},
        }
    )
