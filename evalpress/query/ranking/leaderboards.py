"""A selection's benchmarks, and each one's experiments ranked by one measure."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from copy import copy
from dataclasses import dataclass
from typing import Literal, NamedTuple

from evalpress import wording
from evalpress.query import stats
from evalpress.query.measure_names import AMOUNT_UNITS, PASS_RATE, RATES, label_of, preference
from evalpress.query.measures.difference import unpaired_difference
from evalpress.query.measures.headline import Metric, metric_of, settings_for
from evalpress.query.measures.measure import Measure
from evalpress.query.measures.suite import Suite
from evalpress.query.ranking.contenders import Contender, contenders_of, model_key
from evalpress.query.ranking.stand_ins import column_of, with_one_unit
from evalpress.query.ranking.titles import told_apart, without_shared_namespace
from evalpress.query.selection import SelectedExperiment, Selection
from evalpress.settings.defaults import GroupSettings, MeasureSettings, Settings

StepChoice = float | Literal["last", "best", "all"]
"""The checkpoints of each series to show."""
ChosenSteps = Mapping[tuple[str, str], float]
"""By row. A series that it lacks is at its last step."""
_MOST_OTHER_METRICS = 4
ROUNDING = 1e-12


class Placing(NamedTuple):
    contender: Contender
    measure: Measure | None
    interval: stats.Bounds | None
    rank: int | None
    """None without the measure, or without its direction."""
    is_partial: bool
    """It was measured on fewer evals than others were."""
    is_best: bool
    """It leads. One that has less than half of the evals cannot, and none does where all are equal."""
    is_tied: bool
    """It cannot be told from the leader."""
    stands_in: bool = False
    """It has no attempts, and its figure is a total that has another name than the column's measure."""


@dataclass(frozen=True)
class Ranking:
    benchmark: str
    title: str
    metric: Metric | None
    """None if its experiments measured nothing but amounts."""
    placings: Sequence[Placing]
    """The best first."""
    most_evals: int
    places: int | None
    """The decimal places that its typical interval supports."""
    measure_title: str | None = None
    """From the settings."""
    extent: stats.Bounds = (0, 0)
    """The least and the greatest value, at any step."""

    @property
    def label(self) -> str:
        return self.measure_title or label_of(self.metric.name if self.metric else PASS_RATE)

    def text(self, value: float | None) -> str:
        return wording.figure(value, self.metric.unit if self.metric else "", self.places)

    def interval_text(self, interval: stats.Bounds | None) -> str:
        return wording.figure_range(interval, self.metric.unit if self.metric else "", self.places)


class Leaderboards:
    def __init__(self, selection: Selection, settings: Settings) -> None:
        self.selection, self._settings = selection, settings
        self.contenders = contenders_of(selection.experiments.values(), settings)
        found: defaultdict[str, list[SelectedExperiment]] = defaultdict(list)
        of_group: defaultdict[str, set[str]] = defaultdict(set)
        for experiment in selection.experiments.values():
            of_group[experiment.group].update(experiment.measures)
        for experiment in selection.experiments.values():
            # One with no results yet must not make a benchmark of a harness whose tasks are known.
            tasks = () if experiment.group in of_group[experiment.group] else of_group[experiment.group]
            for benchmark in experiment.measures or tasks or [experiment.group]:
                found[benchmark].append(experiment)
        self.benchmarks = dict(sorted(found.items()))
        """The experiments on each."""
        short = without_shared_namespace(self.benchmarks)
        titles = {name: settings.groups.get(name, GroupSettings()).title or short[name] for name in short}
        self._titles = told_apart(titles, lambda name: name)
        self._metrics: dict[tuple[str, str | None], Metric | None] = {}
        self._names: dict[str, list[str]] = {}
        self._columns: dict[Metric, tuple[dict[str, Measure], stats.Bounds]] = {}
        self._steps: dict[str, dict[float | None, list[Contender]]] = {}
        self._rankings: dict[tuple[str, Metric | None, tuple[str, ...], bool], Ranking] = {}

    def settings_of(self, benchmark: str) -> GroupSettings:
        return settings_for(benchmark, {each.group for each in self.benchmarks[benchmark]}, self._settings.groups)

    def only(self, benchmark: str) -> "Leaderboards":
        narrowed = copy(self)
        narrowed.benchmarks = {benchmark: self.benchmarks[benchmark]}
        return narrowed

    def suite_of(self, benchmark: str) -> Suite | None:
        return next(filter(None, (each.suite(benchmark) for each in self.benchmarks.get(benchmark, ()))), None)

    def metric(self, benchmark: str, name: str | None = None) -> Metric | None:
        """The measure `name`, or else the headline."""
        if (benchmark, name) not in self._metrics:
            experiments = self.benchmarks[benchmark]
            metric = metric_of(benchmark, (each.measures for each in experiments), self.settings_of(benchmark), name)
            self._metrics[benchmark, name] = metric and with_one_unit(metric, experiments)
        return self._metrics[benchmark, name]

    def measure_names(self, benchmark: str) -> list[str]:
        if benchmark not in self._names:
            names = {name for each in self.benchmarks[benchmark] for name in each.measures.get(benchmark, ())}
            self._names[benchmark] = sorted(names, key=lambda name: (name in AMOUNT_UNITS, preference(name)))
        return list(self._names[benchmark])

    def other_measures(self, benchmark: str) -> list[str]:
        """Those worth a column beside the headline: the settings' choice, or the scores and totals that say more."""
        names, headline = self.measure_names(benchmark), self.metric(benchmark)
        if chosen := self.settings_of(benchmark).columns:
            return [name for name in chosen if self.metric(benchmark, name)]
        others = [name for name in names if name not in (*RATES, *AMOUNT_UNITS, headline and headline.name)]
        return [name for name in others if self._says_something(benchmark, name)][:_MOST_OTHER_METRICS]

    def ranking(
        self,
        benchmark: str,
        name: str | None = None,
        step: StepChoice | ChosenSteps = "last",
        *,
        marks_ties: bool = True,
    ) -> Ranking:
        """Marking ties takes a pass over every attempt. The best step is the best by the benchmark's headline."""
        key = benchmark, self.metric(benchmark, name), self._at_step(benchmark, step), marks_ties
        if key not in self._rankings:
            self._rankings[key] = self._ranking(*key)
        return self._rankings[key]

    def _ranking(self, benchmark: str, metric: Metric | None, shown: Sequence[str], marks_ties: bool) -> Ranking:
        column, extent = self._column(metric) if metric else ({}, (0, 0))
        measures = {name: column[name] for name in shown if name in column}
        sign = metric.sign if metric else 0
        merits = sorted(-sign * each.value for each in measures.values())
        # One column uses one method.
        intervals = {name: each.interval() for name, each in measures.items()}
        most = max((each.n or 0 for each in measures.values()), default=0)
        able = {name: sign * each.value for name, each in measures.items() if sign and (each.n or most) * 2 >= most}
        top = max(able.values(), default=0)
        all_are_equal = not merits or merits[-1] - merits[0] <= ROUNDING
        best = set() if all_are_equal else {name for name, merit in able.items() if merit >= top - ROUNDING}
        tied: set[str] = set()
        if best and metric and marks_ties:
            leader = min(best, key=lambda name: (measures[name].source, not intervals[name], name))
            tied = {name for name in measures.keys() - best if self._is_tied(name, leader, metric, intervals)}

        def placing(name: str) -> Placing:
            measure = measures.get(name)
            return Placing(
                self.contenders[name],
                measure,
                intervals.get(name),
                rank=bisect_left(merits, -sign * measure.value - ROUNDING) + 1 if measure and sign else None,
                is_partial=bool(measure and measure.n and measure.n < most),
                is_best=name in best,
                is_tied=name in tied,
                stands_in=bool(measure and metric and measure.name != metric.name),
            )

        placings = sorted(
            map(placing, shown),
            key=lambda each: (each.measure is None, each.rank or 0, each.contender.title, each.contender.step or 0),
        )
        reaches = sorted((high - low) / 2 for low, high in filter(None, intervals.values()))
        reach = reaches[(len(reaches) - 1) // 2] if reaches else None
        places = wording.places_for(reach, metric.unit) if metric else None
        title = self._settings.measures.get(metric.name, MeasureSettings()).title if metric else None
        return Ranking(benchmark, self.title_of(benchmark), metric, placings, most, places, title, extent)

    def _column(self, metric: Metric) -> tuple[dict[str, Measure], stats.Bounds]:
        if metric not in self._columns:
            is_headline = metric == self.metric(metric.benchmark)
            column = column_of(metric, self.benchmarks[metric.benchmark], is_headline=is_headline)
            values = [each.value for each in column.values()]
            self._columns[metric] = column, (min(values), max(values))
        return self._columns[metric]

    def title_of(self, benchmark: str) -> str:
        title = self._titles.get(benchmark) or self._settings.groups.get(benchmark, GroupSettings()).title
        return title or benchmark or "Experiments"

    def label_of(self, measure: str) -> str:
        return self._settings.measures.get(measure, MeasureSettings()).title or label_of(measure)

    def unmatched_settings(self) -> Iterator[str]:
        """A warning for each that names nothing in the selection."""
        settings, experiments = self._settings, self.selection.experiments.values()
        groups = {each.group for each in experiments}
        models = {model_key(name) for each in self.contenders.values() for name in (each.model or "", each.key[0])}
        models |= {model_key(each.id.rpartition("/")[2]) for each in experiments}
        for name in settings.experiments.keys() - self.selection.experiments.keys():
            yield f'The settings name the experiment "{name}", which these results lack.'
        for name, model in settings.models.items():
            lacking = [alias for alias in model.aliases if model_key(alias) not in models]
            for spelling in lacking if model_key(name) in models else [name]:
                yield f'The settings name the model "{spelling}", which these results lack.'
        for name in settings.measures:
            if not any(self.metric(benchmark, name) for benchmark in self.benchmarks):
                yield f'The settings name the measure "{name}", which these results lack.'
        for name, group in settings.groups.items():
            own = [
                each for each, there in self.benchmarks.items() if each == name or any(it.group == name for it in there)
            ]
            if name not in groups and not own:
                yield f'The settings name the group "{name}", which these results lack.'
            for measure in filter(None, (group.measure, *group.columns)) if own else ():
                if not any(self.metric(benchmark, measure) for benchmark in own):
                    there = wording.some(self.measure_names(own[0]))
                    yield f'The settings name the measure "{measure}", which "{name}" lacks. It has {there}.'

    def _at_step(self, benchmark: str, step: StepChoice | ChosenSteps) -> tuple[str, ...]:
        """The ids of the experiments to show. One that is no checkpoint is always among them."""
        if benchmark not in self._steps:
            self._steps[benchmark] = {}
            for each in (self.contenders[each.id] for each in self.benchmarks[benchmark]):
                self._steps[benchmark].setdefault(each.step, []).append(each)
        by_step = self._steps[benchmark]
        if isinstance(step, int | float):
            return tuple(each.experiment_id for each in (*by_step.get(None, ()), *by_step.get(step, ())))
        shown = [each for own in sorted(by_step, key=lambda own: own or 0) for each in by_step[own]]
        if step != "all":
            chosen = {each.key: each.step for each in shown if each.step is not None}
            chosen |= self._best_steps(benchmark) if step == "best" else {} if isinstance(step, str) else step
            shown = [each for each in shown if each.step is None or each.step == chosen[each.key]]
        return tuple(each.experiment_id for each in shown)

    def _best_steps(self, benchmark: str) -> ChosenSteps:
        placings = reversed(self.ranking(benchmark, step="all", marks_ties=False).placings)
        return {
            each.contender.key: step for each in placings if each.rank and (step := each.contender.step) is not None
        }

    def _is_tied(self, name: str, leader: str, metric: Metric, intervals: Mapping[str, stats.Bounds | None]) -> bool:
        """Where one has no error there is no test, but the other's interval alone may reach it."""
        experiments, (column, _) = self.selection.experiments, self._column(metric)
        own, best = column[name], column[leader]
        if own.source == best.source == "attempts":
            difference = experiments[name].difference_from(experiments[leader], metric)
        else:
            difference = unpaired_difference(metric, best, own)
        if difference and difference.judgement:
            return difference.judgement == "within noise"
        pairs = ((intervals[name], best.value), (intervals[leader], own.value))
        return any(interval and interval[0] <= value <= interval[1] for interval, value in pairs)

    def _says_something(self, benchmark: str, name: str) -> bool:
        """Not if few evals have it, if it is the same for all, or if it mostly copies the verdict."""
        experiments = [each.measures for each in self.benchmarks[benchmark]]
        found = [
            (measure, each.find(benchmark, PASS_RATE))
            for each in experiments
            if (measure := each.find(benchmark, name))
        ]
        if len(found) > 1 and len({measure.value for measure, _ in found}) == 1:
            return False
        return sum(rate is None or not _is_like_the_verdict(measure, rate) for measure, rate in found) * 2 >= len(found)


def _is_like_the_verdict(measure: Measure, rate: Measure) -> bool:
    if not (measure.n and rate.n):
        return abs(measure.value - rate.value) < 1e-6
    # Errored evals have no score, so a gate's mean differs from the pass rate while its sum does not.
    return measure.n * 2 < rate.n or abs(measure.value * measure.n - rate.value * rate.n) < 1e-6
