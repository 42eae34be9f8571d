"""The options of `chart`, and the plot that they stand for. The site builder draws it."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from evalpress import wording
from evalpress.commands.redact_option import redact_option
from evalpress.commands.selection_options import (
    Command,
    base_url_option,
    column_option,
    leaderboards_asked,
    percent_option,
    selection_options,
    where_option,
)
from evalpress.errors import EvalpressError
from evalpress.format.rows import Row
from evalpress.query.finding.conditions import Where
from evalpress.query.finding.vocabulary import is_of_run
from evalpress.query.measures.headline import Metric
from evalpress.query.ranking.leaderboards import Leaderboards
from evalpress.query.ranking.plots import USUAL_LINES, Plot, PlotChoice, PlotPanel, plot_of, reading_of
from evalpress.query.ranking.trends import HistoryPoint, Past
from evalpress.query.selection import Part, matches
from evalpress.query.targets import Targets
from evalpress.settings import Settings
from evalpress.store.snapshots import Snapshot

_OPTIONS = (
    click.argument("name", metavar="[WHAT]", required=False),
    selection_options,
    where_option,
    column_option,
    click.option("--over", metavar="NAME", help="step, date, a label or a measure. Default: step, or else date."),
    click.option("--series", multiple=True, metavar="NAME", help="Only this line. Repeatable."),
    click.option("--top", type=click.IntRange(1), metavar="N", help=f"The best N lines. Default: {USUAL_LINES}."),
    click.option("--baseline", "baselines", multiple=True, metavar="WHAT", help="Draw it as a level. Repeatable."),
    percent_option,
    click.option("--title", metavar="TEXT", help="The chart's title."),
    click.option("-o", "--output", type=click.Path(dir_okay=False, path_type=Path), help="The file. Default: stdout."),
    base_url_option,
    click.option("--json", "as_json", is_flag=True, help="Print the points as JSON."),
    redact_option,
)


def chart_options(command: Command) -> Command:
    for option in reversed(_OPTIONS):
        command = option(command)
    return command


def plot_asked(
    targets: Targets,
    settings: Settings,
    *,
    columns: Sequence[str],
    over: str | None,
    series: Sequence[str],
    top: int | None,
    baselines: Sequence[str],
    **chosen: Any,
) -> tuple[Leaderboards, Plot]:
    leaderboards = leaderboards_asked(targets, settings, **chosen)
    results = targets.find(chosen["name"]).results
    wanted = Where.of(chosen["where"], leaderboards.selection.snapshots)
    of_runs, of_attempts = wanted.only(is_of_run), wanted.only(lambda field: not is_of_run(field))
    pasts: dict[str, Past] = {}

    def rows_of(run: Snapshot) -> list[Row]:
        return of_attempts.part(Part(run, [row for row in run.rows if matches(row.id, chosen["evals"])])).rows

    def history(name: str, metric: Metric) -> list[HistoryPoint]:
        if name not in pasts:
            runs = list(filter(of_runs.keeps_run, results.experiments[name].snapshots))
            pasts[name] = Past(leaderboards.selection.experiments[name], runs, rows_of)
        return pasts[name].history(metric)

    plot = plot_of(leaderboards, PlotChoice(columns, over, series, top), history)
    if not plot.panels:
        advice = "Label the checkpoints with a step, or give" if plot.over == "step" else "Give"
        raise EvalpressError(f"Nothing here has a figure to draw over {plot.over}. {advice} --over another name.")
    if baselines:  # On the same evals, but whichever runs were chosen.
        where = list(map(str, of_attempts.conditions))
        whole = leaderboards_asked(targets, settings, evals=chosen["evals"], latest=chosen["latest"], where=where)
        for name in baselines:
            plot = replace(plot, panels=_with_baseline(plot.panels, name, targets, whole))
    return leaderboards, plot


def _with_baseline(panels: Sequence[PlotPanel], name: str, targets: Targets, whole: Leaderboards) -> list[PlotPanel]:
    """It stands for its row on every benchmark. Of a series' checkpoints, the last that is named counts."""
    named = [each for each in whole.contenders.values() if each.title == name]
    if not named:
        target = targets.find(name)
        newest = {each.snapshots[0] for each in targets.results.experiments.values()}
        if not newest.issuperset(each.snapshots[0] for each in target.results.experiments.values()):
            raise EvalpressError(f'--baseline: "{name}" is a path or an earlier run. Give an experiment or a model.')
        named = [each for key, each in whole.contenders.items() if key in target.results.experiments]
    steps = {each.key: each.step for each in sorted(named, key=lambda each: each.step or 0)}
    found = []
    for panel in panels:
        assert panel.ranking.metric
        benchmark, measure = panel.ranking.metric[:2]
        has_it = benchmark in whole.benchmarks and whole.metric(benchmark, measure)
        placings = whole.ranking(benchmark, measure, "all", marks_ties=False).placings if has_it else ()
        own = [it for it in placings if it.measure and (it.contender.key, it.contender.step) in steps.items()]
        found.append(panel._replace(baselines=[*panel.baselines, *map(reading_of, own)]))
    if all(len(new.baselines) == len(old.baselines) for new, old in zip(found, panels, strict=True)):
        titles = wording.some([each.ranking.title for each in panels])
        raise EvalpressError(f'--baseline: "{name}" has no figure on {titles}. Give one that ran on them.')
    return found
