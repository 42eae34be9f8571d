"""Two runs set against each other: how their measures differ, and the attempts that show what changed."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

from evalpress.format.origins import CommitRange, commits_between, origin_in
from evalpress.format.rows import Row
from evalpress.query.baselines import Baselines
from evalpress.query.comparison import Comparison, compare_evals, differing_settings
from evalpress.query.figures import by_eval
from evalpress.query.measure_names import RATES
from evalpress.query.measures.difference import Difference, Judgement, corrected, overall
from evalpress.query.measures.headline import Metric, metric_of, settings_for
from evalpress.query.measures.suite import outermost
from evalpress.query.pools import last_round
from evalpress.query.results import Results
from evalpress.query.selection import SelectedExperiment, matches, standing, standing_before
from evalpress.query.stats import mean
from evalpress.settings.defaults import GroupSettings
from evalpress.store.reader import Experiment
from evalpress.store.snapshots import Snapshot

CHANGES = ("broke", "worsened", "now_errored", "now_failed", "fixed", "improved", "added", "missing", "not_graded")
"""The lists of evals in a `Comparison`, the most pressing first."""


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
        return self.new.difference_from(self._base, metric) if self._base and metric else None

    @cached_property
    def differences(self) -> list[Difference]:
        """One for each benchmark on which both have the measure in focus."""
        found = {name: each for name in self.shared_benchmarks if (each := self.difference(name))}
        outer = set(self._outermost(list(found)))
        # Members that were asked for beside their suite are corrected among themselves.
        families = ([each for name, each in found.items() if (name in outer) == is_outer] for is_outer in (True, False))
        return [each for family in families for each in corrected(family)]

    @property
    def judgement(self) -> Judgement | None:
        return overall(self.differences)

    @cached_property
    def comparison(self) -> Comparison:
        """Of the verdicts. Evals of different benchmarks are not paired because their ids match."""
        base, new = self._evals
        if self.are_different_benchmarks:
            return replace(compare_evals({}, {}), added=sorted(new), missing=sorted(base))
        return compare_evals(base, new)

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
            assert self._base
            base, new = self._base.values(metric), self.new.values(metric)
            means = ((name, mean(base[name]), mean(new[name])) for name in sorted(base.keys() & new.keys()))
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

        return [by_eval(in_focus(side)) for side in (self._base, self.new)]

    def _change(self, name: str, kind: str = "") -> EvalChange:
        base, new = self._evals
        return EvalChange(
            name, [] if kind == "added" else base.get(name, []), [] if kind == "missing" else new.get(name, [])
        )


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
            pairs.append(pair_of_one_experiment(base, new, focus, differs_in))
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
