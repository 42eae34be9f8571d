"""The board: its first columns for a page, and all of them for the browser to choose from."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from evalpress import wording
from evalpress.browser_json import to_json
from evalpress.query.measure_names import RATES, label_of
from evalpress.query.ranking.board_table import BoardRow, board_of, scale_of
from evalpress.query.ranking.leaderboards import Leaderboards, Placing, Ranking, StepChoice
from evalpress.query.selection import SelectedExperiment, Selection
from site_builder.packs.pack_store import PackStore
from site_builder.page_addresses import benchmark_file, experiment_file, experiment_key, query
from site_builder.pages.shown_figures import RowName, names_of, step_text
from site_builder.pages.site import SiteModel

_FIRST_COLUMNS, _FIRST_ROWS = 8, 20
_MOST_MEASURES = 24
_LARGEST_FAMILY = 3


class Cell(NamedTuple):
    """The browser's board reads these in this order."""

    value: float
    text: str
    interval: str
    rank: int | None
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


def page_board(leaderboards: Leaderboards, benchmarks: Iterable[str]) -> PageBoard | None:
    """None if none of the benchmarks has a measure."""
    chosen = _in_board_order(leaderboards, filter(leaderboards.metric, benchmarks))
    if not chosen:
        return None
    board = board_of(leaderboards, chosen[:_FIRST_COLUMNS])
    by_claim = sorted(board.rows, key=lambda row: (_claim(row), _row_order(row)))
    ordered = sorted(by_claim[:_FIRST_ROWS], key=_row_order)
    rows = [
        PageRow(
            row.rank,
            name,
            step_text(row.step),
            wording.figure(row.mean, board.mean_metric.unit if board.mean_metric else ""),
            [
                _cell(leaderboards, ranking, each, row.step)
                for ranking, each in zip(board.columns, row.cells, strict=True)
            ],
        )
        for row, name in zip(ordered, names_of([row.title for row in ordered]), strict=True)
    ]
    columns = [_column(leaderboards, ranking) for ranking in board.columns]
    return PageBoard(columns, rows, any(row.mean is not None for row in board.rows), len(chosen), len(board.rows))


def in_reading_order(benchmarks: Iterable[str]) -> list[str]:
    """A large family, such as one suite's subjects, comes last: it would crowd out the rest."""
    families = {name: re.split(r"[-_/:]", name)[0] for name in benchmarks}
    sizes = Counter(families.values())
    return sorted(families, key=lambda name: (sizes[families[name]] > _LARGEST_FAMILY, name))


def _in_board_order(leaderboards: Leaderboards, benchmarks: Iterable[str]) -> list[str]:
    """Those that most models ran come first."""

    def models(name: str) -> int:
        return len({leaderboards.contenders[each.id].key for each in leaderboards.benchmarks[name]})

    return sorted(in_reading_order(benchmarks), key=models, reverse=True)


def add_board_packs(model: SiteModel, store: PackStore) -> dict[str, Any]:
    """One pack with each series at its last step, and one for each step."""
    leaderboards = model.leaderboards
    at_step: defaultdict[float | None, list[SelectedExperiment]] = defaultdict(list)
    for experiment in leaderboards.selection.experiments.values():
        at_step[leaderboards.contenders[experiment.id].step].append(experiment)
    steady = at_step.pop(None, [])
    with_series = {name for experiments in at_step.values() for each in experiments for name in each.measures}
    baselines = [each for each in steady if not with_series.isdisjoint(each.measures)]
    steps = []
    for step in sorted(step for step in at_step if step is not None and len(at_step) > 1):
        there = Leaderboards(Selection({each.id: each for each in (*at_step[step], *baselines)}), model.settings)
        steps.append((f"{step:.12g}", store.add(_board_json(there, step))))
    return {"pack": store.add(_board_json(leaderboards, "last")), "steps": steps}


def evidence_link(placing: Placing) -> str:
    """The experiment's page, narrowed to the benchmark where that is one of its tasks."""
    name, measure = placing.contender.experiment_id, placing.measure
    if not measure or measure.benchmark == name.rpartition("/")[0]:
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
    return min(cell.rank or 1 for cell in row.cells if cell)


def _row_order(row: BoardRow) -> tuple[float, ...]:
    """Rows without a rank gather under the first column that they have, so that a sparse board reads in blocks."""
    first, cell = next((place, cell) for place, cell in enumerate(row.cells) if cell)
    return (row.rank,) if row.rank else (math.inf, -sum(map(bool, row.cells)), first, cell.rank or 0)


def _board_json(leaderboards: Leaderboards, step: StepChoice) -> bytes:
    rankings = [
        leaderboards.ranking(benchmark, name, step)
        for benchmark in _in_board_order(leaderboards, leaderboards.benchmarks)
        if (headline := leaderboards.metric(benchmark))
        for name in dict.fromkeys([headline.name, *leaderboards.measure_names(benchmark)[:_MOST_MEASURES]])
    ]
    contenders = sorted(
        (each.contender for ranking in rankings for each in ranking.placings), key=lambda each: each.step or 0
    )
    latest = {each.key: each for each in contenders}
    places = {key: place for place, key in enumerate(latest)}
    names = names_of([each.title for each in latest.values()])

    def column(ranking: Ranking) -> dict[str, Any]:
        assert ranking.metric
        cells = [
            (places[each.contender.key], *cell)
            for each in ranking.placings
            if (cell := _cell(leaderboards, ranking, each, latest[each.contender.key].step))
        ]
        return {
            **_column(leaderboards, ranking)._asdict(),
            "fullKey": f"{ranking.benchmark}:{ranking.metric.name}",
            "scale": " ".join(scale_of(ranking)),
            "unit": ranking.metric.unit,
            "cells": cells,
        }

    rows = [(*name, step_text(each.step)) for name, each in zip(names, latest.values(), strict=True)]
    return to_json({"rows": rows, "columns": list(map(column, rankings))})


def _column(leaderboards: Leaderboards, ranking: Ranking) -> PageColumn:
    benchmark, metric = ranking.benchmark, ranking.metric
    assert metric
    key = benchmark if metric == leaderboards.metric(benchmark) else f"{benchmark}:{metric.name}"
    return PageColumn(key, ranking.title, label_of(metric.name), metric.sign, benchmark_file(benchmark))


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
        step_text(placing.contender.step) if placing.contender.step != row_step else "",
    )
    return Cell(
        measure.value,
        ranking.text(measure.value),
        ranking.interval_text(placing.interval) if placing.interval else "",
        placing.rank,
        mark_of(placing),
        ", ".join(filter(None, notes)),
        evidence_link(placing),
    )
