"""The board as a table for the terminal, and as Markdown, CSV, JSON and LaTeX."""

import io
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

from evalpress import jsonio, wording
from evalpress.errors import EvalpressError
from evalpress.query.ranking.board_columns import BoardColumn
from evalpress.query.ranking.board_table import Board, BoardRow
from evalpress.query.ranking.leaderboards import Placing
from evalpress.reports.exports.table_files import Cell, write_csv
from evalpress.reports.figure_style import FigureStyle
from evalpress.reports.json_summaries import placing_summary
from evalpress.reports.markdown_text import markdown_table, table_code_span
from evalpress.reports.tables import Column, short_name, table, visible_size
from evalpress.reports.text import INDENT, bold, dim, line, width, wrapped

BEST, _TIED, _PARTIAL, _EARLIER, _TOTAL = "*", "≈", "†", "‡", "§"
_LEGEND = {
    BEST: "the best",
    _TIED: "cannot be told from the best",
    _PARTIAL: "on fewer evals than others",
    _EARLIER: "at an earlier step",
    _TOTAL: "a reported total, without attempts",
}
_MOST_NAMED = 20
_ARROWS = {"higher": "", "lower": " ↓", "": " ?"}
_LATEX_SIGNS = {
    "\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "<": r"\textless{}",
    ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "]": "{]}", "*": "{*}", "·": r"$\cdot$", "–": "--",
    "↓": r"$\downarrow$", "±": r"$\pm$", "≈": r"$\approx$", "†": r"\dag{}", "‡": r"\ddag{}",
    "§": r"\S{}",
    **{sign: "\\" + sign for sign in "&%$#_{}"},
}  # fmt: skip
_LATEX = str.maketrans(_LATEX_SIGNS)


def row_title(title: str, step: float | None, *, is_best_step: bool = False) -> str:
    if step is None:
        return title
    number = wording.fixed(step, 0) if step % 1 == 0 else wording.number(step)
    return f"{title}, {'best ' * is_best_step}step {number}"


def marks_of(placing: Placing, row: BoardRow | None = None) -> str:
    is_earlier = row is not None and row.step is not None and placing.contender.step not in (row.step, None)
    marks = BEST * placing.is_best + _TIED * placing.is_tied + _PARTIAL * placing.is_partial
    return marks + _EARLIER * is_earlier + _TOTAL * placing.stands_in


def legend(marks: str) -> str:
    return "; ".join(f"{mark} {meaning}" for mark, meaning in _LEGEND.items() if mark in marks)


def with_names(board: Board, name: Callable[[str], str]) -> Board:
    """With other spellings of the users' text that its Markdown and LaTeX show."""

    def column(own: BoardColumn) -> BoardColumn:
        label = "" if own.ranking.measure_title == "" else name(own.ranking.label)
        ranking = replace(own.ranking, title=name(own.ranking.title), measure_title=label)
        return own._replace(ranking=ranking, across=own.across and name(own.across))

    return replace(
        board,
        columns=list(map(column, board.columns)),
        rows=[replace(row, title=name(row.title)) for row in board.rows],
        left_out=list(map(name, board.left_out)),
        below_top=list(map(name, board.below_top)),
    )


def left_out_notes(board: Board, name: Callable[[str], str] = line) -> list[str]:
    """Sentences that count and name the rows which the board lacks."""
    return [
        f"{wording.plural(len(titles), 'row')} {why}: {wording.some(list(map(name, titles)), _MOST_NAMED)}."
        for why, titles in (("without a figure here", board.left_out), ("below the top", board.below_top))
        if titles
    ]


def board_text(board: Board, style: FigureStyle) -> str:
    """Columns that the terminal has no room for follow in further tables."""
    first = [
        Column(_rows_heading(board), [line(_title(row)) for row in board.rows], is_text=True),
        Column("#", [str(row.rank or "") for row in board.rows]),
    ]
    figures = [Column("Mean", [_mean(board, row, style) for row in board.rows])] if _has_mean(board) else []
    for place, column in enumerate(board.columns):
        cells = [_cell(column, row, place, style, bold) for row in board.rows]
        figures.append(Column(_heading(board, column, style, short_name), cells, is_text=True))
    room = (width() if width() < 1000 else 160) - sum(map(_column_size, first))
    pages: list[list[Column]] = [[]]
    for figure in figures:
        if pages[-1] and sum(map(_column_size, (*pages[-1], figure))) > room:
            pages.append([])
        pages[-1].append(figure)
    tables = ["\n".join(table(first[1], first[0], *page, label=1)) for page in pages]
    notes = [dim(text) for note in board_notes(board, style, line) for text in wrapped(note, INDENT)]
    return "\n\n".join(filter(None, [*tables, "\n".join(notes)])) + "\n"


def board_markdown(board: Board, style: FigureStyle) -> str:
    def text(column: BoardColumn, row: BoardRow, place: int) -> str:
        return _cell(column, row, place, style, "**{}**".format, hidden=BEST)

    rows = board_rows(board, style, table_code_span, text)
    notes = " ".join(board_notes(board, style, table_code_span, hidden=BEST))
    return f"{markdown_table(next(rows), rows, text_columns=2)}\n\n{notes}\n"


def board_latex(board: Board, style: FigureStyle) -> str:
    def escaped(text: str) -> str:
        return line(text).translate(_LATEX)

    def text(column: BoardColumn, row: BoardRow, place: int) -> str:
        cell = escaped(_cell(column, row, place, style, "".join, hidden=BEST))
        return rf"\textbf{{{cell}}}" if (placing := row.cells[place]) and placing.is_best else cell

    head, *body = (" & ".join(cells) + r" \\" for cells in board_rows(board, style, escaped, text, escaped))
    columns = "rl" + "r" * (len(board.columns) + _has_mean(board))
    note = " ".join(["% Needs the package booktabs.", *board_notes(board, style, line, hidden=BEST)])
    lines = [note, rf"\begin{{tabular}}{{{columns}}}", r"\toprule", head, r"\midrule", *body, r"\bottomrule"]
    return "\n".join([*lines, r"\end{tabular}", ""])


def board_value(board: Board, style: FigureStyle) -> str:
    """Its one cell, for a sentence or a script."""
    if len(board.columns) > 1:
        titles = wording.some([each.title for each in board.columns])
        raise EvalpressError(f"--format value takes one column, and there are {titles}. Choose one with --column.")
    if len(board.rows) > 1:
        titles = wording.some(list(map(_title, board.rows)))
        raise EvalpressError(
            f"--format value takes one row, and there are {titles}. Choose one with --where, --experiment or --top 1."
        )
    (cell,) = filter(None, board.rows[0].cells)
    style = replace(style, error=style.error or "none")
    return " ".join(filter(None, style.figure(board.columns[0].ranking, cell))) + "\n"


def board_csv(board: Board, style: FigureStyle) -> str:
    _refuse_rounding(style)
    names = [":".join(each.metric[:2]) + ("" if each.across is None else f"@{each.across}") for each in board.columns]
    subject = "row" if board.rows_label in ("rank", "step", "mean") else board.rows_label
    columns = ["rank", subject, "step", *["mean"] * bool(board.mean_metric)]
    columns += [f"{name}{end}" for name in names for end in ("", " low", " high")]

    def cells(row: BoardRow) -> dict[str, Cell]:
        found: dict[str, Cell] = {"rank": row.rank, subject: row.title, "step": row.step, "mean": row.mean}
        for name, placing in zip(names, row.cells, strict=True):
            if placing and placing.measure:
                found[name] = placing.measure.value
                found[f"{name} low"], found[f"{name} high"] = placing.interval or (None, None)
        return found

    write_csv(columns, map(cells, board.rows), text := io.StringIO())
    return text.getvalue()


def board_json(board: Board, style: FigureStyle) -> str:
    _refuse_rounding(style)
    columns = [
        {
            "benchmark": each.metric.benchmark,
            "title": each.ranking.title,
            "measure": each.metric.name,
            "direction": each.metric.direction or None,
            "across": each.across,
        }
        for each in board.columns
    ]
    rows: list[dict[str, Any]] = [
        {
            **{name: getattr(row, name) for name in ("title", "model", "series", "step", "mean", "rank")},
            "isBestStep": row.is_best_step,
            "cells": [cell and placing_summary(cell) for cell in row.cells],
        }
        for row in board.rows
    ]
    found = {"columns": columns, "rows": rows, "leftOut": [*board.below_top, *board.left_out]}
    return jsonio.dumps(found, indent=True).decode() + "\n"


BOARD_FORMATS = {
    "table": board_text,
    "markdown": board_markdown,
    "csv": board_csv,
    "json": board_json,
    "latex": board_latex,
    "value": board_value,
}


def _refuse_rounding(style: FigureStyle) -> None:
    if style != FigureStyle():
        raise EvalpressError("CSV and JSON hold the figures unrounded. Leave out --percent, --decimals and --error.")


def board_rows(
    board: Board,
    style: FigureStyle,
    name: Callable[[str], str],
    cell: Callable[[BoardColumn, BoardRow, int], str],
    own: Callable[[str], str] = str,
) -> Iterator[list[str]]:
    """The headings first. `name` spells users' text, and `own` ours."""
    has_mean = _has_mean(board)
    subject = (own if board.rows_label == "model" else name)(_rows_heading(board))
    yield [
        own("#"),
        subject,
        *["Mean"] * has_mean,
        *(_heading(board, each, style, name, own) for each in board.columns),
    ]
    for row in board.rows:
        cells = (cell(column, row, place) for place, column in enumerate(board.columns))
        yield [str(row.rank or ""), name(_title(row)), *[own(_mean(board, row, style))] * has_mean, *cells]


def _title(row: BoardRow) -> str:
    return row_title(row.title, row.step, is_best_step=row.is_best_step)


def _rows_heading(board: Board) -> str:
    return board.rows_label[:1].upper() + board.rows_label[1:]


def _heading(
    board: Board, column: BoardColumn, style: FigureStyle, name: Callable[[str], str], own: Callable[[str], str] = str
) -> str:
    if column.across is None:
        return _figure_name(column, style, name, own)
    figure = "" if _is_one_pivot(board) else _figure_name(column, style, name, own) + own(" · ")
    return figure + name(column.across)


def _figure_name(
    column: BoardColumn, style: FigureStyle, name: Callable[[str], str], own: Callable[[str], str] = str
) -> str:
    ranking = column.ranking
    words = name(ranking.title if ranking.measure_title == "" else f"{ranking.title}: {ranking.label}")
    return words + own(" (%)" * style.is_percent(ranking) + _ARROWS[column.metric.direction])


def _is_one_pivot(board: Board) -> bool:
    """Its one benchmark is then named below it, and not in every heading."""
    return board.columns[0].across is not None and len({each.metric for each in board.columns}) == 1


def _cell(
    column: BoardColumn, row: BoardRow, place: int, style: FigureStyle, stress: Callable[[str], str], hidden: str = ""
) -> str:
    placing = row.cells[place]
    if not (placing and placing.measure):
        return wording.NOT_MEASURED
    value, error = style.figure(column.ranking, placing)
    marks = marks_of(placing, row).replace(hidden, "")
    return " ".join(filter(None, (stress(value) if placing.is_best else value, error, marks)))


def _has_mean(board: Board) -> bool:
    return any(row.mean is not None for row in board.rows)


def _mean(board: Board, row: BoardRow, style: FigureStyle) -> str:
    is_percent = all(style.is_percent(each.ranking) for each in board.columns)
    return style.value(row.mean, board.mean_metric, None, is_percent=is_percent) if board.mean_metric else ""


def board_notes(board: Board, style: FigureStyle, name: Callable[[str], str], hidden: str = "") -> list[str]:
    marks = "".join(marks_of(cell, row) for row in board.rows for cell in row.cells if cell).replace(hidden, "")
    directions = {each.metric.direction for each in board.columns}
    has_errors = any(
        style.figure(column.ranking, cell)[1]
        for row in board.rows
        for column, cell in zip(board.columns, row.cells, strict=True)
        if cell
    )
    key = [
        f"each cell is {_figure_name(board.columns[0], style, name)}" * _is_one_pivot(board),
        ("± is the standard error" if style.error == "se" else "95% intervals are in brackets") * has_errors,
        "the best is in bold" * bool(hidden),
        legend(marks),
        "↓ lower is better" * ("lower" in directions),
        "? not ranked, since it is not known which way is better" * ("" in directions),
    ]
    notes = ["; ".join(filter(None, key)) + "."] * any(key)
    basis = "the mean" if board.ranked_by is None else name(board.columns[board.ranked_by].title)
    if board.ranked_by is not None and len(board.columns) > 1 and any(row.rank for row in board.rows):
        notes.append(f"Ranks are by {basis}.")
    if board.mean_metric and any(all(row.cells) and row.mean is None for row in board.rows):
        notes.append("A row whose cells are of several steps has no mean.")
    if any(row.is_best_step for row in board.rows):
        notes.append("A best step was chosen by the figure that ranks it, which it therefore overstates.")
    return [each[:1].upper() + each[1:] for each in notes] + left_out_notes(board, name)


def _column_size(column: Column) -> int:
    return len(INDENT) + max(map(visible_size, (column.heading, *column.cells)))
