"""Attempts and measures as Arrow tables, which pandas, Polars and DuckDB take as they are."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import accumulate
from typing import TYPE_CHECKING, Any

from evalpress import jsonio
from evalpress.fields import as_text
from evalpress.format.times import format_time
from evalpress.query.finding.conditions import Where
from evalpress.query.results import Results
from evalpress.query.selection import Selection, every_part, select_snapshot
from evalpress.reports.exports.attempt_export import SCORE_PREFIX, attempt_cells, attempt_columns
from evalpress.reports.exports.label_columns import label_columns
from evalpress.reports.exports.totals_export import TOTAL_COLUMNS, total_cells

if TYPE_CHECKING:
    from arro3.core import Array, Table

# Fixed, so that two exports can be joined even where one has measured nothing.
_KINDS: dict[str, type] = {
    "early_exit": bool,
    "tags": list,
    **dict.fromkeys(("attempt", "n", "input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens"), int),
    **dict.fromkeys(("duration_ms", "cost_usd", "estimated_cost_usd", "exam_score", "value", "stderr"), float),
}
_TIMES = ("started_at", "completed_at")


def attempts_table(source: Selection | Results, *, where: str | Sequence[str] = (), full: bool = False) -> "Table":
    """A row for each attempt of a selection, or of every run of `Results`. It has the columns of `evalpress export`."""
    wanted = Where.of([where] if isinstance(where, str) else where, source.snapshots)
    if isinstance(source, Selection):
        parts = [part for each in source.experiments.values() for part in each.parts]
    else:
        parts = [part for each in source.experiments.values() for part in every_part(each)]
    parts = list(map(wanted.part, parts))
    return arrow_table(attempt_columns(parts, full=full), attempt_cells(parts, full=full))


def measures_table(source: Selection | Results, *, where: str | Sequence[str] = ()) -> "Table":
    """A row for each measure, with its 95% interval in `low` and `high`. Of `Results`, each run has its own."""
    wanted = Where.of([where] if isinstance(where, str) else where, source.snapshots)
    runs = source.experiments.values() if isinstance(source, Selection) else map(select_snapshot, source.snapshots)
    cells = list(total_cells(filter(None, map(wanted.experiment, runs)), with_start=True, with_interval=True))
    return arrow_table([*TOTAL_COLUMNS, "low", "high", "started_at", *label_columns(cells)], cells)


def arrow_table(columns: Sequence[str], rows: Iterable[Mapping[str, Any]]) -> "Table":
    from arro3.core import Table

    values: dict[str, list[Any]] = {name: [] for name in columns}
    for row in rows:
        for name, column in values.items():
            column.append(row.get(name))
    return Table.from_pydict({jsonio.well_formed(name): _array(name, column) for name, column in values.items()})


def _array(name: str, values: list[Any]) -> "Array":
    from arro3.core import Array, DataType, list_array

    if name in _TIMES:
        return Array(list(map(_time, values)), DataType.string()).cast(DataType.timestamp("ms", tz="UTC"))
    kinds = set(map(type, values)) - {type(None)} or {float if name.startswith(SCORE_PREFIX) else _KINDS.get(name, str)}
    if kinds == {list} and all(type(item) is str for each in values for item in each or ()):
        offsets = Array([0, *accumulate(len(each or ()) for each in values)], DataType.int32())
        items = Array([jsonio.well_formed(item) for each in values for item in each or ()], DataType.string())
        return list_array(offsets, items)
    if kinds == {bool}:
        return Array(values, DataType.bool())
    if kinds <= {int, float} and all(type(each) is not int or abs(each) < 2**63 for each in values):
        is_whole = kinds == {int} and _KINDS.get(name) is not float and not name.startswith(SCORE_PREFIX)
        return Array(values, DataType.int64() if is_whole else DataType.float64())
    return Array(
        [None if each is None else jsonio.well_formed(as_text(each)) for each in values], DataType.large_string()
    )


def _time(value: str | None) -> str | None:
    try:
        return format_time(value) if value else None
    except ValueError:
        return None
