"""The options and warnings of the commands that read a selection of a root."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

import click

from evalpress import wording
from evalpress.errors import EvalpressError
from evalpress.query.finding.conditions import Where
from evalpress.query.ranking.leaderboards import Leaderboards, StepChoice
from evalpress.query.results import Results
from evalpress.query.selection import Selection
from evalpress.query.suites import Suites, missing_suites
from evalpress.query.targets import Targets
from evalpress.settings import Settings
from evalpress.store.snapshots import Skipped
from evalpress.terminal import warn

Command = TypeVar("Command", bound=Callable[..., None])

_MOST_WARNINGS = 10
_OPTIONS = (
    click.option("--root", type=click.Path(path_type=Path), help="The results root."),
    click.option(
        "-e",
        "--experiment",
        "experiments",
        multiple=True,
        metavar="ID",
        help="Only this experiment or group. Repeatable.",
    ),
    click.option("--eval", "evals", multiple=True, metavar="ID", help="Only this eval or folder of evals. Repeatable."),
    click.option("--latest", is_flag=True, help="Only each experiment's newest run, not each eval's newest."),
)
where_option = click.option(
    "--where",
    multiple=True,
    metavar="FIELD=VALUE",
    help="Only the attempts for which this holds. Also !=, <, <=, >, >= and ~ for contains. Repeatable.",
)
column_option = click.option(
    "-c",
    "--column",
    "columns",
    multiple=True,
    metavar="BENCHMARK[:MEASURE]",
    help="Only these, in this order. SUITE/* gives a suite's members. Repeatable.",
)
percent_option = click.option("--percent", is_flag=True, help="Show figures from 0 to 1 out of 100, as in 46.7.")
by_option = click.option("--by", metavar="FIELD", help="Break the figures down by this field's values.")
base_url_option = click.option(
    "--base-url", metavar="URL", help="The published site's address, for links. Default: base_url in the settings."
)


def _step(_context: click.Context, _option: click.Parameter, text: str) -> StepChoice:
    if text in ("last", "best", "all"):
        return "last" if text == "last" else "best" if text == "best" else "all"
    try:
        return float(text)
    except ValueError:
        raise click.BadParameter(f'"{text}" is not a step. Give a number, last, best or all.') from None


step_option = click.option(
    "--step",
    default="last",
    callback=_step,
    metavar="N|best|all",
    help="Each series at this checkpoint. Default: its last.",
)


def selection_options(command: Command) -> Command:
    for option in reversed(_OPTIONS):
        command = option(command)
    return command


def sliced(selection: Selection, where: Where) -> Selection:
    """Conditions that keep nothing are an error."""
    kept = where.selection(selection)
    if selection.experiments and not kept.experiments:
        raise EvalpressError(where.nothing_kept(selection.attempts(), selection.snapshots))
    return kept


def leaderboards_asked(
    targets: Targets,
    settings: Settings,
    *,
    name: str | None = None,
    experiments: Sequence[str] = (),
    evals: Sequence[str] = (),
    latest: bool = False,
    where: Sequence[str] = (),
) -> Leaderboards:
    """Of what WHAT, `selection_options` and `--where` choose, for a command that shows rates."""
    target = targets.find(name)
    selection = target.select(experiments, evals, latest=latest)
    if (wanted := Where.of(where, selection.snapshots)).of_outcome(selection):
        raise EvalpressError(
            "--where names a field that depends on how an attempt went, so a rate on that slice would mean nothing."
            " `evalpress show --by FIELD` counts its values."
        )
    selection, words = sliced(selection, wanted), targets.words_for(target, settings)
    warn_skipped(skipped_in(target.results, selection))
    return Leaderboards(Suites(words, targets.runs_beside(target)).selection(selection), words)


def warn_about(selection: Selection) -> None:
    """Those that are stale get one line in all."""
    warnings = [each for each in selection.warnings if each.kind != "stale-snapshot"]
    _warn_some([f"{each.experiment_id}: {each.message}." for each in warnings])
    if stale := len(selection.notable_warnings) - len(warnings):
        newest = wording.moment(max(snapshot.start for snapshot in selection.snapshots))
        warn(f"{wording.plural(stale, 'experiment')} last ran days before the newest run, of {newest} UTC.")


def warn_of_settings(leaderboards: Leaderboards, step: StepChoice, *, is_whole_root: bool) -> None:
    """Of the settings and the `--step` that match nothing. A part of a root is bound to lack some."""
    steps = sorted({each.step for each in leaderboards.contenders.values() if each.step is not None})
    if step != "last" and not (steps and step in ("all", "best", *steps)):
        there = f"There are {wording.some([f'{each:.12g}' for each in steps], 12)}." if steps else "There is no series."
        warn(f"--step matches no checkpoint. {there}")
    experiments = leaderboards.selection.experiments.values()
    _warn_some([*sorted(leaderboards.unmatched_settings()), *missing_suites(experiments)] if is_whole_root else [])


def skipped_in(results: Results, selection: Selection) -> list[Skipped]:
    """What could not be read, without reading the experiments that were not selected."""
    snapshots = (snapshot for name in selection.experiments for snapshot in results.experiments[name].snapshots)
    return [*results.skipped_snapshots, *(skipped for snapshot in snapshots for skipped in snapshot.skipped)]


def warn_skipped(skipped: Sequence[Skipped]) -> None:
    _warn_some([f"Skipped {each.path} ({each.reason}): {each.detail}." for each in skipped])


def _warn_some(messages: Sequence[str]) -> None:
    for message in messages[:_MOST_WARNINGS]:
        warn(message)
    if len(messages) > _MOST_WARNINGS:
        warn(f"And {len(messages) - _MOST_WARNINGS:,} more like these. `evalpress show --json` lists them all.")
