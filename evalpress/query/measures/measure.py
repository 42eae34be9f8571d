"""A measure, and the measures of a set of attempts."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Literal, NamedTuple

from evalpress.query.figures import Figures
from evalpress.query.measure_names import (
    AMOUNT_UNITS,
    FIRST_TRY,
    PASS_RATE,
    RATES,
    WITHIN_TRIES,
    Direction,
    Unit,
    is_pooled,
    is_usually_rate,
    score_measure,
    usual_direction,
)
from evalpress.query.stats import Z_95, Bounds, Sample, rate_sample, sample_of, t_critical


class Measure(NamedTuple):
    """One number about one experiment on one benchmark. What the harness did not give is None."""

    benchmark: str
    name: str
    value: float
    stderr: float | None
    n: int | None
    direction: Direction
    unit: Unit
    source: Literal["attempts", "reported"]
    sample: Sample | None = None
    """Of one that we computed."""
    repeats: int = 1
    """How many runs' totals gave its error by their spread."""
    is_main: bool = False
    """The harness ranks by it."""

    @property
    def widened_stderr(self) -> float | None:
        """For use with the normal distribution, though the spread of a few repeats is itself uncertain."""
        return self.stderr * t_critical(self.repeats - 1) / Z_95 if self.stderr and self.repeats > 1 else self.stderr

    @property
    def bounds(self) -> Bounds | None:
        return (0, 1) if self.unit in ("rate", "fraction") else None

    def interval(self) -> Bounds | None:
        """At 95%."""
        sample = self.sample
        if not sample and self.bounds and self.n and self.stderr is not None and self.repeats == 1:
            sample = rate_sample(self.value, self.stderr, self.n)
        if sample:
            _, low, high, _ = sample.estimate(self.bounds)
            return None if low is None or high is None else (min(low, self.value), max(high, self.value))
        if not (error := self.widened_stderr):
            return None
        low, high = self.value - Z_95 * error, self.value + Z_95 * error
        return (max(0, low), min(1, high)) if self.bounds else (low, high)


class Measures(Mapping[str, Mapping[str, Measure]]):
    """An experiment's measures, by benchmark and name. Where both sources have one, ours stands: it can be paired."""

    def __init__(self, measures: Iterable[Measure]) -> None:
        self.all = tuple(measures)
        self._benchmarks: dict[str, dict[str, Measure]] = {}
        self._totals = {each[:2]: each for each in self.all if each.source == "reported"}
        self._both_sources: dict[str, list[Measure]] = {}
        for measure in self.all:
            self._both_sources.setdefault(measure.benchmark, []).append(measure)
            named = self._benchmarks.setdefault(measure.benchmark, {})
            if measure.name not in named or measure.source == ("reported" if is_pooled(measure.name) else "attempts"):
                named[measure.name] = measure

    def __getitem__(self, benchmark: str) -> Mapping[str, Measure]:
        return self._benchmarks[benchmark]

    def __iter__(self) -> Iterator[str]:
        return iter(self._benchmarks)

    def __len__(self) -> int:
        return len(self._benchmarks)

    def __contains__(self, benchmark: object) -> bool:
        return benchmark in self._benchmarks

    def on(self, benchmark: str) -> Sequence[Measure]:
        """Its part of `all`."""
        return self._both_sources.get(benchmark, ())

    def total(self, benchmark: str, name: str) -> Measure | None:
        """The harness's, even where ours stands."""
        return self._totals.get((benchmark, name))

    def find(self, benchmark: str, name: str) -> Measure | None:
        named = self._benchmarks.get(benchmark, {})
        if name in (FIRST_TRY, WITHIN_TRIES) and name not in named and (rate := named.get(PASS_RATE)) and rate.sample:
            return rate._replace(name=name)  # No eval had a second try.
        return named.get(name)


def mean_of_repeats(totals: Sequence[Measure]) -> Measure:
    """The newest first. Repeats that agree exactly say nothing of the error, so the harness's own stays."""
    if len({each.value for each in totals}) == 1:
        return totals[0]
    sample = sample_of([each.value for each in totals])
    return totals[0]._replace(value=sample.mean, stderr=sample.stderr, repeats=sample.n)


def computed_measures(benchmark: str, figures: Figures) -> list[Measure]:
    scales = {score_measure(name): score.scale for name, score in figures.scores.items()}
    return [
        Measure(
            benchmark, name, sample.mean, sample.stderr, sample.n, *_meaning(name, scales.get(name)), "attempts", sample
        )
        for name, sample in figures.samples.items()
    ]


def _meaning(name: str, scale: str | None) -> tuple[Direction, Unit]:
    if name in RATES:
        return "higher", "rate"
    if name in AMOUNT_UNITS:
        return "lower", AMOUNT_UNITS[name]
    if scale == "unit":
        return "higher", "rate" if is_usually_rate(name) else "fraction"
    return "higher" if scale == "higher" else "lower" if scale == "lower" else usual_direction(name), ""
