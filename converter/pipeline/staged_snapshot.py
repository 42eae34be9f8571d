"""Writes one incoming run through the public writer, into a staging folder."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any, NamedTuple

from converter.authoring.run import Run
from converter.authoring.spool import Pending
from converter.inputs.input_error import InputError, place
from converter.pipeline.attempt_links import Orphans, artifacts_of, keep_attachments, set_links
from converter.pipeline.incoming_runs import IncomingRun
from converter.pipeline.same_run import Pairing, is_superseded
from converter.pipeline.stored_runs import AttemptKey, AttemptOutline, StoredRun, facts_of
from converter.prices import Pricer
from converter.transcripts.o11y import o11y_of
from evalpress import RecordError, ResultsWriter, SnapshotWriter, __version__
from evalpress.fields import present
from evalpress.format.origins import Origin, origin_in
from evalpress.format.rows import OUTCOMES, outcome_of
from evalpress.format.runs.identity import Identity
from evalpress.format.runs.names import RunName
from evalpress.format.times import format_time
from evalpress.store.bulk_writer import BulkWriter, RefusedAttemptError

PRODUCER = {"name": "evalpress", "version": __version__}


@dataclass
class Surroundings:
    """What the incoming runs of one input share."""

    run: Run
    label: str
    pricer: Pricer | None
    on_attempt: Callable[[], None]
    origin_at: Callable[[datetime, bool], Origin | None]
    """For a run's start, and whether that is its own."""
    is_bundled: bool
    orphans: Orphans = field(default_factory=Orphans)
    dissolved: list[StoredRun] = field(default_factory=list)
    placed: dict[int, StoredRun] = field(default_factory=dict)
    """Where each earlier snapshot of the input ended up, for the attempts that are carried from it."""


class Placement(NamedTuple):
    """What an incoming run is stored as."""

    identity: Identity
    name: RunName
    start: datetime
    true_start: datetime


class SnapshotStager:
    def __init__(
        self, incoming: IncomingRun, placement: Placement, earlier: StoredRun | None, surroundings: Surroundings
    ) -> None:
        self.outcomes: Counter[str] = Counter(dict.fromkeys(OUTCOMES, 0))
        self._incoming, self._placement, self._earlier, self._around = incoming, placement, earlier, surroundings
        self._linking, self._started_at = placement.identity.linking, format_time(placement.start)
        self._is_as_linked = self._linking == (placement.name.id, self._started_at)
        self._grader = incoming.grader()
        self._unreplaced: dict[AttemptKey, AttemptOutline] = dict(earlier.attempts) if earlier else {}
        self._pairing = Pairing(incoming, earlier) if earlier else None
        if earlier in surroundings.dissolved:
            self._unreplaced.clear()
        self._eval_ids: list[str] = []
        self._origins: set[str] = set()
        self._is_merged = False
        self._total_ms = 0.0
        self._last_end: datetime | None = None

    def write(self, staging: Path, *, only_its_own: bool = False) -> Path:
        """Returns the snapshot's folder. With `only_its_own`, nothing of the earlier run is copied in."""
        incoming, earlier, labels = self._incoming, self._earlier, self._placement.identity.labelling.labels
        is_filling_gaps = earlier is not None and is_superseded(incoming, earlier)
        standing = self._defer_to(earlier) if earlier and is_filling_gaps else {}
        with ResultsWriter(staging, incoming.declared.producer or PRODUCER) as writer:
            fields = dict(incoming.declared.fields)
            extras = {key: it for key, it in (fields.pop("evalpress", None) or {}).items() if key != "carriesFrom"}
            snapshot = writer.new_snapshot(
                experiment_id=self._placement.name.id, agent=labels.get("agent") or incoming.declared.agent,
                model=labels.get("model"), started_at=self._placement.start, experiment=incoming.experiment or None,
                name=incoming.declared.name, **fields,
            )  # fmt: skip
            with _writing(snapshot, is_bundled=self._around.is_bundled) as attempts:
                for pending in incoming.numbered(earlier.numbers if earlier else {}):
                    if not (standing and pending.key in standing):
                        self._write_attempt(attempts, pending)
                if earlier and not only_its_own and (is_filling_gaps or not self._takes_the_place_of(earlier)):
                    self._keep_the_rest(attempts, earlier)
            self._finish(snapshot, extras)
        self._eval_ids.clear()  # They are about to be read back from the snapshot, and a million take 70 MB.
        return snapshot.path

    def _defer_to(self, later: StoredRun) -> dict[AttemptKey, AttemptOutline]:
        """The later file's end, totals and attempts stand, and this one only fills the gaps."""
        declared, stored = self._incoming.declared, later.snapshot
        declared.completed_at, declared.interrupted = stored.completed_at, stored.completed_at is None
        declared.reported, declared.totals = dict(stored.reported), stored.extras.get("totals")
        declared.reported_note = stored.extras.get("reportedNote")
        return later.attempts

    def _write_attempt(self, attempts: BulkWriter, pending: Pending) -> None:
        record, artifacts = pending.record, pending.artifacts
        where = place(*(pending.place or (self._around.label, None)))
        try:
            self._grader.grade(record, pending.scores)
            if isinstance(record["id"], str):
                self._link(pending)
            if self._around.pricer:
                model = self._placement.identity.labelling.labels.get("model")
                self._around.pricer.estimate(record, model, self._placement.start)
            if "o11y" not in artifacts and not self._incoming.declared.verbatim:
                artifacts["o11y"] = _summary_of_tool_use(record, artifacts.get("events"))
            self._write(attempts, record, artifacts, where)
        except RefusedAttemptError:
            raise
        except (RecordError, AttributeError, TypeError, ValueError) as error:
            raise InputError(f"{where}: {error}") from error
        self._around.on_attempt()

    def _write(self, attempts: BulkWriter, record: dict[str, Any], artifacts: Mapping[str, Any], where: str) -> None:
        if not record["evalpress"]:
            del record["evalpress"]
        attempts.write(record, artifacts, where)
        self.outcomes[outcome_of(record)] += 1
        self._eval_ids.append(record["id"])
        if isinstance(base := record.get("artifactBase"), str):
            self._origins.add("/".join(base.split("/")[:2]))
        duration, start = record.get("durationMs"), record.get("startedAt")
        duration = duration if isinstance(duration, int | float) and 0 < duration < 1e13 else 0
        self._total_ms += duration
        if isinstance(start, datetime):
            with suppress(OverflowError):
                self._last_end = max(start + timedelta(milliseconds=duration), self._last_end or start)

    def _link(self, pending: Pending) -> None:
        """A stored attempt's locator stands, then the input's. Any other that ever led to it becomes an alias."""
        record, key, earlier = pending.record, pending.key, self._earlier
        renamed = self._pairing.renamed.get(key) if self._pairing else None
        outline = next(
            filter(None, (self._unreplaced.pop(it, None) for it in (key, pending.formerly, renamed) if it)), None
        )
        predecessors = [(earlier, outline)] if earlier and outline else []
        if self._around.orphans:
            predecessors += self._around.orphans.take(key, facts_of(record), earlier)
        links = [link for _, each in predecessors for link in each.links]
        if "locator" in record and self._incoming.locator_of(pending) is None:
            del record["locator"]
        links += self._carry(pending)
        if links or pending.formerly or "locator" in record or not self._is_as_linked:
            links += [] if links else [record.get("locator") or self._linking.locator(*key)]
            set_links(record, [*links, pending.formerly and self._linking.locator(*pending.formerly)])
        for predecessor in predecessors:
            keep_attachments(record, pending.artifacts, predecessor)

    def _carry(self, pending: Pending) -> tuple[str, ...]:
        """Returns the links of a carried attempt's original."""
        if pending.carried_from is None:
            return ()
        position, eval_id, attempt = pending.carried_from
        stored = self._around.placed[position]
        if original := stored.attempts.get((eval_id, attempt)):
            pending.record["artifactBase"] = f"{stored.path}/{original.folder}"
        return original.links if original and "locator" not in pending.record else ()

    def _takes_the_place_of(self, earlier: StoredRun) -> bool:
        """Whether it is the stored run's own input as it is now, so that what it no longer has was taken out."""
        new, old = self._incoming, earlier.key
        is_whole = not new.declared.interrupted and len(new.attempts) == new.identity.source.get("attempts")
        is_its_input = old.content in new.key.earlier if new.is_copy else new.key.has_path_of(old)
        is_overlapping = new.key.file == old.file or bool(self._pairing and self._pairing.shared)
        return is_whole and is_its_input and is_overlapping and earlier.holds_only_its_input

    def _keep_the_rest(self, attempts: BulkWriter, earlier: StoredRun) -> None:
        """Attempts that another file of the run gave, or that were added later, stay."""
        for outline in self._unreplaced.values():
            if attempt := earlier.snapshot.attempt_in(outline.folder):
                record = {**attempt.record, "locator": attempt.locator, "evalpress": dict(attempt.extras)}
                if outline.attached:
                    record.pop("artifactBase", None)
                self._write(attempts, record, artifacts_of(attempt), self._around.label)
                self._is_merged = True
        if self._is_merged:
            self._incoming.declared.known_eval_ids.extend(earlier.known_eval_ids())

    def _finish(self, snapshot: SnapshotWriter, extras: dict[str, Any]) -> None:
        declared, run, (identity, name, start, true_start) = self._incoming.declared, self._around.run, self._placement
        extras.pop("trueStartedAt", None)
        origin = origin_in(self._earlier.snapshot.extras) if self._earlier else None
        if not (origin or declared.verbatim):
            origin = self._around.origin_at(true_start, self._incoming.own_start is not None)
        stated = extras if declared.verbatim else {"origin": extras.pop("origin", None)}  # Its URL may hold a token.
        origin = _fuller(origin, origin_in(stated))
        extras |= present(
            trueStartedAt=None if start == true_start else true_start,
            origin=origin and origin.as_stored(),
            knownEvalCount=declared.known_eval_count,
            reported=declared.reported or None,
            reportedNote=declared.reported_note,
            totals=declared.totals,
            suites=declared.suites or None,
            carriesFrom=sorted(self._origins) if self._origins or identity.key.finished else None,
        )
        if self._is_merged:
            identity = replace(identity, source={**identity.source, "isMerged": True})
        if run.options.known_evals and self._eval_ids and set(run.options.known_evals).isdisjoint(self._eval_ids):
            run.warn(f'--known-evals names none of its evals, whose ids look like "{self._eval_ids[0]}".')
        if self._eval_ids and (doubt := self._grader.doubt()):
            run.warn(doubt)
        ran = () if declared.verbatim else self._eval_ids
        snapshot.declare(
            completed_at=self._end(),
            known_eval_ids=[*map(str, declared.known_eval_ids), *run.options.known_evals, *ran],
            evalpress=identity.into_extras(extras, name, self._started_at),
        )
        if declared.interrupted:
            snapshot.leave_unfinished()
        if declared.extra:
            snapshot.write_extra(declared.extra)

    def _end(self) -> datetime:
        declared, run = self._incoming.declared, self._around.run
        own = run.time(declared.completed_at) if declared.completed_at else None
        if run.options.end and (own or declared.interrupted):
            reason = "it was interrupted" if declared.interrupted else "it has an end of its own"
            run.warn(f"--completed-at is not used, since {reason}.")
        elif run.options.end and run.options.end < self._placement.start:
            run.warn(f"--completed-at is not used, since it is before the start, {self._started_at}.")
        else:
            own = own or run.options.end
        end = own or self._last_end
        if end is None:
            with suppress(OverflowError):
                end = self._placement.start + timedelta(milliseconds=self._total_ms)
        return max(end or self._placement.start, self._placement.start)


@contextmanager
def _writing(snapshot: SnapshotWriter, *, is_bundled: bool) -> Iterator[BulkWriter]:
    try:
        with BulkWriter(snapshot, is_bundled=is_bundled) as attempts:
            yield attempts
    except RefusedAttemptError as error:
        raise InputError(str(error)) from error


def _fuller(found: Origin | None, stated: Origin | None) -> Origin | None:
    """The harness's word stands, but the checkout knows more of the same commit."""
    return found if found and (not stated or found.commit.startswith(stated.commit)) else stated


def _summary_of_tool_use(record: dict[str, Any], events: list[Any] | None) -> Mapping[str, Any] | None:
    """Only an agent's attempts get one: for a question and an answer it would say nothing."""
    if not any(
        (event.get("type") if type(event) is dict else dict(event).get("type")) == "action.called"
        for event in events or ()
    ):
        return None
    stored = [event if type(event) is dict else event.model_dump(by_alias=True) for event in events or ()]
    return o11y_of(record, stored)
