"""One measure over a series' checkpoints, and over an experiment's history."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from operator import attrgetter
from typing import NamedTuple

from evalpress.format.rows import Row
from evalpress.query import stats
from evalpress.query.clusters import clustered_sample
from evalpress.query.figures import by_eval, values_by_eval
from evalpress.query.measures.headline import Metric
from evalpress.query.measures.measure import Measure, mean_of_repeats
from evalpress.query.measures.suite import Suite, weighted_mean
from evalpress.query.measures.totals import reported_measures
from evalpress.query.pools import pooled_with
from evalpress.query.ranking.leaderboards import Leaderboards, Placing
from evalpress.query.selection import SelectedExperiment, task_of
from evalpress.store.snapshots import Snapshot


class Curve(NamedTuple):
    title: str
    points: list[Placing]
    """By step."""


class HistoryPoint(NamedTuple):
    snapshot: Snapshot
    measure: Measure
    """The standing once that run was over: every eval's newest result up to then."""
    evals_run: int


def curves(leaderboards: Leaderboards, metric: Metric) -> list[Curve]:
    """One for each series, the best at its last step first."""
    series: dict[tuple[str, str], list[Placing]] = {}
    for placing in leaderboards.ranking(metric.benchmark, metric.name, "all", marks_ties=False).placings:
        if placing.measure and placing.contender.step is not None:
            series.setdefault(placing.contender.key, []).append(placing)
    found = [
        Curve(points[0].contender.title, sorted(points, key=lambda each: each.contender.step or 0))
        for points in series.values()
    ]
    return sorted(found, key=lambda curve: (curve.points[-1].rank or 0, curve.title))


def history(experiment: SelectedExperiment, newest_first: Sequence[Snapshot], metric: Metric) -> list[HistoryPoint]:
    return Past(experiment, newest_first).history(metric)


class Past:
    """An experiment's runs, sorted out by benchmark once, so that a history costs only its own benchmark's part."""

    def __init__(
        self,
        experiment: SelectedExperiment,
        newest_first: Sequence[Snapshot],
        rows_of: Callable[[Snapshot], list[Row]] = attrgetter("rows"),
    ) -> None:
        """`rows_of` gives a run's part of a slice."""
        self._experiment, self._oldest_first, self._rows_of = experiment, newest_first[::-1], rows_of
        self._histories: dict[Metric, list[HistoryPoint]] = {}

    def history(self, metric: Metric) -> list[HistoryPoint]:
        """The oldest first. A run that did not measure it has no point."""
        if metric not in self._histories:
            self._histories[metric] = self._history(metric)
        return self._histories[metric]

    def _history(self, metric: Metric) -> list[HistoryPoint]:
        now = self._experiment.measures.find(metric.benchmark, metric.name)
        if now is None:
            return []
        if (suite := self._experiment.suite(metric.benchmark)) and (points := self._of_suite(metric, suite)):
            return points
        if now.source == "attempts":
            return list(_standings(self._rows.get(now.benchmark, {}), now))
        return list(_total_standings(self._totals.get(metric[:2], {})))

    def _of_suite(self, metric: Metric, suite: Suite) -> list[HistoryPoint]:
        """From the run after which it had all its members."""
        by_run: dict[Snapshot, list[HistoryPoint]] = {run: [] for run in self._oldest_first}
        for name in suite.benchmarks:
            for point in self.history(metric._replace(benchmark=name)):
                by_run[point.snapshot].append(point)
        members: dict[str, Measure] = {}
        points, size = [], len(suite.benchmarks)
        for run, own in by_run.items():
            members |= {each.measure.benchmark: each.measure for each in own}
            if own and len(members) == size and (measure := weighted_mean(suite, list(members.values()))):
                points.append(HistoryPoint(run, measure, sum(each.evals_run for each in own)))
        return points

    @cached_property
    def _totals(self) -> dict[tuple[str, str], dict[Snapshot, Measure]]:
        found: dict[tuple[str, str], dict[Snapshot, Measure]] = {}
        for run in self._oldest_first:
            for total in reported_measures(run):
                found.setdefault(total[:2], {}).setdefault(run, total)
        return found

    @cached_property
    def _rows(self) -> dict[str, dict[Snapshot, list[Row]]]:
        group = self._experiment.group
        tasks = self._experiment.benchmark_rows.keys() - {group}
        if not tasks:
            return {group: {run: self._rows_of(run) for run in self._oldest_first}}
        found: dict[str, dict[Snapshot, list[Row]]] = {}
        for run in self._oldest_first:
            for row in self._rows_of(run):
                found.setdefault(task_of(row.id, tasks) or group, {}).setdefault(run, []).append(row)
        return found


def _total_standings(oldest_first: Mapping[Snapshot, Measure]) -> Iterator[HistoryPoint]:
    pool: dict[str | None, Measure] = {}
    for snapshot, total in oldest_first.items():
        pool = pooled_with(pool, snapshot, total)
        yield HistoryPoint(snapshot, mean_of_repeats(list(pool.values())), 0)


def _standings(oldest_first: Mapping[Snapshot, list[Row]], now: Measure) -> Iterator[HistoryPoint]:
    """Running sums, since a thousand reruns of one eval must not each cost a pass over all."""
    means: dict[str, float] = {}
    clusters: dict[str, int] = {}
    pools: dict[str, dict[str | None, list[Row]]] = {}
    total = squares = fractions = negatives = 0.0

    def count(value: float, times: int) -> None:
        nonlocal total, squares, fractions, negatives
        total, squares = total + times * (value - now.value), squares + times * (value - now.value) ** 2
        fractions, negatives = fractions + times * (value not in (0, 1)), negatives + times * (value < 0)

    for snapshot, rows in oldest_first.items():
        evals = by_eval(rows)
        for name, tries in evals.items() if pools or snapshot.repeat else ():
            pools[name] = pooled_with(pools.get(name, {}), snapshot, tries)
            evals[name] = [row for each in reversed(pools[name].values()) for row in each]
        values = values_by_eval(evals, now.name)
        for name in filter(means.__contains__, evals):  # A set's order would round otherwise in each process.
            count(means.pop(name), -1)
        for name, each in values.items():
            means[name] = stats.mean(each)
            count(means[name], 1)
            if (cluster := evals[name][0].cluster) or name in clusters:
                clusters[name] = cluster
        if evals and (n := len(means)):
            spread = squares - total**2 / n
            deviation = (
                math.sqrt(spread / (n - 1)) if n > 1 and spread > 1e-9 * max(squares, abs(now.value), 1e-9) else 0.0
            )
            is_signed = now.sample is None or now.sample.is_signed or negatives > 0
            mean = round(now.value + total / n, 12) or 0.0  # Not -0.0.
            sample = stats.Sample(mean, deviation, n, not fractions, is_signed)
            if clusters:  # The rare case pays for the pass.
                whole = clustered_sample([*means.values()], [clusters.get(name, 0) for name in means])
                sample = sample._replace(clusters=whole.clusters, inflation=whole.inflation)
            yield HistoryPoint(
                snapshot, now._replace(value=sample.mean, stderr=sample.stderr, n=n, sample=sample), len(values)
            )
