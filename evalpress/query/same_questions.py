"""Which evals of several runs are the same question. An id only suggests it: a harness may number a shuffled set."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import NamedTuple, TypeVar

from evalpress.format.rows import Row

T = TypeVar("T")


class Asked(NamedTuple):
    """An eval's digests. 0 means not known."""

    question: int
    target: int


Evals = Mapping[str, Asked]


class Match(NamedTuple):
    partners: dict[str, str]
    """For one run's evals, the other's that are the same question."""
    trusts_ids: bool


class EvalPairing(NamedTuple):
    """How a base's evals line up with a new run's. An eval's key is its id in the new run."""

    keys: dict[str, str]
    """For the base's evals whose id is not their key."""
    moved: int
    """How many are paired under another id."""
    unpaired: list[str]
    """The benchmarks whose ids mean nothing, and most of whose questions cannot be matched."""

    def key(self, base_id: str) -> str:
        return self.keys.get(base_id, base_id)

    def keyed(self, of_base: dict[str, T]) -> dict[str, T]:
        return {self.key(name): each for name, each in of_base.items()} if self.keys else of_base


def pairing_of(base: Mapping[str, Evals], new: Mapping[str, Evals]) -> EvalPairing:
    """Both are by benchmark."""
    keys, moved, unpaired = dict[str, str](), 0, []
    for benchmark in sorted(base.keys() & new.keys()):
        was, now = base[benchmark], new[benchmark]
        if was == now:
            continue
        partners, trusts_ids = match(was, now)
        if not trusts_ids and 2 * len(partners) < min(len(was), len(now)):
            unpaired.append(benchmark)
        taken, renamed = {*was, *now}, {name: other for name, other in partners.items() if name != other}
        keys |= renamed | {name: free_key(name, taken) for name in was if name in now and name not in partners}
        moved += len(renamed)
    return EvalPairing(keys, moved, unpaired)


def same_questions(runs: Iterable[Iterable[Row]]) -> list[dict[str, str]]:
    """For each run of one benchmark, a key for each eval's id. Evals with one key are the same question.

    A key is the id in the first run that has the question; where that is taken, with a number, as in `17 (2)`.
    Give it `asked_rows`, since `rows` lack the questions that are only in transcripts.
    """
    return keys_of(map(asked_in, runs))


def keys_of(runs: Iterable[Evals]) -> list[dict[str, str]]:
    known: list[tuple[Evals, dict[str, str]]] = []
    taken: set[str] = set()
    found = []
    for evals in runs:
        keys = next((keys for other, keys in known if other == evals), None)
        if keys is None:
            keys = _inherited_keys(evals, known)
            for name in (name for name in evals if name not in keys):
                keys[name] = free_key(name, taken)
            known.append((evals, keys))
        found.append(keys)
    return found


def free_key(name: str, taken: set[str]) -> str:
    key, number = name, 1
    while key in taken:
        key = f"{name} ({(number := number + 1)})"
    taken.add(key)
    return key


def asked_in(rows: Iterable[Row]) -> dict[str, Asked]:
    evals: dict[str, Asked] = {}
    for row in rows:
        question, target = evals.get(row.id, (0, 0))
        evals[row.id] = Asked(question or row.question, target or row.target)
    return evals


def match(one: Evals, other: Evals) -> Match:
    """By the question's text where that is unique, and then by id, unless the ids mean nothing. It is symmetric."""
    if one == other:
        return Match({name: name for name in one}, True)
    shared = [name for name in one if name in other]
    partners = _by_text(one, other, lambda each: each.target and each) | _by_text(
        one, other, lambda each: each.question
    )
    taken = set(partners.values())
    moved = sum(partners.get(name) != name and (name in partners or name in taken) for name in shared)
    trusts_ids = 2 * moved <= len(shared) and not _are_unrelated([(one[name], other[name]) for name in shared])
    if trusts_ids:  # Two evals may share a question, which an error hides in one of them.
        settled = {name for name in shared if len({one[name].question, other[name].question} - {0}) < 2}
        partners = {name: partner for name, partner in partners.items() if settled.isdisjoint((name, partner))}
        taken = set(partners.values())
    for name in shared:
        if name not in partners and name not in taken and (trusts_ids or (one[name] == other[name] and all(one[name]))):
            partners[name] = name
    return Match(partners, trusts_ids)


def _inherited_keys(evals: Evals, known: Sequence[tuple[Evals, dict[str, str]]]) -> dict[str, str]:
    keys: dict[str, str] = {}
    for other, theirs in known:
        if len(keys) == len(evals):
            break
        used, partners = set(keys.values()), match(evals, other).partners
        keys = {name: theirs[partner] for name, partner in partners.items() if theirs[partner] not in used} | keys
    return keys


def _by_text(one: Evals, other: Evals, text_of: Callable[[Asked], Hashable]) -> dict[str, str]:
    def unique(evals: Evals) -> dict[Hashable, str]:
        counts = Counter(map(text_of, evals.values()))
        return {
            text_of(each): name
            for name, each in evals.items()
            if each.question and text_of(each) and counts[text_of(each)] == 1
        }

    ours, theirs = unique(one), unique(other)
    return {name: theirs[text] for text, name in ours.items() if text in theirs}


def _are_unrelated(namesakes: Sequence[tuple[Asked, Asked]]) -> bool:
    """Most differ in both question and target. Of a few targets, such as yes and no, some agree by chance alone."""
    targets = [
        (one.target, other.target)
        for one, other in namesakes
        if one.target and other.target and not (one.question and one.question == other.question)
    ]
    if 2 * len(targets) <= len(namesakes):
        return False
    ours, theirs = (Counter(side) for side in zip(*targets, strict=True))
    differing_by_chance = len(targets) - sum(count * theirs[target] for target, count in ours.items()) / len(targets)
    return 2 * sum(one != other for one, other in targets) > differing_by_chance
