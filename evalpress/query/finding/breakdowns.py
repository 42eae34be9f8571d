"""`--by`: a measure for each value of a field."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from math import hypot
from typing import NamedTuple

from evalpress.fields import number_in
from evalpress.format.rows import Row
from evalpress.query.clusters import sample_of_evals
from evalpress.query.figures import by_eval, values_by_eval
from evalpress.query.finding.conditions import Where
from evalpress.query.finding.outcomes import ValueCount, attempts_of, count_of, values_of_questions
from evalpress.query.finding.passages import searchable
from evalpress.query.finding.vocabulary import Value, is_of_run, run_values, values_of
from evalpress.query.measures.difference import Difference, corrected
from evalpress.query.measures.headline import Metric
from evalpress.query.measures.measure import Measure
from evalpress.query.pairs import Pair
from evalpress.query.ranking.leaderboards import Leaderboards, StepChoice
from evalpress.query.selection import SelectedExperiment
from evalpress.query.stats import Estimate
from evalpress.store.snapshots import Attempt

NO_VALUE = "(none)"
_MOST_SINGLE_NUMBERS = 10
_RANGES = 5
_MOST_COMPARED = 100


class Buckets:
    """Names the slices of one field. Many numbers fall into ranges that hold about as many each."""

    def __init__(self, values: Iterable[Value]) -> None:
        found = list(map(number_in, values))
        numbers = sorted(each for each in found if each is not None)
        is_ranged = len(numbers) == len(found) and len(set(numbers)) > _MOST_SINGLE_NUMBERS
        self._edges = _edges(numbers) if is_ranged else []
        names = list(map(searchable, self._edges))
        inner = (f"{low} to < {high}" for low, high in pairwise(names))
        self._ranges = [f"< {names[0]}", *inner, f"≥ {names[-1]}"] if names else []

    @property
    def is_ranged(self) -> bool:
        return bool(self._edges)

    def labels(self, values: Sequence[Value]) -> set[str]:
        if self._edges:
            return {self._ranges[bisect_right(self._edges, number_in(each) or 0)] for each in values} or {NO_VALUE}
        return set(map(searchable, values)) or {NO_VALUE}

    def order(self, label: str) -> tuple[object, ...]:
        number = self._ranges.index(label) if label in self._ranges else number_in(label)
        return label == NO_VALUE, number is None, number or 0, re.sub(r"\d+", lambda run: run[0].zfill(12), label)


class Slice(NamedTuple):
    """One experiment's attempts with one value, on one benchmark."""

    label: str
    experiment_id: str
    metric: Metric
    evals: int
    attempts: int
    measure: Measure | None
    from_rest: Estimate | None
    """Its measure minus that of the experiment's other attempts."""


class PairedSlice(NamedTuple):
    label: str
    experiment_id: str
    difference: Difference


class PairedBreakdown(NamedTuple):
    """It has slices, or else counts."""

    slices: Sequence[PairedSlice] = ()
    counts: Sequence[ValueCount] = ()


def value_counts(sides: Sequence[Sequence[Attempt]], field: str) -> list[ValueCount]:
    """The values with the most failures first, but ranges in their order. Passes without the field are left out."""
    values = [[(each, values_of(each, field)) for each in side] for side in sides]
    buckets = Buckets(value for side in values for _, found in side for value in found)
    members: defaultdict[str, list[list[Attempt]]] = defaultdict(lambda: [[] for _ in sides])
    for at, side in enumerate(values):
        for attempt, found in side:
            for label in buckets.labels(found) if found or attempt.outcome != "passed" else ():
                members[label][at].append(attempt)
    counts = [ValueCount(label, list(map(count_of, members[label]))) for label in sorted(members, key=buckets.order)]
    return counts if buckets.is_ranged else sorted(counts, key=lambda each: -sum(it.failures for it in each.counts))


def slices_of(leaderboards: Leaderboards, field: str, step: StepChoice = "last") -> list[Slice]:
    """By benchmark and value, and within those in the leaderboard's order."""
    experiments = leaderboards.selection.experiments
    values = {
        name: {each.row: values_of(each, field) for each in experiment.attempts()}
        for name, experiment in experiments.items()
    }
    runs = {run for each in experiments.values() for run, _ in each.totals} if is_of_run(field) else ()
    of_attempts = (value for attempts in values.values() for each in attempts.values() for value in each)
    buckets = Buckets([*of_attempts, *(value for run in runs if not run.rows for value in run_values(run, field))])
    slices = []
    for benchmark in leaderboards.benchmarks:
        ranking, found = leaderboards.ranking(benchmark, step=step), list[Slice]()
        for name in dict.fromkeys(each.contender.experiment_id for each in ranking.placings):
            suite = experiments[name].suite(benchmark)
            if suite and (not suite.is_pooled or benchmark in experiments[name].fellows):
                continue  # A slice pools one experiment's evals, so only the members are broken down.
            labels = {key: buckets.labels(each) for key, each in values[name].items()}
            found += _slices(experiments[name], ranking.metric, labels) if ranking.metric else ()
            if ranking.metric and is_of_run(field) and not experiments[name].rows_on(benchmark):
                found += _of_totals(experiments[name], ranking.metric, field, buckets)
        slices += sorted(found, key=lambda each: buckets.order(each.label))
    return slices


def paired_breakdown(pair: Pair, field: str, where: Where) -> PairedBreakdown:
    """`pair` is what `where` has left. The p-values are corrected for their number."""
    whole = pair.whole or pair
    if pair.counts or (values := values_of_questions(whole, field)) is None:
        chosen = where.only(lambda name: not is_of_run(name) and values_of_questions(whole, name) is None)
        return PairedBreakdown(counts=value_counts([[*filter(chosen.keeps, it)] for it in attempts_of(pair)], field))
    keys = {
        *(pair.pairing.key(row.id) for row in (pair.base.rows if pair.base else ())),
        *(row.id for row in pair.new.rows),
    }
    buckets, evals = Buckets(value for key in keys for value in values[key]), defaultdict(set)
    for key in keys:
        for label in buckets.labels(values[key]):
            evals[label].add(key)
    parts = {label: pair.on(evals[label]) for label in sorted(evals, key=buckets.order)}
    if is_of_run(field) and pair.base and not (pair.new.rows and pair.base.rows):
        was, now = (run_values(side.newest, field) for side in (pair.base, pair.new))
        is_shared = not (was and now) or set(was) == set(now)
        parts = dict.fromkeys(sorted(Buckets(now or was).labels(now or was)), pair) if is_shared else {}
    slices = [
        (label, difference)
        for whole in pair.differences
        for label, part in parts.items()
        if (difference := part.difference(whole.metric.benchmark, whole.metric.name))
    ]
    differences = corrected([difference for _, difference in slices])
    return PairedBreakdown(
        [PairedSlice(label, pair.new.id, each) for (label, _), each in zip(slices, differences, strict=True)]
    )


def _of_totals(experiment: SelectedExperiment, metric: Metric, field: str, buckets: Buckets) -> Iterator[Slice]:
    """A run without attempts falls under its value whole."""
    labels = {
        run: buckets.labels(run_values(run, field))
        for run, each in experiment.totals
        if each.benchmark == metric.benchmark
    }
    for label in set().union(*labels.values()):
        own = replace(experiment, totals=[each for each in experiment.totals if label in labels.get(each[0], ())])
        if measure := own.measures.find(metric.benchmark, metric.name):
            yield Slice(label, experiment.id, metric, measure.n or 0, 0, measure, None)


def _slices(experiment: SelectedExperiment, metric: Metric, labels: dict[Row, set[str]]) -> Iterator[Slice]:
    rows = experiment.rows_on(metric.benchmark)
    members: defaultdict[str, list[Row]] = defaultdict(list)
    for row in rows:
        for label in labels[row]:
            members[label].append(row)
    for label, own in members.items():
        measure = _measure(own, metric)
        # Each rest costs a pass over all rows, and among so many slices some would stand out by chance.
        is_compared = measure and len(members) <= _MOST_COMPARED
        rest = _measure([row for row in rows if label not in labels[row]], metric) if is_compared else None
        from_rest = _from_rest(measure, rest) if measure and rest else None
        yield Slice(label, experiment.id, metric, len({row.id for row in own}), len(own), measure, from_rest)


def _measure(rows: Sequence[Row], metric: Metric) -> Measure | None:
    evals = list(values_by_eval(by_eval(rows), metric.name).values())
    if not evals:
        return None
    sample, (benchmark, name, direction, unit) = sample_of_evals(evals), metric
    return Measure(benchmark, name, sample.mean, sample.stderr, sample.n, direction, unit, "attempts", sample)


def _from_rest(own: Measure, rest: Measure) -> Estimate:
    """Newcombe's interval, from the two sides' own, which holds for small slices and for rates of 0 or 1."""
    change, ours, theirs = own.value - rest.value, own.interval(), rest.interval()
    if not (ours and theirs):
        return Estimate(change, None, None, 0)
    below = hypot(own.value - ours[0], theirs[1] - rest.value)
    above = hypot(ours[1] - own.value, rest.value - theirs[0])
    return Estimate(change, change - below, change + above, 0)


def _edges(numbers: list[float]) -> list[float]:
    """Quantiles, with as few digits as keep them apart."""
    exact = {numbers[len(numbers) * part // _RANGES] for part in range(1, _RANGES)} - {numbers[0]}
    exact = exact or {next(each for each in numbers if each > numbers[0])}
    for digits in range(2, 17):
        rounded = {float(f"{each:.{digits}g}") for each in exact}
        if len(rounded) == len(exact) and numbers[0] < min(rounded) and max(rounded) <= numbers[-1]:
            return sorted(rounded)
    return sorted(exact)
