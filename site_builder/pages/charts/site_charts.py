"""The charts of the site's own pages, each with the command that draws it."""

import shlex
from collections.abc import Iterable, Sequence
from functools import cache, cached_property
from itertools import islice
from typing import NamedTuple

from evalpress import wording
from evalpress.query.measure_names import AMOUNT_UNITS
from evalpress.query.measures.headline import Metric
from evalpress.query.ranking.board_columns import column_key, in_board_order, usual_columns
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
        """Its series' curve on its first benchmarks. All the checkpoints that ran those get the same object."""
        who = self._leaderboards.contenders[name]
        if who.step is None:
            return None
        measures = self._leaderboards.selection.experiments[name].measures
        own = (each for each in self._board_order if each in measures)
        curved = (each for each in own if who.title in self._curves(each)[1])
        return self._of_series(who.title, tuple(islice(curved, _MOST_PANELS)))

    @cached_property
    def _board_order(self) -> list[str]:
        leaderboards = self._leaderboards
        usual = usual_columns(leaderboards, leaderboards.benchmarks)
        return [*usual, *in_board_order(leaderboards, leaderboards.benchmarks.keys() - usual)]

    def _series_chart(self, title: str, benchmarks: tuple[str, ...]) -> PageChart | None:
        panels = [PlotPanel(ranking, [lines[title]]) for ranking, lines in map(self._curves, benchmarks)]
        block = _block(benchmarks, "step", "--series", title)
        return PageChart(self._layout.chart(Plot("step", "step", panels, [title])), block) if panels else None

    def _curves_on(self, benchmark: str) -> tuple[Ranking, dict[str, PlotLine]]:
        panel = over_steps(self._leaderboards, self._leaderboards.ranking(benchmark, marks_ties=False))
        return panel.ranking, {line.title: line for line in panel.lines if len(line.readings) > 1}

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
