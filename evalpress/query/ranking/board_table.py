"""The board: models by benchmarks, across groups and harnesses."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches

from evalpress import wording
from evalpress.errors import EvalpressError
from evalpress.query import stats
from evalpress.query.measure_names import is_usually_rate
from evalpress.query.measures.headline import Metric
from evalpress.query.ranking.leaderboards import Leaderboards, Placing, Ranking, StepChoice

MEAN = "mean"


@dataclass(frozen=True)
class BoardRow:
    title: str
    model: str | None
    series: str | None
    step: float | None
    """Of its latest cell. A benchmark that was last run at an earlier checkpoint has that in its own cell."""
    cells: Sequence[Placing | None]
    mean: float | None
    """Only if it has every column, and those are on one scale."""
    rank: int | None = None
    """By the column that the board is sorted on."""


@dataclass(frozen=True)
class Board:
    columns: Sequence[Ranking]
    rows: Sequence[BoardRow]
    mean_metric: Metric | None
    """None if the columns are not on one scale, or there is only one."""


def board_of(
    leaderboards: Leaderboards, columns: Sequence[str] = (), sort: str | None = None, step: StepChoice = "last"
) -> Board:
    """A column is `BENCHMARK` or `BENCHMARK:MEASURE`. `sort` is a column, or by default the mean or the first."""
    metrics = [find_metric(leaderboards, name) for name in columns] or list(
        filter(None, map(leaderboards.metric, leaderboards.benchmarks))
    )
    rankings = [leaderboards.ranking(each.benchmark, each.name, step) for each in dict.fromkeys(metrics)]
    cells: dict[object, list[Placing | None]] = {}
    for place, ranking in enumerate(rankings):
        for placing in (each for each in ranking.placings if each.measure):
            key = placing.contender.key, step == "all" and placing.contender.step
            cells.setdefault(key, [None] * len(rankings))[place] = placing
    mean_metric = _mean_metric(rankings)
    board = Board(rankings, [_row(each, has_mean=bool(mean_metric)) for each in cells.values()], mean_metric)
    return replace(board, rows=_sorted(board, leaderboards, sort)) if rankings else board


def find_metric(leaderboards: Leaderboards, column: str) -> Metric:
    """Either name may hold a colon of its own."""
    known = leaderboards.benchmarks
    splits = [(column, None), *((column[:at], column[at + 1 :]) for at, sign in enumerate(column) if sign == ":")]
    by_title = {leaderboards.title_of(each): each for each in known}
    splits += [(by_title[title], name) for title, name in splits if title in by_title]
    for benchmark, name in splits:
        if benchmark in known and (metric := leaderboards.metric(benchmark, name)):
            return metric
    if benchmark := next((each for each, _ in splits if each in known), ""):
        there = wording.some(leaderboards.measure_names(benchmark), 12) or "none"
        raise EvalpressError(f'"{column}" is not a measure of {benchmark}. It has {there}.')
    near = get_close_matches(column.partition(":")[0], known, cutoff=0.5)
    advice = f"Did you mean {wording.some(near)}?" if near else f"Choose from {wording.some(list(known))}."
    raise EvalpressError(f'No benchmark is called "{column}". {advice}')


def scale_of(ranking: Ranking) -> tuple[str, str]:
    """Equal for the columns that can be averaged."""
    assert ranking.metric
    values = [each.measure.value for each in ranking.placings if each.measure]
    _, name, direction, unit = ranking.metric
    if unit in ("rate", "fraction"):
        return "0 to 1", direction
    return "0 to 100" if is_usually_rate(name) and all(0 <= value <= 100 for value in values) else name, direction


def _mean_metric(rankings: Sequence[Ranking]) -> Metric | None:
    metrics = [each.metric for each in rankings if each.metric]
    if len(metrics) < 2 or len(set(map(scale_of, rankings))) > 1 or not metrics[0].direction:
        return None
    units = {each.unit for each in metrics}
    return Metric("", MEAN, metrics[0].direction, units.pop() if len(units) == 1 else "fraction")


def _row(cells: list[Placing | None], *, has_mean: bool) -> BoardRow:
    contender = max((each.contender for each in cells if each), key=lambda each: each.step or 0)
    values = [each.measure.value for each in cells if each and each.measure]
    mean = stats.mean(values) if has_mean and len(values) == len(cells) else None
    return BoardRow(contender.title, contender.model, contender.series, contender.step, cells, mean)


def _sorted(board: Board, leaderboards: Leaderboards, sort: str | None) -> list[BoardRow]:
    rows = sorted(board.rows, key=lambda row: (-sum(map(bool, row.cells)), row.title, row.step or 0))
    if sort == MEAN and sort not in leaderboards.benchmarks and not board.mean_metric:
        raise EvalpressError("These columns have no mean: it takes two or more that are on one scale.")
    if board.mean_metric and (sort == MEAN or (sort is None and any(row.mean is not None for row in rows))):
        merits = [None if row.mean is None else round(row.mean * board.mean_metric.sign, 12) for row in rows]
        ranks = [
            None if own is None else 1 + sum(other is not None and other > own for other in merits) for own in merits
        ]
    else:
        metrics = [each.metric for each in board.columns]
        if (metric := find_metric(leaderboards, sort) if sort else metrics[0]) not in metrics:
            raise EvalpressError(f'"{sort}" is not among the columns. Add it with --column.')
        ranks = [cell.rank if (cell := row.cells[metrics.index(metric)]) else None for row in rows]
    ranked = (replace(row, rank=rank) for row, rank in zip(rows, ranks, strict=True))
    return sorted(ranked, key=lambda row: row.rank or len(rows) + 1)
