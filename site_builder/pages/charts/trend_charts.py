"""One measure over a series' steps, and over time."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from evalpress import wording
from evalpress.query.measures.headline import Metric
from evalpress.query.ranking.leaderboards import Leaderboards
from evalpress.query.ranking.trends import HistoryPoint, curves
from site_builder.page_addresses import experiment_file, snapshot_file
from site_builder.pages.charts.axes import SMALL, Axis, measure_axis, step_axis, time_axis
from site_builder.pages.charts.drawing import Chart, Point, Series
from site_builder.pages.shown_figures import Figure, figure_of, step_text
from site_builder.pages.site import SiteModel

MAX_SERIES, MAX_CURVES = 8, 16
"""There are eight colours, and curves use each again with dashes."""
_MAX_POINTS = 240


class _Reading(NamedTuple):
    at: float
    figure: Figure
    place: str
    file: str
    is_hollow: bool = False


def curve_chart(leaderboards: Leaderboards, metric: Metric) -> Chart | None:
    found = curves(leaderboards, metric)
    lines = [
        (
            curve.title,
            [
                _Reading(step, figure_of(each.measure, each.interval), step_text(step), experiment_file(name))
                for each in curve.points
                for name, step in [(each.contender.experiment_id, each.contender.step or 0)]
                if each.measure
            ],
        )
        # By name, so that a series has one colour in all of a page's charts.
        for curve in sorted(found[:MAX_CURVES], key=lambda curve: curve.title)
    ]
    caption = f"The best {len(lines)} of {len(found)} series. " if len(found) > len(lines) else ""
    return _line_chart(f"{leaderboards.label_of(metric.name)} over steps", caption, metric, lines, step_axis)


def history_chart(
    model: SiteModel, metric: Metric, histories: Mapping[str, Sequence[HistoryPoint]], subject: str = ""
) -> Chart | None:
    """`histories` are by experiment id. `subject` names the benchmark, on a page that has several."""

    def reading(point: HistoryPoint) -> _Reading:
        run, n = model.runs[point.snapshot.path], point.measure.n or 0
        is_rerun = 0 < point.evals_run < n
        place = wording.moment(run.start) + (f", after {point.evals_run:,} of {n:,} evals ran" if is_rerun else "")
        figure = figure_of(point.measure, point.measure.interval())
        return _Reading(run.start.timestamp(), figure, place, snapshot_file(run.key), is_rerun)

    lines = [
        (model.leaderboards.contenders[name].title if len(histories) > 1 else "", list(map(reading, points)))
        for name, points in histories.items()
        if points
    ]
    caption = "The standing on each date: every eval's newest result up to then. "
    if any(each.is_hollow for _, readings in lines for each in readings):
        caption += "A hollow point follows a run of only some evals. "
    title = f"{subject}: " * bool(subject) + f"{model.leaderboards.label_of(metric.name)} over time"
    return _line_chart(title, caption, metric, lines, lambda times: time_axis(times, SMALL), has_bars=len(lines) < 2)


def _line_chart(
    title: str,
    caption: str,
    metric: Metric,
    lines: Sequence[tuple[str, Sequence[_Reading]]],
    x_axis: Callable[[list[float]], Axis],
    *,
    has_bars: bool = True,
) -> Chart | None:
    """Without bars, which would hide several histories behind each other, a point's tooltip has its interval."""
    if not any(len(readings) > 1 for _, readings in lines):
        return None
    figures = [each.figure for _, readings in lines for each in readings]
    ends = [end for figure in figures for end in figure.interval or () if has_bars]
    x = x_axis([each.at for _, readings in lines for each in readings])
    y = measure_axis([figure.value for figure in figures], metric.unit, SMALL, ends)

    def series(name: str, readings: Sequence[_Reading]) -> Series:
        """The line passes through all, but a long one has a mark for only some."""
        marked = readings[:: -math.ceil(len(readings) / max(30, _MAX_POINTS // (len(lines) + 1)))][::-1]
        line = dict.fromkeys((x.place(each.at), y.place(each.figure.value)) for each in readings)
        return Series(name, [_point(each, x, y, has_bars) for each in marked], list(line))

    notes = (
        "Bars are 95% intervals. " * bool(ends),
        "Lower is better. " * (metric.sign < 0),
        "Steps are on a log scale. " * x.is_log,
        "Values are on a log scale." * y.is_log,
    )
    return Chart(title, "".join((caption, *notes)).strip(), x, y, [series(*line) for line in lines])


def _point(reading: _Reading, x: Axis, y: Axis, has_bar: bool) -> Point:
    figure = reading.figure
    whisker = (y.place(figure.interval[0]), y.place(figure.interval[1])) if figure.interval and has_bar else None
    tooltip = f"{reading.place}: {figure.text}" + (f" ({figure.interval_text})" if figure.interval else "")
    return Point(x.place(reading.at), y.place(figure.value), tooltip, reading.file, reading.is_hollow, whisker)
