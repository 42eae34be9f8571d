"""Which stored run an incoming one is, and whether it brings anything new. Roots, copies and branches go by this."""

import re
from collections.abc import Callable, Container, Iterable, Iterator
from difflib import SequenceMatcher
from typing import NamedTuple

from converter.pipeline.incoming_runs import IncomingRun
from converter.pipeline.stored_runs import AttemptKey, AttemptOutline, RunIndex, StoredRun
from evalpress.fields import Json, mappings
from evalpress.format.locators import is_same_but_for_masking
from evalpress.format.models import DeclaredSuite, Total
from evalpress.format.runs.names import shared_length
from evalpress.format.times import parse_time
from evalpress.format.validation import checked

_MOST_CORRECTED = 100
_MADE_FROM_A_QUESTION = re.compile(r"(.+)-[0-9a-f]{10}")


class Matches(NamedTuple):
    pairs: dict[IncomingRun, StoredRun]
    dissolved: list[StoredRun]
    """Stored runs whose attempts the incoming ones now hold between them."""


class Matcher:
    def __init__(self, index: RunIndex, claimed: Container[StoredRun], paths: Container[str | None]) -> None:
        """`claimed` are the runs of this conversion's earlier inputs, which come first if they have not moved.

        `paths` are the digests of all its inputs' paths.
        """
        self._index, self._claimed, self._paths = index, claimed, paths

    def match(self, incoming_runs: list[IncomingRun]) -> Matches:
        # The first row that finds a run decides. A run that none finds is another run.
        table: tuple[Callable[[IncomingRun], Iterable[StoredRun]], ...] = (
            self._same_id,
            self._same_content,
            self._same_experiment_and_start,
            self._same_attempts,
            self._same_path_and_start,
        )
        pairs: dict[IncomingRun, StoredRun] = {}
        taken: set[StoredRun] = set()
        for row in table:
            for incoming in (each for each in incoming_runs if each not in pairs):
                if stored := next((each for each in row(incoming) if each not in taken), None):
                    pairs[incoming] = stored
                    taken.add(stored)
        others = [each for each in self._read_otherwise(incoming_runs[0]) if each not in taken]
        others = others[:1] if not pairs and others and others[0].source.get("snapshots") == 1 else others
        others = [each for each in others if not pairs or each.source.get("snapshots", 1) > 1]
        unmatched = [each for each in incoming_runs if each not in pairs]
        if len(unmatched) == len(others) == 1:
            pairs[unmatched[0]] = others.pop()
        # A run and its retry can both be stored, if they were converted before retries were known.
        retried = (each for new in pairs if not new.is_copy for each in self._same_id(new) if each not in taken)
        return Matches(pairs, list(dict.fromkeys(each for each in (*others, *retried) if each.path)))

    def _same_id(self, new: IncomingRun) -> Iterator[StoredRun]:
        yield from self._index.find("id", new.key.id) if new.is_copy and new.key.id else ()
        for mark in new.key.harness:
            yield from self._index.find("harness", mark)

    def _same_content(self, new: IncomingRun) -> Iterator[StoredRun]:
        """Copied, moved, or read with other options."""
        key = new.key
        alike = [each for each in self._index.find("content", key.content, key.part) if _is_alike(new, each)]
        same_bytes = [each for each in self._index.find("file", key.file) if each.key.part == key.part]
        for candidates in () if key.finished else (alike, same_bytes):
            for old in sorted(candidates, key=lambda old: _distance(new, old)):
                is_rezoned = old in same_bytes and _differs_in(new, old, "timezone") and old.key.start
                is_timed = key.start is not None and key.start == old.key.start
                if is_timed or ((_has_date_of(new, old) or is_rezoned) and self._may_have_moved(new, old)):
                    yield old

    def _same_experiment_and_start(self, new: IncomingRun) -> Iterator[StoredRun]:
        """For a run that came in the results format without a key. Its copy may be masked, so no text is compared."""
        starts = filter(None, (new.stated_start, new.identity.labelling.guesses.get("date"))) if new.is_copy else ()
        found = (self._index.find("named", name, start) for start in starts for name in sorted(new.identity.ids))
        for old in (each for runs in found for each in runs if new.key.finished or each.key.finished):
            ours, theirs = new.identity.labelling.file, old.identity.labelling.file
            names = (ours.keys() & theirs.keys()) - {"benchmark"}
            if all(is_same_but_for_masking(ours[name], theirs[name]) for name in names):
                pairing = Pairing(new, old)
                if pairing.has_the_same_facts and (pairing.shared or not (len(new.attempts) and old.attempts)):
                    yield old

    def _same_attempts(self, new: IncomingRun) -> Iterator[StoredRun]:
        """Grown or edited. With the same start to the second, it may also have moved, or be an earlier copy."""
        key = new.key
        here = [old for old in self._at_its_path(new) if _has_date_of(new, old)]
        elsewhere = self._index.find("start", key.start, key.part) if key.start else []
        for old in sorted({*here, *elsewhere}, key=lambda old: _distance(new, old)):
            has_other_id = key.harness and old.key.harness and not (key.start and old in here)
            if _is_alike(new, old) and not has_other_id:
                pairing = Pairing(new, old)
                is_whole = not pairing.left_out or (old not in here and not pairing.added)
                if is_whole and pairing.agrees and (old.attempts or (old in here and _keeps_totals(new, old))):
                    yield old

    def _same_path_and_start(self, new: IncomingRun) -> Iterator[StoredRun]:
        """Even its model may have been corrected, if nothing else can have had this path."""
        is_sure = new.arrival.path.anchor == new.arrival.path.base and not new.key.harness
        for old in self._at_its_path(new) if new.key.start else ():
            is_only_run = is_sure and new.identity.source.get("snapshots") == old.source.get("snapshots") == 1
            if old.key.start == new.key.start and old.key.path and (is_only_run or _is_alike(new, old)):
                yield old

    def _read_otherwise(self, new: IncomingRun) -> list[StoredRun]:
        """What other options, or another reader, made of the same bytes."""
        found = []
        for old in [] if new.is_copy else self._index.find("file", new.key.file):
            changed = {
                name for name in ("options", "format", "converter") if old.source.get(name) != new.identity.source[name]
            }
            is_its = changed - {"converter"} or (changed and new.key.has_path_of(old.key))
            is_dated_apart = not new.own_start and not _has_date_of(new, old)
            if is_its and not is_dated_apart and self._may_have_moved(new, old) and old.holds_only_its_input:
                found.append(old)
        return sorted(found, key=lambda old: _distance(new, old))

    def _at_its_path(self, new: IncomingRun) -> list[StoredRun]:
        found = (each for mark in (new.key.path, new.key.name) if mark for each in self._index.find("path", mark))
        return [old for old in found if new.key.has_path_of(old.key) and old not in self._claimed]

    def _may_have_moved(self, new: IncomingRun, old: StoredRun) -> bool:
        """Two models can give the same bytes on a small eval. If both files are there, their names tell."""
        if old in self._claimed:
            return False
        if old.key.path and old.key.path == new.key.path:
            return True
        ours, theirs = new.identity.labelling, old.identity.labelling
        if new.is_copy and (new.key.twin or old.key.twin):
            return False
        if not new.is_copy and old.key.path and not self.is_still_there(new, old):
            return True
        is_renamed = old.key.path or old.key.name != new.key.name
        stated = {**ours.suggested, **({**ours.pattern, **ours.given} if is_renamed else {})}
        return all(
            value == theirs.labels.get(name, "" if name in ours.given else value) for name, value in stated.items()
        )

    def is_still_there(self, new: IncomingRun, old: StoredRun) -> bool:
        """Whether its file has stayed where it was. An input there that was not this run is another file."""
        is_taken_over = old.key.path in self._paths and old not in self._claimed
        return "path" in old.source and not is_taken_over and new.arrival.path.holds_too(old.source["path"])


class Pairing:
    """An incoming run's attempts beside a stored run's."""

    def __init__(self, new: IncomingRun, old: StoredRun) -> None:
        self._old, self._is_regraded = old, _is_regraded(new, old)
        stored = old.attempts
        outlines = new.outlines(old.numbers)
        added, left_out = outlines.keys() - stored.keys(), stored.keys() - outlines.keys()
        self.shared = [(stored[key], outlines[key]) for key in outlines.keys() & stored.keys()]
        self.adds_nothing = not added and all(
            {*now.attached} <= {*was.attached} and {*now.links} <= {*was.links} for was, now in self.shared
        )
        self.renamed: dict[AttemptKey, AttemptKey] = {}
        """The stored attempts of those whose ids come from a question that has been corrected."""
        if new.key.has_path_of(old.key) and len(left_out) <= min(len(self.shared), _MOST_CORRECTED):
            for key in sorted(left_out):
                alike = (each for each in sorted(added - self.renamed.keys()) if _is_corrected(key, each))
                if found := next((each for each in alike if self._agrees(stored[key], outlines[each])), None):
                    self.renamed[found] = key
        self.added, self.left_out = added - self.renamed.keys(), left_out.difference(self.renamed.values())

    @property
    def agrees(self) -> bool:
        return all(self._agrees(was, now) for was, now in self.shared)

    @property
    def has_the_same_facts(self) -> bool:
        """Without a look at any text."""
        compared = slice(self._is_regraded, 3)
        return all(was.facts[compared] == now.facts[compared] for was, now in self.shared)

    def _agrees(self, stored: AttemptOutline, incoming: AttemptOutline) -> bool:
        """An attempt that was converted too early may have gained its grade, its times and its answer."""
        was, now = stored.facts, incoming.facts
        is_open = was.verdict == "skipped" and (was.scores is None or now.verdict != "skipped")
        is_graded_alike = self._is_regraded or (was.verdict, was.scores) == (now.verdict, now.scores)
        is_timed_alike = was.duration == now.duration and len({was.start, now.start} - {None}) < 2
        is_alike = is_open or (is_graded_alike and is_timed_alike)
        return is_alike and self._old.answer_of(stored) in (None, incoming.answer)


def brings_news(new: IncomingRun, old: StoredRun) -> bool:
    """Whether the stored run is to be written anew. Its labels and its path follow without that."""
    key, source = new.key, new.identity.source
    if source.get("options", {}) != old.source.get("options", {}):
        return True
    has_since_ended = not new.declared.interrupted and old.snapshot.completed_at is None
    if key.finished or old.key.finished:
        return has_since_ended or not Pairing(new, old).adds_nothing
    if is_superseded(new, old):
        return not Pairing(new, old).adds_nothing
    if key.content == old.key.content:
        if new.is_copy:
            return not Pairing(new, old).adds_nothing or _is_read_better(new, old)
        return source["attempts"] > old.source.get("attempts", 0) or _is_read_better(new, old)
    has_moved_on = old.key.content in key.earlier or (not new.is_copy and key.has_path_of(old.key))
    if key.content in old.key.earlier and not has_moved_on:
        return new.is_copy and not Pairing(new, old).adds_nothing
    is_cut_short = new.declared.interrupted and old.snapshot.completed_at is not None
    is_shorter = len(new.attempts) < old.source.get("attempts", 0) and not has_moved_on
    is_later = source.get("revisedAt", "") > old.source.get("revisedAt", "~")
    return is_later or not ((is_cut_short or is_shorter) and Pairing(new, old).adds_nothing)


def is_superseded(new: IncomingRun, old: StoredRun) -> bool:
    """Whether the stored run was retried or graded again after this file was written."""
    source = new.identity.source
    is_read_alike = source.get("options") == old.source.get("options")
    return is_read_alike and bool(source.get("revisedAt", "~") < old.source.get("revisedAt", ""))


def has_other_date(new: IncomingRun, old: StoredRun) -> bool:
    """Whether the date in its path is now read as another."""
    return not new.own_start and None not in (new.key.date, old.key.date) and new.key.date != old.key.date


def _is_read_better(new: IncomingRun, old: StoredRun) -> bool:
    has_other_settings = new.key.settings not in (None, old.key.settings)
    return (
        has_other_settings
        or has_other_date(new, old)
        or (not new.is_copy and _totals(new) != old.snapshot.extras.get("totals"))
        or (not new.is_copy and _suites(new) != old.snapshot.extras.get("suites", []))
    )


def _suites(new: IncomingRun) -> list[Json]:
    return [checked(DeclaredSuite, suite, "Suite") for suite in new.declared.suites]


def _totals(new: IncomingRun) -> list[Json] | None:
    totals = new.declared.totals
    return None if totals is None else [checked(Total, total, "Total") for total in totals]


def _keeps_totals(new: IncomingRun, old: StoredRun) -> bool:
    """For a stored run without attempts: the input still has each of its figures."""
    now = {(each.get("benchmark"), each["measure"]): each["value"] for each in _totals(new) or ()}
    before = mappings(old.snapshot.extras.get("totals"))
    if new.is_copy or not now:
        return old.snapshot.reported.items() <= new.declared.reported.items() and not new.is_copy
    return all(now.get((each.get("benchmark"), each.get("measure"))) == each.get("value") for each in before)


def _is_alike(new: IncomingRun, old: StoredRun) -> bool:
    return new.key.part == old.key.part and len({new.key.settings, old.key.settings} - {None}) < 2


def _has_date_of(new: IncomingRun, old: StoredRun) -> bool:
    """A folder can gain or lose a date, as a backup does."""
    is_same_folder = old.key.path is None and bool({*old.key.markers} & {*new.key.markers}) and not new.own_start
    return (
        new.key.date == old.key.date or (not new.own_start and None in (new.key.date, old.key.date)) or is_same_folder
    )


def _differs_in(new: IncomingRun, old: StoredRun, *options: str) -> bool:
    ours, theirs = new.identity.source.get("options", {}), old.source.get("options", {})
    return any(ours.get(name) != theirs.get(name) for name in options)


def _is_regraded(new: IncomingRun, old: StoredRun) -> bool:
    return _differs_in(new, old, "metric", "passThreshold", "format")


def _is_corrected(was: AttemptKey, now: AttemptKey) -> bool:
    old, new = (_MADE_FROM_A_QUESTION.fullmatch(str(key[0])) for key in (was, now))
    return bool(old and new and was[1] == now[1] and SequenceMatcher(None, old[1], new[1]).ratio() > 0.8)


def _distance(new: IncomingRun, old: StoredRun) -> tuple[object, ...]:
    """Sorts the likeliest first."""
    ours, theirs = new.identity.labelling, old.identity.labelling
    dates = [parse_time(each) for each in (new.key.date, old.key.date) if each]
    endings = [str(source.get("path") or source.get("input"))[::-1] for source in (new.identity.source, old.source)]
    return (
        new.key.path != old.key.path,
        abs(dates[0] - dates[-1]).total_seconds() if dates else 0,
        ours.usual_id != theirs.usual_id,
        ours.folders.get("step") != theirs.folders.get("step"),
        -shared_length(endings),
        old.snapshot.recency,
    )
