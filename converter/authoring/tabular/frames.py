"""A harness's data frame as pandas saves it: CSV, or records in JSON or JSON Lines."""

import ast
import re
import warnings
from collections.abc import Collection, Iterator
from typing import Any

from converter.authoring.ids import experiment_id
from converter.authoring.run import Run
from converter.authoring.tabular import cells, column_names, delimited
from converter.authoring.tabular.harness_csv import csv_header, csv_rows, decimal_mark
from converter.authoring.timestamps import undated
from converter.inputs import limits
from converter.inputs.source import Source
from evalpress.fields import Json, decoded, mapping

_LONGEST_LITERAL = 4 * limits.MB  # Python's parser needs a hundred times a text's size.
_INDEX = re.compile(r"|(?:unnamed: |column )\d+", re.IGNORECASE)


def columns(source: Source, known: Collection[str] = ()) -> list[str]:
    """For detection. Empty for a file that is no frame."""
    if source.suffix in delimited.SUFFIXES:
        return csv_header(source, known)
    first = source.peek
    return list(mapping(first[0] if isinstance(first, list) and first else first))


def rows(source: Source, known: Collection[str] = (), run: Run | None = None) -> Iterator[Json]:
    """Streams the rows, without their empty cells and pandas' index."""
    is_grid, is_array = source.suffix in delimited.SUFFIXES, source.head.lstrip().startswith("[")
    lines = csv_rows(source, known, run) if is_grid else source.json_items() if is_array else source.json_lines()
    for line, row in lines:
        if not isinstance(row, dict):
            raise source.error("this is not an object with named values, as each row must be.", line)
        source.at(line)
        yield {
            name: cell
            for name, cell in row.items()
            if cell not in (None, "") and cell == cell and not _INDEX.fullmatch(name)
        }


def literal(cell: Any) -> Any:
    """The list or object that a cell spells, in JSON or as Python prints it. Anything else stays as it is."""
    value = decoded(cell)
    if not isinstance(value, str) or not value.startswith(("[", "{")) or len(value) > _LONGEST_LITERAL:
        return value
    try:
        with warnings.catch_warnings(action="ignore"):
            parsed = ast.literal_eval(value)
    except (SyntaxError, ValueError, TypeError, MemoryError, RecursionError):
        return value
    return parsed if _is_json(parsed) else value


def _is_json(value: Any) -> bool:
    if isinstance(value, dict):
        return all(isinstance(name, str) and _is_json(item) for name, item in value.items())
    return all(map(_is_json, value)) if isinstance(value, list) else isinstance(value, str | int | float | None)


def grade(cell: Any, source: Source | None = None) -> Any:
    """A boolean, a number or a label. None if the cell says that there is no value.

    The rest of its `source` settles what `1,234` means.
    """
    if cells.is_missing(cell) or not isinstance(cell, str):
        return None if cells.is_missing(cell) else cell
    numbers = cells.readings(cell)
    if source and len(set(numbers.values())) > 1:
        if mark := source.survey(decimal_mark):
            return numbers[mark]
        cause = f'"{cell}" could be {numbers["."]:g} or {numbers[","]:g}'
        raise source.error(f"{cause}. Save the table with commas between its cells, and decimal points.")
    return {"true": True, "false": False}.get(cells.word_of(cell), numbers.get(".", numbers.get(",", cell)))


def names_runs(names: list[str]) -> bool:
    """Whether a column tells models or runs apart, as in frames that their owner has joined."""
    return any(not column_names.fields_of(name).isdisjoint(column_names.RUN_FIELDS) for name in names)


def named_after(source: Source, *configuration: str | None) -> str:
    """The experiment's id where only the file's name says what was run."""
    return experiment_id(undated(source.stem), *configuration)
