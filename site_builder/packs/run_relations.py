"""What the browser must know of runs before it loads them: which can be paired, and which came before."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import Any

from evalpress.browser_json import to_json
from evalpress.query.measures.totals import reported_measures
from evalpress.query.pools import pooled_with, rounds_of
from evalpress.store.snapshots import Snapshot
from site_builder.packs.pack_store import PackStore

_MOST_BITS = 2048
_Givers = dict[str, dict[str | None, int]]
"""For each eval or benchmark, the places of the runs that stand for it, by repeat."""


class BitSets:
    """Turns sets into short numbers that share a bit if the sets share a member.

    Members that are in the same sets take one bit. Past `_MOST_BITS` they double up, and a shared bit only suggests
    a shared member.
    """

    def __init__(self) -> None:
        self._places: dict[frozenset[Hashable], int] = {}

    def add(self, members: frozenset[Hashable]) -> int:
        """Returns its place in `hexadecimal()`."""
        return self._places.setdefault(members, len(self._places))

    def hexadecimal(self) -> list[str]:
        holders: defaultdict[Hashable, list[int]] = defaultdict(list)
        for members, place in self._places.items():
            for member in members:
                holders[member].append(place)
        numbers = [0] * len(self._places)
        for bit, places in enumerate(sorted(set(map(tuple, holders.values())))):
            for place in places:
                numbers[place] |= 1 << bit % _MOST_BITS
        return [f"{number:x}" for number in numbers]


def standings_before(oldest_first: Sequence[Snapshot], store: PackStore) -> Iterator[dict[str, Any] | None]:
    """For each run, the places of those that `standing_before` draws on. None where that leaves nothing to pair."""
    evals: _Givers = {}
    totals: _Givers = {}
    places = {run: place for place, run in enumerate(oldest_first)}
    for runs in rounds_of(oldest_first):
        yield from (_standing_before(run, evals, totals, store) for run in runs)
        for run in runs:
            for givers, names in zip((evals, totals), _evals_and_benchmarks(run), strict=True):
                givers.update({name: pooled_with(givers.get(name, {}), run, places[run]) for name in names})


def _standing_before(run: Snapshot, evals: _Givers, totals: _Givers, store: PackStore) -> dict[str, Any] | None:
    ran, benchmarks = _evals_and_benchmarks(run)
    if not (ran & evals.keys() or (benchmarks & totals.keys() and not (ran and evals))):
        return None
    unrun = sorted((evals.keys() & run.known_eval_ids) - ran) if run.completed_at is None else []
    wanted = (ran & evals.keys()).union(unrun) if ran else evals
    found = {"evals": _places(evals, wanted), "totals": _places(totals, totals)}
    return found | ({"unrun": store.add(to_json(unrun))} if unrun else {})


def _evals_and_benchmarks(run: Snapshot) -> tuple[set[str], set[str]]:
    return {row.id for row in run.rows}, {each.benchmark for each in reported_measures(run)}


def _places(givers: _Givers, names: Iterable[str]) -> list[int]:
    return sorted({place for name in names for place in givers[name].values()}, reverse=True)
