"""A measure as a page shows it: rounded to what its interval supports, with the geometry of its bar."""

import re
from collections.abc import Sequence
from itertools import takewhile
from typing import NamedTuple

from evalpress import wording
from evalpress.query.measure_names import Unit, label_of
from evalpress.query.measures.measure import Measure
from evalpress.query.ranking.leaderboards import Ranking
from evalpress.query.stats import Bounds, Estimate

_SHORTEST_SHARED_PART = 6


class Figure(NamedTuple):
    benchmark: str
    name: str
    label: str
    value: float
    interval: Bounds | None
    n: int | None
    direction: str
    source: str
    span: Bounds | None
    """The ends of its bar. None for no bar."""
    unit: Unit
    places: int | None

    @property
    def text(self) -> str:
        return wording.figure(self.value, self.unit, self.places)

    @property
    def interval_text(self) -> str:
        """Empty without an interval."""
        return wording.figure_range(self.interval, self.unit, self.places) if self.interval else ""

    def along(self, value: float) -> float:
        """A value's place on the bar, from 0 to 100."""
        low, high = self.span or (0, 1)
        return round(100 * (value - low) / (high - low), 1)


class RowName(NamedTuple):
    """A row's name, between what it shares with all the other rows."""

    before: str
    own: str
    after: str

    @property
    def whole(self) -> str:
        return "".join(self)

    @property
    def brief(self) -> str:
        return "…" * bool(self.before) + self.own + "…" * bool(self.after)


def figure_of(
    measure: Measure,
    interval: Bounds | None,
    ranking: Ranking | None = None,
    span: Bounds | None = None,
    direction: str | None = None,
) -> Figure:
    """In a ranking, it is rounded as its whole column is."""
    unit = ranking.metric.unit if ranking and ranking.metric else measure.unit
    places = ranking.places if ranking else wording.places_for(interval and (interval[1] - interval[0]) / 2, unit)
    label = ranking.label if ranking else label_of(measure.name)
    if direction is None:
        direction = ranking.metric.direction if ranking and ranking.metric else measure.direction
    span = (0, 1) if unit in ("rate", "fraction") else span
    benchmark, name, value = measure[:3]
    return Figure(benchmark, name, label, value, interval, measure.n, direction, measure.source, span, unit, places)


def estimate_figure(estimate: Estimate, unit: Unit) -> Figure:
    """For a part of a measure, such as one folder's."""
    mean, low, high, n = estimate
    interval = None if low is None or high is None else (low, high)
    return figure_of(Measure("", "", mean, None, n, "", unit, "attempts"), interval)


def figures_in(ranking: Ranking) -> dict[str, Figure]:
    """By experiment id, with bars on one scale."""
    ends = [0, *(end for each in ranking.placings if each.measure for end in each.interval or [each.measure.value])]
    span = (min(ends), max(ends)) if any(ends) else None
    return {
        each.contender.experiment_id: figure_of(each.measure, each.interval, ranking, span)
        for each in ranking.placings
        if each.measure
    }


def step_text(step: float | None) -> str:
    return "" if step is None else f"step {step:,.12g}"


def names_of(titles: Sequence[str]) -> list[RowName]:
    """Cut between words, and never so that a name has nothing of its own."""
    split = [re.findall(r"[\w.]+|[^\w.]+", title.replace("_", "\0")) for title in titles]
    room = min(map(len, split), default=0) - 1
    if len(set(titles)) < 2 or room < 1:
        return [RowName("", title, "") for title in titles]
    first = _shared_start(split)[:room]
    last = _shared_start([words[::-1] for words in split])[: room - len(first)]
    before, after = (size * (size >= _SHORTEST_SHARED_PART) for size in (len("".join(first)), len("".join(last))))
    return [RowName(each[:before], each[before : len(each) - after], each[len(each) - after :]) for each in titles]


def _shared_start(names: list[list[str]]) -> list[str]:
    return [words[0] for words in takewhile(lambda words: len(set(words)) == 1, zip(*names, strict=False))]
