"""The board as a table for the terminal, and as Markdown, CSV, JSON and LaTeX."""

import io
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

from evalpress import jsonio, wording
from evalpress.query.measure_names import label_of
from evalpress.query.ranking.board_table import Board, BoardRow
from evalpress.query.ranking.leaderboards import Placing, Ranking
from evalpress.reports.exports.table_files import Cell, write_csv
from evalpress.reports.json_summaries import placing_summary
from evalpress.reports.markdown_text import markdown_table, table_code_span
from evalpress.reports.tables import Column, short_name, table, visible_size
from evalpress.reports.text import INDENT, bold, dim, line, width, wrapped

_BEST, _TIED, _PARTIAL, _EARLIER = "*", "≈", "†", "‡"
_LEGEND = {
    _BEST: "the best",
    _TIED: "cannot be told from the best",
    _PARTIAL: "on fewer evals than others",
    _EARLIER: "at an earlier step",
}
_ARROWS = {"higher": "", "lower": " ↓", "": " ?"}
_LATEX_SIGNS = {
    "\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "<": r"\textless{}",
    ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "]": "{]}", "*": "{*}", "·": r"$\cdot$", "–": "--",
    "↓": r"$\downarrow$", "±": r"$\pm$", "≈": r"$\approx$", "†": r"\dag{}", "‡": r"\ddag{}",
    **{sign: "\\" + sign for sign in "&%$#_{}"},
}  # fmt: skip
_LATEX = str.maketrans(_LATEX_SIGNS)


def row_title(title: str, step: float | None) -> str:
    return (
        title if step is None else f"{title}, step {wording.fixed(step, 0) if step % 1 == 0 else wording.number(step)}"
    )


def marks_of(placing: Placing, row: BoardRow | None = None) -> str:
    is_earlier = row is not None and placing.contender.step != row.step
    return _BEST * placing.is_best + _TIED * placing.is_tied + _PARTIAL * placing.is_partial + _EARLIER * is_earlier


def legend(marks: str) -> str:
    return "; ".join(f"{mark} {meaning}" for mark, meaning in _LEGEND.items() if mark in marks)


def with_names(board: Board, name: Callable[[str], str]) -> Board:
    """With other spellings of the users' text that its Markdown and LaTeX show."""
    columns = [
        replace(each, title=name(each.title), metric=each.metric and each.metric._replace(name=name(each.metric.name)))
        for each in board.columns
    ]
    return replace(board, columns=columns, rows=[replace(row, title=name(row.title)) for row in board.rows])


def board_text(board: Board) -> str:
    """Columns that the terminal has no room for follow in further tables."""
    first = [
        Column("Model", [line(row_title(row.title, row.step)) for row in board.rows], is_text=True),
        Column("#", [str(row.rank or "") for row in board.rows]),
    ]
    figures = [Column("Mean", [_mean(board, row) for row in board.rows])] if board.mean_metric else []
    for place, ranking in enumerate(board.columns):
        cells = [_cell(ranking, row, place, bold) for row in board.rows]
        figures.append(Column(_heading(ranking, short_name), cells, is_text=True))
    room = (width() if width() < 1000 else 160) - sum(map(_column_size, first))
    pages: list[list[Column]] = [[]]
    for column in figures:
        if pages[-1] and sum(map(_column_size, (*pages[-1], column))) > room:
            pages.append([])
        pages[-1].append(column)
    tables = ["\n".join(table(first[1], first[0], *page, label=1)) for page in pages]
    return "\n\n".join([*tables, "\n".join(map(dim, wrapped(_note(board), INDENT)))]) + "\n"


def board_markdown(board: Board) -> str:
    def text(ranking: Ranking, row: BoardRow, place: int) -> str:
        return _cell(ranking, row, place, "**{}**".format, hidden=_BEST)

    rows = _rows(board, table_code_span, text)
    return f"{markdown_table(next(rows), rows, text_columns=2)}\n\n{_note(board, hidden=_BEST)}\n"


def board_latex(board: Board) -> str:
    def escaped(text: str) -> str:
        return line(text).translate(_LATEX)

    def text(ranking: Ranking, row: BoardRow, place: int) -> str:
        cell = escaped(_cell(ranking, row, place, "".join, hidden=_BEST))
        return rf"\textbf{{{cell}}}" if (placing := row.cells[place]) and placing.is_best else cell

    head, *body = (" & ".join(cells) + r" \\" for cells in _rows(board, escaped, text, escaped))
    columns = "rl" + "r" * (len(board.columns) + bool(board.mean_metric))
    note = f"% Needs the package booktabs. {_note(board, hidden=_BEST)}"
    lines = [note, rf"\begin{{tabular}}{{{columns}}}", r"\toprule", head, r"\midrule", *body, r"\bottomrule"]
    return "\n".join([*lines, r"\end{tabular}", ""])


def board_csv(board: Board) -> str:
    names = [f"{each.benchmark}:{each.metric.name}" for each in board.columns if each.metric]
    columns = ["rank", "model", "step", *["mean"] * bool(board.mean_metric)]
    columns += [f"{name}{end}" for name in names for end in ("", " low", " high")]

    def cells(row: BoardRow) -> dict[str, Cell]:
        found: dict[str, Cell] = {"rank": row.rank, "model": row.title, "step": row.step, "mean": row.mean}
        for name, placing in zip(names, row.cells, strict=True):
            if placing and placing.measure:
                found[name] = placing.measure.value
                found[f"{name} low"], found[f"{name} high"] = placing.interval or (None, None)
        return found

    write_csv(columns, map(cells, board.rows), text := io.StringIO())
    return text.getvalue()


def board_json(board: Board) -> str:
    columns = [
        {
            "benchmark": metric.benchmark,
            "title": each.title,
            "measure": metric.name,
            "direction": metric.direction or None,
        }
        for each in board.columns
        if (metric := each.metric)
    ]
    rows: list[dict[str, Any]] = [
        {**vars(row), "cells": [cell and placing_summary(cell) for cell in row.cells]} for row in board.rows
    ]
    return jsonio.dumps({"columns": columns, "rows": rows}, indent=True).decode() + "\n"


BOARD_FORMATS = {
    "table": board_text,
    "markdown": board_markdown,
    "csv": board_csv,
    "json": board_json,
    "latex": board_latex,
}


def _rows(
    board: Board,
    name: Callable[[str], str],
    cell: Callable[[Ranking, BoardRow, int], str],
    own: Callable[[str], str] = str,
) -> Iterator[list[str]]:
    """The headings first. `name` spells users' text, and `own` ours."""
    has_mean = bool(board.mean_metric)
    yield [own("#"), "Model", *["Mean"] * has_mean, *(_heading(each, name, own) for each in board.columns)]
    for row in board.rows:
        cells = (cell(ranking, row, place) for place, ranking in enumerate(board.columns))
        yield [str(row.rank or ""), name(row_title(row.title, row.step)), *[own(_mean(board, row))] * has_mean, *cells]


def _heading(ranking: Ranking, name: Callable[[str], str], own: Callable[[str], str] = str) -> str:
    assert ranking.metric
    return name(f"{ranking.title}: {label_of(ranking.metric.name)}") + own(_ARROWS[ranking.metric.direction])


def _cell(ranking: Ranking, row: BoardRow, place: int, stress: Callable[[str], str], hidden: str = "") -> str:
    placing = row.cells[place]
    if not (placing and placing.measure):
        return wording.NOT_MEASURED
    value, marks = ranking.text(placing.measure.value), marks_of(placing, row).replace(hidden, "")
    interval = placing.interval and f"({ranking.interval_text(placing.interval)})"
    return " ".join(filter(None, (stress(value) if placing.is_best else value, interval, marks)))


def _mean(board: Board, row: BoardRow) -> str:
    return wording.figure(row.mean, board.mean_metric.unit if board.mean_metric else "")


def _note(board: Board, hidden: str = "") -> str:
    marks = "".join(marks_of(cell, row) for row in board.rows for cell in row.cells if cell).replace(hidden, "")
    directions = {each.metric.direction for each in board.columns if each.metric}
    notes = [
        "95% intervals are in brackets",
        "the best is in bold" * bool(hidden),
        legend(marks),
        "↓ lower is better" * ("lower" in directions),
        "? not ranked, since it is not known which way is better" * ("" in directions),
    ]
    return "; ".join(filter(None, notes)) + "."


def _column_size(column: Column) -> int:
    return len(INDENT) + max(map(visible_size, (column.heading, *column.cells)))
