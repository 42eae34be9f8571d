"""The board: its first columns for a page, and all of them for the browser to choose from."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from evalpress import wording
from evalpress.browser_json import to_json
from evalpress.query.measure_names import RATES
from evalpress.query.ranking.board_columns import OPENED, in_board_order, members_of, scale_of, usual_columns
from evalpress.query.ranking.board_table import BoardChoice, BoardRow, board_of
from evalpress.query.ranking.leaderboards import Leaderboards, Placing, Ranking, StepChoice
from evalpress.query.ranking.pivots import label_values, labels_by_experiment
from site_builder.packs.pack_store import PackStore
from site_builder.page_addresses import benchmark_file, experiment_file, experiment_key, query
from site_builder.pages.shown_figures import RowName, names_of, step_text
from site_builder.pages.site import SiteModel

_FIRST_COLUMNS, _FIRST_ROWS = 8, 20
_MOST_MEASURES = 24


class Cell(NamedTuple):
    """The browser's board reads these in this order."""

    value: float
    text: str
    interval: str
    rank: int | None
    mark: str
    note: str
    link: str
    step: float | None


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


def page_board(leaderboards: Leaderboards, benchmarks: Iterable[str]) -> PageBoard | None:
    """None if none of the benchmarks has a measure."""
    keys = usual_columns(leaderboards, benchmarks)
    if not keys:
        return None
    board = board_of(leaderboards, BoardChoice(keys))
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
    columns = [_column(leaderboards, ranking) for ranking in rankings]
    left_out = sorted([*board.left_out, *unseen])
    return PageBoard(columns, rows, board.ranked_by is None, len(keys), len(seen), keys, left_out)


def add_board_packs(model: SiteModel, store: PackStore) -> dict[str, Any]:
    """One pack with each series at its last step, and one for each step. `factors` are the labels that vary."""
    leaderboards = model.leaderboards
    labels = labels_by_experiment(leaderboards)
    values = {name: own for name, own in label_values(labels.values()).items() if name != "step"}
    factors = [name for name, own in values.items() if len(own) > 1]
    labels = {owner: {name: own[name] for name in factors if name in own} for owner, own in labels.items()}
    steps = sorted({each.step for each in leaderboards.contenders.values() if each.step is not None})

    def pack(step: StepChoice) -> str:
        return store.add(to_json({**_board_data(leaderboards, step, labels), "values": list(values.items())}))

    at_steps = [(f"{step:.12g}", pack(step)) for step in steps if len(steps) > 1]
    return {"pack": pack("last"), "steps": at_steps, "factors": factors}


def evidence_link(leaderboards: Leaderboards, placing: Placing) -> str:
    """The experiment's page, narrowed to the benchmark where that is one of its tasks."""
    name, measure = placing.contender.experiment_id, placing.measure
    if not measure or measure.benchmark == name.rpartition("/")[0]:
        return experiment_file(name)
    if measure.source == "attempts" and leaderboards.suite_of(measure.benchmark):
        return experiment_file(name)
    if measure.source == "attempts":
        return f"{experiment_file(name)}#/?{query(folder=measure.benchmark)}"
    return f"{experiment_file(name)}#total-{experiment_key(measure.benchmark)}"


def mark_of(placing: Placing) -> str:
    return "best" if placing.is_best else "tied" if placing.is_tied else ""


def _claim(row: BoardRow) -> float:
    """To one of the first rows. One that lacks some columns goes by its best, so that no column comes out empty."""
    if row.rank and all(row.cells):
        return row.rank
    return min(cell.rank or 1 for cell in row.cells[:_FIRST_COLUMNS] if cell)


def _board_data(leaderboards: Leaderboards, step: StepChoice, labels: dict[str, dict[str, str]]) -> dict[str, Any]:
    rankings = [
        leaderboards.ranking(benchmark, name, step)
        for benchmark in in_board_order(leaderboards, leaderboards.benchmarks)
        if (headline := leaderboards.metric(benchmark))
        for name in dict.fromkeys([headline.name, *leaderboards.measure_names(benchmark)[:_MOST_MEASURES]])
    ]
    titles = {each.key: each.title for each in leaderboards.contenders.values()}
    places = {key: place for place, key in enumerate(titles)}
    label_sets: dict[tuple[tuple[str, str], ...], int] = {}

    def column(ranking: Ranking) -> dict[str, Any]:
        assert ranking.metric
        cells = [
            (places[who.key], *cell, label_sets.setdefault(tuple(labels[who.experiment_id].items()), len(label_sets)))
            for each in ranking.placings
            if (cell := _cell(leaderboards, ranking, each, (who := each.contender).step))
        ]
        return {
            **_column(leaderboards, ranking)._asdict(),
            "fullKey": f"{ranking.benchmark}:{ranking.metric.name}",
            "scale": " ".join(scale_of(ranking)),
            "unit": ranking.metric.unit,
            "cells": cells,
        }

    columns = list(map(column, rankings))
    rows = [list(name) for name in names_of(list(titles.values()))]
    return {"rows": rows, "columns": columns, "labels": list(map(dict, label_sets))}


def _column(leaderboards: Leaderboards, ranking: Ranking) -> PageColumn:
    benchmark, metric = ranking.benchmark, ranking.metric
    assert metric
    key = benchmark if metric == leaderboards.metric(benchmark) else f"{benchmark}:{metric.name}"
    members = members_of(leaderboards, benchmark) if key == benchmark else []
    opened = f"#/?{query(column=benchmark + OPENED)}" if members else ""
    return PageColumn(key, ranking.title, ranking.label, metric.sign, benchmark_file(benchmark), members, opened)


def _cell(leaderboards: Leaderboards, ranking: Ranking, placing: Placing | None, row_step: float | None) -> Cell | None:
    if not (placing and (measure := placing.measure)):
        return None
    figures = leaderboards.selection.experiments[placing.contender.experiment_id].benchmark_figures.get(
        ranking.benchmark
    )
    corrected = figures.reviews.corrected if figures and measure.name in RATES and measure.source == "attempts" else 0
    notes = (
        f"{corrected:,} corrected" if corrected else "",
        f"{measure.n:,} of {ranking.most_evals:,} evals" if placing.is_partial else "",
        f"reported {leaderboards.label_of(measure.name)}" if placing.stands_in else "",
        step_text(placing.contender.step) if placing.contender.step != row_step else "",
    )
    return Cell(
        measure.value,
        ranking.text(measure.value),
        ranking.interval_text(placing.interval) if placing.interval else "",
        placing.rank,
        mark_of(placing),
        ", ".join(filter(None, notes)),
        evidence_link(leaderboards, placing),
        placing.contender.step,
    )
