"""All of the board's columns, at every step, for the browser to choose from. `rankings/board_packs.js` reads them."""

import math
from collections.abc import Iterable
from typing import Any

from evalpress.browser_json import to_json
from evalpress.query.ranking.board_columns import in_board_order, scale_of
from evalpress.query.ranking.leaderboards import Leaderboards, Ranking, StepChoice
from evalpress.query.ranking.pivots import label_values, labels_by_experiment
from site_builder.packs.pack_store import PackStore
from site_builder.page_addresses import experiment_file
from site_builder.pages.rankings.board import evidence_fragment, mark_of, note_of, page_column
from site_builder.pages.shown_figures import names_of

_MOST_MEASURES = 24
_NO_SERIES_STEP = -math.inf


def add_board_packs(leaderboards: Leaderboards, store: PackStore) -> dict[str, Any]:
    """`pack` has the columns, with each series at its last step. `factors` are the labels that vary.

    A step's pack has only the benchmarks that were run at it. For the others, all steps share `stepless`.
    """
    labels = labels_by_experiment(leaderboards)
    values = {name: own for name, own in label_values(labels.values()).items() if name != "step"}
    factors = [name for name, own in values.items() if len(own) > 1]
    titles = {each.key: each.title for each in leaderboards.contenders.values()}
    rows = {key: place for place, key in enumerate(titles)}
    columns: list[tuple[str, str]] = []
    at_step: dict[float, list[int]] = {}
    for benchmark in in_board_order(leaderboards, leaderboards.benchmarks):
        headline, first = leaderboards.metric(benchmark), len(columns)
        assert headline
        names = dict.fromkeys([headline.name, *leaderboards.measure_names(benchmark)[:_MOST_MEASURES]])
        columns += [(benchmark, name) for name in names]
        for step in {leaderboards.contenders[each.id].step for each in leaderboards.benchmarks[benchmark]}:
            if step is not None:
                at_step.setdefault(step, []).extend(range(first, len(columns)))

    def owner(name: str) -> tuple[object, ...]:
        who, own = leaderboards.contenders[name], labels[name]
        return rows[who.key], experiment_file(name), who.step, {key: own[key] for key in factors if key in own}

    def pack(step: StepChoice, places: Iterable[int], store: PackStore, **more: object) -> str:
        owners: dict[str, int] = {}
        cells = [(at, *_cells(leaderboards, leaderboards.ranking(*columns[at], step), owners)) for at in places]
        return store.add(to_json({"owners": list(map(owner, owners)), "cells": cells, **more}))

    head = {
        "rows": list(map(list, names_of(list(titles.values())))),
        "columns": [_column(leaderboards, leaderboards.ranking(*each)) for each in columns],
        "values": list(values.items()),
    }
    steps = sorted({each.step for each in leaderboards.contenders.values() if each.step is not None})
    steps = steps if len(steps) > 1 else []
    return {
        "pack": pack("last", range(len(columns)), store, **head),
        "steps": store.share(lambda step, own: (f"{step:.12g}", pack(step, at_step.get(step, ()), own)), steps),
        "factors": factors,
    } | ({"stepless": pack(_NO_SERIES_STEP, range(len(columns)), store)} if steps else {})


def _column(leaderboards: Leaderboards, ranking: Ranking) -> dict[str, Any]:
    assert ranking.metric
    return page_column(leaderboards, ranking)._asdict() | {
        "fullKey": f"{ranking.benchmark}:{ranking.metric.name}",
        "scale": " ".join(scale_of(ranking)),
        "unit": ranking.metric.unit,
    }


def _cells(leaderboards: Leaderboards, ranking: Ranking, owners: dict[str, int]) -> tuple[object, ...]:
    """Its decimal places, then a list for each part of a cell, since like values compress best side by side."""
    cells = [
        (
            owners.setdefault(each.contender.experiment_id, len(owners)),
            each.measure.value,
            ranking.interval_text(each.interval) if each.interval else "",
            each.rank,
            mark_of(each),
            note_of(leaderboards, ranking, each),
            evidence_fragment(leaderboards, each),
        )
        for each in ranking.placings
        if each.measure
    ]
    return ranking.places, *zip(*cells, strict=True)
