"""Which other runs are of the same experiment as a run, where ids cannot say.

An id depends on the run's neighbours, so a CI job's can be plainer than the same experiment's on the results branch.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from evalpress.format.locators import is_same_but_for_masking
from evalpress.format.runs.labels import DIGEST_START, Labelling, setting_digest
from evalpress.format.runs.names import names_of
from evalpress.store.snapshots import Snapshot

_NOT_TELLING = ("date", "repeat", "experiment")


class Baseline(NamedTuple):
    runs: list[Snapshot]
    """The newest first."""
    differs_in: Sequence[str] = ()
    """The labels in which they differ, where they only stand in for runs of its own."""


class Baselines:
    def __init__(self, history: Iterable[Snapshot], neighbours: Iterable[Snapshot] = ()) -> None:
        """`neighbours` were named together with the new runs, so an id that they once shared says nothing."""
        self._history = history = list(history)
        self._by_id: defaultdict[str, list[Snapshot]] = defaultdict(list)
        self._by_name: defaultdict[str, list[Snapshot]] = defaultdict(list)
        self._by_stated_name: defaultdict[str, list[Snapshot]] = defaultdict(list)
        for run in history:
            for name in run.identity.ids:
                self._by_id[name].append(run)
        for run in (*history, *neighbours):
            self._by_name[_name_alone(run.identity.labelling)].append(run)
            self._by_stated_name[_name_alone(_stated(run))].append(run)

    def of(self, new: Snapshot, own: Sequence[Snapshot] = (), *, only_earlier: bool = True) -> Baseline:
        """`own` are known to be of its experiment."""
        labelling, stated = new.identity.labelling, _stated(new)

        def newest_first(runs: Iterable[Snapshot]) -> list[Snapshot]:
            # A history may already hold the new run, which is not its own predecessor.
            found = (run for run in runs if run.start < new.start or not only_earlier)
            return sorted(found, key=lambda run: run.recency, reverse=True)

        alike = newest_first(self._by_name[_name_alone(labelling)])
        same = _one_experiment([run for run in alike if _are_one(labelling, run.identity.labelling)])
        namesakes = newest_first({run: None for name in sorted(new.identity.ids) for run in self._by_id[name]})
        namesakes = [run for run in namesakes if not _conflict(labelling, run.identity.labelling)]
        same = same or _one_experiment([run for run in namesakes if not _differing(new, run)])
        same = same or newest_first(run for run in self._history if _has_its_secret_in_the_clear(new, run))
        if own or same:
            runs = {run.recency: run for run in (*same, *own)}
            return Baseline([runs[key] for key in sorted(runs, reverse=True)])
        variants = newest_first(self._by_stated_name[_name_alone(stated)])
        others = _one_experiment([run for run in variants if _are_one(stated, _stated(run))] or namesakes)
        return Baseline(others, _differing(new, others[0]) if others else ())


def counterparts(base: Sequence[Snapshot], new: Sequence[Snapshot], apart_from: Collection[str]) -> dict[str, str]:
    """By new experiment, the one in `base` that agrees on every other label. Each has one run here."""

    def others(labelling: Labelling) -> Hashable:
        return frozenset(each for each in labelling.labels.items() if each[0] not in (*apart_from, *_NOT_TELLING))

    keys: list[Callable[[Snapshot], Hashable]] = [
        lambda run: (others(run.identity.labelling), run.identity.labelling.usual_id),
        lambda run: others(run.identity.labelling),
        lambda run: others(_stated(run)),  # The folders may suggest again what the user has said in a label.
    ]
    found: dict[str, str] = {}
    for key in keys:
        sides: defaultdict[Hashable, tuple[list[str], list[str]]] = defaultdict(lambda: ([], []))
        for side, (runs, taken) in enumerate(((base, set(found.values())), (new, set(found)))):
            for run in (each for each in runs if each.experiment_id not in taken):
                sides[key(run)][side].append(run.experiment_id)
        found |= {now[0]: was[0] for was, now in sides.values() if len(was) == len(now) == 1}
    return found


def _stated(run: Snapshot) -> Labelling:
    return replace(run.identity.labelling, folders={})


def _name_alone(labelling: Labelling) -> str:
    return names_of([labelling])[0].id


def _are_one(one: Labelling, other: Labelling) -> bool:
    """Whether one root would give them one id."""
    return one == other or len({name.id for name in names_of([one, other])}) == 1


def _one_experiment(newest_first: list[Snapshot]) -> list[Snapshot]:
    """A run that says little fits several experiments, whose runs must not be mixed."""
    return [run for run in newest_first if _are_one(newest_first[0].identity.labelling, run.identity.labelling)]


def _differing(one: Snapshot, other: Snapshot) -> list[str]:
    ours, theirs = one.identity.labelling, other.identity.labelling
    unknown = {*(ours.settings or ()), *(theirs.settings or ())} if None in (ours.settings, theirs.settings) else ()
    return sorted(
        name
        for name in {*ours.labels, *theirs.labels}.difference(_NOT_TELLING, unknown)
        if not is_same_but_for_masking(ours.labels.get(name, ""), theirs.labels.get(name, ""))
    )


def _has_its_secret_in_the_clear(new: Snapshot, old: Snapshot) -> bool:
    """A setting that is now known for a secret is stored as a digest, which a run from before lacks."""
    hidden = {name for name, value in new.labels.items() if value.startswith(DIGEST_START)}
    ours, theirs = new.identity.labelling.labels, old.identity.labelling.labels
    differing = _differing(new, old) if hidden else []
    return bool(differing) and all(
        name in hidden and setting_digest(theirs.get(name)) == ours[name] for name in differing
    )


def _conflict(one: Labelling, other: Labelling) -> bool:
    """A label that only one has is no conflict, unless its absence is known. Nor is one that the user has renamed."""
    if one.file.get("shots") != other.file.get("shots"):
        return True
    if not _are_one(*(Labelling("", settings=each.settings) for each in (one, other))):
        return True
    return any(
        not is_same_but_for_masking(one.labels[name], other.labels[name])
        and one.labels[name] != other.own.get(name)
        and other.labels[name] != one.own.get(name)
        for name in (one.labels.keys() & other.labels.keys()).difference(_NOT_TELLING)
    )
