"""The charts of the site's own pages, each with the command that draws it."""

import shlex
from collections.abc import Iterable, Sequence
from functools import cache
from typing import NamedTuple

from evalpress import wording
from evalpress.query.measure_names import AMOUNT_UNITS
from evalpress.query.measures.headline import Metric
from evalpress.query.ranking.board_columns import column_key, usual_columns
from evalpress.query.ranking.leaderboards import Ranking
from evalpress.query.ranking.plots import (
    Plot,
    PlotChoice,
    PlotLine,
    PlotPanel,
    Reading,
    over_steps,
    plot_of,
    readings_of,
)
from site_builder.page_addresses import experiment_file, snapshot_file
from site_builder.pages.charts.chart_layout import ChartLayout
from site_builder.pages.charts.drawing import Chart
from site_builder.pages.site import SiteModel

_MOST_PANELS = 3


class PageChart(NamedTuple):
    drawn: Chart
    block: str


class SiteCharts:
    def __init__(self, model: SiteModel) -> None:
        self._model, self._leaderboards = model, model.leaderboards
        self._layout = ChartLayout(model.pens, self._file_of)
        self._curves = cache(self._curves_on)
        self._of_series = cache(self._series_chart)
        self._reading_order = cache(lambda names: usual_columns(self._leaderboards, names))

    def of_benchmark(self, benchmark: str) -> list[PageChart]:
        """Its headline over steps, its other measures likewise, then its headline against cost and over time."""
        leaderboards = self._leaderboards
        if not (headline := leaderboards.metric(benchmark)):
            return []
        names = dict.fromkeys([*leaderboards.other_measures(benchmark), *AMOUNT_UNITS])
        others = [each for name in names if (each := leaderboards.metric(benchmark, name)) not in (None, headline)]
        asked = [([headline], "step"), (others[:_MOST_PANELS], "step")]
        if headline.name != "cost" and leaderboards.metric(benchmark, "cost"):
            asked.append(([headline], "cost"))
        found = []
        for metrics, over in (*asked, ([headline], "date")):
            columns = self._keys(filter(None, metrics))
            plot = plot_of(leaderboards, PlotChoice(columns, over), self._model.history) if columns else None
            if plot and _says_something(plot):
                found.append(PageChart(self._layout.chart(plot, offers_more=over == "step"), _block(columns, over)))
        return found

    def of_history(self, name: str, metrics: Sequence[Metric]) -> PageChart | None:
        """It depends on no other experiment, but for its pen."""
        leaderboards, panels = self._leaderboards, []
        for metric in metrics:
            if readings := readings_of(leaderboards.contenders[name], self._model.history(name, metric)):
                interval = readings[-1].interval
                places = wording.places_for(interval and (interval[1] - interval[0]) / 2, metric.unit)
                titles = leaderboards.title_of(metric.benchmark), leaderboards.label_of(metric.name)
                ranking = Ranking(metric.benchmark, titles[0], metric, (), 0, places, titles[1])
                panels.append(PlotPanel(ranking, [PlotLine("", readings)]))
        plot = Plot("date", "date", panels, [""])
        columns = [f"{each.benchmark}:{each.name}" for each in metrics]
        block = _block(columns, "date", "--experiment", name)
        return PageChart(self._layout.chart(plot), block) if _says_something(plot) else None

    def of_checkpoint(self, name: str) -> PageChart | None:
        """Its series' curve. All the checkpoints that ran the same benchmarks get the same object."""
        who = self._leaderboards.contenders[name]
        if who.step is None:
            return None
        return self._of_series(who.title, tuple(self._leaderboards.selection.experiments[name].measures))

    def _series_chart(self, title: str, benchmarks: tuple[str, ...]) -> PageChart | None:
        found = (self._curves(name) for name in self._reading_order(benchmarks))
        panels = []
        for ranking, lines in found:
            if title in lines and len(lines[title].readings) > 1:
                panels.append(PlotPanel(ranking, [lines[title]]))
        if not panels:
            return None
        shown, rest = panels[:_MOST_PANELS], [each.ranking.title for each in panels[_MOST_PANELS:]]
        block = _block([each.ranking.benchmark for each in shown], "step", "--series", title)
        return PageChart(self._layout.chart(Plot("step", "step", shown, [title], more_columns=rest)), block)

    def _curves_on(self, benchmark: str) -> tuple[Ranking, dict[str, PlotLine]]:
        panel = over_steps(self._leaderboards, self._leaderboards.ranking(benchmark, marks_ties=False))
        return panel.ranking, {line.title: line for line in panel.lines}

    def _keys(self, metrics: Iterable[Metric]) -> list[str]:
        return [column_key(self._leaderboards, each) for each in metrics]

    def _file_of(self, reading: Reading) -> str:
        run = reading.run and self._model.runs[reading.run.path]
        return snapshot_file(run.key) if run else experiment_file(reading.contender.experiment_id)


def _says_something(plot: Plot) -> bool:
    """A line needs two points, and so does a scatter, which are not all free."""
    lines = [line for panel in plot.panels for line in panel.lines]
    if plot.kind == "measure":
        return len(lines) > 1 and any(line.readings[0].at > 0 for line in lines)
    return any(len(line.readings) > 1 for line in lines)


def _block(columns: Iterable[str], over: str, *more: str) -> str:
    return shlex.join(["chart", *(word for key in columns for word in ("--column", key)), "--over", over, *more])
