"""A selection's benchmarks, and each one's experiments ranked by one measure."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from evalpress import wording
from evalpress.query import stats
from evalpress.query.measure_names import AMOUNT_UNITS, PASS_RATE, RATES, preference
from evalpress.query.measures.headline import Metric, metric_of, settings_for
from evalpress.query.measures.measure import Measure
from evalpress.query.ranking.contenders import Contender, contenders_of, model_key
from evalpress.query.ranking.titles import told_apart, without_shared_namespace
from evalpress.query.selection import SelectedExperiment, Selection
from evalpress.settings.defaults import GroupSettings, Settings

StepChoice = float | Literal["last", "all"]
"""The checkpoints of each series to show."""
_MOST_OTHER_METRICS = 4
_ROUNDING = 1e-12


@dataclass(frozen=True)
class Placing:
    contender: Contender
    measure: Measure | None
    interval: stats.Bounds | None
    rank: int | None
    """None without the measure, or without its direction."""
    is_partial: bool
    """It was measured on fewer evals than others were."""
    is_best: bool
    """It leads. One that has less than half of the evals cannot."""
    is_tied: bool
    """It cannot be told from the leader."""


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
        self._rankings: dict[tuple[str, Metric | None, StepChoice, bool], Ranking] = {}

    def settings_of(self, benchmark: str) -> GroupSettings:
        return settings_for(benchmark, {each.group for each in self.benchmarks[benchmark]}, self._settings.groups)

    def metric(self, benchmark: str, name: str | None = None) -> Metric | None:
        """The measure `name`, or else the headline."""
        if (benchmark, name) not in self._metrics:
            measures = (each.measures for each in self.benchmarks[benchmark])
            self._metrics[benchmark, name] = metric_of(benchmark, measures, self.settings_of(benchmark), name)
        return self._metrics[benchmark, name]

    def measure_names(self, benchmark: str) -> list[str]:
        names = {name for each in self.benchmarks[benchmark] for name in each.measures.get(benchmark, ())}
        return sorted(names, key=lambda name: (name in AMOUNT_UNITS, preference(name)))

    def other_measures(self, benchmark: str) -> list[str]:
        """Those worth a column beside the headline: the settings' choice, or the scores and totals that say more."""
        names, headline = self.measure_names(benchmark), self.metric(benchmark)
        if chosen := self.settings_of(benchmark).columns:
            return [name for name in chosen if self.metric(benchmark, name)]
        others = [name for name in names if name not in (*RATES, *AMOUNT_UNITS, headline and headline.name)]
        return [name for name in others if self._says_something(benchmark, name)][:_MOST_OTHER_METRICS]

    def ranking(
        self, benchmark: str, name: str | None = None, step: StepChoice = "last", *, marks_ties: bool = True
    ) -> Ranking:
        """Marking ties takes a pass over every attempt."""
        key = benchmark, self.metric(benchmark, name), step, marks_ties
        if key not in self._rankings:
            self._rankings[key] = self._ranking(*key)
        return self._rankings[key]

    def _ranking(self, benchmark: str, metric: Metric | None, step: StepChoice, marks_ties: bool) -> Ranking:
        experiments = self._at_step(self.benchmarks[benchmark], step)
        measures = {
            each.id: found for each in experiments if metric and (found := each.measures.find(benchmark, metric.name))
        }
        sign = metric.sign if metric else 0
        merits = sorted(-sign * each.value for each in measures.values())
        # One column uses one method.
        allows_wilson = all(each.sample.is_binary for each in measures.values() if each.sample)
        intervals = {name: each.interval(allows_wilson=allows_wilson) for name, each in measures.items()}
        most = max((each.n or 0 for each in measures.values()), default=0)
        able = {name: sign * each.value for name, each in measures.items() if sign and (each.n or most) * 2 >= most}
        best = (
            {name for name, merit in able.items() if merit >= max(able.values()) - _ROUNDING}
            if len(measures) > 1
            else set()
        )
        tied = self._tied_with(min(best), measures.keys() - best, metric) if best and metric and marks_ties else set()

        def placing(name: str) -> Placing:
            measure = measures.get(name)
            rank = bisect_left(merits, -sign * measure.value - _ROUNDING) + 1 if measure and sign else None
            is_partial = bool(measure and measure.n and measure.n < most)
            return Placing(
                self.contenders[name], measure, intervals.get(name), rank, is_partial, name in best, name in tied
            )

        placings = sorted(
            (placing(each.id) for each in experiments),
            key=lambda each: (each.measure is None, each.rank or 0, each.contender.title, each.contender.step or 0),
        )
        reaches = sorted((high - low) / 2 for low, high in filter(None, intervals.values()))
        reach = reaches[(len(reaches) - 1) // 2] if reaches else None
        places = wording.places_for(reach, metric.unit) if metric else None
        return Ranking(benchmark, self.title_of(benchmark), metric, placings, most, places)

    def title_of(self, benchmark: str) -> str:
        title = self._titles.get(benchmark) or self._settings.groups.get(benchmark, GroupSettings()).title
        return title or benchmark or "Experiments"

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

    def _at_step(self, experiments: list[SelectedExperiment], step: StepChoice) -> list[SelectedExperiment]:
        last: dict[tuple[str, str], float] = {}
        for contender in (self.contenders[each.id] for each in experiments):
            if contender.step is not None:
                last[contender.key] = max(contender.step, last.get(contender.key, contender.step))

        def is_shown(contender: Contender) -> bool:
            return (
                contender.step is None
                or step in ("all", contender.step)
                or (step, contender.step) == ("last", last[contender.key])
            )

        return [each for each in experiments if is_shown(self.contenders[each.id])]

    def _tied_with(self, leader: str, others: set[str], metric: Metric) -> set[str]:
        experiments = self.selection.experiments
        differences = {name: experiments[name].difference_from(experiments[leader], metric) for name in others}
        return {name for name, each in differences.items() if each and each.judgement == "within noise"}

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
