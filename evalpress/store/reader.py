"""The one way to read results."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from evalpress.errors import EvalpressError, LocatorNotFoundError, SharedLocatorError
from evalpress.files import StrPath
from evalpress.format.locators import parse_locator
from evalpress.store.locator_search import find_attempts
from evalpress.store.snapshots import Attempt, Skipped, Snapshot, each_once


@dataclass(frozen=True)
class Experiment:
    id: str
    snapshots: list[Snapshot]
    """The newest first."""

    @property
    def group(self) -> str:
        return group_of(self.id)

    @property
    def known_eval_ids(self) -> set[str]:
        declared = {eval_id for snapshot in self.snapshots for eval_id in snapshot.known_eval_ids}
        return declared.union(row.id for snapshot in self.snapshots for row in snapshot.rows)

    def attempts(self) -> Iterator[Attempt]:
        """Of all its snapshots, each once: where one was carried, the newest copy stands."""
        return each_once(self.snapshots)


class Reader:
    """Snapshots by experiment. Only their headers are read until more is asked for."""

    def __init__(self, snapshots: Iterable[Snapshot], skipped_snapshots: Iterable[Skipped] = ()) -> None:
        self.snapshots = sorted(snapshots, key=lambda snapshot: snapshot.recency, reverse=True)
        """The newest first."""
        self.skipped_snapshots = list(skipped_snapshots)
        self.experiments = {
            name: Experiment(name, []) for name in sorted({snapshot.experiment_id for snapshot in self.snapshots})
        }
        for snapshot in self.snapshots:
            self.experiments[snapshot.experiment_id].snapshots.append(snapshot)

    @property
    def skipped(self) -> list[Skipped]:
        """All that cannot be read, single results included."""
        return self.skipped_snapshots + [skipped for snapshot in self.snapshots for skipped in snapshot.skipped]

    def attempts(self) -> Iterator[Attempt]:
        for experiment in self.experiments.values():
            yield from experiment.attempts()

    def find(self, locator: str) -> list[Attempt]:
        """The different attempts that a locator, an alias or a pasted link leads to: nearly always one or none."""
        return distinct_attempts(find_attempts(self.snapshots, parse_locator(locator)))

    def resolve(self, locator: str) -> Attempt:
        return only_attempt(locator, self.find(locator))


def nothing_readable(paths: Sequence[StrPath], skipped: Sequence[Skipped]) -> EvalpressError:
    """The error for paths without a snapshot, which says what they did hold."""
    found = "".join(f"\n  {item.path}: {item.reason}: {item.detail}" for item in skipped[:10])
    more = f"\n  and {len(skipped) - 10} more" if len(skipped) > 10 else ""
    advice = f" Found:{found}{more}" if found else " Convert a harness's output first, with `evalpress convert`."
    return EvalpressError(f"No readable results in {', '.join(map(str, paths))}.{advice}")


def distinct_attempts(newest_first: Iterable[Attempt]) -> list[Attempt]:
    """Of attempts with one locator: copies with the same experiment, eval and number are one."""
    distinct: dict[tuple[str, str, int], Attempt] = {}
    for attempt in newest_first:
        distinct.setdefault((attempt.experiment_id, attempt.id, attempt.attempt), attempt)
    return list(distinct.values())


def only_attempt(locator: str, found: Sequence[Attempt]) -> Attempt:
    locator = parse_locator(locator)
    if not found:
        raise LocatorNotFoundError(f"No attempt has the locator {locator}. Check that this is the root it came from.")
    if len(found) > 1:
        names = " and ".join(f'attempt {each.attempt} of "{each.id}" in {each.snapshot.path}' for each in found)
        advice = "Choose one with --experiment or --eval, or from Results.find()."
        raise SharedLocatorError(f"{locator} is shared by {names}. {advice}")
    return found[0]


def group_of(experiment_id: str) -> str:
    return experiment_id.rpartition("/")[0]
