"""The conditions on which a comparison fails a CI job. A gate that cannot judge fails, and says why."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from evalpress import wording
from evalpress.query.figures import tally
from evalpress.query.measure_names import PASS_RATE
from evalpress.query.measures.difference import Difference
from evalpress.query.measures.headline import Metric
from evalpress.query.pairs import Pair

_ROUNDING = 1e-9


class Limit(NamedTuple):
    """`NAME=VALUE`, where the name is `MEASURE`, `BENCHMARK` or `BENCHMARK:MEASURE`."""

    name: str
    value: float
    is_percentage: bool = False
    text: str = ""
    """As the user wrote it."""

    def metrics(self, pair: Pair) -> list[Metric]:
        found = (
            pair.metric(benchmark, None if self.name == benchmark else self.name.removeprefix(f"{benchmark}:"))
            for benchmark in pair.benchmarks
        )
        return list(filter(None, found))


@dataclass(frozen=True)
class Gates:
    fail_on_regression: bool = False
    max_broken: int | None = None
    min_pass_rate: float | None = None
    min_scores: Sequence[Limit] = ()
    max_scores: Sequence[Limit] = ()
    max_drops: Sequence[Limit] = ()

    def __bool__(self) -> bool:
        return self != Gates()

    def failures(self, pair: Pair) -> list[str]:
        return [f"{pair.new.id}: {failure}" for failure in self._failures(pair)]

    def doubts(self, pair: Pair) -> list[str]:
        """Why a gate that held proves less than it seems to."""
        return [f"{pair.new.id}: {doubt}" for doubt in self._doubts(pair)]

    def unused_limits(self, pairs: Sequence[Pair]) -> list[str]:
        """A limit applies to the experiments that have its measure. One that applies to none is a failure."""
        named = {"--min-score": self.min_scores, "--max-score": self.max_scores, "--max-drop": self.max_drops}
        there = sorted({name for pair in pairs for each in pair.benchmarks for name in pair.new.measures[each]})
        return [
            f'no run has a measure or benchmark "{limit.name}" ({flag}). They have {wording.some(there, 12) or "none"}.'
            for flag, limits in named.items()
            for limit in limits
            if not any(map(limit.metrics, pairs))
        ]

    def _doubts(self, pair: Pair) -> Iterator[str]:
        new = pair.new
        if self.fail_on_regression and pair.differences:
            if few := [each.estimate.n for each in pair.differences if each.is_too_few]:
                advice = " Gate on --max-broken instead." if pair.comparison.graded and self.max_broken is None else ""
                shared = wording.plural(min(few), "shared eval")
                yield f"too few evals to tell a regression from noise ({shared}).{advice}"
            if pair.judgement and not pair.focus.benchmarks and (unjudged := _unjudged(pair)):
                cause = next(iter(unjudged.values()))
                yield f"--fail-on-regression does not judge {wording.some(list(unjudged))}: {cause}."
        if self.fail_on_regression or self.max_broken is not None:
            left_out = (*pair.changes["missing"], *pair.changes["not_graded"]) if pair.differences else ()
            if unseen := [change.id for change in left_out if tally(change.base).passed]:
                count = wording.plural(len(unseen), "eval")
                yield f"the gates do not see {count} that passed before and had no grade now: {wording.some(unseen)}."
        if self.max_broken is not None and pair.comparison.graded and pair.unpaired_benchmarks:
            yield f"--max-broken sees few evals of {wording.some(pair.unpaired_benchmarks)}: most cannot be paired."
        if self.min_pass_rate is not None and new.figures.evals < new.known_evals:
            yield f"--min-pass-rate sees only {new.figures.evals:,} of {new.known_evals:,} known evals."
        if self and new.newest.completed_at is None:
            yield "the gates judged a run that never finished."

    def _failures(self, pair: Pair) -> Iterator[str]:
        if self and pair.counts:
            yield "it cannot be judged: --where chooses attempts by how they went. Slice by a property of the question."
            return
        if pair.base and self.fail_on_regression:
            yield from (f"{cause} (--fail-on-regression)." for cause in _regressions(pair))
        if pair.base and self.max_broken is not None:
            broke = pair.comparison.broke
            if not pair.comparison.graded:
                yield f"it cannot be judged: {_why_unpaired(pair, PASS_RATE)} (--max-broken)."
            elif len(broke) > self.max_broken:
                yield f"{wording.plural(len(broke), 'eval')} broke (--max-broken {self.max_broken})."
        if self.min_pass_rate is not None:
            yield from _below_pass_rate(pair, self.min_pass_rate)
        for flag, sign, limits in (("--min-score", 1, self.min_scores), ("--max-score", -1, self.max_scores)):
            for limit in limits:
                yield from (f"{cause} ({flag} {limit.text})." for cause in _beyond(pair, limit, sign))
        for limit in self.max_drops if pair.base else ():
            yield from (f"{cause} (--max-drop {limit.text})." for cause in _drops(pair, limit))


def _regressions(pair: Pair) -> Iterator[str]:
    unjudged = _unjudged(pair)
    if worse := [each for each in pair.differences if each.judgement == "worse"]:
        test = "the paired test says" if all(each.is_paired for each in worse) else "the standard errors say"
        where = f" on {wording.some([each.metric.benchmark for each in worse])}" if len(pair.benchmarks) > 1 else ""
        yield f"{test} that it is worse{where}"
    elif any(each.judgement == "worse" for each in pair.pooled):
        yield "the paired test says that the pooled slice is worse"
    elif not pair.differences:
        yield f"it cannot be judged: {_why_unpaired(pair, pair.focus.measure)}"
    elif unjudged and (pair.focus.benchmarks or not pair.judgement):
        yield f"it cannot be judged: {next(iter(unjudged.values()))}"


def _unjudged(pair: Pair) -> dict[str, str]:
    """By benchmark, why a regression there would go unseen."""
    differences = {each.metric.benchmark: each for each in pair.differences}
    causes = {name: _why_unjudged(differences.get(name)) for name in pair.shared_benchmarks}
    return {name: cause for name, cause in causes.items() if cause}


def _why_unjudged(difference: Difference | None) -> str | None:
    if difference is None:
        return "the runs have no measure in common there"
    if difference.estimate.mean and not difference.metric.direction:
        return _no_direction(difference.metric)
    if difference.p_value is None and difference.gain < 0:
        return f"{difference.metric.name} got worse, and has no standard error to tell that from noise; use --max-drop"
    return None


def _no_direction(metric: Metric) -> str:
    advice = "set the group's measure and direction in the settings"
    return f"it is not known whether a higher {metric.name} is better; {advice}"


def _why_unpaired(pair: Pair, measure: str | None) -> str:
    assert pair.base
    if pair.are_different_benchmarks:
        names = (wording.some([name or "no group" for name in side.measures], 3) for side in (pair.base, pair.new))
        return "the runs are of different benchmarks, {} and {}".format(*names)
    if pair.unpaired_benchmarks:
        return "the runs have other questions under the same ids"
    if pair.base.figures.pass_rate and not pair.new.figures.pass_rate and measure in (None, PASS_RATE):
        return "nothing was graded, unlike in the run that it is compared with"
    if pair.base.rows and pair.new.rows and len(pair.comparison.added) == pair.new.figures.evals:
        return "the runs have no eval in common"
    return f"the runs do not both have {measure}" if measure else "the runs have no measure in common"


def _below_pass_rate(pair: Pair, least: float) -> Iterator[str]:
    new = pair.new
    chosen = [new.figures_on(name) for name in pair.focus.benchmarks] or [new.figures]
    for rate in (figures.pass_rate if figures else None for figures in chosen):
        if rate is None or rate.mean < least - _ROUNDING:
            cause = f"its pass rate is {wording.percent(rate.mean)}" if rate else "nothing was graded"
            yield f"{cause} (--min-pass-rate {wording.percent(least)})."


def _beyond(pair: Pair, limit: Limit, sign: int) -> Iterator[str]:
    for metric in limit.metrics(pair):
        measure = pair.new.measures.find(metric.benchmark, metric.name)
        if measure is None:
            yield f"it did not measure {_name(pair, metric)}"
        elif limit.is_percentage and metric.unit not in ("rate", "fraction"):
            yield f"{_name(pair, metric)} does not run from 0 to 1, so it takes no percentage"
        elif sign * (measure.value - limit.value) < -_ROUNDING:
            yield f"its {_name(pair, metric)} is {wording.figure(measure.value, metric.unit)}"


def _drops(pair: Pair, limit: Limit) -> Iterator[str]:
    """A drop is a move for the worse. A percentage is in points for a rate, and otherwise of the base."""
    for metric in limit.metrics(pair):
        difference = pair.difference(metric.benchmark, metric.name)
        if difference is None:
            yield f"it cannot be judged: {_why_unpaired(pair, metric.name)}"
        elif not metric.direction and difference.estimate.mean:
            yield f"it cannot be judged: {_no_direction(metric)}"
        else:
            is_relative = limit.is_percentage and metric.unit not in ("rate", "fraction")
            if -difference.gain > limit.value * (abs(difference.base) if is_relative else 1) + _ROUNDING:
                was, now = (wording.figure(value, metric.unit) for value in (difference.base, difference.new))
                yield f"its {_name(pair, metric)} went from {was} to {now}"


def _name(pair: Pair, metric: Metric) -> str:
    return f"{metric.benchmark}:{metric.name}" if len(pair.benchmarks) > 1 else metric.name
