"""The headlines and the harness's totals of an experiment or a run. A long table of totals goes into packs."""

from functools import cached_property
from itertools import groupby

from evalpress.browser_json import to_json
from evalpress.query.measures.measure import Measure, Measures
from evalpress.query.ranking.board_columns import in_reading_order
from site_builder.page_addresses import benchmark_file, experiment_key
from site_builder.pages.shown_figures import Figure, figure_of
from site_builder.pages.site import SiteModel

_MOST_TOTALS_IN_A_PAGE = 24


class ShownMeasures:
    def __init__(self, model: SiteModel, group: str, measures: Measures) -> None:
        self._model, self._group, self.measures = model, group, measures
        self._order = in_reading_order(measures)

    @cached_property
    def headlines(self) -> list[Figure]:
        """One for each benchmark, its group's first. Where it lacks the benchmark's headline, its own stands in."""
        return [
            figure_of(measure, measure.interval(), direction=metric.direction)
            for benchmark in sorted(self._order, key=lambda name: name != self._group)
            if (metric := self._model.headline(benchmark, self.measures))
            and (measure := self.measures.find(benchmark, metric.name))
        ]

    @cached_property
    def benchmarks(self) -> dict[str, tuple[str, str]]:
        """The title and the page of each that has one."""
        boards = self._model.leaderboards
        known = [self._group, *(name for name in self._order if name in boards.benchmarks)]
        return {name: (boards.title_of(name), benchmark_file(name)) for name in known}

    @cached_property
    def totals(self) -> list[Figure]:
        return [figure_of(each, each.interval()) for each in self._reported]

    @cached_property
    def numbers(self) -> set[float | None]:
        """Those that the totals show."""
        return {number for each in self._reported for number in (each.value, each.stderr)}

    @cached_property
    def packed_totals(self) -> list[bytes]:
        """Nothing if they fit in a page. Else the rows' names, which many runs share, and then their figures."""
        if len(self.totals) <= _MOST_TOTALS_IN_A_PAGE:
            return []
        benchmarks = [
            (
                experiment_key(name),
                *self.benchmarks.get(name, (name, "")),
                [(each.name, each.direction == "lower", each.n) for each in own],
            )
            for name, own in groupby(self.totals, key=lambda each: each.benchmark)
        ]
        figures = [(f"{each.value:.6g}", each.text, each.interval_text) for each in self.totals]
        return [to_json(benchmarks), to_json(figures)]

    @cached_property
    def _reported(self) -> list[Measure]:
        own = (sorted(self.measures.on(benchmark), key=lambda each: each.name) for benchmark in self._order)
        return [each for measures in own for each in measures if each.source == "reported"]
