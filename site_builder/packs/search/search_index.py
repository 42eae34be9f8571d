"""One run's search index: sorted keys, cut into shards, each key with the slots in which it is found.

A slot is one kind of text of one attempt: its place among the rows, times the number of kinds, plus the kind's place.
"""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from operator import sub

from evalpress.browser_json import to_json
from evalpress.query.finding.passages import KINDS, Passage
from site_builder.packs.pack_store import PackSeries, PackStore
from site_builder.packs.search.index_keys import keys_of, words_of

_SHARD_JSON_SIZE = 40_000


def add_search_index(attempts: Iterable[Sequence[Passage]], store: PackStore) -> str:
    """Returns the pack that names the shards, the first key of each, and the slots that have no keys."""
    slots_of_word: defaultdict[str, array[int]] = defaultdict(lambda: array("I"))
    unindexed = []
    for slot, text in _slots(attempts):
        if (words := words_of(text)) is None:
            unindexed.append(slot)
        for word in words or ():
            slots_of_word[word].append(slot)
    holders: defaultdict[str, list[array[int]]] = defaultdict(list)
    for word, word_slots in slots_of_word.items():
        for key in keys_of(word):
            holders[key].append(word_slots)
    series, first_keys = PackSeries(store, _SHARD_JSON_SIZE), []
    for key, found in sorted(holders.items()):
        slots = found[0] if len(found) == 1 else sorted(set(chain(*found)))
        steps = list(map(sub, slots, chain([0], slots)))
        if series.add(to_json([key, steps]))[1] == 0:
            first_keys.append(key)
    series.close()
    return store.add(to_json({"shards": series.names, "firstKeys": first_keys, "unindexed": unindexed}))


def _slots(attempts: Iterable[Sequence[Passage]]) -> Iterator[tuple[int, str]]:
    for place, passages in enumerate(attempts):
        for slot, kind in enumerate(KINDS, place * len(KINDS)):
            if text := "\n".join(passage.text for passage in passages if kind in passage.kinds):
                yield slot, text
