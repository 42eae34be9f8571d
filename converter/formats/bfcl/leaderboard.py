"""The leaderboard's tables, `score/data_*.csv`, which have a row for each model."""

from converter.authoring import Json, Run, Source, csv_header, csv_rows, experiment_id, frames, is_number

_OVERALL = "Overall Acc"
_OWN_COLUMNS = (
    "Relevance Detection",
    "Irrelevance Detection",
    "AST Summary",
    "Multi Turn Overall Acc",
    "Web Search Summary",
)
_KNOWN = ("Rank", "Model", _OVERALL, *_OWN_COLUMNS)


def is_table(source: Source) -> bool:
    header = csv_header(source, _KNOWN)
    starts = tuple(map(str.title, _OWN_COLUMNS))
    return {"Rank", "Model"} <= set(header) and any(name.title().startswith(starts) for name in header)


def tables_in(folder: Source) -> list[Source]:
    return list(filter(is_table, folder.children("data_*.csv")))


def convert_tables(source: Source, run: Run) -> None:
    """The table with the overall accuracy sums up the others, and stands where two have a column of one name."""
    tables = {table.path: table for table in (*tables_in(source.parent), source)}.values()
    by_model: dict[str, dict[str, Json]] = {}
    for table in sorted(tables, key=lambda table: _OVERALL not in csv_header(table, _KNOWN)):
        for line, row in csv_rows(table, _KNOWN, run):
            totals = by_model.setdefault(row["Model"].strip(), {})
            for column, cell in row.items():
                if column not in ("Rank", "Model") and (total := _total(table, column, cell.strip())):
                    totals.setdefault(column, total)
                elif cell.endswith("%"):
                    raise table.error(f'"{cell}" is not a score such as 81.25%. Use the file as it was written.', line)
    for model, totals in by_model.items():
        run.snapshot(
            experiment_id=experiment_id("bfcl", model),
            agent="bfcl",
            model=model,
            reported={column: total["value"] for column, total in totals.items()},
            totals=totals.values(),
        )


def _total(table: Source, column: str, cell: str) -> Json | None:
    value = frames.grade(cell, table)
    if not is_number(value):
        return None
    if not cell.endswith("%"):
        return {"measure": column, "value": value}
    benchmark = None if column == _OVERALL else column
    return {"benchmark": benchmark, "measure": "accuracy", "value": value, "direction": "higher"}
