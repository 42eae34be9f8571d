"""Runs that differ only in their `repeat` label are pooled, as further attempts at the same evals."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import takewhile
from typing import TypeVar

from evalpress.query.measures.totals import reported_measures
from evalpress.store.snapshots import Snapshot

T = TypeVar("T")


def newest_of(
    newest_first: Iterable[Snapshot], names_in: Callable[[Snapshot], set[str]]
) -> Iterator[tuple[Snapshot, set[str]]]:
    """Each run with those of its evals or benchmarks that no newer run supersedes. Another repeat does not."""
    seen: set[str] = set()
    by_repeat: defaultdict[str | None, set[str]] = defaultdict(set)
    for run in newest_first:
        names = names_in(run)
        yield run, names - by_repeat[None] - by_repeat[run.repeat] if run.repeat else names - seen
        seen |= names
        by_repeat[run.repeat] |= names


def pooled_with(pool: Mapping[str | None, T], run: Snapshot, result: T) -> dict[str | None, T]:
    """The same rule, a run at a time: one eval's or benchmark's results by repeat, the newest first."""
    others = {repeat: each for repeat, each in pool.items() if run.repeat and repeat not in (None, run.repeat)}
    return {run.repeat: result} | others


def rounds_of(oldest_first: Sequence[Snapshot]) -> list[list[Snapshot]]:
    """The runs that are one step of a history: a run without a repeat, or repeats until one of them is run again."""
    rounds: list[list[Snapshot]] = []
    covered: set[tuple[str, str]] = set()
    for run in oldest_first:
        own = {(run.repeat, name) for name in _subjects(run)} if run.repeat else set()
        if not (run.repeat and rounds and rounds[-1][0].repeat and covered.isdisjoint(own)):
            rounds.append([])
            covered = set()
        rounds[-1].append(run)
        covered |= own
    return rounds


def last_round(newest_first: Sequence[Snapshot]) -> list[Snapshot]:
    repeats = list(takewhile(lambda run: run.repeat, newest_first))
    return rounds_of(repeats[::-1])[-1][::-1] if repeats else list(newest_first[:1])


def _subjects(run: Snapshot) -> list[str]:
    return [row.id for row in run.rows] or [each.benchmark for each in reported_measures(run)]
