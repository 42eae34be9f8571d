"""The tables of a report's blocks: the terminal's words and figures, with links."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from evalpress import wording
from evalpress.commands.show import Shown
from evalpress.format.rows import brief
from evalpress.query.finding.breakdowns import slices_of, value_counts
from evalpress.query.finding.difficulty import EvalLine
from evalpress.query.finding.eval_table import EvalTable
from evalpress.query.ranking.board_table import Board
from evalpress.query.ranking.leaderboards import Leaderboards, StepChoice
from evalpress.reports.board_formats import BEST, board_notes, board_rows, marks_of
from evalpress.reports.breakdown_report import MOST_SLICES, count_columns, counted, slice_columns
from evalpress.reports.eval_report import evals_heading, said, telling_row, why_suspect
from evalpress.reports.figure_style import FigureStyle
from evalpress.reports.tables import MOST_LISTED, Column
from site_builder.pages.reports.evidence import Evidence, attempt_address


class BlockCell(NamedTuple):
    text: str
    link: str = ""
    detail: str = ""
    is_best: bool = False


class BlockTable(NamedTuple):
    title: str
    headings: Sequence[tuple[str, bool]]
    """Each with whether its column holds text, and not figures."""
    rows: Sequence[Sequence[BlockCell]]
    notes: Sequence[str] = ()


def board_table(leaderboards: Leaderboards, board: Board, style: FigureStyle, evidence: Evidence) -> BlockTable:
    headings, *lines = board_rows(board, style, str, lambda *_: "")
    rows = []
    for row, (rank, title, *rest) in zip(board.rows, lines, strict=True):
        cells = []
        for column, placing in zip(board.columns, row.cells, strict=True):
            if not (placing and placing.measure):
                cells.append(BlockCell(wording.NOT_MEASURED))
                continue
            value, error = style.figure(column.ranking, placing)
            link = evidence.of_figure(leaderboards, placing.contender.experiment_id, placing.measure)
            detail = f"{error} {marks_of(placing, row).replace(BEST, '')}".strip()
            cells.append(BlockCell(value, link, detail, placing.is_best))
        page = next(each.link for each in cells if each.link).partition("#")[0]
        mean = [BlockCell(rest[0], page if row.mean is not None else "")] * (len(rest) > len(cells))
        rows.append([BlockCell(rank), BlockCell(title, page), *mean, *cells])
    kinds = [(heading, place == 1) for place, heading in enumerate(headings)]
    return BlockTable("", kinds, rows, board_notes(board, style, str, hidden=BEST))


def evals_table(table: EvalTable, lines: Sequence[EvalLine], *, full: bool) -> BlockTable:
    shown = lines if full else lines[:MOST_LISTED]
    rows = [telling_row(each) for each in shown]
    columns = [
        Column("Eval", [each.key for each in shown], is_text=True),
        Column("Passed", [f"{each.passed} of {each.graded}" if each.graded else "" for each in shown]),
        Column("Suspect", [why_suspect(each, table) for each in shown], is_text=True),
        Column("Question", [brief(said(table.attempt_of(row), "input")) for row in rows], is_text=True),
    ]
    links = [attempt_address(row.locator) for row in rows]
    return table_of(evals_heading(table), columns, links, len(lines), linked=("Eval",))


def breakdown_tables(shown: Shown, step: StepChoice, evidence: Evidence, *, full: bool) -> Iterator[BlockTable]:
    leaderboards, field, most = shown.leaderboards, shown.field or "verdict", None if full else MOST_SLICES
    experiments = leaderboards.selection.experiments
    if shown.is_counted:
        found = counted(list(experiments), value_counts([list(it.attempts()) for it in experiments.values()], field))
        links = [evidence.of_attempts(experiments[name], field) for _, name, _ in found[:most]]
        yield table_of(f"By {field}", count_columns(field, found[:most], len(experiments) == 1), links, len(found))
        return
    for metric, group in groupby(slices_of(leaderboards, field, step), key=lambda each: each.metric):
        slices = list(group)
        links = [
            evidence.of_figure(leaderboards, each.experiment_id, each.measure, field) if each.measure else ""
            for each in slices[:most]
        ]
        title = f"{leaderboards.title_of(metric.benchmark)} by {field}"
        yield table_of(title, slice_columns(field, slices[:most]), links, len(slices))


def table_of(
    title: str, columns: Sequence[Column], links: Sequence[str], count: int, linked: Sequence[str] = ()
) -> BlockTable:
    """A row's figures lead to its link, as do the `linked` columns. `count` is of the rows before any were cut."""
    filled = [each for each in columns if any(each.cells)]
    rows = [
        [BlockCell(each.cells[at], link if not each.is_text or each.heading in linked else "") for each in filled]
        for at, link in enumerate(links)
    ]
    rest = [f"And {count - len(rows):,} more."] * (count > len(rows))
    return BlockTable(title, [(each.heading, each.is_text) for each in filled], rows, rest)
