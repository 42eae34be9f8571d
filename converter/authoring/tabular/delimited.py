"""CSV and its relatives."""

import csv
import re
from collections import Counter, deque
from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import islice

from converter.authoring.tabular.grid import HEADER_SEARCH_ROWS, Line, header_among, header_score, is_remark, records
from converter.authoring.tabular.table import Rows, Table
from converter.inputs import limits
from converter.inputs.source import Source

SUFFIXES = (".csv", ".tsv", ".tab", ".psv")
_SEPARATORS = ",;\t|"
_DECLARED = re.compile(r'"?sep=([^\w"])"?\s*$', re.IGNORECASE | re.MULTILINE)


def delimited_table(source: Source, mapped: Collection[str]) -> Table:
    separator = _separator(source.head, mapped)
    reader = _Reader(source, separator, first_line=2 if _DECLARED.match(source.head) else 1)

    def read(table: Table) -> Rows:
        return records(table, reader.lines(), mapped)

    # Where commas part the cells, they do not mark decimals. Elsewhere they may.
    return Table(source, read, is_text=True, usual_mark="." if separator == "," else None)


def header_of(source: Source, mapped: Collection[str]) -> list[str]:
    """For detection."""
    return header_among(_start(source.head), mapped)


@lru_cache(maxsize=1)  # One format after another asks about each file.
def _start(head: str) -> list[list[str]]:
    return _first_rows(head, _separator(head, ()))


def _separator(head: str, mapped: Collection[str]) -> str:
    declared = _DECLARED.match(head)
    return declared[1] if declared else max(_SEPARATORS, key=lambda each: _fit(_first_rows(head, each), mapped))


def _first_rows(head: str, separator: str) -> list[list[str]]:
    rows: list[list[str]] = []
    with suppress(csv.Error):
        reader = csv.reader(re.split(r"\r\n?|\n", head), delimiter=separator, skipinitialspace=True)
        rows += islice(reader, HEADER_SEARCH_ROWS)
    return rows


def _fit(rows: list[list[str]], mapped: Collection[str]) -> tuple[int, int]:
    """How good a header a separator gives, and how many rows of one width."""
    widths = Counter(len(row) for row in rows if len(row) > 1)
    return max((header_score(row, mapped)[0] for row in rows), default=0), max(widths.values(), default=0)


class _Reader:
    """Reads strictly, since a stray quote would otherwise swallow the rows after it."""

    def __init__(self, source: Source, separator: str, first_line: int) -> None:
        csv.field_size_limit(max(csv.field_size_limit(), limits.MAX_LINE_CHARACTERS))
        self._source, self._separator, self._first_line = source, separator, first_line
        self._is_padded = f'{separator} "' in source.head or separator + " " in source.head.partition("\n")[0]
        self._space_after_quote = re.compile(rf'" +(?={re.escape(separator)}|$)')
        self._has_quoting = separator != "\t" or self._quotes_are_sound()

    def _quotes_are_sound(self) -> bool:
        """Many programs write tabs between cells and quote nothing, so that a quote is just a character."""
        lines = (line for _, line in self._source.lines())
        try:
            deque(csv.reader((self._tidied(line) for line in lines), delimiter="\t", strict=True), maxlen=0)
        except csv.Error:
            return False
        return True

    def _tidied(self, line: str) -> str:
        return self._space_after_quote.sub('"', line) if '" ' in line else line

    def lines(self) -> Iterator[Line]:
        lines = islice(self._source.lines(), self._first_line - 1, None)
        narrowest = width = 0
        for number, line in lines:
            taken = [line.removeprefix("\ufeff")]
            row = self._row(number, taken, lines)
            is_unfinished = row is not None and not taken[-1].endswith("\n") and len(row) < narrowest
            if row is None or (is_unfinished and not is_remark(line)):
                self._source.cut_off(number)
                return
            if row:
                narrowest, width = min(width or len(row), len(row)), len(row)
            yield number, row

    def _row(self, number: int, taken: list[str], lines: Iterator[tuple[int, str]]) -> list[str] | None:
        """None if the file ends within it."""
        if '"' not in taken[0] or not self._has_quoting:
            row = taken[0].removesuffix("\n").split(self._separator)
            return [cell.strip(" ") for cell in row] if self._is_padded else row

        def row_lines() -> Iterator[str]:
            yield from taken[:]
            for _, line in lines:
                taken.append(line)
                yield line

        for attempt in (row_lines(), map(self._tidied, row_lines())):
            try:
                reader = csv.reader(attempt, delimiter=self._separator, skipinitialspace=self._is_padded, strict=True)
                return next(reader)
            except csv.Error as error:
                is_open = "end of data" in str(error)
        if is_open and len(taken) == 1 and not taken[0].endswith("\n"):
            return None
        if is_open:
            raise self._source.error("a quote is never closed. Close it, or get the whole file again.", number)
        cause = 'text follows a closing quote. Within a quoted cell, write each quote twice, as "".'
        raise self._source.error(cause, number)
