"""Puts the incoming runs of one input into the root: new, in place of an earlier conversion, or not at all."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import NamedTuple, Protocol

from converter.authoring.options import flags_in
from converter.pipeline.attempt_links import Orphans
from converter.pipeline.conversion_report import Action
from converter.pipeline.faults.repairs import HeadlessRuns, can_mend
from converter.pipeline.incoming_runs import IncomingRun
from converter.pipeline.released_links import Released, as_released
from converter.pipeline.same_run import Matcher, brings_news, has_other_date, is_superseded
from converter.pipeline.staged_snapshot import Placement, SnapshotStager, Surroundings
from converter.pipeline.stored_runs import RunIndex, StoredRun
from evalpress import Snapshot
from evalpress.changes.curation.removals import markers_in, markers_that_bar
from evalpress.changes.curation.review_transfer import keep_reviews
from evalpress.errors import CorruptFileError
from evalpress.format.runs.identity import Identity, Linking
from evalpress.format.runs.labels import mark
from evalpress.format.runs.names import RunName
from evalpress.format.times import format_time, parse_time
from evalpress.store.damage import keep_stranded_reviews, replacements
from evalpress.store.snapshot_search import open_snapshot
from evalpress.wording import plural, some

_OPTIONS_OF_THE_START = ("startedAt", "timezone", "format")
_MOST_EARLIER_CONTENTS = 1000


class StagedChange(Protocol):
    """A `RootChange`, or a rehearsal of one."""

    def stage(self) -> Path: ...

    def apply(self, add: Mapping[str, Path], remove: Iterable[str]) -> None: ...


class Placed(NamedTuple):
    action: Action
    run: StoredRun
    outcomes: dict[str, int] | None = None
    is_copy: bool = False
    released: Released | None = None


class Placer:
    def __init__(
        self,
        root: Path,
        index: RunIndex,
        matcher: Matcher,
        headless: HeadlessRuns,
        surroundings: Surroundings,
        file_time: Callable[[], tuple[datetime, str]],
    ) -> None:
        self._root, self._index, self._matcher, self._headless = root, index, matcher, headless
        self._around, self._run, self._file_time = surroundings, surroundings.run, file_time
        self._staged: list[StoredRun] = []
        self.replaced: dict[StoredRun, StoredRun | None] = {}
        """Each run that has gone, with the one in its place."""
        self._mended: dict[str, Path] = {}

    def place(self, incoming_runs: list[IncomingRun], change: StagedChange) -> list[Placed]:
        pairs, dissolved = self._matcher.match(incoming_runs)
        incoming_runs, markers = self._without_removed(incoming_runs, pairs)
        for each in incoming_runs:
            each.lost_its_links = bool({*self._index.linked_as(each.identity.linking)} - {pairs.get(each), *dissolved})
        is_regrouped = len(incoming_runs) > len(pairs) or bool(dissolved)
        reread = [old for new, old in pairs.items() if _is_read_anew(new, old, is_regrouped=is_regrouped)]
        same = {
            new
            for new, old in pairs.items()
            if old not in reread and not (old.path and (dissolved or brings_news(new, old)))
        }
        if incoming_runs:
            self._around.dissolved = [*reread, *dissolved]
            eval_ids = (pending.record["id"] for each in incoming_runs if each not in same for pending in each.attempts)
            self._around.orphans = Orphans(self._around.dissolved, eval_ids)
        try:
            for old in self._around.dissolved:
                self._retire(old)
            placed = [
                self._leave(each, pairs[each], change) if each in same else self._stage(each, pairs.get(each), change)
                for each in incoming_runs
            ]
            if lost := keep_reviews(
                (each.snapshot for each in self.replaced), (each.snapshot for each in self._staged)
            ):
                self._run.warn(
                    f"it no longer has {plural(lost, 'reviewed attempt')}. `evalpress undo` brings the reviews back."
                )
            added = {str(stored.path): stored.snapshot.path for stored in self._staged}
            change.apply(added | self._mended, [*(str(stored.path) for stored in self.replaced), *markers])
        except BaseException:
            self._take_back()
            raise
        finally:
            for stored in (*pairs.values(), *self._staged):
                stored.forget_attempts()
        for stored in self._staged:
            if not stored.snapshot.path.exists():  # A rehearsal leaves it where it was staged.
                stored.snapshot = Snapshot(self._root / str(stored.path), stored.snapshot.record)
        for incoming in (each for each in incoming_runs if each in same):
            self._index.edit(pairs[incoming], self._updated(incoming, pairs[incoming], is_rewritten=False))
        return placed

    def _without_removed(
        self, incoming_runs: list[IncomingRun], pairs: Mapping[IncomingRun, StoredRun]
    ) -> tuple[list[IncomingRun], set[str]]:
        """The runs to place, and the markers of those that the user asked to have back."""
        there = markers_in(self._root)
        new = (each for each in incoming_runs if there and each not in pairs)
        barred = {each: found for each in new if (found := markers_that_bar(each.identity, each.stated_start, there))}
        if self._run.options.bring_back:
            return incoming_runs, set().union(*barred.values())
        for each in barred:
            self._run.warn(f"its run of {each.name.id} was removed, and stays out. --bring-back adds it.")
        return [each for each in incoming_runs if each not in barred], set()

    def _retire(self, stored: StoredRun) -> None:
        self._index.remove(stored)
        self.replaced.setdefault(stored, None)

    def _take_back(self) -> None:
        for stored in self._staged:
            self._index.remove(stored)
        for stored in self.replaced:
            self._index.add(stored)

    def _leave(self, incoming: IncomingRun, stored: StoredRun, change: StagedChange) -> Placed:
        self._around.placed[incoming.attempts.position] = stored
        if stored.damage and (outcomes := self._mend(incoming, stored, change)):
            return Placed("replaced", stored, outcomes, incoming.is_copy)
        if stored.path is None and brings_news(incoming, stored):
            self._run.warn("a root has this run with other content, and that is shown. `evalpress convert` updates it.")
        elif is_superseded(incoming, stored):
            self._run.note("the root has a later retry or grading of this run, and keeps that.")
        elif len(incoming.attempts) < stored.source.get("attempts", 0) and not stored.source.get("isMerged"):
            self._run.note("the root already has this run with more attempts, and keeps that.")
        elif incoming.key.content == stored.key.content and not incoming.is_copy and self._is_a_copy(incoming, stored):
            advice = "" if incoming.key.harness or incoming.key.start else " If it is another, give it a --label."
            self._run.note(f"the same run as {stored.source['path']}, which is already in the root.{advice}")
        return Placed("unchanged", stored, None, incoming.is_copy)

    def _is_a_copy(self, incoming: IncomingRun, stored: StoredRun) -> bool:
        return incoming.key.path != stored.key.path and self._matcher.is_still_there(incoming, stored)

    def _updated(self, incoming: IncomingRun, stored: StoredRun, *, is_rewritten: bool) -> Identity:
        """The stored run keeps its own id, its links and its owner's labels. It takes on the rest, if it is news."""
        old, new = stored.identity, incoming.identity
        is_current = new.key.content == old.key.content or new.key.finished or old.key.finished
        is_in_charge = is_rewritten and not is_superseded(incoming, stored)
        if not incoming.is_copy:
            is_current = is_current and not self._is_a_copy(incoming, stored)
            kept = replace(old.labelling, usual_id=new.labelling.usual_id, guesses=new.labelling.guesses)
            kept = replace(kept, file=new.labelling.file, settings=new.labelling.settings)
            new = replace(new, labelling=kept if is_current or is_in_charge else old.labelling, ids=old.ids)
        merged = replace(old, labelling=old.labelling.updated_by(new.labelling), ids=old.ids | new.ids)
        merged = merged.also_linked_as(*new.other_linkings)
        are_read_alike = old.source.get("options") == new.source.get("options")
        contents = (*old.key.earlier, old.key.content, *new.key.earlier, new.key.content) if are_read_alike else ()
        key, source = old.key, old.source
        if (is_in_charge and old.key.finished) if new.key.finished else (is_in_charge or is_current):
            key = replace(new.key, id=old.key.id or new.key.id, twin=old.key.twin or new.key.twin)
            key = replace(key, date=new.key.date or old.key.date, markers=old.key.markers or new.key.markers)
            source = new.source if is_rewritten or old.key.finished != key.finished else old.source | _where(new)
        elif not is_rewritten:
            return merged
        earlier = [each for each in dict.fromkeys(contents) if each and each != key.content][-_MOST_EARLIER_CONTENTS:]
        harness = tuple(dict.fromkeys((*old.key.harness, *new.key.harness)))
        return replace(merged, key=replace(key, earlier=tuple(earlier), harness=harness), source=source)

    def _mend(self, incoming: IncomingRun, stored: StoredRun, change: StagedChange) -> dict[str, int] | None:
        run = stored.snapshot
        placement = Placement(stored.identity, RunName(run.experiment_id, run.checkpoint), run.start, run.true_start)
        stager, files = SnapshotStager(incoming, placement, stored, self._around), {}
        with suppress(CorruptFileError):  # What was attached is not in the input.
            if can_mend(incoming, stored):
                spares = open_snapshot(stager.write(change.stage(), only_its_own=True))
                files = replacements(run, stored.damage, spares)
                # A later run of this input may carry a mended attempt.
                stored.attempts.update(StoredRun.of(spares, None).attempts | stored.attempts)
        if left := sorted(stored.damage - files.keys()):
            self._run.warn(f"it cannot mend {some(left)} in {stored.path}. Restore that from a backup.")
        if not files:
            return None
        self._mended |= {f"{stored.path}/{name}": file for name, file in files.items()}
        self._run.note(f"it mended {plural(len(files), 'damaged file')} in {stored.path}.")
        return dict(stager.outcomes)

    def _stage(self, incoming: IncomingRun, earlier: StoredRun | None, change: StagedChange) -> Placed:
        true_start = self._true_start(incoming, earlier)
        if earlier is None and (earlier := self._headless.take(incoming, true_start)):
            self._run.note(f"it mended {earlier.path}, whose snapshot.json could not be read.")
            true_start = earlier.snapshot.true_start
        if earlier:
            self._retire(earlier)
            self._warn_of_dropped_options(incoming, earlier)
            placement = self._in_place_of(incoming, earlier, true_start)
        else:
            placement = self._as_new(incoming, true_start)
        stager, staging = SnapshotStager(incoming, placement, earlier, self._around), change.stage()
        folder = stager.write(staging)
        stored = StoredRun.of(
            open_snapshot(folder), earlier.path if earlier else folder.relative_to(staging.absolute()).as_posix()
        )
        if earlier:
            keep_stranded_reviews(earlier.snapshot, {each.folder for each in earlier.attempts.values()}, folder)
            self.replaced[earlier] = stored
        self._index.add(stored)
        self._staged.append(stored)
        self._around.placed[incoming.attempts.position] = stored
        is_plain = not (earlier or incoming.is_copy or incoming.options.flag_labels)
        released = (
            as_released(
                incoming.declared, incoming.arrival, incoming.name.id, true_start, is_own=bool(incoming.own_start)
            )
            if is_plain
            else None
        )
        return Placed("replaced" if earlier else "added", stored, dict(stager.outcomes), incoming.is_copy, released)

    def _in_place_of(self, incoming: IncomingRun, earlier: StoredRun, true_start: datetime) -> Placement:
        run, identity = earlier.snapshot, self._updated(incoming, earlier, is_rewritten=True)
        if incoming.declared.work_id and incoming.own_start:  # A retry that is converted alone has links of its own.
            identity = identity.also_linked_as(Linking(incoming.name.id, format_time(incoming.own_start)))
        start = run.start if true_start == run.true_start else self._index.free_start(run.experiment_id, true_start)
        return Placement(identity, RunName(run.experiment_id, run.checkpoint), start, true_start)

    def _as_new(self, incoming: IncomingRun, true_start: datetime) -> Placement:
        identity, key, name = incoming.identity, incoming.key, incoming.name
        wanted = incoming.own_start if incoming.is_copy and incoming.own_start else true_start
        start = self._index.free_start(name.id, wanted)
        incoming.lost_its_links = bool(self._index.linked_as(identity.linking))
        if not incoming.is_copy or incoming.lost_its_links:
            identity = replace(identity, linking=Linking(name.id, format_time(start)))
        if not key.finished:
            twins = self._index.find("content", key.content, key.part)
            while self._index.find("id", key.id):
                key = replace(key, id=mark(key.id))
            key = replace(key, twin=key.twin or any(each.key.date == key.date for each in twins))
        labelling = identity.labelling
        for heir in self._around.dissolved[:1]:  # What the user said of a run holds for those that it becomes.
            labelling = heir.identity.labelling.updated_by(labelling)
        ids = identity.ids.union([name.id], *(each.identity.ids for each in self._around.dissolved))
        return Placement(replace(identity, key=key, labelling=labelling, ids=ids), name, start, true_start)

    def _warn_of_dropped_options(self, incoming: IncomingRun, earlier: StoredRun) -> None:
        before, now = (flags_in(each.get("options", {})) for each in (earlier.source, incoming.identity.source))
        if dropped := [flag for flag in before if flag not in now]:
            self._run.warn(
                f"it was last converted with {', '.join(dropped)}, and is now converted without. "
                "`evalpress undo` takes that back."
            )

    def _true_start(self, incoming: IncomingRun, earlier: StoredRun | None) -> datetime:
        run, arrival = self._run, incoming.arrival
        if incoming.is_copy:
            return earlier.snapshot.true_start if earlier else parse_time(str(incoming.stated_start))
        if incoming.own_start and run.options.start:
            run.warn("--started-at is not used, since it has a start of its own.")
        given = incoming.own_start or run.options.start or incoming.labelled_start
        steady = given or (arrival.path_time and run.time(arrival.path_time))
        if earlier:
            before, now = earlier.source.get("options", {}), arrival.source["options"]
            is_read_alike = all(before.get(name) == now.get(name) for name in _OPTIONS_OF_THE_START)
            if steady is None or (is_read_alike and not has_other_date(incoming, earlier)):
                return earlier.snapshot.true_start
        elif steady is None and self._around.dissolved:
            return self._around.dissolved[0].snapshot.true_start
        start, origin = (steady, "the date in its path") if steady else self._file_time()
        if not given:
            run.warn(f"it has no start time, so {origin} is used. Locators depend on it: --started-at sets another.")
        return start.replace(microsecond=start.microsecond // 1000 * 1000)


def _is_read_anew(new: IncomingRun, old: StoredRun, *, is_regrouped: bool) -> bool:
    """Whether the same bytes now give other attempts, which then cannot be paired by their numbers."""
    if new.is_copy or old.path is None or new.key.file != old.key.file:
        return False
    is_by_another_reader = old.source.get("format") != new.identity.source["format"]
    has_lost_some = is_regrouped and len(new.attempts) < old.source.get("attempts", 0)
    return (is_by_another_reader or has_lost_some) and old.holds_only_its_input


def _where(identity: Identity) -> dict[str, object]:
    return {
        name: it
        for name, it in identity.source.items()
        if name in ("input", "path", "converter", "snapshots", "questions")
    }
