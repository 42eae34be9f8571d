"""Rows out of a grid of cells, as people lay one out: with a title above, gaps between and totals below."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import chain, islice
from typing import Any

from converter.authoring.tabular import cells, column_names
from converter.authoring.tabular.table import Rows, Table
from evalpress.wording import plural

Line = tuple[int, Sequence[Any]]
HEADER_SEARCH_ROWS = 50

_TOTAL = re.compile(
    r"(?:(?:grand |sub-? ?)?totals?|sum|summe|gesamt|average|avg|mean|median|overall|合计|合計|итого"
    r"|(?:total|overall|average) (?:passed|failed|correct|tests|cases|score|accuracy)|(?:pass|success) (?:rate|%)):?"
    r"|(?:passed|failed|correct|accuracy|score):"  # Without the colon, a verdict or a metric's name.
)
_UNIT = re.compile(r"[(\[](.*)[)\]]")
_RULE = re.compile(r"[:+]?-{3,}[-+]*:?")
_DASHES = re.compile(rf"[-–—]|{_RULE.pattern}")
_ROW_COUNT = re.compile(r"\(\d+ rows?\)|\d+ rows? in set\b.*")


def is_blank(cell: object) -> bool:
    return cell is None or (isinstance(cell, str) and not cell.strip())


def is_remark(line: str) -> bool:
    """A comment, a fence of Markdown, or what a database's shell prints around its rows."""
    line = line.strip()
    return line.startswith(("#", "```")) or bool(_RULE.fullmatch(line) or _ROW_COUNT.fullmatch(line))


def header_score(row: Sequence[Any], mapped: Collection[str]) -> tuple[int, int]:
    """How many cells are names that we know, and how many could be names at all."""
    texts = {cell.strip() for cell in row if isinstance(cell, str) and 0 < len(cell.strip()) <= cells.LONGEST_VALUE}
    wanted = _keys_in(tuple(mapped))
    known = [text for text in texts if column_names.fields_of(text) or column_names.key(text) in wanted]
    # A row of data can hold words such as "correct" and "error" too.
    weight = sum(1 if cells.verdict_of(text) else 2 for text in known if not text.endswith(":"))
    return (weight, sum(not cells.readings(text) for text in texts)) if len(texts) > 1 else (0, 0)


@lru_cache(maxsize=64)
def _keys_in(paths: tuple[str, ...]) -> set[str]:
    return {column_names.key(part) for path in paths for part in (path, *re.split(r"[.+\[]", path))}


def records(table: Table, lines: Iterable[Line], mapped: Collection[str]) -> Rows:
    filled = (line for line in lines if not _is_decoration(line[1]))
    start = list(islice(filled, HEADER_SEARCH_ROWS))
    if not start:
        return
    at = _header_index([row for _, row in start], mapped)
    position, header = start[at]
    if at:
        table.notes[f"The header is on {table.place(position)}."] = None
    body = start[at + 1 :]
    units = body.pop(0)[1] if body and _is_units(body[0][1]) else ()
    table.columns = columns = _column_names(table, header, units)
    for position, row in _without_totals(table, chain(body, filled)):
        if row[0] == header[0] and list(row) == list(header):  # Joined files repeat it.
            continue
        if len(row) != len(columns):
            _check_width(table, position, row, header)
        yield position, dict(zip(columns, row, strict=False))


def header_among(rows: Iterable[Sequence[Any]], mapped: Collection[str]) -> list[str]:
    filled = [row for row in rows if not _is_decoration(row)]
    return list(map(_name_in, filled[_header_index(filled, mapped)])) if filled else []


def _name_in(cell: object) -> str:
    return " ".join(cells.text_of(cell).replace("\ufeff", "").split())


def _header_index(rows: list[Sequence[Any]], mapped: Collection[str]) -> int:
    scores = [header_score(row, mapped) for row in rows]
    if max(scores)[0] > 1:
        return scores.index(max(scores))
    widths = [sum(not is_blank(cell) for cell in row) for row in rows]
    return next(at for at, width in enumerate(widths) if width * 3 >= max(widths) * 2)


def _is_decoration(row: Sequence[Any]) -> bool:
    """An empty row, one of dashes, or a remark."""
    if len(row) == 1 and is_remark(str(row[0])):
        return True
    return all(is_blank(cell) or (isinstance(cell, str) and _DASHES.fullmatch(cell.strip())) for cell in row)


def _is_units(row: Sequence[Any]) -> bool:
    words = [cells.word_of(cell) for cell in row if not cells.is_missing(cell)]
    is_unit = (
        _UNIT.fullmatch(word) or word in (*column_names.MILLISECONDS, "%", "$", "usd", "tokens") for word in words
    )
    return bool(words) and all(is_unit)


def _column_names(table: Table, header: Sequence[Any], units: Sequence[Any]) -> list[str]:
    columns: dict[str, None] = {}
    for number, cell in enumerate(header, 1):
        name = _name_in(cell) or f"column {number}"
        unit = cells.word_of(units[number - 1]).strip("()[]") if number <= len(units) else ""
        if (unit in column_names.MILLISECONDS and not column_names.unit_in(name)) or (
            unit == "%" and not column_names.is_percentage(name)
        ):
            name = f"{name} ({unit})"
        if name in columns:
            table.warnings[name] = f'two columns are named "{name}". The later one goes by "{name} {number}".'
            name = f"{name} {number}"
        columns[name] = None
    return list(columns)


def _check_width(table: Table, position: int, row: Sequence[Any], header: Sequence[Any]) -> None:
    if table.position != "line":
        return
    cause = f"has {plural(len(row), 'cell')}, and the header has {len(header)}"
    if not all(map(is_blank, row[len(header) :])):
        raise table.error(f"the row {cause}. Put quotes around a cell that holds the separator.", position)
    if not all(map(is_blank, header[len(row) :])):
        table.warnings.setdefault("short", f"{table.place(position)} {cause}. The last ones are taken to be empty.")


def _without_totals(table: Table, lines: Iterable[Line]) -> Iterator[Line]:
    """An eval may be called "sum", so a row counts as totals only if it also has gaps, or ends the table."""
    held: list[Line] = []
    previous: Sequence[Any] = ()
    for line in lines:
        if not (previous and _could_be_totals(line[1])):
            yield from held
            yield line
            held, previous = [], line[1]
        elif any(is_blank(cell) and not is_blank(above) for cell, above in zip(line[1], previous, strict=False)):
            _keep_figure(table, line[1])
            table.notes[f"Passed over the totals on {table.place(line[0])}."] = None
        else:
            held.append(line)
    for _, row in held:
        _keep_figure(table, row)
    if held:
        cause = f"{table.place(held[0][0])} looks like totals, so the table is taken to end above it"
        table.warnings["totals"] = f"{cause}, less {plural(len(held), 'row')}. If it is an eval, move it up."


def _keep_figure(table: Table, row: Sequence[Any]) -> None:
    label, *figures = (cell for cell in row if not is_blank(cell))
    if len(figures) == 1:
        table.state(cells.text_of(label).strip(" :"), figures[0])


def _could_be_totals(row: Sequence[Any]) -> bool:
    filled = (cell for cell in row if not is_blank(cell))
    if not _TOTAL.fullmatch(cells.word_of(next(filled))):
        return False
    return all(cells.readings(cell) or cells.spans_of(cell) or cells.is_missing(cell) for cell in filled)
