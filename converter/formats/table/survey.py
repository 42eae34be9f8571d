"""A first pass over the rows, since what one cell means can depend on all the others in its column."""

import math
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from converter.authoring import InputError, Row, Table, cells, dates
from converter.formats.table.row_paths import flattened, follow

MAX_COLUMNS = 20_000
_REMEMBERED = 100
_EXAMPLES = 50
_GLANCE_ROWS = 100


@dataclass
class Range:
    low: float = math.inf
    high: float = -math.inf
    is_whole: bool = True

    def add(self, number: float) -> None:
        if not self.low <= number <= self.high:
            self.low, self.high = min(self.low, number), max(self.high, number)
        self.is_whole = self.is_whole and number == int(number)


@dataclass
class SurveyedColumn:
    filled: int = 0
    texts: int = 0
    numbers: int = 0
    verdicts: int = 0
    objects: int = 0
    lists: int = 0
    examples: dict[str, Any] = field(default_factory=dict)
    """The first different values, by their words."""
    ranges: dict[str, Range] = field(default_factory=lambda: {mark: Range() for mark in cells.MARKS})
    marks: set[str] = field(default_factory=set)
    """The decimal marks that its numbers show."""
    orders: set[str] = field(default_factory=set)
    """The orders of day and month that its dates show."""
    _known: dict[str | bool, tuple[int, int]] = field(default_factory=dict)
    """Whether each of the first values is a number, and a verdict. A value that comes again changes only the counts."""

    def add(self, value: Any) -> None:
        if cells.is_missing(value):
            return
        self.filled += 1
        self.texts += isinstance(value, str)
        if isinstance(value, dict):
            self.objects += 1
        elif isinstance(value, list):
            self.lists += 1
        elif not isinstance(value, str) or len(value) <= cells.LONGEST_VALUE:
            self._count_short(value)

    def _count_short(self, value: Any) -> None:
        can_be_known = type(value) in (str, bool)
        if can_be_known and (known := self._known.get(value)):
            self.numbers += known[0]
            self.verdicts += known[1]
            return
        numbers, verdicts = self.numbers, self.verdicts
        self._add_short(value)
        if can_be_known and len(self._known) < _REMEMBERED:
            self._known[value] = self.numbers - numbers, self.verdicts - verdicts

    def _add_short(self, value: Any) -> None:
        if len(self.examples) < _EXAMPLES:
            self.examples.setdefault(cells.word_of(value), value)
        numbers = cells.readings(value)
        self.numbers += bool(numbers)
        for mark, number in numbers.items():
            self.ranges[mark].add(number)
        if not numbers or 0 in numbers.values() or 1 in numbers.values():
            self.verdicts += cells.verdict_of(value) is not None
        if not numbers and isinstance(value, str) and value.lstrip()[:1].isdigit():
            self.orders.update(filter(None, [dates.order_shown_by(value)]))
            numbers = next((cells.readings(amount) for amount, _ in cells.spans_of(value)), {})
        if len(numbers) == 1:
            self.marks.update(numbers)

    def is_mostly(self, count: int) -> bool:
        return count * 2 >= self.filled > 0

    @property
    def is_numeric(self) -> bool:
        return self.is_mostly(self.numbers)

    @property
    def holds_verdicts(self) -> bool:
        """Numbers other than 0 and 1 make it a score."""
        span = self.ranges["," if self.marks == {","} else "."]
        return self.is_mostly(self.verdicts) and span.is_whole and span.low >= 0 and span.high <= 1

    @property
    def holds_moments(self) -> bool:
        return sum(map(dates.is_moment, self.examples.values())) * 2 >= len(self.examples) > 0


@dataclass
class Survey:
    columns: dict[str, SurveyedColumn] = field(default_factory=dict)
    rows: int = 0
    paths: Collection[str] = ()

    def flat(self, row: Row) -> Row:
        """The row's values by column, those that the user's paths lead to included."""
        flat = flattened(row)
        for path in self.paths:
            if path not in flat and (value := follow(row, path)) is not None:
                flat[path] = value
        return flat

    def add(self, row: Row) -> None:
        self.rows += 1
        for name, value in self.flat(row).items():
            if name not in self.columns:
                if len(self.columns) >= MAX_COLUMNS and name not in self.paths:
                    continue
                self.columns[name] = SurveyedColumn()
            self.columns[name].add(value)


def survey_of(table: Table, paths: Collection[str]) -> Survey:
    parts = {part.strip() for path in paths for part in (path, *path.split("+"))}
    survey = Survey(paths=sorted(part for part in parts if "." in part or "[" in part))
    for _, row in table.rows():
        survey.add(row)
    return survey


def glance_at(table: Table) -> Survey:
    """Of the first rows, as far as they are sound: a damaged table is still a table, and gets its error later."""
    survey = Survey()
    with suppress(InputError):
        for _, row in islice(table.rows(), _GLANCE_ROWS):
            survey.add(row)
    return survey
