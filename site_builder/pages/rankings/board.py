"""The board's first columns and rows, which come with a page."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from evalpress import wording
from evalpress.query.measure_names import RATES
from evalpress.query.ranking.board_columns import OPENED, column_key, members_of, separate_columns
from evalpress.query.ranking.board_table import Board, BoardChoice, BoardRow, board_of
from evalpress.query.ranking.leaderboards import Leaderboards, Placing, Ranking
from site_builder.page_addresses import benchmark_file, experiment_file, experiment_key, query
from site_builder.pages.shown_figures import RowName, names_of, step_text

_FIRST_COLUMNS, _FIRST_ROWS, _MOST_TABLES = 8, 20, 12


class Cell(NamedTuple):
    text: str
    interval: str
    mark: str
    note: str
    link: str


class PageColumn(NamedTuple):
    key: str
    """As in `--column` and the URL."""
    title: str
    label: str
    sign: int
    link: str
    members: Sequence[str]
    """Of a suite, as keys."""
    opened: str
    """The address of the board of those."""


class PageRow(NamedTuple):
    rank: int | None
    name: RowName
    step: str
    mean: str
    cells: Sequence[Cell | None]


@dataclass(frozen=True)
class PageBoard:
    columns: Sequence[PageColumn]
    rows: Sequence[PageRow]
    has_mean: bool
    all_columns: int
    all_rows: int
    keys: Sequence[str]
    """Of all its columns. The mean and the ranks are over these, however few are shown."""
    left_out: Sequence[str]
    """The titles of the rows that have no figure in the columns shown."""


class PageBoards(NamedTuple):
    tables: Sequence[PageBoard]
    """One for each group of benchmarks that shares no row with the others."""
    more: int
    """How many benchmarks are in further groups."""


def page_boards(leaderboards: Leaderboards, benchmarks: Iterable[str]) -> PageBoards | None:
    """None if none of the benchmarks has a measure."""
    groups = separate_columns(leaderboards, benchmarks)
    boards = [board_of(leaderboards, BoardChoice(keys)) for keys in groups[:_MOST_TABLES]]
    if not boards:
        return None
    on_none = set(boards[0].left_out).intersection(*(board.left_out for board in boards))
    tables = [
        _page_board(leaderboards, replace(board, left_out=[*on_none] if board is boards[0] else []), keys)
        for board, keys in zip(boards, groups, strict=False)
    ]
    return PageBoards(tables, sum(map(len, groups[_MOST_TABLES:])))


def _page_board(leaderboards: Leaderboards, board: Board, keys: Sequence[str]) -> PageBoard:
    rankings = [each.ranking for each in board.columns[:_FIRST_COLUMNS]]
    seen = [row for row in board.rows if any(row.cells[:_FIRST_COLUMNS])]
    unseen = [row.title for row in board.rows if not any(row.cells[:_FIRST_COLUMNS])]
    leading = sorted(range(len(seen)), key=lambda place: _claim(seen[place]))[:_FIRST_ROWS]
    ordered = [seen[place] for place in sorted(leading)]
    rows = [
        PageRow(
            row.rank,
            name,
            step_text(row.step),
            wording.figure(row.mean, board.mean_metric.unit if board.mean_metric else ""),
            [_cell(leaderboards, ranking, each, row.step) for ranking, each in zip(rankings, row.cells, strict=False)],
        )
        for row, name in zip(ordered, names_of([row.title for row in ordered]), strict=True)
    ]
    columns = [page_column(leaderboards, ranking) for ranking in rankings]
    left_out = sorted([*board.left_out, *unseen])
    return PageBoard(columns, rows, board.ranked_by is None, len(keys), len(seen), keys, left_out)


def evidence_link(leaderboards: Leaderboards, placing: Placing) -> str:
    return experiment_file(placing.contender.experiment_id) + evidence_fragment(leaderboards, placing)


def evidence_fragment(leaderboards: Leaderboards, placing: Placing) -> str:
    """Narrows the experiment's page to the benchmark, where that is one of its tasks."""
    name, measure = placing.contender.experiment_id, placing.measure
    if not measure or measure.benchmark == name.rpartition("/")[0]:
        return ""
    if measure.source == "attempts":
        return "" if leaderboards.suite_of(measure.benchmark) else f"#/?{query(folder=measure.benchmark)}"
    return f"#total-{experiment_key(measure.benchmark)}"


def mark_of(placing: Placing) -> str:
    return "best" if placing.is_best else "tied" if placing.is_tied else ""


def _claim(row: BoardRow) -> float:
    """To one of the first rows. One that lacks some columns goes by its best, so that no column comes out empty."""
    if row.rank and all(row.cells):
        return row.rank
    return min(cell.rank or 1 for cell in row.cells[:_FIRST_COLUMNS] if cell)


def page_column(leaderboards: Leaderboards, ranking: Ranking) -> PageColumn:
    benchmark, metric = ranking.benchmark, ranking.metric
    assert metric
    key = column_key(leaderboards, metric)
    members = members_of(leaderboards, benchmark) if key == benchmark else []
    opened = f"#/?{query(column=benchmark + OPENED)}" if members else ""
    return PageColumn(key, ranking.title, ranking.label, metric.sign, benchmark_file(benchmark), members, opened)


def note_of(leaderboards: Leaderboards, ranking: Ranking, placing: Placing) -> str:
    measure, notes = placing.measure, []
    assert measure
    if measure.source == "attempts" and measure.name in RATES:
        experiment = leaderboards.selection.experiments[placing.contender.experiment_id]
        if (figures := experiment.benchmark_figures.get(ranking.benchmark)) and figures.reviews.corrected:
            notes.append(f"{figures.reviews.corrected:,} corrected")
    if placing.is_partial:
        notes.append(f"{measure.n:,} of {ranking.most_evals:,} evals")
    if placing.stands_in:
        notes.append(f"reported {leaderboards.label_of(measure.name)}")
    return ", ".join(notes)


def _cell(leaderboards: Leaderboards, ranking: Ranking, placing: Placing | None, row_step: float | None) -> Cell | None:
    if not (placing and placing.measure):
        return None
    step = step_text(placing.contender.step) if placing.contender.step != row_step else ""
    return Cell(
        ranking.text(placing.measure.value),
        ranking.interval_text(placing.interval) if placing.interval else "",
        mark_of(placing),
        ", ".join(filter(None, (note_of(leaderboards, ranking, placing), step))),
        evidence_link(leaderboards, placing),
    )
