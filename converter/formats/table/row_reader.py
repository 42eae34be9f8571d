"""A row's fields as values, in the spelling that the whole table has shown."""

import unicodedata
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime
from functools import cached_property
from typing import Any, TypeVar

from converter.authoring import Row, Run, Table, cells, column_names, dates, shortened, without_terminal_codes
from converter.formats.table.column_map import ColumnMap
from converter.formats.table.guess import Choice
from converter.formats.table.survey import Survey, SurveyedColumn

T = TypeVar("T")
_LIKELY_MILLISECONDS = 100


class RowReader:
    """Iterating moves it from row to row, and its methods read the row that it is at."""

    def __init__(self, table: Table, survey: Survey, choice: Choice, mapping: ColumnMap, run: Run) -> None:
        self.table, self.survey, self.choice, self.mapping, self.run = table, survey, choice, mapping, run
        self.position = 0
        self.row: Row = {}
        self.flat: Row = {}
        self._marks: dict[str, str | None] = {}
        self._moments: dict[str, datetime | None] = {}
        self._last_moment: tuple[Any, datetime] | None = None
        """The rows of a run often share their time."""

    def __iter__(self) -> Iterator["RowReader"]:
        for self.position, self.row in self.table.rows():  # noqa: B020
            self.flat = self.survey.flat(self.row)
            self._moments.clear()
            self.table.source.at(self.position if self.table.position == "line" else None)
            yield self

    def column(self, field: str) -> SurveyedColumn:
        return self.survey.columns[self.choice.fields[field][0]]

    def warn(self, kind: str, message: str) -> None:
        """Of the first row that gives cause."""
        if kind not in self.table.warnings:
            self.table.warnings[kind] = f"{self.table.place(self.position)} {message}"

    def raw(self, field: str, joiner: str = " ") -> Any:
        columns = self.choice.fields.get(field)
        if not columns:
            return None
        if len(columns) == 1:
            return self.flat.get(columns[0])
        return joiner.join(filter(None, (cells.text_of(self.flat.get(name)).strip() for name in columns)))

    def content(self, field: str) -> Any:
        """Text, a list or an object. Space around text goes, but for the indentation of code."""
        value = self.raw(field, "\n\n")
        if value is None or isinstance(value, dict | list):
            return value or None
        text = "" if value != value else cells.text_of(value)
        return (text.rstrip().lstrip("\r\n") if "\n" in text else text.strip()) or None

    def label(self, field: str, joiner: str = "-") -> str | None:
        """A name, which must be the same however its accents and spaces were typed."""
        value = self.raw(field, joiner)
        if value is None or value != value:
            return None
        return unicodedata.normalize("NFC", cells.text_of(value)).replace("\xa0", " ").strip() or None

    def parsed(self, name: str, value: Any, parse: Callable[[Any], T]) -> T | None:
        try:
            return None if cells.is_missing(value) else parse(value)
        except cells.CellError as error:
            shown = shortened(" ".join(without_terminal_codes(cells.text_of(value)).split()), 60)
            raise self.table.error(f'"{shown}" in the column "{name}" {error}', self.position) from error

    def field(self, field: str, parse: Callable[[Any], T]) -> T | None:
        columns = self.choice.fields.get(field)
        return self.parsed("+".join(columns), self.raw(field), parse) if columns else None

    def amount(self, field: str, parse: Callable[[Any], float] | None = None) -> float | None:
        number = self.field(field, parse or (lambda value: self.number(self.choice.fields[field][0], value)))
        if number is not None and number < 0:
            self.warn(field, f"has a negative {field}. Such values count as not measured.")
            return None
        return number

    def number(self, name: str, value: Any) -> float:
        return cells.number_of(value, self.mark(name))

    def mark(self, name: str) -> str | None:
        """The user's decimal mark, else the one that the column shows, else the other columns'."""
        if name not in self._marks:
            amounts = [self.choice.fields.get(field, [name])[0] for field in ("duration", "cost", "estimated_cost")]
            others = [self.survey.columns[each] for each in (*amounts, *self.choice.scores.values())]
            marks = {mark for mark, word in cells.MARKS.items() if word == self.mapping.decimal}
            marks = marks or self.survey.columns[name].marks or {mark for each in others for mark in each.marks}
            self._marks[name] = _only(marks) if marks else self.table.usual_mark
        return self._marks[name]

    def moment(self, field: str) -> datetime | None:
        if field not in self._moments:
            self._moments[field] = self.field(field, self._moment)
        return self._moments[field]

    def _moment(self, value: Any) -> datetime:
        if not (type(value) is str and self._last_moment and self._last_moment[0] == value):
            moment = dates.moment_of(value, self._date_order, knows_zone=bool(self.run.options.timezone))
            self._last_moment = value, self.run.time(moment)
        return self._last_moment[1]

    @cached_property
    def _date_order(self) -> str | None:
        fields = [field for field in ("started_at", "completed_at", "time") if field in self.choice.fields]
        return self.mapping.date_order or _only({order for field in fields for order in self.column(field).orders})

    def duration(self) -> float | None:
        def parse(value: Any) -> float:
            unit = self._duration_unit if cells.readings(value) else "s"
            return cells.milliseconds_of(value, unit, self.mark(self.choice.fields["duration"][0]))

        return self.amount("duration", parse)

    @cached_property
    def _duration_unit(self) -> str:
        name = self.choice.fields["duration"][0]
        if unit := self.mapping.duration_unit or column_names.unit_in(name):
            return unit
        numbers = (cells.readings(value) for value in self.column("duration").examples.values())
        sizes = sorted(found.get(self.mark(name) or ".", min(found.values())) for found in numbers if found)
        unit = "milliseconds" if sizes and sizes[len(sizes) // 2] >= _LIKELY_MILLISECONDS else "seconds"
        self.run.warn(f'the column "{name}" names no unit, and was read as {unit}. --duration-unit sets another.')
        return unit

    def verdict(self) -> str | None:
        """One of the outcomes, or None for an empty cell."""
        if "verdict" not in self.choice.fields:
            return None
        chosen = self.mapping.verdicts.get(cells.word_of(self.raw("verdict")))
        return chosen or self.field("verdict", self._usual_verdict)

    def _usual_verdict(self, value: Any) -> str:
        verdict, word, chosen = cells.verdict_of(value), cells.word_of(value), self.mapping.verdicts
        if verdict in ("passed", "failed") and self._is_doubtful(word):
            verdict = None
        if verdict is None and len({side for word, side in chosen.items() if word}) == 1:
            return "failed" if "passed" in chosen.values() else "passed"
        if verdict is None:
            raise cells.CellError("is not a verdict. Name the values that pass with --passed.")
        return verdict

    def _is_doubtful(self, word: str) -> bool:
        if self._is_inverted:
            return True
        # A letter may be a school grade, and a lone x may be a tick.
        return len(word) == 1 and word.isascii() and word.isalpha() and not self._letters_are_verdicts

    @cached_property
    def _is_inverted(self) -> bool:
        """Whether the user has turned a usual word around, as with `--passed false` for a column of failures."""
        usual = ((cells.verdict_of(word), side) for word, side in self.mapping.verdicts.items())
        return any({verdict, side} == {"passed", "failed"} for verdict, side in usual)

    @cached_property
    def _letters_are_verdicts(self) -> bool:
        words = set(self.column("verdict").examples)
        letters = {word for word in words if len(word) == 1 and word.isascii() and word.isalpha()}
        pairs = ("pf", "tf", "yn", "ci", "x" if words != {"x"} else "")
        return any(letters <= set(pair) for pair in pairs)


def _only(values: Iterable[str]) -> str | None:
    first, *others = list(values) or [""]
    return None if others else first or None
