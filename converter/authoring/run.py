"""What a converter writes to: the run, and the snapshots that it declares."""

from array import array
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

from converter.authoring.digests import attempt_digest
from converter.authoring.ids import short_hash
from converter.authoring.options import Options, is_given
from converter.authoring.questions import Questions
from converter.authoring.scores import Scales, Score, scores_of_record
from converter.authoring.spool import Pending, Spool
from converter.authoring.timestamps import Time, time_in_name, to_utc
from converter.inputs.source import ReadState
from evalpress.format.attempt_encoding import with_plain_fields_stored
from evalpress.format.models import Name, ResultExtras, ResultRecord
from evalpress.format.runs.labels import checked_label
from evalpress.format.validation import RecordLike

_STORED_NAMES = {name: info.alias or name for name, info in ResultRecord.model_fields.items()}
_EXTRA_NAMES = {name: info.alias or name for name, info in ResultExtras.model_fields.items()}
SOURCE_KEY = "sourceKey"


@dataclass(eq=False)
class SpooledAttempts:
    """A snapshot's attempts in the spool, and what has been seen of them."""

    spool: Spool
    position: int
    """The snapshot's, among those of its input."""
    positions: "array[int]" = field(default_factory=lambda: array("Q"))
    digests: "array[int]" = field(default_factory=lambda: array("Q"))
    scales: Scales = field(default_factory=Scales)
    questions: Questions = field(default_factory=Questions)
    first_start: datetime | None = None

    def __len__(self) -> int:
        return len(self.positions)

    def __iter__(self) -> Iterator[Pending]:
        return map(self.spool.get, self.positions)


@dataclass(eq=False, kw_only=True)
class DeclaredSnapshot:
    """One run of one experiment. Its fields can be set until the converter returns."""

    experiment_id: str
    agent: str
    model: str | None = None
    run_id: str | None = None
    """The harness's id for the run, if no other run anywhere would have it."""
    started_at: Time | None = None
    completed_at: Time | None = None
    interrupted: bool = False
    known_eval_ids: list[str] = field(default_factory=list)
    known_eval_count: int | None = None
    name: Name | None = None
    experiment: dict[str, Any] = field(default_factory=dict)
    """`flags`, `runs`, `earlyExit`, `sandbox`, `timeoutMs` and `budget`."""
    reported: dict[str, Any] = field(default_factory=dict)
    """The harness's own totals, its headline first."""
    reported_note: str | None = None
    totals: Sequence[RecordLike] | None = None
    """The harness's totals as measures, each a `Total`. Without them, the measures are read from `reported`."""
    suites: Sequence[RecordLike] = ()
    """The harness's own groups of benchmarks, each a `DeclaredSuite`."""
    shots: int | str | None = None
    """How many examples the prompt holds. Unless it is 0, it goes into the experiment's id."""
    configuration: Mapping[str, Any] | None = None
    """The settings that change what a score means. One goes into the id if another run of that id differs in it."""
    labels: Mapping[str, str] = field(default_factory=dict)
    """What else the input says that it is a run of, such as its `repeat`."""
    guessed: Collection[str] = ()
    """`benchmark` or `model`, where the input names none and this is a stand-in. Its folders may then say better."""
    formerly: str | None = None
    """The experiment id that an earlier version of the converter gave it, from which its locators still come."""
    work_id: str | None = None
    """What a run shares with its retries, which have run ids of their own. They are stored as one run."""
    revised_at: Time | None = None
    """When it was last run or graded. Of two files of one run, the later one's attempts stand."""
    series: str | None = None
    step: float | None = None
    """The checkpoint's training step. Without it, one is looked for in the experiment's id and the input's path."""
    expected_attempts: int | None = None
    """How many attempts the input says it holds. Another number gives a warning."""
    harness_version: str | None = None
    verbatim: bool = False
    """The attempts are finished records: their times keep their spelling, and nothing is derived from them."""
    known_by_start: bool = False
    """The experiment and the start identify the run, even where its text differs, as a masked copy's does."""
    producer: Mapping[str, Any] | None = None
    """Who to name as the snapshot's writer, if not evalpress."""
    fields: Mapping[str, Any] = field(default_factory=dict)
    """Further fields of the snapshot's record, `evalpress` among them."""
    extra: Mapping[str, Any] = field(default_factory=dict)
    """What is kept beside the record, and never published."""
    _run: "Run"
    _attempts: SpooledAttempts

    def write_attempt(
        self,
        record: RecordLike,
        *,
        scores: Iterable[Score] = (),
        key: str | None = None,
        events: Iterable[RecordLike] | None = None,
        trace: Iterable[RecordLike] | None = None,
        o11y: RecordLike | None = None,
        agent_setup: RecordLike | None = None,
        diff: RecordLike | None = None,
        sources: Iterable[RecordLike] | None = None,
        extra: Mapping[str, Any] | None = None,
        carried_from: "tuple[DeclaredSnapshot, str, int] | None" = None,
        formerly: tuple[str, int] | None = None,
    ) -> None:
        """As the writer's, but only `id` is needed: the run numbers the attempt, and grades it by its `scores`.

        `key` is the harness's own name for this try, by which it keeps its number when the run grows.
        `formerly` is the eval and number that an earlier version of the converter gave it, whose links are kept.
        """
        stored = self._stored(record, key)
        lists = {"events": events, "trace": trace, "sources": sources}
        artifacts: dict[str, Any] = {kind: list(items) for kind, items in lists.items() if items is not None}
        others = {"o11y": o11y, "agent_setup": agent_setup, "diff": diff, "extra": extra}
        artifacts.update((kind, value) for kind, value in others.items() if value is not None)
        original = carried_from and (carried_from[0]._attempts.position, carried_from[1], carried_from[2])
        declarations = self._run._declarations
        pending = Pending(stored, list(scores), artifacts, original, declarations.reading.last_place, formerly)
        if not all(isinstance(score, Score) for score in pending.scores):
            raise TypeError('scores must be a list of Score, such as [Score("correct", 1)]')
        for score in pending.scores or (scores_of_record(stored) if self._run.options.regrades else ()):
            self._attempts.scales.observe(score)
        self._attempts.questions.observe(stored, artifacts.get("events"))
        self._attempts.digests.append(attempt_digest(pending))
        self._attempts.positions.append(self._attempts.spool.put(pending))
        declarations.written_last = self
        declarations.on_attempt()

    def _stored(self, record: RecordLike, key: str | None) -> dict[str, Any]:
        stored = _respelled(with_plain_fields_stored(record), _STORED_NAMES)
        if "id" not in stored:
            raise ValueError("an attempt has no id")
        if type(stored["id"]) is int:
            stored["id"] = str(stored["id"])
        stored["evalpress"] = _respelled(stored.get("evalpress", {}), _EXTRA_NAMES)
        if key is not None:
            stored["evalpress"][SOURCE_KEY] = key
        if "startedAt" in stored and not self.verbatim:
            start = stored["startedAt"] = self._run.time(stored["startedAt"])
            self._attempts.first_start = min(start, self._attempts.first_start or start)
        return stored


def _respelled(record: RecordLike, names: Mapping[str, str]) -> dict[str, Any]:
    return {names.get(name, name): value for name, value in dict(record).items() if value is not None}


@dataclass
class Declarations:
    """All that a converter has said through its `Run`. This is the side that the pipeline reads."""

    reading: ReadState
    spool: Spool
    on_attempt: Callable[[], None]
    snapshots: dict[DeclaredSnapshot, SpooledAttempts] = field(default_factory=dict)
    written_last: DeclaredSnapshot | None = None
    warnings: dict[str, None] = field(default_factory=dict)
    notes: dict[str, None] = field(default_factory=dict)


class Run:
    """One call of a converter. Nothing reaches the root unless the call returns."""

    def __init__(self, options: Options, declarations: Declarations) -> None:
        self.options = options
        self._declarations = declarations
        self._snapshots: dict[object, DeclaredSnapshot] = {}

    def snapshot(
        self,
        *,
        experiment_id: str,
        agent: str,
        model: str | None = None,
        run_id: str | None = None,
        started_at: Time | None = None,
        completed_at: Time | None = None,
        interrupted: bool = False,
        known_eval_ids: Iterable[str] = (),
        known_eval_count: int | None = None,
        name: Name | None = None,
        experiment: RecordLike | None = None,
        reported: Mapping[str, Any] | None = None,
        reported_note: str | None = None,
        totals: Iterable[RecordLike] | None = None,
        suites: Iterable[RecordLike] = (),
        shots: int | str | None = None,
        configuration: Mapping[str, Any] | None = None,
        series: str | None = None,
        step: float | None = None,
        expected_attempts: int | None = None,
        harness_version: str | None = None,
        separate: bool = False,
        verbatim: bool = False,
        known_by_start: bool = False,
        labels: Mapping[str, object] | None = None,
        guessed: Collection[str] = (),
    ) -> DeclaredSnapshot:
        """Declares a snapshot. Equal ids, model, agent, start, shots, settings, step and labels give the same one.

        With `separate` it is always a new one.
        """
        named = {name: checked_label(name, value) for name, value in (labels or {}).items()}
        start = self.time(started_at) if started_at not in (None, "") else None
        settings = short_hash([dict(configuration or {}), named]) if configuration or named else None
        identity = object() if separate else (experiment_id, model, agent, run_id, start, shots or 0, step, settings)
        if identity not in self._snapshots:
            attempts = SpooledAttempts(self._declarations.spool, len(self._snapshots))
            self._snapshots[identity] = DeclaredSnapshot(
                experiment_id=experiment_id, agent=agent, model=model, run_id=run_id, started_at=start,
                completed_at=completed_at, interrupted=interrupted, known_eval_count=known_eval_count, name=name,
                experiment=dict(experiment or {}), reported=dict(reported or {}), reported_note=reported_note,
                expected_attempts=expected_attempts, harness_version=harness_version, verbatim=verbatim,
                totals=None if totals is None else list(totals), shots=shots, series=series, step=step,
                known_by_start=known_by_start, configuration=configuration, labels=named, guessed=guessed,
                suites=list(suites), _run=self, _attempts=attempts,
            )  # fmt: skip
            self._declarations.snapshots[self._snapshots[identity]] = attempts
        declared = self._snapshots[identity]
        declared.known_eval_ids.extend(known_eval_ids)
        return declared

    def option(self, name: str) -> Any:
        """The value of one of the converter's own `OPTIONS`, or None if the user did not give it."""
        value = self.options.format_options.get(name)
        return value if is_given(value) else None

    def time(self, value: Time, *, utc: bool = False) -> datetime:
        """A time in UTC. One without a zone is in `--timezone`, unless the harness is known to mean `utc`."""
        return to_utc(value, UTC if utc else self.options.zone)

    def time_in_name(self, name: str) -> datetime | None:
        """The time stamp in a name such as `run_20260301_080000.json`, in UTC."""
        stamp = time_in_name(name)
        return stamp and self.time(stamp)

    def warn(self, message: str) -> None:
        """Tells the user of something doubtful or left out. The input's name is put in front."""
        self._declarations.warnings[message] = None

    def note(self, message: str) -> None:
        """Tells the user of a choice that was made for them, such as a guess."""
        self._declarations.notes[message] = None


Snapshot = DeclaredSnapshot
"""Its other name in `converter`."""
