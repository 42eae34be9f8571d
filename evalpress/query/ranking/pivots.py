"""The board's cells arranged by labels, as for model by engine. `rankings/board_pivot.js` does the same on the site."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from difflib import get_close_matches
from typing import NamedTuple

from evalpress import wording
from evalpress.errors import EvalpressError
from evalpress.query.ranking.leaderboards import Leaderboards, Placing

NO_VALUE = "(none)"
_NOT_FACTORS = ("benchmark", "date", "repeat", "experiment")


class LabelledCell(NamedTuple):
    column: int
    placing: Placing
    labels: Mapping[str, str]


def labels_by_experiment(leaderboards: Leaderboards) -> dict[str, dict[str, str]]:
    """A model goes by its title, so that its spellings stay one row."""
    return {
        name: {label: value for label, value in each.newest.labels.items() if label not in _NOT_FACTORS}
        | {"model": leaderboards.contenders[name].model_title}
        for name, each in leaderboards.selection.experiments.items()
    }


def label_values(labels: Iterable[Mapping[str, str]]) -> dict[str, list[str]]:
    """Each label's values with their numbers in order. The labels are in the order in which they split a row."""
    labels = list(labels)
    names = sorted({name for each in labels for name in each}, key=lambda name: (name != "model", name))
    return {name: sorted({each.get(name, NO_VALUE) for each in labels}, key=_naturally) for name in names}


def check_labels(rows: str, across: str | None, known: Sequence[str]) -> None:
    if rows == across:
        raise EvalpressError(f'"{rows}" cannot run both down and across. Give --rows another label.')
    for name in (name for name in (rows, across) if name and name not in known):
        if name == "benchmark":
            raise EvalpressError("Benchmarks are always the columns. Choose among them with --column.")
        near = get_close_matches(name, known, cutoff=0.6)
        advice = f"Did you mean {wording.some(near)}?" if near else f"Choose from {wording.some(known, 12)}."
        raise EvalpressError(f'No run has the label "{name}". {advice}')


def pivoted_rows(
    cells: Iterable[LabelledCell], rows: str, across: str | None, names: Sequence[str]
) -> dict[str, dict[int, Placing]]:
    """By title, then by column. Experiments that would share a cell are never averaged: their row is split.

    So is a row that would take one benchmark from one model and the next from another.
    """
    by_value: defaultdict[str, list[LabelledCell]] = defaultdict(list)
    for cell in cells:
        by_value[cell.labels.get(rows, NO_VALUE)].append(cell)
    found: defaultdict[str, dict[int, Placing]] = defaultdict(dict)
    for value, own in by_value.items():
        titles = [value] * len(own)
        details = {name: [f"{name}={each.labels.get(name, NO_VALUE)}" for each in own] for name in names}
        steps = details.pop("step", titles)
        row_titles = [each.placing.contender.title.removeprefix(f"{value} · ") for each in own]
        sides = [each.labels.get(across or "") for each in own]
        if len(set(zip(sides, details["model"], strict=True))) > len(set(sides)):
            titles = [f"{value} · {words}" for words in details["model"]]
        for detail in (*details.values(), row_titles, steps):
            finer = [
                title if words == value else f"{title} · {words}" for title, words in zip(titles, detail, strict=True)
            ]
            titles = finer if _places(own, finer) > _places(own, titles) else titles
        for title, cell in zip(titles, own, strict=True):
            found[title][cell.column] = cell.placing
    return found


def _places(cells: Sequence[LabelledCell], titles: Sequence[str]) -> int:
    return len({(title, cell.column) for title, cell in zip(titles, cells, strict=True)})


def _naturally(value: str) -> tuple[object, ...]:
    if re.fullmatch(r"-?\d+(\.\d+)?", value):
        return 0, float(value), value
    parts = re.split(r"(\d+)", value.lower())
    return 1 + (value == NO_VALUE), [int(part) if at % 2 else part for at, part in enumerate(parts)], value
