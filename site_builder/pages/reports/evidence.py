"""Where a report's figures lead, from the site's top."""

from collections.abc import Sequence
from typing import NamedTuple
from urllib.parse import quote

from evalpress.query.finding.conditions import Where
from evalpress.query.finding.vocabulary import is_of_run
from evalpress.query.measures.measure import Measure
from evalpress.query.pairs import Pair
from evalpress.query.ranking.leaderboards import Leaderboards
from evalpress.query.selection import SelectedExperiment
from evalpress.store.snapshots import Snapshot
from site_builder.page_addresses import experiment_file, experiment_key, query, snapshot_file
from site_builder.pages.site import SiteModel


def attempt_address(locator: str) -> str:
    return f"index.html#/attempt/{quote(locator, safe='@')}"


class Evidence(NamedTuple):
    model: SiteModel
    where: Where = Where()

    def of_figure(self, leaderboards: Leaderboards, name: str, measure: Measure, by: str = "") -> str:
        """Its run, which stays as it is when later ones come. Only a figure from several has the experiment's page."""
        boards = leaderboards if name in leaderboards.selection.experiments else self.model.leaderboards
        experiment, benchmark = boards.selection.experiments[name], measure.benchmark
        suite = experiment.suite(benchmark)
        if runs := {run for run, each in experiment.totals if each[:2] == measure[:2] and measure.source == "reported"}:
            row = f"#total-{experiment_key(benchmark)}" * (benchmark != experiment.group)
            return self._page(name, list(runs)) + row
        ids = {row.id for row in experiment.rows_on(benchmark)}
        parts = [each for each in experiment.parts if any(row.id in ids for row in each.rows)] or experiment.parts
        folder = "" if suite or benchmark == experiment.group else benchmark
        return self._page(name, [each.snapshot for each in parts]) + self._list_filters(folder=folder, by=by)

    def of_attempts(self, experiment: SelectedExperiment, by: str) -> str:
        return self._page(experiment.id, [each.snapshot for each in experiment.parts]) + self._list_filters(by=by)

    def of_run(self, run: Snapshot) -> str:
        return snapshot_file(self.model.runs[run.path].key)

    def of_pair(self, pair: Pair, **more: str) -> str:
        if not pair.base:
            return self.of_attempts(pair.new, "")
        base = "previous" if pair.base.id == pair.new.id and len(pair.base.parts) > 1 else self._key(pair.base)
        focus = {"measure": pair.focus.measure or "", "same": "1" * pair.focus.is_one_benchmark}
        focus["benchmark"] = pair.focus.benchmarks[0] if len(pair.focus.benchmarks) == 1 else ""
        return f"index.html#/compare?{self._query(base=base, new=self._key(pair.new), **focus | more)}"

    def _key(self, side: SelectedExperiment) -> str:
        return self.model.runs[side.newest.path].key if len(side.parts) == 1 else experiment_key(side.id)

    def _page(self, name: str, runs: Sequence[Snapshot]) -> str:
        return self.of_run(runs[0]) if len(runs) == 1 else experiment_file(name)

    def _list_filters(self, **values: str) -> str:
        values["by"] = values["by"].removeprefix("eval_folder")  # The page has a table of its own for those.
        return f"#/?{found}" if (found := self._query(**values)) else ""

    def _query(self, **values: str) -> str:
        conditions = (query(where=str(each)) for each in self.where.conditions if not is_of_run(each.field))
        return "&".join(filter(None, [query(**{name: value for name, value in values.items() if value}), *conditions]))
