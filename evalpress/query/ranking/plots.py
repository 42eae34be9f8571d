"""What a chart shows: measures over steps, dates, a label or another measure."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Literal, NamedTuple

from evalpress import wording
from evalpress.errors import EvalpressError
from evalpress.fields import number_in
from evalpress.query.measures.headline import Metric
from evalpress.query.measures.measure import Measure
from evalpress.query.ranking.board_columns import find_metric, find_metrics, usual_columns
from evalpress.query.ranking.contenders import Contender
from evalpress.query.ranking.leaderboards import Leaderboards, Placing, Ranking
from evalpress.query.ranking.pivots import NO_VALUE, LabelledCell, label_values, labels_by_experiment, pivoted_rows
from evalpress.query.ranking.trends import HistoryPoint, curves
from evalpress.query.stats import Bounds
from evalpress.store.snapshots import Snapshot

USUAL_LINES, _USUAL_PANELS = 8, 6
PlotKind = Literal["step", "date", "number", "word", "measure"]
"""What runs across. A label has numbers or words."""
Histories = Callable[[str, Metric], Sequence[HistoryPoint]]
"""By experiment id."""


@dataclass(frozen=True)
class PlotChoice:
    """The options of `evalpress chart` that choose what is drawn."""

    columns: Sequence[str] = ()
    over: str | None = None
    """By default `step` if there is a series, and else `date`."""
    series: Sequence[str] = ()
    top: int | None = None


class Reading(NamedTuple):
    at: float
    """A step, seconds since the epoch, a number, or a word's place."""
    measure: Measure
    interval: Bounds | None
    contender: Contender
    run: Snapshot | None = None
    """In a history, the run that led to it."""
    is_partial: bool = False
    """In a history, its run had only some evals. Else it has less than half of them."""


class PlotLine(NamedTuple):
    title: str
    readings: Sequence[Reading]


class PlotPanel(NamedTuple):
    ranking: Ranking
    lines: Sequence[PlotLine]
    """The best first. It may hold more than the plot shows."""
    across: Ranking | None = None
    """Of a scatter."""
    baselines: Sequence[Reading] = ()


@dataclass(frozen=True)
class Plot:
    over: str
    kind: PlotKind
    panels: Sequence[PlotPanel]
    shown: Sequence[str]
    """The titles of the lines to draw."""
    unshown: Sequence[str] = ()
    lacking: Sequence[str] = ()
    """The rows that have a figure, but nothing to draw it over."""
    more_columns: Sequence[str] = ()
    words: Sequence[str] = ()


def plot_of(leaderboards: Leaderboards, choice: PlotChoice, history: Histories) -> Plot:
    """It has no panels if there is nothing to draw."""
    names = choice.columns or usual_columns(leaderboards, leaderboards.benchmarks)
    metrics = dict.fromkeys(each for name in names for each in find_metrics(leaderboards, name))
    rankings = [leaderboards.ranking(*each[:2], marks_ties=False) for each in metrics]
    placings = [each for ranking in rankings for each in ranking.placings if each.measure]
    over = choice.over or ("step" if any(each.contender.step is not None for each in placings) else "date")
    if over == "date":  # A history is costly, so the lines are chosen first.
        shown, unshown = _chosen([each.contender for each in placings], choice, USUAL_LINES)
        panels = [_over_dates(each, shown, history) for each in rankings]
        return _of_panels(over, "date", panels, shown, unshown, choice)
    kind, panels, words = _panels(leaderboards, rankings, over)
    lines = [line for panel in panels for line in panel.lines]
    rows = [line.readings[0].contender._replace(title=line.title) for line in lines]
    shown, unshown = _chosen(rows, choice, None if kind == "measure" else USUAL_LINES)
    drawn = {each.contender.key for line in lines for each in line.readings}
    lacking = sorted({each.contender.title for each in placings if each.contender.key not in drawn})
    return _of_panels(over, kind, panels, shown, unshown, choice, lacking, words)


def reading_of(placing: Placing, at: float = 0, *, is_partial: bool = False) -> Reading:
    assert placing.measure
    return Reading(at, placing.measure, placing.interval, placing.contender, is_partial=is_partial)


def readings_of(who: Contender, history: Iterable[HistoryPoint]) -> list[Reading]:
    return [
        Reading(run.start.timestamp(), measure, measure.interval(), who, run, 0 < evals_run < (measure.n or 0))
        for run, measure, evals_run in history
    ]


def _of_panels(
    over: str,
    kind: PlotKind,
    panels: Iterable[PlotPanel],
    shown: Sequence[str],
    unshown: Sequence[str],
    choice: PlotChoice,
    lacking: Sequence[str] = (),
    words: Sequence[str] = (),
) -> Plot:
    wanted = set(shown)
    panels = list(panels)
    filled = [each for each in panels if any(line.title in wanted for line in each.lines)]
    kept = filled if choice.columns else filled[:_USUAL_PANELS]
    more = [each.ranking.title for each in panels if not any(each is it for it in kept)]
    return Plot(over, kind, kept, shown, unshown, lacking, more, words)


def _chosen(best_first: Sequence[Contender], choice: PlotChoice, most: int | None) -> tuple[list[str], list[str]]:
    """The titles to show, and the others. A line goes by its title or its series."""
    titles = list(dict.fromkeys(each.title for each in best_first))
    named: list[str] = []
    for name in choice.series if titles else ():
        found = [name] if name in titles else [each.title for each in best_first if each.series == name]
        if not found:
            near = get_close_matches(name, titles, cutoff=0.5)
            advice = f"Did you mean {wording.some(near)}?" if near else f"Choose from {wording.some(titles, 12)}."
            raise EvalpressError(f'No series is called "{name}". {advice}')
        named += found
    shown = [each for each in titles if each in named][: choice.top] if named else titles[: choice.top or most]
    return shown, sorted(set(titles).difference(shown), key=titles.index)


def _panels(
    leaderboards: Leaderboards, rankings: Sequence[Ranking], over: str
) -> tuple[PlotKind, list[PlotPanel], list[str]]:
    if over == "step":
        return "step", [over_steps(leaderboards, each) for each in rankings], []
    labels = labels_by_experiment(leaderboards)
    values = label_values(labels.values())
    if over not in values:
        across = [_measure_across(leaderboards, each, over) for each in rankings]
        if not any(across):
            measures = (name for each in rankings for name in leaderboards.measure_names(each.benchmark))
            known = list(dict.fromkeys(["step", "date", *values, *measures, *leaderboards.benchmarks]))
            near = get_close_matches(over, known, cutoff=0.6)
            advice = f"Did you mean {wording.some(near)}?" if near else f"Choose from {wording.some(known, 12)}."
            raise EvalpressError(f'--over: no label, measure or benchmark is called "{over}". {advice}')
        return "measure", list(map(_scatter, rankings, across)), []
    cells = [
        (place, each, labels[each.contender.experiment_id])
        for place, ranking in enumerate(rankings)
        for each in ranking.placings
        if each.measure and over in labels[each.contender.experiment_id]
    ]
    used = {own[over] for _, _, own in cells}
    numbers = {each: number for each in used if (number := number_in(each)) is not None}
    is_numeric = len(numbers) == len(used)
    words = sorted(used, key=numbers.__getitem__ if is_numeric else values[over].index)
    spots = [numbers[word] if is_numeric else at for at, word in enumerate(words)]
    numbered = [LabelledCell(place * len(words) + words.index(own[over]), each, own) for place, each, own in cells]
    lines: list[list[PlotLine]] = [[] for _ in rankings]
    for title, own in pivoted_rows(numbered, "" if over == "model" else "model", over, list(values)).items():
        for place, found in enumerate(lines):
            start = place * len(words)
            if readings := [reading_of(own[start + at], spot) for at, spot in enumerate(spots) if start + at in own]:
                found.append(PlotLine(title.removeprefix(NO_VALUE).removeprefix(" · "), readings))
    return "number" if is_numeric else "word", list(map(PlotPanel, rankings, lines)), words


def over_steps(leaderboards: Leaderboards, ranking: Ranking) -> PlotPanel:
    assert ranking.metric
    lines = [
        PlotLine(curve.title, [reading_of(each, each.contender.step or 0) for each in curve.points])
        for curve in curves(leaderboards, ranking.metric)
    ]
    return PlotPanel(ranking, lines)


def _over_dates(ranking: Ranking, shown: Sequence[str], history: Histories) -> PlotPanel:
    assert ranking.metric
    lines, wanted = [], set(shown)
    for who in (each.contender for each in ranking.placings if each.contender.title in wanted):
        readings = readings_of(who, history(who.experiment_id, ranking.metric))
        lines += [PlotLine(who.title, readings)] if readings else []
    return PlotPanel(ranking, lines)


def _measure_across(leaderboards: Leaderboards, ranking: Ranking, over: str) -> Ranking | None:
    """One of the same benchmark's measures, or else another column."""
    try:
        metric = leaderboards.metric(ranking.benchmark, over) or find_metric(leaderboards, over)
    except EvalpressError:
        return None
    return leaderboards.ranking(*metric[:2], marks_ties=False)


def _scatter(ranking: Ranking, across: Ranking | None) -> PlotPanel:
    """Both figures of a point are from one checkpoint."""
    others = across.placings if across else ()
    spots = {(each.contender.key, each.contender.step): each.measure.value for each in others if each.measure}
    lines = [
        PlotLine(who.title, [reading_of(each, spots[who.key, who.step], is_partial=is_thin)])
        for each in ranking.placings
        for who in [each.contender]
        if each.measure and (who.key, who.step) in spots
        for is_thin in [each.is_partial and (each.measure.n or 0) * 2 < ranking.most_evals]
    ]
    return PlotPanel(ranking, lines, across)
