"""Two runs set against each other: how their measures differ, and the attempts that show what changed."""

from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

from evalpress.format.origins import CommitRange, commits_between, origin_in
from evalpress.format.rows import Row
from evalpress.query.baselines import Baselines
from evalpress.query.clusters import cluster_of, in_cluster
from evalpress.query.comparison import VerdictChanges, differing_settings, verdict_changes
from evalpress.query.figures import by_eval, tally
from evalpress.query.measure_names import PASS_RATE, RATES
from evalpress.query.measures.difference import Difference, Judgement, corrected, overall, paired_difference
from evalpress.query.measures.headline import Metric, metric_of, settings_for
from evalpress.query.measures.suite import outermost
from evalpress.query.permutation import Tries
from evalpress.query.pools import last_round
from evalpress.query.results import Results
from evalpress.query.same_questions import EvalPairing, keys_of, pairing_of
from evalpress.query.selection import SelectedExperiment, matches, select_snapshot, standing, standing_before
from evalpress.query.stats import mean
from evalpress.settings.defaults import GroupSettings
from evalpress.store.reader import Experiment
from evalpress.store.snapshots import Snapshot

CHANGES = ("broke", "worsened", "now_errored", "now_failed", "fixed", "improved", "added", "missing", "not_graded")
"""The lists of evals in `VerdictChanges`, the most pressing first."""
_RECENT_RUNS = 5
"""How many runs before the base show whether an eval flips anyway."""


class Count(NamedTuple):
    attempts: int
    failures: int


class Breakages(NamedTuple):
    """The evals that broke, by what repeats and earlier runs say of them."""

    new_failures: list["EvalChange"]
    """They always passed before, and always fail now."""
    seen_once: list["EvalChange"]
    flipping: list["EvalChange"]


class EvalChange(NamedTuple):
    """One eval's attempts on both sides."""

    id: str
    base: list[Row]
    new: list[Row]


class ScoreChange(NamedTuple):
    evidence: EvalChange
    metric: Metric
    base: float
    new: float


@dataclass(frozen=True)
class Focus:
    """What a pair is judged on."""

    measure: str | None = None
    """None for each benchmark's headline."""
    benchmarks: Sequence[str] = ()
    """Empty for all."""
    groups: Mapping[str, GroupSettings] = field(default_factory=dict)
    is_one_benchmark: bool = False
    """The user vouches that two groups have the same evals."""


@dataclass(frozen=True)
class Pair:
    base: SelectedExperiment | None
    """None for a first run."""
    new: SelectedExperiment
    focus: Focus = field(default_factory=Focus)
    base_differs_in: Sequence[str] = ()
    """The labels in which the base differs, where it stands in for earlier runs of the same experiment."""
    history: Sequence[Snapshot] = ()
    """The runs of the base's experiment, the newest first."""
    whole: "Pair | None" = None
    """What it is a slice of."""
    counts: tuple[Count, Count] | None = None
    """Of each side's attempts, where they were chosen by their outcome. Then there is no rate or test."""

    @cached_property
    def pairing(self) -> EvalPairing:
        base, new = self._base, self.new
        if not (self.whole or (base and base.rows and new.rows)):
            return pairing_of({}, {})
        own = self.whole.pairing if self.whole else pairing_of(base.questions if base else {}, new.questions)
        keys = dict(own.keys)
        for suite, holders in new.fellows.items():  # Its evals' ids start with their groups.
            for name, was in (base.fellows.get(suite, {}) if base else {}).items():
                moves = pairing_of(was.questions, {name: holders[name].questions.get(name, {})}).keys
                keys |= {f"{was.group}/{old}": f"{holders[name].group}/{key}" for old, key in moves.items()}
        return own._replace(keys=keys)

    @cached_property
    def unpaired_benchmarks(self) -> list[str]:
        """Those in focus whose ids mean nothing, and most of whose questions cannot be matched."""
        members = (name for suite in filter(None, map(self.new.suite, self.benchmarks)) for name in suite.benchmarks)
        return sorted({*self.benchmarks, *members}.intersection(self.pairing.unpaired))

    def on(self, keys: Container[str]) -> "Pair":
        """The slice with these evals."""
        base = self.base and self.base.only(lambda _, row: self.pairing.key(row.id) in keys)
        return replace(self, base=base, new=self.new.only(lambda _, row: row.id in keys), whole=self.whole or self)

    @cached_property
    def benchmarks(self) -> list[str]:
        """Those of the new run that are in focus."""
        return [name for name in sorted(self.new.measures) if name in (self.focus.benchmarks or [name])]

    @cached_property
    def shared_benchmarks(self) -> list[str]:
        """A suite stands for its members, unless those were asked for."""
        shared = [name for name in self.benchmarks if self._base and name in self._base.measures]
        return shared if self.focus.benchmarks else self._outermost(shared)

    def _outermost(self, benchmarks: Sequence[str]) -> list[str]:
        """A suite that cannot be tested gives way to its members."""
        suites = {name: suite for name in benchmarks if (suite := self.new.suite(name))}
        tested = {
            name: suite for name, suite in suites.items() if (it := self.difference(name)) and it.p_value is not None
        }
        return outermost([name for name in benchmarks if name in tested or name not in suites], tested.get)

    @property
    def are_different_benchmarks(self) -> bool:
        return bool(self.base and self.base.measures and self.benchmarks and not self.shared_benchmarks)

    def metric(self, benchmark: str, name: str | None = None) -> Metric | None:
        """The measure `name`, or else the one in focus."""
        sides = [side for side in (self._base, self.new) if side]
        settings = settings_for(benchmark, {side.group for side in sides}, self.focus.groups)
        return metric_of(benchmark, (side.measures for side in sides), settings, name or self.focus.measure)

    def difference(self, benchmark: str, name: str | None = None) -> Difference | None:
        metric = self.metric(benchmark, name)
        if self.counts or not (self._base and metric):
            return None
        return self.new.difference_from(self._base, metric, self.pairing)

    @cached_property
    def differences(self) -> list[Difference]:
        """One for each benchmark on which both have the measure in focus."""
        found = {name: each for name in self.shared_benchmarks if (each := self.difference(name))}
        outer = set(self._outermost(list(found)))
        # Members that were asked for beside their suite are corrected among themselves.
        families = ([each for name, each in found.items() if (name in outer) == is_outer] for is_outer in (True, False))
        return [each for family in families for each in corrected(family)]

    @cached_property
    def pooled(self) -> list[Difference]:
        """Of a slice that spans benchmarks: one test over all of its evals, for each measure."""
        is_spread = (
            self.whole and len(self._outermost([it.metric.benchmark for it in self.differences if it.is_paired])) > 1
        )
        return pooled_differences([self]) if is_spread else []

    @property
    def judgement(self) -> Judgement | None:
        return overall([*self.differences, *self.pooled])

    @cached_property
    def pass_rate(self) -> Difference | None:
        """Over all its benchmarks' evals, whatever the measure in focus."""
        names = [name for name in self._outermost(self.shared_benchmarks) if self.new.rows_on(name)]
        if len(names) == 1:
            return self.difference(names[0], PASS_RATE)
        metrics = [] if self.counts else list(filter(None, (self.metric(name, PASS_RATE) for name in names)))
        evals = {key: tries for metric in metrics for key, tries in self.tries(metric).items()}
        return _difference_of(metrics[0], list(evals.values())) if metrics else None

    def tries(self, metric: Metric) -> dict[str, Tries]:
        """Both sides' values, for each eval that both have."""
        base = self.pairing.keyed(self._base.values(metric)) if self._base else {}
        return {key: (base[key], values) for key, values in self.new.values(metric).items() if key in base}

    @cached_property
    def comparison(self) -> VerdictChanges:
        """Evals of different benchmarks are not paired because their ids match."""
        base, new = self._evals
        if self.are_different_benchmarks:
            return replace(verdict_changes({}, {}), added=sorted(new), missing=sorted(base))
        return verdict_changes(base, new)

    @cached_property
    def breakages(self) -> Breakages:
        found, broke = Breakages([], [], []), self.changes["broke"]
        earlier = list(self._earlier_evals()) if broke else []
        for change in broke:
            # A carried attempt is in several runs, under one locator.
            tries = {row.locator: row for run in earlier for row in run.get(change.base[0].id, ())}
            before = tally([*(tries | {row.locator: row for row in change.base}).values()])
            if before.passed < before.graded:
                found.flipping.append(change)
            else:
                is_repeated = before.graded + tally(change.new).graded > 2
                (found.new_failures if is_repeated else found.seen_once).append(change)
        return found

    @property
    def commits(self) -> CommitRange | None:
        return commits_between(origin_in(self.base and self.base.newest.extras), origin_in(self.new.newest.extras))

    @property
    def settings(self) -> dict[str, tuple[Any, Any]]:
        return differing_settings(self.base.newest, self.new.newest) if self.base else {}

    @cached_property
    def changes(self) -> dict[str, list[EvalChange]]:
        """By the names in CHANGES."""
        return {kind: [self._change(name, kind) for name in getattr(self.comparison, kind)] for kind in CHANGES}

    @cached_property
    def score_changes(self) -> list[ScoreChange]:
        """The evals whose value of a measure other than the pass rate moved, the furthest first."""
        changes = []
        for metric in (each.metric for each in self.differences if each.is_paired and each.metric.name not in RATES):
            means = ((name, mean(was), mean(now)) for name, (was, now) in sorted(self.tries(metric).items()))
            changes += [ScoreChange(self._change(name), metric, was, now) for name, was, now in means if was != now]
        return sorted(changes, key=lambda change: -abs(change.new - change.base))

    @cached_property
    def _base(self) -> SelectedExperiment | None:
        if self.base and self.focus.is_one_benchmark:
            return self.base.in_group(self.new.group)
        return self.base

    @cached_property
    def _evals(self) -> list[dict[str, list[Row]]]:
        def in_focus(side: SelectedExperiment | None) -> Iterator[Row]:
            if side:
                names = outermost(self.focus.benchmarks, side.suite) or side.benchmark_rows
                yield from dict.fromkeys(row for name in names for row in side.rows_on(name))

        base, new = self.pairing.keyed(by_eval(in_focus(self._base))), by_eval(in_focus(self.new))
        # Questions that could not be matched are not known to be new or missing.
        for benchmark in self.unpaired_benchmarks if self._base else ():
            assert self._base
            keys = {self.pairing.key(row.id) for row in self._base.benchmark_rows.get(benchmark, ())}
            for key in keys ^ {row.id for row in self.new.benchmark_rows.get(benchmark, ())}:
                (base if key in keys else new).pop(key, None)
        return [base, new]

    def _earlier_evals(self) -> Iterator[dict[str, list[Row]]]:
        """Of each recent run before the base, under the base's ids."""
        base, own = (self.whole or self).base, {part.snapshot.path for part in self.new.parts}
        assert base
        runs = [run for run in self.history if run.recency < base.newest.recency and run.path not in own]
        for run in runs[:_RECENT_RUNS]:
            earlier = select_snapshot(run).in_group(base.group)
            yield pairing_of(earlier.questions, base.questions).keyed(by_eval(earlier.rows))

    def _change(self, name: str, kind: str = "") -> EvalChange:
        base, new = self._evals
        return EvalChange(
            name, [] if kind == "added" else base.get(name, []), [] if kind == "missing" else new.get(name, [])
        )


def pooled_differences(pairs: Sequence[Pair]) -> list[Difference]:
    """One test over all the paired evals, for each measure. A question that several pairs have counts once."""
    questions: list[dict[str, tuple[str, str]]] = [{} for _ in pairs]
    for benchmark in {name for pair in pairs for name in pair.new.benchmark_rows}:
        keys = keys_of((pair.whole or pair).new.questions.get(benchmark, {}) for pair in pairs)
        for own, found in zip(questions, keys, strict=True):
            own |= {name: (benchmark, key) for name, key in found.items()}
    measures: dict[Metric, dict[tuple[str, str], dict[int, Tries]]] = {}
    for at, pair in enumerate(pairs):
        for metric in (each.metric for each in pair.differences if each.is_paired):
            evals = measures.setdefault(metric._replace(benchmark=""), {})
            for name, tries in pair.tries(metric).items():
                evals.setdefault(questions[at].get(name, ("", name)), {})[at] = tries
    pooled = (
        _difference_of(metric, [_as_one([*each.values()]) for each in evals.values()])
        for metric, evals in measures.items()
    )
    return corrected(list(filter(None, pooled)))


def _as_one(tries: list[Tries]) -> Tries:
    if len(tries) == 1:
        return tries[0]
    base, new = (in_cluster([mean([*map(mean, side)])], cluster_of(*side)) for side in zip(*tries, strict=True))
    return base, new


def _difference_of(metric: Metric, evals: Sequence[Tries]) -> Difference | None:
    base, new = ({str(at): tries[side] for at, tries in enumerate(evals)} for side in (0, 1))
    return paired_difference(metric._replace(benchmark=""), base, new)


def newest_pairs(
    results: Results,
    history: Results | None = None,
    *,
    neighbours: Sequence[Snapshot] = (),
    experiments: Sequence[str] = (),
    evals: Sequence[str] = (),
    focus: Focus | None = None,
) -> list[Pair]:
    """Each experiment's newest run or pool in `results` against the standing before it.

    That may be in `history`, or among `neighbours`, which are the other runs of its root.
    """
    pairs, focus = [], focus or Focus()
    baselines = Baselines(history.snapshots if history else (), neighbours)
    for experiment in results.experiments.values():
        if matches(experiment.id, experiments):
            own = last_round(experiment.snapshots)
            earlier, differs_in = baselines.of(own[-1], experiment.snapshots[len(own) :])
            # Its fellow repeats may have gone into the history already.
            fellows = [] if differs_in else last_round([*own, *earlier])[len(own) :]
            new, earlier = standing(Experiment(experiment.id, [*own, *fellows]), evals), earlier[len(fellows) :]
            base = replace(standing_before(new, earlier, evals), id=earlier[0].experiment_id) if earlier else None
            pairs.append(replace(pair_of_one_experiment(base, new, focus, differs_in), history=earlier))
    return pairs


def pair_of_one_experiment(
    base: SelectedExperiment | None, new: SelectedExperiment, focus: Focus, differs_in: Sequence[str]
) -> Pair:
    """Its benchmark may have been renamed in between."""
    is_renamed = base and base.group != new.group
    return Pair(base, new, replace(focus, is_one_benchmark=True) if is_renamed else focus, differs_in)


def evidence(tries: Sequence[Row], *, passed: bool) -> Row:
    """The attempt to look at: the first that passed, or the first that did not."""
    wanted = ("passed",) if passed else ("failed", "errored")
    return next((row for row in tries if row.outcome in wanted), tries[0])
