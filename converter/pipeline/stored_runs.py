"""The runs in the root, by each thing that one can be known by."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import cached_property
from typing import Any, NamedTuple

from converter.authoring.run import SOURCE_KEY
from evalpress import Snapshot
from evalpress.errors import CorruptFileError
from evalpress.fields import as_text, mapping
from evalpress.format.rows import row_of
from evalpress.format.runs.identity import Identity, Linking
from evalpress.format.runs.run_keys import RunKey
from evalpress.format.times import format_time
from evalpress.store.damage import damaged_files
from evalpress.store.snapshot_search import open_snapshot

AttemptKey = tuple[str, int]
Mark = tuple[object, ...]
"""One thing that a run can be known by."""
_COMPARED_CHARACTERS = 200


class Facts(NamedTuple):
    """Enough of an attempt to know it again."""

    verdict: str
    duration: float
    start: int | None
    scores: int | None
    """Only where there is no verdict to go by."""


def facts_of(record: Mapping[str, Any]) -> Facts:
    start, verdict = record.get("startedAt"), record["verdict"]
    scores = row_of(record, "").scores if verdict == "skipped" else ()
    moment = hash(str(start)[:19].replace(" ", "T")) if start else None
    return Facts(verdict, record.get("durationMs") or 0, moment, hash(scores) if scores else None)


def answer_in(record: Mapping[str, Any], events: Iterable[Any] | None) -> int | None:
    """A hash of the answer that was scored, or else of the last thing that the model said."""
    said = (dict(event) for event in reversed(list(events or ())))
    answer = mapping(record.get("evalpress")).get("answer")
    if answer is None:
        answer = next((each.get("text") for each in said if each.get("role") == "assistant"), None)
    return None if answer is None else hash(as_text(answer)[:_COMPARED_CHARACTERS])


class AttemptOutline(NamedTuple):
    """What must outlive a stored attempt's replacement."""

    folder: str
    links: tuple[str, ...]
    """Its locator, and then its aliases."""
    facts: Facts
    attached: tuple[str, ...]
    answer: int | None = None
    """A stored attempt's is read only when it is asked for."""


@dataclass(eq=False)
class StoredRun:
    snapshot: Snapshot
    path: str | None
    """Relative to the root, or absolute for a kept run. None for a run of another root, which is only looked at."""
    identity: Identity
    """As this conversion will leave it."""
    numbers: dict[tuple[str, str], int] = field(default_factory=dict)
    """By eval and the harness's name for the try. Filled in with `attempts`."""

    @classmethod
    def of(cls, snapshot: Snapshot, path: str | None) -> "StoredRun":
        """Lets go of the known ids, which can be millions and are seldom needed again."""
        header = {key: value for key, value in snapshot.record.items() if key != "knownEvalIds"}
        light = Snapshot(snapshot.path, header)
        return cls(light, path, light.identity)

    @property
    def key(self) -> RunKey:
        return self.identity.key

    @property
    def source(self) -> Mapping[str, Any]:
        return self.identity.source

    def known_eval_ids(self) -> list[str]:
        try:
            return open_snapshot(self.snapshot.path).known_eval_ids
        except CorruptFileError:  # Its header is what is being mended.
            return []

    @cached_property
    def damage(self) -> set[str]:
        return damaged_files(self.snapshot) if self.path else set()

    @cached_property
    def attempts(self) -> dict[AttemptKey, AttemptOutline]:
        outlines = {}
        for each in self.snapshot.iter_attempts():
            attached = tuple(each.extras.get("attached") or ())
            links = (each.locator, *(each.extras.get("aliases") or ()))
            outlines[each.id, each.attempt] = AttemptOutline(each.folder, links, facts_of(each.record), attached)
            if isinstance(key := each.extras.get(SOURCE_KEY), str):
                self.numbers[each.id, key] = each.attempt
        return outlines

    def answer_of(self, outline: AttemptOutline) -> int | None:
        with suppress(CorruptFileError, TypeError, ValueError):
            if attempt := self.snapshot.attempt_in(outline.folder):
                return answer_in(attempt.record, None if "events" in outline.attached else attempt.events())
        return None

    @property
    def holds_only_its_input(self) -> bool:
        """Whether no other file and no program gave it attempts."""
        return not self.source.get("isMerged") and len(self.attempts) <= self.source.get("attempts", 0)

    def forget_attempts(self) -> None:
        self.__dict__.pop("attempts", None)
        self.__dict__.pop("damage", None)
        self.numbers = {}


class RunIndex:
    def __init__(self, runs: Iterable[StoredRun]) -> None:
        self._by_mark: dict[Mark, dict[StoredRun, None]] = defaultdict(dict)
        self.sought: set[Mark] = set()
        for run in runs:
            self.add(run)

    def __iter__(self) -> Iterator[StoredRun]:
        return iter(list(self._by_mark.get(("all",), ())))

    @property
    def marks(self) -> set[Mark]:
        """Of all runs that it has ever held."""
        return set(self._by_mark)

    def add(self, run: StoredRun) -> None:
        for mark in _marks(run):
            self._by_mark[mark][run] = None

    def remove(self, run: StoredRun) -> None:
        for mark in _marks(run):
            self._by_mark[mark].pop(run, None)

    def edit(self, run: StoredRun, identity: Identity) -> None:
        self.remove(run)
        run.identity = identity
        self.add(run)

    def find(self, *mark: object) -> list[StoredRun]:
        self.sought.add(mark)
        return list(self._by_mark.get(mark, ()))

    def linked_as(self, linking: Linking) -> list[StoredRun]:
        return self.find("link", linking.experiment_id, linking.started_at and format_time(linking.started_at))

    def free_start(self, experiment_id: str, start: datetime) -> datetime:
        """One at which no run of that experiment lies, and from which no run's locators come."""
        while any(self.find(kind, experiment_id, format_time(start)) for kind in ("link", "place")):
            start += timedelta(milliseconds=1)
        return start


def _marks(run: StoredRun) -> Iterator[Mark]:
    identity, key, snapshot = run.identity, run.key, run.snapshot
    yield from [("all",), ("id", key.id), ("file", key.file), ("path", key.path or key.name)]
    yield "start", key.start, key.part
    yield from (("harness", mark) for mark in key.harness)
    yield from (("content", mark, key.part) for mark in (key.content, *key.earlier))
    born = format_time(identity.linking.started_at)
    starts = {format_time(snapshot.true_start), identity.labelling.guesses.get("date")}
    yield from (("named", name, start) for name in identity.ids for start in starts)
    yield from [("place", snapshot.experiment_id, format_time(snapshot.start)), ("link", identity.linking[0], born)]
