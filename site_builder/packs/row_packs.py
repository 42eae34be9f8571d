"""A snapshot's rows as packs of columns, from which the browser makes every list and comparison."""

import re
from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import Any, NamedTuple

from evalpress.browser_json import to_json
from evalpress.fields import Fields
from evalpress.format.rows import Row, start_as_line
from evalpress.query.figures import attempt_scores
from evalpress.query.finding.vocabulary import answer_of, meta_of, question_of, tools_of
from site_builder.packs.facets import Facets, choose_facets, facet_column, facets_of
from site_builder.packs.pack_store import PackStore

_ROWS_IN_A_PACK = 1500
_GLIMPSES_IN_A_PACK = 400
_GLIMPSE_LENGTH = 120
_DIGITS = re.compile(r"([0-9]+)")
_COLUMNS = [name for name in Row._fields if name not in ("scores", "aliases", "contest", "cluster")]


class ListPack(NamedTuple):
    name: str
    first_eval: str


class Listed(NamedTuple):
    """What lists know of an attempt besides its row."""

    facets: Facets
    glimpse: tuple[str, str]
    """The start of its question and of its answer."""


def natural_key(eval_id: str) -> bytes:
    """Puts `case-2` before `case-10`. The browser's `naturalKey` orders alike, hence UTF-16."""
    parts = _DIGITS.split(eval_id)
    parts[1::2] = [digits.zfill(12) for digits in parts[1::2]]
    return f"{''.join(parts)}\0{eval_id}".encode("utf-16-be", "surrogatepass")


def listed_of(record: Fields, events: Sequence[Fields] | None, tags: Sequence[str]) -> Listed:
    """All of it is masked. `events` is None where the attempt has a transcript that the site does not get."""
    facets = facets_of({**meta_of(record), "tool": tools_of(events), "tag": list(tags)})
    question = start_as_line(question_of(record, lambda: events), _GLIMPSE_LENGTH)
    answer = start_as_line(answer_of(record, lambda: events), _GLIMPSE_LENGTH)
    return Listed(facets | {"tool": None} if events is None else facets, (question, answer))


def add_list_packs(
    attempts: Sequence[tuple[Row, Listed]], flags: Mapping[str, Any], store: PackStore
) -> list[ListPack]:
    """`attempts` are in natural order. An eval's attempts share a pack, so that one pack answers for it."""
    batches: list[list[tuple[Row, Listed]]] = []
    evals = 0
    for _, tries in groupby(attempts, key=lambda each: each[0].id):
        if not batches or len(batches[-1]) >= _ROWS_IN_A_PACK:
            batches.append([])
        batches[-1].extend(tries)
        evals += 1
    names, withheld = choose_facets([each.facets for _, each in attempts], evals)
    settings = facets_of(flags)
    of_run = {
        "flags": {name: values for name, values in settings.items() if values},
        "withheld": [*withheld, *(name for name, values in settings.items() if not values)],
    }
    return [ListPack(store.add(to_json(_columns(each, names, store) | of_run)), each[0][0].id) for each in batches]


def _columns(attempts: list[tuple[Row, Listed]], facet_names: list[str], store: PackStore) -> dict[str, Any]:
    rows, listed = zip(*attempts, strict=True)
    facets, glimpses = zip(*listed, strict=True)
    columns = dict(zip(Row._fields, zip(*rows, strict=True), strict=True))
    names = [*_COLUMNS, "cluster"] if any(columns["cluster"]) else _COLUMNS
    return {name: columns[name] for name in names} | {
        "scores": [list(attempt_scores(row).items()) for row in rows],
        "facets": {name: facet_column(facets, name) for name in facet_names},
        "glimpses": _add_glimpses(glimpses, store),
    }


def _add_glimpses(glimpses: Sequence[tuple[str, str]], store: PackStore) -> dict[str, Any]:
    """In packs of their own, which load for the rows on screen."""
    has = [any(texts) for texts in zip(*glimpses, strict=True)]
    starts = range(0, len(glimpses) if any(has) else 0, _GLIMPSES_IN_A_PACK)
    packs = [store.add(to_json(glimpses[start : start + _GLIMPSES_IN_A_PACK])) for start in starts]
    return {"has": has, "size": _GLIMPSES_IN_A_PACK, "packs": packs}
