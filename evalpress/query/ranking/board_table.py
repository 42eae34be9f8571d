"""The board: models by benchmarks, across groups and harnesses. `rankings/board_lines.js` keeps the same rules."""

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from evalpress import wording
from evalpress.errors import EvalpressError
from evalpress.query import stats
from evalpress.query.measures.headline import Metric
from evalpress.query.ranking.board_columns import (
    MEAN,
    BoardColumn,
    find_metric,
    find_metrics,
    mean_metric_of,
    separate_columns,
    usual_columns,
)
from evalpress.query.ranking.leaderboards import ROUNDING, ChosenSteps, Leaderboards, Placing, StepChoice
from evalpress.query.ranking.pivots import (
    NO_VALUE,
    LabelledCell,
    check_labels,
    label_values,
    labels_by_experiment,
    pivoted_rows,
)


@dataclass(frozen=True)
class BoardChoice:
    """What a reader asks of the board: the options of `evalpress board` that choose and order its cells."""

    columns: Sequence[str] = ()
    """Each is `BENCHMARK`, `BENCHMARK:MEASURE` or `SUITE/*`. None means every benchmark."""
    sort: str | None = None
    """A column, or `mean`. By default the mean, or else the first column."""
    step: StepChoice = "last"
    top: int | None = None
    rows: str | None = None
    across: str | None = None


@dataclass(frozen=True)
class BoardRow:
    title: str
    model: str | None
    series: str | None
    step: float | None
    """Of its latest cell. A benchmark that was last run at an earlier checkpoint has that in its own cell."""
    cells: Sequence[Placing | None]
    mean: float | None
    """Only if it has every column from one checkpoint, and those are on one scale."""
    rank: int | None = None
    """By the column that the board is sorted on."""
    is_best_step: bool = False
    """Its step was chosen for its result, which flatters it."""


@dataclass(frozen=True)
class Board:
    columns: Sequence[BoardColumn]
    rows: Sequence[BoardRow]
    mean_metric: Metric | None
    """None if the columns are not on one scale, or there is only one."""
    ranked_by: int | None = None
    """A column's place, or None for the mean."""
    rows_label: str = "model"
    left_out: Sequence[str] = field(default_factory=list)
    """The titles of the rows that have no figure in these columns."""
    below_top: Sequence[str] = field(default_factory=list)

    def merit(self, row: BoardRow) -> float | None:
        """What it is ranked by, with the better the greater."""
        if self.ranked_by is None:
            return None if row.mean is None or not self.mean_metric else row.mean * self.mean_metric.sign
        return _merit(self.columns[self.ranked_by], row.cells[self.ranked_by])


def board_of(leaderboards: Leaderboards, choice: BoardChoice) -> Board:
    names = choice.columns or usual_columns(leaderboards, leaderboards.benchmarks)
    metrics = list(dict.fromkeys(each for name in names for each in find_metrics(leaderboards, name)))
    if not metrics:
        return Board([], [], None)
    step: StepChoice | ChosenSteps = choice.step
    if step == "best":
        step = _best_steps(leaderboards, metrics, choice)
    elif step == "last" and "step" in (choice.rows, choice.across):
        step = "all"
    board = _plain(leaderboards, metrics, step)
    shown = {cell.contender.key for row in board.rows for cell in row.cells if cell}
    left_out = sorted({each.title for each in leaderboards.contenders.values() if each.key not in shown})
    if choice.rows or choice.across:
        board = _pivoted(board, leaderboards, choice.rows or "model", choice.across)
    board = _ranked(board, leaderboards, choice.sort)
    rows = [replace(row, is_best_step=_is_chosen(row, step)) for row in board.rows]
    top = len(rows) if choice.top is None else choice.top
    return replace(board, rows=rows[:top], left_out=left_out, below_top=[row.title for row in rows[top:]])


def separate_boards(leaderboards: Leaderboards, choice: BoardChoice) -> list[Board]:
    """One for each group of benchmarks that shares no row with the others, unless the columns or a sort are chosen."""
    groups = [] if choice.columns or choice.sort else separate_columns(leaderboards, leaderboards.benchmarks)
    if len(groups) < 2:
        return [board_of(leaderboards, choice)]
    boards = [board_of(leaderboards, replace(choice, columns=columns)) for columns in groups]
    on_none = sorted(set(boards[0].left_out).intersection(*(board.left_out for board in boards)))
    return [replace(board, left_out=on_none if board is boards[-1] else []) for board in boards]


def _plain(
    leaderboards: Leaderboards, metrics: Sequence[Metric], step: StepChoice | ChosenSteps, *, marks_ties: bool = True
) -> Board:
    columns = [BoardColumn(leaderboards.ranking(*each[:2], step, marks_ties=marks_ties), each) for each in metrics]
    cells: dict[object, dict[int, Placing]] = {}
    for place, column in enumerate(columns):
        for placing in (each for each in column.ranking.placings if each.measure):
            cells.setdefault((placing.contender.key, step == "all" and placing.contender.step), {})[place] = placing
    mean_metric = mean_metric_of(columns)
    return Board(columns, [_row(each, len(columns), mean_metric) for each in cells.values()], mean_metric)


def _pivoted(board: Board, leaderboards: Leaderboards, rows: str, across: str | None) -> Board:
    """The marks stay those of the whole benchmark."""
    labels = labels_by_experiment(leaderboards)
    values = label_values(labels.values())
    across = None if across == "benchmark" else across
    check_labels(rows, across, list(values))
    columns: list[BoardColumn] = []
    cells: list[LabelledCell] = []
    for column in board.columns:
        placings = [(each, labels[each.contender.experiment_id]) for each in column.ranking.placings if each.measure]
        for value in values[across] if across else [None]:
            if own := [each for each in placings if not across or each[1].get(across, NO_VALUE) == value]:
                cells += [LabelledCell(len(columns), *each) for each in own]
                columns.append(column._replace(across=value))
    mean_metric = mean_metric_of(columns)
    found = [
        replace(_row(own, len(columns), mean_metric), title=title)
        for title, own in pivoted_rows(cells, rows, across, list(values)).items()
    ]
    if "step" in (rows, across):
        found = [replace(row, step=None) for row in found]
    return Board(columns, found, mean_metric, rows_label=rows)


def _row(cells: Mapping[int, Placing], width: int, mean_metric: Metric | None) -> BoardRow:
    contenders = [each.contender for each in cells.values()]
    steps = {each.step for each in contenders}
    models, series = {each.model_title for each in contenders}, {each.series for each in contenders}
    latest = max(contenders, key=lambda each: each.step or 0)
    values = [each.measure.value for each in cells.values() if each.measure]
    return BoardRow(
        title=latest.title,
        model=latest.model if len(models) == 1 else None,
        series=latest.series if len(series - {None}) == 1 else None,
        step=latest.step,
        cells=[cells.get(place) for place in range(width)],
        mean=stats.mean(values) if mean_metric and len(values) == width and len(steps) == 1 else None,
    )


def _best_steps(leaderboards: Leaderboards, metrics: Sequence[Metric], choice: BoardChoice) -> ChosenSteps:
    """The earliest of equals. A series that the sort column lacks has none."""
    sort = choice.sort
    if choice.across and sort != MEAN:  # Every value across chooses by its own figure.
        sort = sort.rpartition("@")[0] or None if sort and "@" in sort else None
    board = _ranked(_plain(leaderboards, metrics, "all", marks_ties=False), leaderboards, sort)
    if board.ranked_by is not None and not (column := board.columns[board.ranked_by]).metric.sign:
        raise EvalpressError(
            f"{column.title} has no best step, since it is not known which way is better. "
            "Set groups.NAME.direction, or --sort by another column."
        )
    best: dict[tuple[str, str], float] = {}
    for row in sorted(board.rows, key=lambda row: (row.rank or 0, row.step or 0)):
        if row.rank and row.step is not None:
            best.setdefault(next(filter(None, row.cells)).contender.key, row.step)
    return best


def _is_chosen(row: BoardRow, step: StepChoice | ChosenSteps) -> bool:
    return isinstance(step, Mapping) and any(cell.contender.key in step for cell in row.cells if cell)


def _ranked(board: Board, leaderboards: Leaderboards, sort: str | None) -> Board:
    """Rows without a rank gather under the first column that they have, so that a sparse board reads in blocks."""
    if not board.rows:
        return board
    board = replace(board, ranked_by=_sort_column(board, leaderboards, sort))
    merits = [board.merit(row) for row in board.rows]
    known = sorted(-merit for merit in merits if merit is not None)
    rows = [
        replace(row, rank=None if merit is None else 1 + bisect_left(known, -merit - ROUNDING))
        for row, merit in zip(board.rows, merits, strict=True)
    ]

    def order(row: BoardRow) -> tuple[float, int, int, int, str, float]:
        first, cell = next((place, cell) for place, cell in enumerate(row.cells) if cell)
        filled = sum(map(bool, row.cells))
        return row.rank or len(rows) + 1, -filled, first, cell.rank or 0, row.title, row.step or 0

    return replace(board, rows=sorted(rows, key=order))


def _sort_column(board: Board, leaderboards: Leaderboards, sort: str | None) -> int | None:
    if sort is None:
        return None if any(row.mean is not None for row in board.rows) else 0
    if sort == MEAN and sort not in leaderboards.benchmarks:
        if not board.mean_metric:
            raise EvalpressError("These columns have no mean: it takes two or more that are on one scale.")
        return None
    for place, column in enumerate(board.columns):
        if column.across is not None and f"@{sort}".endswith(f"@{column.across}"):
            name = sort.removesuffix(column.across).removesuffix("@")
            if not name or find_metric(leaderboards, name) == column.metric:
                return place
    if values := list(dict.fromkeys(each.across for each in board.columns if each.across is not None)):
        raise EvalpressError(f'"{sort}" is not among the columns. Give one of {wording.some(values)}, or COLUMN@VALUE.')
    metrics = [each.metric for each in board.columns]
    if (metric := find_metric(leaderboards, sort)) not in metrics:
        raise EvalpressError(f'"{sort}" is not among the columns. Add it with --column.')
    return metrics.index(metric)


def _merit(column: BoardColumn, cell: Placing | None) -> float | None:
    return cell.measure.value * column.metric.sign if cell and cell.measure and column.metric.sign else None
