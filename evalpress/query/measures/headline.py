"""The one measure by which a benchmark's experiments are ranked and gated."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import NamedTuple

from evalpress.query.measure_names import (
    FIRST_TRY,
    PASS_RATE,
    UNNAMED,
    WITHIN_TRIES,
    Direction,
    Unit,
    is_count,
    preference,
)
from evalpress.query.measures.measure import Measure, Measures
from evalpress.settings.defaults import GroupSettings

_RANKED_BY = {"first_try": FIRST_TRY, "within_tries": WITHIN_TRIES}


class Metric(NamedTuple):
    """A measure as all of a benchmark's experiments share it."""

    benchmark: str
    name: str
    direction: Direction
    unit: Unit

    @property
    def sign(self) -> int:
        """Makes the better value the greater. 0 if that is not known."""
        return {"higher": 1, "lower": -1, "": 0}[self.direction]


def settings_for(benchmark: str, groups: Iterable[str], settings: Mapping[str, GroupSettings]) -> GroupSettings:
    """Its own; a harness's task without any takes the choices of its group."""
    if benchmark in settings:
        return settings[benchmark]
    of_group = next((settings[group] for group in sorted(groups) if group in settings), GroupSettings())
    return replace(of_group, title=None, notes=None)


def metric_of(
    benchmark: str, experiments: Iterable[Measures], settings: GroupSettings, name: str | None = None
) -> Metric | None:
    """The measure `name`, or else the headline. None if no experiment has it."""
    experiments = [each for each in experiments if benchmark in each]
    headline = _headline(benchmark, experiments, settings) if settings.direction or not name else None
    name = name or headline
    found = [measure for each in experiments if name and (measure := each.find(benchmark, name))]
    if not (name and found):
        return None
    directions, units = {each.direction for each in found} - {""}, {each.unit for each in found}
    direction = directions.pop() if len(directions) == 1 else ""
    unit = units.pop() if len(units) == 1 else "fraction" if units == {"rate", "fraction"} else ""
    return Metric(benchmark, name, (settings.direction if name == headline else None) or direction, unit)


def _headline(benchmark: str, experiments: list[Measures], settings: GroupSettings) -> str | None:
    if settings.measure and any(each.find(benchmark, settings.measure) for each in experiments):
        return settings.measure
    measures = [measure for each in experiments for measure in each[benchmark].values()]
    if any(measure.name == PASS_RATE and measure.source == "attempts" for measure in measures):
        return _RANKED_BY.get(settings.rank_by, PASS_RATE)
    main = {each.name for one in experiments for each in one.on(benchmark) if each.is_main}
    grades = [each for each in measures if not is_count(each.name)]
    # A table's unnamed figures stand in for the rate that a harness names, however many they are.
    rates = [each for one in experiments if UNNAMED not in one[benchmark] for each in one[benchmark].values()]
    if any(each.unit == "rate" and each.direction == "higher" for each in rates):
        grades = [each for each in grades if (each.name, each.source) != (UNNAMED, "reported")]
    return _commonest([each for each in grades if each.name in main] or grades)


def _commonest(measures: list[Measure]) -> str | None:
    """Of those with a known direction, if there are any."""
    counts = Counter(measure.name for measure in [each for each in measures if each.direction] or measures)
    evals = Counter[str]()
    for measure in measures:
        evals[measure.name] += measure.sample.n if measure.sample else 0
    return min(counts, key=lambda name: (-counts[name], -evals[name], preference(name)), default=None)
