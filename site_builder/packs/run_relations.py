"""What the browser must know of runs before it loads them: which can be paired, and which came before."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from typing import Any

from evalpress.browser_json import to_json
from evalpress.query.measures.totals import reported_measures
from evalpress.store.snapshots import Snapshot
from site_builder.packs.pack_store import PackStore

_MOST_BITS = 2048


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
    evals: dict[str, int] = {}
    totals: dict[str, int] = {}
    for place, run in enumerate(oldest_first):
        ran, benchmarks = {row.id for row in run.rows}, {each.benchmark for each in reported_measures(run)}
        givers = {evals[name] for name in ran & evals.keys()}
        if givers or (benchmarks & totals.keys() and not (ran and evals)):
            unrun = sorted((evals.keys() & run.known_eval_ids) - ran) if run.completed_at is None else []
            givers = givers | {evals[name] for name in unrun} if ran else set(evals.values())
            found = {"evals": sorted(givers, reverse=True), "totals": sorted(set(totals.values()), reverse=True)}
            yield found | ({"unrun": store.add(to_json(unrun))} if unrun else {})
        else:
            yield None
        evals.update(dict.fromkeys(ran, place))
        totals.update(dict.fromkeys(benchmarks, place))
