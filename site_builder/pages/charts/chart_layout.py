"""Lays a plot out as a chart, for the site, a report and a file alike."""

import math
from collections.abc import Callable, Mapping, Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from evalpress import wording
from evalpress.query.measure_names import AMOUNT_UNITS
from evalpress.query.ranking.leaderboards import Ranking
from evalpress.query.ranking.plots import USUAL_LINES, Plot, PlotLine, PlotPanel, Reading
from evalpress.reports.board_formats import row_title
from evalpress.reports.figure_style import FigureStyle
from site_builder.pages.charts import axes
from site_builder.pages.charts.axes import NARROWEST, Axis
from site_builder.pages.charts.drawing import Chart, Level, Panel, Point, Series
from site_builder.pages.charts.point_labels import place_labels, short_label, spread, text_width
from site_builder.pages.pens import Pen
from site_builder.pages.shown_figures import names_of, step_text

_ALONE, _IN_A_ROW, _CROWD = (640, 320), (300, 220), (640, 480)
_MOST_MARKS = 40
_MOST_NAMED_ENDS = 20
_MOST_BANDED_HISTORIES = 3
"""A history starts from few evals, so its band is wide."""
_NAMED_IN_A_CAPTION = 3


class ChartLayout(NamedTuple):
    pens: Mapping[str, Pen]
    """By experiment id."""
    file_of: Callable[[Reading], str]
    """The page with its evidence."""
    style: FigureStyle = FigureStyle()
    name: Callable[[str], str] = str
    """How the users' text is spelled."""

    def chart(self, plot: Plot, title: str | None = None, *, offers_more: bool = False) -> Chart:
        """With `offers_more`, the axes have room for the series that are not shown, and those are laid out too."""
        return _Drawing(self, plot, offers_more).chart(title)


class _Drawing:
    def __init__(self, layout: ChartLayout, plot: Plot, offers_more: bool) -> None:
        self._layout, self._plot, self._name = layout, plot, layout.name
        is_crowd = len(plot.shown) > (USUAL_LINES if plot.kind == "measure" else 2 * USUAL_LINES)
        self._size = _IN_A_ROW if len(plot.panels) > 1 else _CROWD if is_crowd else _ALONE
        self._shown = {title: place for place, title in enumerate(plot.shown)}
        titles = [*plot.shown, *plot.unshown] if offers_more else plot.shown
        longest = 26 if plot.kind == "measure" else 42
        self._short = dict(zip(titles, self._short_names(titles, longest), strict=True))
        most = _MOST_BANDED_HISTORIES if plot.kind == "date" else USUAL_LINES
        self._has_bands = plot.kind not in ("word", "measure") and len(plot.shown) <= most
        self._has_ends = plot.kind != "measure" and len(plot.panels) == 1 and len(plot.shown) <= _MOST_NAMED_ENDS

    def chart(self, title: str | None) -> Chart:
        plot = self._plot
        panels, others = zip(*map(self._panel, plot.panels), strict=True)
        named = {each.name: each for panel in panels for each in panel.series if each.name}
        legend = [] if plot.kind == "measure" else sorted(named.values(), key=lambda each: each.pen)
        ends = max(map(text_width, self._short.values())) if self._has_ends and named else 0
        return Chart(
            title or self._title(panels),
            self._caption(panels),
            self._list("Not shown", plot.unshown, f"{len(plot.shown):,} of {len(plot.shown) + len(plot.unshown):,}. "),
            panels,
            self._size,
            legend,
            min(20 + 40 * math.ceil(ends / 40), 340),
            others if any(others) else (),
        )

    def _panel(self, panel: PlotPanel) -> tuple[Panel, list[Series]]:
        ranking, lines = panel.ranking, [each for each in panel.lines if each.title in self._short]
        assert ranking.metric
        readings = [each for line in lines for each in line.readings]
        has_intervals = self._has_bands or self._plot.kind == "word"
        reach = [end for each in readings for end in each.interval or () if has_intervals]
        values = [each.measure.value for each in (*readings, *panel.baselines)]
        is_percent = self._layout.style.is_percent(ranking)
        y = axes.measure_axis(values, ranking.metric.unit, (self._size[1], 0), reach, is_percent=is_percent)
        x = axes.with_room_for_ticks(self._x_axis(panel, [each.at for each in readings]), self._size[0])
        series = [self._series(line, panel, x, y) for line in lines]
        shown = [each for each, line in zip(series, lines, strict=True) if line.title in self._shown]
        others = [each for each, line in zip(series, lines, strict=True) if line.title not in self._shown]
        frontier: list[tuple[float, float]] = []
        if panel.across:
            shown, frontier = self._with_labels(shown, panel)
        elif self._has_ends:
            ends = spread([each.end or 0 for each in shown], self._size[1])
            shown = [each._replace(end=end) if each.name else each for each, end in zip(shown, ends, strict=True)]
        rules = [self._rule(each, ranking, y) for each in panel.baselines]
        over = self._column_name(panel.across) if panel.across else self._name(self._plot.over)
        if panel.across and self._plot.over in AMOUNT_UNITS:
            over = f"{self._name(panel.across.label)} of one eval"
        x_title = "" if self._plot.kind == "date" else over + " (log scale)" * x.is_log
        return Panel(self._column_name(ranking), x_title, x, y, shown, rules, frontier), others

    def _short_names(self, titles: Sequence[str], longest: int) -> list[str]:
        """If any is too long, all lose what they share."""
        names = list(map(self._name, titles))
        fit = all(len(name) <= longest for name in names)
        return names if fit else [short_label(each.brief, longest) for each in names_of(names)]

    def _x_axis(self, panel: PlotPanel, spots: list[float]) -> Axis:
        if panel.across and panel.across.metric:
            is_percent = self._layout.style.is_percent(panel.across)
            return axes.measure_axis(spots, panel.across.metric.unit, (0, 98), is_percent=is_percent)
        if self._plot.kind == "word":
            return axes.word_axis(self._short_names(self._plot.words, 20))
        return axes.time_axis(spots) if self._plot.kind == "date" else axes.number_axis(spots)

    def _series(self, line: PlotLine, panel: PlotPanel, x: Axis, y: Axis) -> Series:
        """The line passes through all its readings, but a long one has a mark for only some."""
        readings, plot, stretch = line.readings, self._plot, self._size[0] / 100
        has_band = self._has_bands and len(readings) > 1 and all(each.interval for each in readings)
        has_whiskers = plot.kind == "word" or (self._has_bands and not has_band)
        shift = 5 * (self._shown[line.title] - (len(self._shown) - 1) / 2) if plot.kind == "word" else 0
        marked = readings if plot.kind == "word" else readings[:: -math.ceil(len(readings) / _MOST_MARKS)][::-1]
        points = [
            Point(
                x.place(each.at),
                y.place(each.measure.value),
                self._tooltip(each, panel),
                self._layout.file_of(each),
                each.is_partial,
                (y.place(each.interval[0]), y.place(each.interval[1])) if each.interval and has_whiskers else None,
                shift,
            )
            for each in marked
        ]
        across = [round(x.place(each.at) * stretch + shift, 1) for each in readings]
        path = dict.fromkeys(zip(across, (y.place(each.measure.value) for each in readings), strict=True))
        ends = [(at, each.interval) for at, each in zip(across, readings, strict=True) if each.interval and has_band]
        band = [*((at, y.place(high)) for at, (_, high) in ends), *((at, y.place(low)) for at, (low, _) in ends[::-1])]
        return Series(
            self._name(line.title),
            self._short[line.title],
            self._layout.pens[readings[0].contender.experiment_id],
            points,
            list(path) if len(path) > 1 and plot.over != "model" else (),
            band,
            points[-1].y if self._has_ends and line.title else None,
        )

    def _with_labels(self, series: list[Series], panel: PlotPanel) -> tuple[list[Series], list[tuple[float, float]]]:
        """Against an amount, the frontier is the points that no other beats on both."""
        spots = [line.readings[0] for line in panel.lines if line.title in self._shown]
        sign = self._frontier_sign(panel)
        able = [(each.at, sign * each.measure.value) for each in spots if not each.is_partial]

        def is_hollow(own: Reading) -> bool:
            spot = own.at, sign * own.measure.value
            return own.is_partial or any(sign and it != spot and it[0] <= spot[0] and it[1] >= spot[1] for it in able)

        points = [each.points[0]._replace(is_hollow=is_hollow(own)) for each, own in zip(series, spots, strict=True)]
        order = sorted(range(len(points)), key=lambda place: points[place].is_hollow)
        frontier = sorted((each.x, each.y) for each in points if sign and not each.is_hollow)

        def stretched(width: int) -> list[tuple[float, float]]:
            return [(round(x * width / 100, 1), y) for x, y in frontier]

        wide, narrow = (
            place_labels(
                [(series[at].short_name, points[at].x * width / 100, points[at].y) for at in order],
                stretched(width),
                (width, self._size[1]),
            )
            for width in (self._size[0], NARROWEST)
        )
        labels = dict(zip(order, zip(wide, narrow, strict=True), strict=True))
        labelled = [each._replace(points=[points[at]._replace(labels=labels[at])]) for at, each in enumerate(series)]
        return labelled, stretched(self._size[0])

    @staticmethod
    def _frontier_sign(panel: PlotPanel) -> int:
        across, metric = panel.across and panel.across.metric, panel.ranking.metric
        return metric.sign if metric and across and across.name in AMOUNT_UNITS else 0

    def _rule(self, reading: Reading, ranking: Ranking, y: Axis) -> Level:
        name = row_title(self._name(reading.contender.title), reading.contender.step)
        label, file = (
            f"{short_label(name, 34)}: {self._text(reading.measure.value, ranking)}",
            self._layout.file_of(reading),
        )
        return Level(y.place(reading.measure.value), label, f"{name}: {self._figure(reading, ranking)}", file)

    def _tooltip(self, reading: Reading, panel: PlotPanel) -> str:
        figure, plot = self._figure(reading, panel.ranking), self._plot
        if panel.across:
            return f"{figure} at {self._name(panel.across.label)} {self._text(reading.at, panel.across)}"
        if plot.kind == "date":
            return f"{wording.moment(datetime.fromtimestamp(reading.at, UTC))}: {figure}"
        if plot.kind == "word":
            return f"{self._name(plot.words[int(reading.at)])}: {figure}"
        place = step_text(reading.at) if plot.kind == "step" else f"{self._name(plot.over)} {reading.at:.12g}"
        return f"{place}: {figure}"

    def _figure(self, reading: Reading, ranking: Ranking) -> str:
        assert ranking.metric
        value, interval = self._text(reading.measure.value, ranking), reading.interval
        ends = interval and wording.text_range(interval, lambda end: self._text(end, ranking), ranking.metric.unit)
        return f"{value} ({ends})" if ends else value

    def _text(self, value: float, ranking: Ranking) -> str:
        assert ranking.metric
        style = self._layout.style
        return style.value(value, ranking.metric, ranking.places, is_percent=style.is_percent(ranking))

    def _column_name(self, ranking: Ranking) -> str:
        words = ranking.title if ranking.measure_title == "" else f"{ranking.title}: {ranking.label}"
        is_lower = ranking.metric is not None and ranking.metric.sign < 0
        return self._name(words) + " (%)" * self._layout.style.is_percent(ranking) + " ↓" * is_lower

    def _title(self, panels: Sequence[Panel]) -> str:
        plot, across = self._plot, self._plot.panels[0].across
        words = {"step": "over steps", "date": "over time"}.get(plot.kind, f"by {self._name(plot.over)}")
        if across:
            is_own = all(each.across and each.across.benchmark == each.ranking.benchmark for each in plot.panels)
            words = f"against {self._name(across.label if is_own else across.title)}"
            words = f"against {plot.over}" if plot.over in AMOUNT_UNITS else words
        *names, last = dict.fromkeys(self._name(each.ranking.title) for each in plot.panels)
        listed = (
            f"{len(names) + 1} benchmarks" if len(names) > 3 else " and ".join(filter(None, (", ".join(names), last)))
        )
        return f"{panels[0].title if len(panels) == 1 else listed} {words}"

    def _caption(self, panels: Sequence[Panel]) -> str:
        plot, series = self._plot, [each for panel in panels for each in panel.series]
        points = [point for each in series for point in each.points]
        shapes = ["Bands"] * any(each.band for each in series) + ["bars"] * any(each.whisker for each in points)
        is_partial = any(each.is_partial for panel in plot.panels for line in panel.lines for each in line.readings)
        logged = [own.ranking.title for own, each in zip(plot.panels, panels, strict=True) if each.y.is_log]
        sentences = {
            "The standing on each date: every eval's newest result up to then.": plot.kind == "date",
            "A hollow point follows a run of only some evals.": plot.kind == "date" and is_partial,
            "Filled points are the frontier: nothing that takes less does as well.": any(it.frontier for it in panels),
            "Points with less than half of the evals are hollow.": plot.kind == "measure" and is_partial,
            f"{' and '.join(shapes).capitalize()} are 95% intervals.": shapes,
            "↓ Lower is better.": any(each.title.endswith("↓") for each in panels),
            self._list("On a log scale", logged) if len(panels) > 1 else "Values are on a log scale.": logged,
            "A point with no room for its name has it as a tooltip.": any(
                each.labels and not all(each.labels) for each in points
            ),
            self._list(f"Without {self._name(plot.over)}, so not drawn", plot.lacking): True,
            self._list("Benchmarks not drawn", plot.more_columns): True,
        }
        return " ".join(text for text, holds in sentences.items() if holds and text)

    def _list(self, words: str, titles: Sequence[str], start: str = "") -> str:
        names = list(map(self._name, titles))
        return f"{start}{words}: {wording.some(names, _NAMED_IN_A_CAPTION)}." if titles else ""
