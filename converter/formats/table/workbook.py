"""Excel workbooks: each visible sheet is a table."""

import re
import warnings
import zipfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from decimal import Decimal
from functools import partial
from typing import Any

from converter.authoring import InputError, Rows, Source, Table, grid, limits, shortened, some

SUFFIXES = (".xlsx", ".xlsm")
_MERGED = re.compile(rb'mergeCell ref="([A-Z]{1,3}\d+:[A-Z]{1,3}\d+)"')
_LAST_ROW = 1 << 20


def is_workbook(source: Source) -> bool:
    if source.suffix in SUFFIXES or not source.magic.startswith(b"PK"):
        return source.suffix in SUFFIXES and bool(source.magic)
    return source.magic[30:].startswith((b"[Content_Types].xml", b"xl/", b"docProps/")) and b"xl/" in source.magic


def sheet_tables(source: Source, mapped: Collection[str], chosen: str | None) -> list[Table]:
    with _opened(source) as book:
        titles = [sheet.title for sheet in book.worksheets if chosen or sheet.sheet_state == "visible"]
    wanted = [title for title in titles if chosen is None or title.casefold() == chosen.casefold()]
    if not wanted:
        raise source.error(f'it has no sheet named "{chosen}". Give --sheet one of {some(titles, 20)}.')
    return [Table(source, partial(_read, mapped), "row", title, is_text=True, usual_mark=None) for title in wanted]


@contextmanager
def _opened(source: Source) -> Iterator[Any]:
    import openpyxl

    path = source.seekable_path()
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > limits.unpacked_allowance(path.stat().st_size):
                raise source.error(limits.BOMB)
        with path.open("rb") as file:
            with warnings.catch_warnings(action="ignore"):  # Of styles and extensions, which we do not read.
                book = openpyxl.load_workbook(file, read_only=True, data_only=True, keep_links=False)
            yield book
    except InputError:
        raise
    except Exception as error:  # openpyxl lets through whatever zipfile, zlib and the XML parser raise.
        said = shortened(str(error), 100)
        cause = f"the workbook is damaged, encrypted or not .xlsx ({said}). Save it again as .xlsx or CSV."
        raise source.error(cause) from error


def _read(mapped: Collection[str], table: Table) -> Rows:
    return grid.records(table, _lines(table), mapped)


def _lines(table: Table) -> Iterator[grid.Line]:
    with _opened(table.source) as book:
        sheet = book[table.sheet]
        sheet.reset_dimensions()  # Some programs state a size of one cell.
        merges = _merges(sheet)
        spread: dict[int, tuple[int, Any]] = {}
        rows = sheet.iter_rows()
        for number in range(1, _LAST_ROW + 1):
            with warnings.catch_warnings(action="ignore"):
                row = next(rows, None)
            if row is None:
                return
            values = [_value(cell) for cell in row]
            for column, last in merges.get(number, ()):
                spread[column] = (last, values[column] if column < len(values) else None)
            for column, (last, value) in spread.items():
                if number <= last:
                    values += [None] * (column + 1 - len(values))
                    values[column] = value
            yield number, values


def _merges(sheet: Any) -> dict[int, list[tuple[int, int]]]:
    """By first row, the column and last row of each merged range. Only its first cell holds its value."""
    from openpyxl.utils.cell import range_boundaries

    merges: dict[int, list[tuple[int, int]]] = {}
    with sheet._get_source() as xml:  # A streamed sheet does not list them.
        tail = b""
        while chunk := xml.read(limits.MB):
            for reference in _MERGED.findall(tail + chunk):
                column, first, _, last = (bound or 1 for bound in range_boundaries(reference.decode()))
                merges.setdefault(first, []).append((column - 1, last))
            tail = chunk[-50:]
    return merges


def _value(cell: Any) -> Any:
    """The number's format counts where it changes the meaning: 7 shown as 007, and 0.5 as 50%."""
    value = cell.value
    if isinstance(value, str):
        return re.sub(r"_x000D_\n?|\r\n?", "\n", value)
    if type(value) not in (int, float):
        return value
    shown_as = cell.number_format or ""
    if shown_as.endswith("%"):
        percent = f"{(Decimal(repr(value)) * 100).normalize():f}"
        return f"{percent}0%" if re.search(r"\.\d{3}$", percent) else f"{percent}%"  # Never to be taken for thousands.
    return f"{value:0{len(shown_as)}}" if type(value) is int and re.fullmatch("00+", shown_as) else value
