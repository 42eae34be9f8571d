"""Which attempts stand for an experiment now, and what a reader of them should be told."""

import math
from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, field, replace
from datetime import timedelta
from functools import cached_property
from itertools import chain, groupby
from typing import Any, Literal, NamedTuple

from evalpress.format.rows import Row
from evalpress.query.figures import Figures, by_eval, figures_of, folder_of, pass_rates_by_folder, values_by_eval
from evalpress.query.measure_names import PASS_RATE
from evalpress.query.measures.difference import Difference, EvalValues, paired_difference, unpaired_difference
from evalpress.query.measures.headline import Metric, metric_of
from evalpress.query.measures.measure import Measure, Measures, computed_measures, mean_of_repeats
from evalpress.query.measures.suite import Suite, declared_suites, nested, suite_measures, weighted_values
from evalpress.query.measures.totals import reported_measures
from evalpress.query.pools import last_round, newest_of
from evalpress.query.same_questions import EvalPairing, Evals, asked_in, match, pairing_of
from evalpress.query.stats import Estimate
from evalpress.settings.defaults import GroupSettings
from evalpress.store.reader import Experiment, group_of
from evalpress.store.snapshots import Attempt, Snapshot
from evalpress.wording import moment

_STALE_AFTER = timedelta(days=2)


class SelectionWarning(NamedTuple):
    kind: Literal["partial-coverage", "unfinished-snapshot", "stale-snapshot"]
    experiment_id: str
    message: str


class Part(NamedTuple):
    """What one snapshot gives to a selection."""

    snapshot: Snapshot
    rows: list[Row]

    def asked_rows(self) -> list[Row]:
        chosen = {row[:2] for row in self.rows}
        return [row for row in self.snapshot.asked_rows if row[:2] in chosen] if chosen else []

    def attempts(self) -> Iterator[Attempt]:
        chosen = {row[:2] for row in self.rows}
        return (each for each in self.snapshot.attempts if (each.id, each.attempt) in chosen) if chosen else iter(())


@dataclass(frozen=True)
class SelectedExperiment:
    id: str
    parts: list[Part]
    """The newest first. The experiment's newest snapshot is always there, and so is one that gives only totals."""
    known_evals: int
    all_eval_ids: Set[str] = frozenset()
    """Every eval that the experiment is known to have, whatever the filters."""
    totals: Sequence[tuple[Snapshot, Measure]] = ()
    """Each benchmark's newest totals, with their run. Each repeat gives its own."""
    is_slice: bool = False
    """It holds only some attempts, for which the harness's totals do not stand. They still name its benchmarks."""
    suites: Mapping[str, Suite] = field(default_factory=dict)
    """Those that it might have. It has the ones that are in `measures`."""
    fellows: Mapping[str, Mapping[str, "SelectedExperiment"]] = field(default_factory=dict)
    """For a suite that spans the experiments of its row, the one with each benchmark."""

    @property
    def group(self) -> str:
        return group_of(self.id)

    @property
    def newest(self) -> Snapshot:
        return self.parts[0].snapshot

    @property
    def repeats(self) -> int:
        """How many repeats it pools. It is 1 if it pools none."""
        return len({run.repeat for run, _ in self.parts} - {None}) or 1

    @property
    def reported(self) -> dict[str, Any]:
        """The harness's own totals, unless several runs give the attempts: one run's totals would then mislead."""
        is_shared = self.repeats > 1 or any(part.rows for part in self.parts[1:])
        return {} if is_shared or self.is_slice else self.newest.reported

    @cached_property
    def rows(self) -> list[Row]:
        """By eval, then by run from the oldest, then by attempt number. Repeats share their numbers."""
        if len(self.parts) == 1:
            return self.parts[0].rows
        return sorted((row for part in reversed(self.parts) for row in part.rows), key=lambda row: row.id)

    @cached_property
    def asked_rows(self) -> list[Row]:
        """`rows` with the questions that only transcripts have."""
        return sorted((row for part in reversed(self.parts) for row in part.asked_rows()), key=lambda row: row.id)

    @property
    def stops_at_first_pass(self) -> bool:
        return any(part.snapshot.stops_at_first_pass for part in self.parts if part.rows)

    @cached_property
    def figures(self) -> Figures:
        return figures_of(self.rows, stops_at_first_pass=self.stops_at_first_pass)

    @cached_property
    def folder_rates(self) -> dict[str, Estimate | None]:
        return pass_rates_by_folder(self.rows)

    @cached_property
    def benchmark_rows(self) -> dict[str, list[Row]]:
        """An eval belongs to the harness's task that its id starts with, or else to the group."""
        tasks = {measure.benchmark for _, measure in self.totals} - {self.group}
        if not (tasks and self.rows):
            return {self.group: self.rows} if self.rows else {}
        rows: dict[str, list[Row]] = {}
        for row in self.rows:
            rows.setdefault(task_of(row.id, tasks) or self.group, []).append(row)
        return rows

    @cached_property
    def questions(self) -> dict[str, Evals]:
        """By benchmark."""
        asked = asked_in(self.asked_rows)
        return {name: {row.id: asked[row.id] for row in rows} for name, rows in self.benchmark_rows.items()}

    @cached_property
    def benchmark_figures(self) -> dict[str, Figures]:
        if len(self.benchmark_rows) == 1:
            return dict.fromkeys(self.benchmark_rows, self.figures)
        stops = self.stops_at_first_pass
        return {name: figures_of(rows, stops_at_first_pass=stops) for name, rows in self.benchmark_rows.items()}

    @cached_property
    def measures(self) -> Measures:
        """With its suites'. Those rest on all of their members, or are not there."""
        plain = self.plain_measures
        if not self.suites:
            return plain
        kept = {each[:2]: each for each in plain.all if each.benchmark in self.suites and self._total_stands(each)}
        found = []
        for name, members in self.suite_members.items():
            for each in suite_measures(self.suites[name], {key: it.plain_measures for key, it in members.items()}):
                if not each.sample and (own := kept.pop(each[:2], None)):
                    each = own._replace(stderr=own.stderr or each.stderr, n=own.n or each.n)
                found.append(each)
        is_plain = {name: name not in self.suites or name in self.benchmark_rows for name in plain}
        return Measures([*(each for each in plain.all if is_plain[each.benchmark]), *found, *kept.values()])

    @cached_property
    def suite_members(self) -> dict[str, Mapping[str, "SelectedExperiment"]]:
        """For each suite of which it lacks nothing, the experiment with each benchmark. A slice has what is left."""
        there = {*self.plain_measures, *(each.benchmark for _, each in self.totals if self.is_slice)}
        whole = {
            name: {each: self for each in suite.benchmarks if each in self.plain_measures}
            for name, suite in self.suites.items()
            if there.issuperset(suite.benchmarks)
            and name not in self.benchmark_rows
            and (len(suite.benchmarks) > 1 or not suite.is_of_harness)
        }
        return {name: members for name, members in {**whole, **self.fellows}.items() if members}

    def suite(self, benchmark: str) -> Suite | None:
        """If that is a suite, and it has all its members."""
        return self.suites[benchmark] if benchmark in self.suite_members else None

    def rows_on(self, benchmark: str) -> list[Row]:
        """Of a benchmark or a suite. Where that spans experiments, an eval's id starts with its group."""
        if benchmark not in self.suite_members:
            return self.benchmark_rows.get(benchmark, [])
        return [
            row._replace(id=f"{holder.group}/{row.id}") if benchmark in self.fellows else row
            for name, holder in self.suite_members[benchmark].items()
            for row in holder.benchmark_rows.get(name, ())
        ]

    def figures_on(self, benchmark: str) -> Figures | None:
        """Of a benchmark or a suite."""
        if benchmark not in self.suite_members or not (rows := self.rows_on(benchmark)):
            return self.benchmark_figures.get(benchmark)
        figures = figures_of(rows, stops_at_first_pass=self.stops_at_first_pass)
        rate = self.measures.find(benchmark, PASS_RATE)
        weighted = rate.sample.estimate((0, 1)) if rate and rate.sample else None
        if self.suites[benchmark].is_pooled:
            return replace(figures, pass_rate=weighted) if rate and rate.sample and rate.sample.clusters else figures
        return replace(figures, pass_rate=weighted, passed_within_tries=None, pass_at_k={}, pass_all_k={})

    def _total_stands(self, total: Measure) -> bool:
        """The harness's total for a suite does not, if a member is lacking or has been run again since."""
        suite = self.suites[total.benchmark]
        if total.benchmark in self.benchmark_rows or not suite.is_of_harness:
            return False
        runs, members = self._runs_with_totals, suite.benchmarks
        return runs.keys().isdisjoint(members) or all(runs.get(name) == runs[suite.name] for name in members)

    @cached_property
    def _runs_with_totals(self) -> dict[str, set[Snapshot]]:
        runs: dict[str, set[Snapshot]] = {}
        for run, each in self.totals:
            runs.setdefault(each.benchmark, set()).add(run)
        return runs

    @cached_property
    def plain_measures(self) -> Measures:
        """One run's totals are left out where other runs give attempts too, since they would mislead."""
        tasks = self.benchmark_rows.keys() - {self.group}
        runs: dict[str, set[Snapshot]] = {}
        for snapshot, rows in self.parts if self.totals else ():
            for benchmark in {task_of(row.id, tasks) or self.group for row in rows}:
                runs.setdefault(benchmark, set()).add(snapshot)
        givers = {snapshot for snapshot, rows in self.parts if rows}
        totals: dict[tuple[str, str], dict[Snapshot, Measure]] = {}
        for run, measure in self.totals:
            totals.setdefault(measure[:2], {}).setdefault(run, measure)
        reported = [
            mean_of_repeats(list(by_run.values()))
            for (benchmark, _), by_run in totals.items()
            if givers.isdisjoint(by_run) or runs.get(benchmark, set()) <= by_run.keys()
        ]
        computed = (computed_measures(name, figures) for name, figures in self.benchmark_figures.items())
        main = {measure[:2] for _, measure in self.totals if measure.is_main}
        own = (each._replace(is_main=each[:2] in main) for each in chain.from_iterable(computed))
        return Measures([*own, *([] if self.is_slice else reported)])

    def in_group(self, group: str) -> "SelectedExperiment":
        """As if its group's benchmark were that other one."""
        totals = [
            (run, each._replace(benchmark=group) if each.benchmark == self.group else each) for run, each in self.totals
        ]
        return replace(self, id="/".join(filter(None, (group, self.id.rpartition("/")[2]))), totals=totals)

    def only(self, keeps: Callable[[Snapshot, Row], bool]) -> "SelectedExperiment":
        parts = [Part(snapshot, [row for row in rows if keeps(snapshot, row)]) for snapshot, rows in self.parts]
        known = len({row.id for part in parts for row in part.rows})
        return replace(
            self,
            parts=parts[:1] + [each for each in parts[1:] if each.rows],
            known_evals=known,
            is_slice=True,
            fellows={},
        )

    def values(self, metric: Metric) -> dict[str, list[float]]:
        """Each eval's attempts' values."""
        return values_by_eval(by_eval(self.rows_on(metric.benchmark)), metric.name)

    def difference_from(
        self, base: "SelectedExperiment", metric: Metric, pairing: EvalPairing | None = None
    ) -> Difference | None:
        """Paired where both have attempts at the same questions, else unpaired. None if they have nothing in common.

        A slice needs the `pairing` of the whole.
        """
        was, now = (side.measures.find(metric.benchmark, metric.name) for side in (base, self))
        if not (was and now):
            return None
        if was.source == now.source == "attempts" and (values := self._paired_values(base, metric, pairing)):
            return paired_difference(metric, *values)
        return unpaired_difference(metric, was, now)

    def _paired_values(
        self, base: "SelectedExperiment", metric: Metric, pairing: EvalPairing | None
    ) -> tuple[EvalValues, EvalValues] | None:
        """None if the questions cannot be matched. A suite's evals are paired within each of its benchmarks."""
        before, after = (side.suite_members.get(metric.benchmark) for side in (base, self))
        if not (before and after):
            name = metric.benchmark
            pairing = pairing or pairing_of(base.questions, {name: self.questions.get(name, {})})
            return None if name in pairing.unpaired else (pairing.keyed(base.values(metric)), self.values(metric))
        paired = {}
        for name in (name for name in after if name in before):
            own = None if metric.benchmark in self.fellows else pairing
            if (values := after[name]._paired_values(before[name], metric._replace(benchmark=name), own)) is None:
                return None
            paired[name] = values
        return weighted_values(self.suites[metric.benchmark], paired)

    def attempts(self) -> Iterator[Attempt]:
        for part in self.parts:
            yield from part.attempts()


@dataclass(frozen=True)
class Selection:
    experiments: dict[str, SelectedExperiment]

    @property
    def snapshots(self) -> list[Snapshot]:
        return [part.snapshot for experiment in self.experiments.values() for part in experiment.parts]

    @property
    def groups(self) -> dict[str, list[SelectedExperiment]]:
        """Each group's experiments, the best by its headline measure first. Only one group's are ranked together."""
        groups: dict[str, list[SelectedExperiment]] = {}
        for experiment in sorted(self.experiments.values(), key=lambda each: (each.group, each.id)):
            groups.setdefault(experiment.group, []).append(experiment)
        return {group: _ranked(group, experiments) for group, experiments in groups.items()}

    @cached_property
    def warnings(self) -> list[SelectionWarning]:
        if not self.experiments:
            return []
        newest = max(self.snapshots, key=lambda snapshot: snapshot.start)
        return [warning for experiment in self.experiments.values() for warning in _warnings(experiment, newest)]

    @cached_property
    def notable_warnings(self) -> list[SelectionWarning]:
        """That an experiment is older than the newest run is no news where most are, as in any archive."""
        others = [each for each in self.warnings if each.kind != "stale-snapshot"]
        return self.warnings if (len(self.warnings) - len(others)) * 2 <= len(self.experiments) else others

    def attempts(self) -> Iterator[Attempt]:
        for experiment in self.experiments.values():
            yield from experiment.attempts()


def matches(name: str, filters: Sequence[str]) -> bool:
    """Whether an id starts with the whole segments of one of the filters, or there are none."""
    return not filters or any(name == prefix or name.startswith(prefix.rstrip("/") + "/") for prefix in filters)


def task_of(eval_id: str, tasks: Container[str]) -> str | None:
    folder = folder_of(eval_id)
    while folder and folder not in tasks:
        folder = folder_of(folder)
    return folder or None


def select(
    available: Iterable[Experiment],
    experiments: str | Sequence[str],
    evals: str | Sequence[str],
    *,
    latest_only: bool,
) -> Selection:
    experiments = [experiments] if isinstance(experiments, str) else experiments
    evals = [evals] if isinstance(evals, str) else evals
    chosen = (standing(each, evals, latest_only=latest_only) for each in available if matches(each.id, experiments))
    return Selection({each.id: each for each in chosen if each.known_evals or each.totals or not evals})


def standing(experiment: Experiment, evals: Sequence[str] = (), *, latest_only: bool = False) -> SelectedExperiment:
    """Every eval's newest result, and every benchmark's newest totals."""
    eval_ids = experiment.known_eval_ids
    snapshots = last_round(experiment.snapshots) if latest_only else experiment.snapshots
    known = _count_known(eval_ids, experiment.snapshots, evals)
    totals = _totals(snapshots, evals)
    parts = _parts(snapshots, evals, {run for run, _ in totals})
    suites = nested(declared_suites(experiment.snapshots))
    return SelectedExperiment(experiment.id, parts, known, eval_ids, totals, suites=suites)


def every_part(experiment: Experiment, evals: Sequence[str] = ()) -> Iterator[Part]:
    """Its attempts in all its snapshots. Of a carried one, the newest copy stands."""
    for snapshot, attempts in groupby(experiment.attempts(), key=lambda attempt: attempt.snapshot):
        rows = [attempt.row for attempt in attempts if matches(attempt.id, evals)]
        yield Part(snapshot, sorted(rows, key=lambda row: row[:2]))


def select_snapshot(snapshot: Snapshot, evals: Sequence[str] = ()) -> SelectedExperiment:
    """One snapshot, as if it were its experiment's only one."""
    return standing(Experiment(snapshot.experiment_id, [snapshot]), evals)


def standing_before(run: SelectedExperiment, earlier: list[Snapshot], evals: Sequence[str] = ()) -> SelectedExperiment:
    """What a run is compared with: the standing of the `earlier` runs, on the evals that it ran or meant to."""
    before = standing(Experiment(run.id, earlier), evals)
    ran = run.all_eval_ids if run.newest.completed_at is None else {row.id for row in run.rows}
    if any(row.id not in ran for row in before.rows):
        ran = {*ran, *match(asked_in(before.asked_rows), asked_in(run.asked_rows)).partners}
    parts = [Part(snapshot, [row for row in rows if row.id in ran]) for snapshot, rows in before.parts]
    if not any(part.rows for part in parts):
        return before
    parts = [part for part in parts if part.rows]
    return replace(before, parts=parts, known_evals=len(ran & before.all_eval_ids))


def _totals(newest_first: Sequence[Snapshot], evals: Sequence[str]) -> list[tuple[Snapshot, Measure]]:
    """With a filter, only those of the tasks that it takes whole."""
    totals = {run: [each for each in reported_measures(run) if matches(each.benchmark, evals)] for run in newest_first}
    newest = newest_of(newest_first, lambda run: {each.benchmark for each in totals[run]})
    return [(run, each) for run, benchmarks in newest for each in totals[run] if each.benchmark in benchmarks]


def _ranked(group: str, experiments: list[SelectedExperiment]) -> list[SelectedExperiment]:
    """A group of a harness's tasks has no measure of its own, and goes by the pass rate over all of them."""
    metric = metric_of(group, (each.measures for each in experiments), GroupSettings())

    def merit(experiment: SelectedExperiment) -> float:
        if metric is None:
            return experiment.figures.pass_rate.mean if experiment.figures.pass_rate else -math.inf
        measure = experiment.measures.find(group, metric.name)
        return measure.value * metric.sign if measure else -math.inf

    return sorted(experiments, key=merit, reverse=True)


def _count_known(eval_ids: Set[str], snapshots: Sequence[Snapshot], evals: Sequence[str]) -> int:
    if evals:
        return sum(matches(eval_id, evals) for eval_id in eval_ids)
    return max(len(eval_ids), *(snapshot.known_eval_count for snapshot in snapshots))


def _parts(newest_first: Sequence[Snapshot], evals: Sequence[str], giving_totals: Set[Snapshot]) -> list[Part]:
    parts: list[Part] = []
    between: list[Part] = []
    for run, ids in newest_of(newest_first, lambda run: {row.id for row in run.rows}):
        rows = [row for row in run.rows if row.id in ids and (not evals or matches(row.id, evals))] if ids else []
        if rows or not parts or run in giving_totals:
            # A run without a repeat keeps older repeats from pooling with newer ones, even when it gives nothing.
            parts += [*(between if run.repeat else ()), Part(run, rows)]
            between = [] if run.repeat else between
        elif not run.repeat and any(part.snapshot.repeat for part in parts):
            between.append(Part(run, []))
    return sorted(parts, key=lambda part: part.snapshot.recency, reverse=True)


def _warnings(experiment: SelectedExperiment, newest: Snapshot) -> Iterator[SelectionWarning]:
    name, covered = experiment.id, experiment.figures.evals
    if covered < experiment.known_evals and (covered or not experiment.totals):
        yield SelectionWarning("partial-coverage", name, f"covered {covered} of {experiment.known_evals} known evals")
    for snapshot, _ in experiment.parts:
        if snapshot.completed_at is None:
            yield SelectionWarning("unfinished-snapshot", name, f"the run of {_when(snapshot)} never finished")
    if newest.start - experiment.newest.start >= _STALE_AFTER and not experiment.newest.checkpoint:
        message = f"last ran at {_when(experiment.newest)}, before the newest run, of {_when(newest)}"
        yield SelectionWarning("stale-snapshot", name, message)


def _when(snapshot: Snapshot) -> str:
    return f"{moment(snapshot.start)} UTC"
