"""A run as its converter declared it, with its key and its labels."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from datetime import datetime

from converter.authoring.digests import content_of
from converter.authoring.options import Options
from converter.authoring.run import SOURCE_KEY, Declarations, DeclaredSnapshot, Run, SpooledAttempts
from converter.authoring.run_settings import storable_settings
from converter.authoring.spool import Pending
from converter.inputs.source import Source
from converter.labels.folder_labels import step_in_path
from converter.pipeline.grading.grades import Grader
from converter.pipeline.released_links import with_released_markers
from converter.pipeline.stored_runs import AttemptKey, AttemptOutline, answer_in, facts_of
from converter.search.arrivals import Arrival
from evalpress.fields import Json, mapping, present
from evalpress.format.checkpoints import checkpoint_in, step_in, without_step
from evalpress.format.runs.identity import Identity, Linking, identity_of
from evalpress.format.runs.labels import Labelling, settings_as_labels, step_text
from evalpress.format.runs.names import DEFAULT_CONFIGURATION, RunName, first_name, with_part
from evalpress.format.runs.run_keys import RunKey, key_from
from evalpress.format.times import format_time, parse_time
from evalpress.wording import plural, some


@dataclass(eq=False)
class IncomingRun:
    declared: DeclaredSnapshot
    attempts: SpooledAttempts
    arrival: Arrival
    identity: Identity
    name: RunName
    """Under which it is first stored, if it is new. No neighbour and no pattern changes it, so nor do its links."""
    own_start: datetime | None
    is_copy: bool
    """It comes from a results root, with an identity and links of its own."""
    position: int = 0
    """Among its input's runs with the same ids."""
    lost_its_links: bool = False
    """The locators that it brings are another run's in this root."""

    @property
    def stated_start(self) -> str | None:
        """Its own start, before any move that kept it apart from another run."""
        moved = mapping(self.declared.fields.get("evalpress")).get("trueStartedAt") if self.is_copy else None
        return format_time(start) if (start := moved or self.own_start) else None

    @property
    def labelled_start(self) -> datetime | None:
        return parse_time(date) if (date := self.identity.labelling.labels.get("date")) else None

    @property
    def key(self) -> RunKey:
        return self.identity.key

    @property
    def options(self) -> Options:
        return self.arrival.options

    @property
    def experiment(self) -> Json:
        """With the configuration among its flags, where `compare` finds it."""
        declared = self.declared.experiment
        settings = storable_settings(self.declared.configuration or {})
        return declared | {"flags": {**(declared.get("flags") or {}), **settings}} if settings else declared

    def grader(self) -> Grader:
        return Grader(self.attempts.scales, self.options)

    def numbered(self, kept_numbers: Mapping[tuple[str, str], int]) -> Iterator[Pending]:
        """The attempts, each with its number: its own, else the one that its key had, else its eval's next."""
        next_numbers: dict[str, int] = {}
        reserved = {(eval_id, number) for (eval_id, _), number in kept_numbers.items()}
        for pending in self.attempts:
            record = pending.record
            eval_id = record["id"]
            if "attempt" not in record and isinstance(eval_id, str):
                number = kept_numbers.get((eval_id, record["evalpress"].get(SOURCE_KEY)))
                if number is None:
                    number = next_numbers.get(eval_id, 0)
                    while (eval_id, number) in reserved:
                        number += 1
                    next_numbers[eval_id] = number + 1
                record["attempt"] = number
            yield pending

    def locator_of(self, pending: Pending) -> str | None:
        """The one that the input gives the attempt, unless it leads to another run here."""
        given: str | None = pending.record.get("locator")
        return None if self.lost_its_links and given == self.identity.linking.locator(*pending.key) else given

    def outlines(self, kept_numbers: Mapping[tuple[str, str], int]) -> dict[AttemptKey, AttemptOutline]:
        """Its attempts as they would be stored."""
        grader, outlines = self.grader(), {}
        for pending in self.numbered(kept_numbers):
            record, extras = pending.record, pending.record["evalpress"]
            grader.grade(record, pending.scores)
            links = tuple(filter(None, (self.locator_of(pending), *(extras.get("aliases") or ()))))
            attached, answer = tuple(extras.get("attached") or ()), answer_in(record, pending.artifacts.get("events"))
            outlines[pending.key] = AttemptOutline("", links, facts_of(record), attached, answer)
        return outlines


def incoming_runs_of(arrival: Arrival, run: Run, declarations: Declarations) -> list[IncomingRun]:
    snapshots = declarations.snapshots
    _mark_interrupted(declarations)
    _check_metric(arrival.job.source, run.options.metric, snapshots.values())
    positions: Counter[tuple[str, str | None]] = Counter()
    incoming_runs = []
    for declared, attempts in snapshots.items():
        start = run.time(declared.started_at) if declared.started_at else attempts.first_start
        source = arrival.source | present(
            harnessVersion=declared.harness_version and str(declared.harness_version),
            snapshots=len(snapshots),
            attempts=len(attempts),
        )
        is_copy = bool(declared.known_by_start and start)
        kin = declared.formerly or declared.experiment_id, declared.run_id or None
        if start and is_copy:
            identity = _of_copy(declared, format_time(start), source)
        else:
            source |= present(
                revisedAt=declared.revised_at and format_time(run.time(declared.revised_at)),
                questions=str(attempts.questions) or None,
            )
            key = _key(declared, attempts, arrival, start, positions[kin])
            linking = Linking(declared.experiment_id, format_time(start) if start else "")
            identity = Identity(key, _labelling(declared, declared.experiment_id), linking, source=source)
        name = RunName(
            declared.experiment_id, checkpoint_in(declared.experiment_id, mapping(declared.fields.get("evalpress")))
        )
        incoming_runs.append(IncomingRun(declared, attempts, arrival, identity, name, start, is_copy, positions[kin]))
        positions[kin] += 1
        if declared.expected_attempts not in (None, len(attempts)):
            counted = plural(declared.expected_attempts or 0, "attempt")
            run.warn(
                f"its own totals count {counted} of {identity.labelling.usual_id}, but it holds {len(attempts):,}."
            )
    flags = arrival.flag_labels([each.identity.labelling for each in incoming_runs])
    for each in incoming_runs:
        _name(each, flags)
    return incoming_runs


def _name(incoming: IncomingRun, flags: Mapping[str, str]) -> None:
    identity, declared, arrival = incoming.identity, incoming.declared, incoming.arrival
    labelling = identity.labelling.deciding(flags)
    if not incoming.is_copy:
        born = _labelling(declared, declared.formerly).deciding(flags) if declared.formerly else labelling
        folders = {} if declared.verbatim else step_in_path(born, arrival.path.relative)
        incoming.name = first_name(replace(born, folders=folders))
        labelling = replace(labelling, folders=folders)
        labelling = arrival.with_pattern(labelling)
        identity = with_released_markers(identity, declared, arrival, incoming.name.id, incoming.position)
    incoming.identity = replace(identity, labelling=labelling)


def _labelling(declared: DeclaredSnapshot, declared_id: str) -> Labelling:
    group, slash, name = declared_id.rpartition("/")
    named_step = None if declared.verbatim else step_in(name)
    step = named_step if declared.step is None else declared.step
    if not declared.verbatim and (declared.shots or step != named_step):
        stem = name if named_step is None else without_step(name) or DEFAULT_CONFIGURATION
        name = with_part(stem, f"{declared.shots}shot" if declared.shots else None)
        name = name if step is None else with_part(name, f"step{step_text(step)}")
    said = {
        "benchmark": group,
        "agent": declared.agent,
        "model": declared.model,
        "series": declared.series,
        "step": None if step is None else step_text(step),
        "shots": declared.shots,
        **declared.labels,
    }
    labels = {label: str(value) for label, value in said.items() if value}
    return Labelling(
        f"{group}{slash}{name}",
        guesses={label: labels.pop(label) for label in declared.guessed if label in labels},
        settings=None
        if declared.configuration is None
        else settings_as_labels(storable_settings(declared.configuration)),
        file=labels,
    )


def _key(
    declared: DeclaredSnapshot, attempts: SpooledAttempts, arrival: Arrival, start: datetime | None, position: int
) -> RunKey:
    settings = None if declared.configuration is None else storable_settings(declared.configuration)
    return key_from(
        format=arrival.job.format.name,
        declared_id=declared.formerly or declared.experiment_id,
        run_id=str(declared.run_id) if declared.run_id else None,
        work_id=declared.work_id,
        position=position,
        shots=declared.shots,
        step=declared.step,
        settings={**(settings or {}), **declared.labels} if declared.labels else settings,
        content=content_of(declared, attempts.digests),
        file=arrival.digest,
        name=arrival.job.source.name,
        path=arrival.place,
        own_start=format_time(start) if start else None,
        path_time=format_time(arrival.path_time) if arrival.path_time else None,
    )


def _of_copy(declared: DeclaredSnapshot, started_at: str, source: Json) -> Identity:
    """A run that says where it was converted from is still that run, so its harness's files are known here too."""
    header = {"experimentId": declared.experiment_id, "startedAt": started_at, "agent": declared.agent}
    identity = identity_of({**declared.fields, **header, "model": declared.model})
    options = {**identity.source.get("options", {}), **source["options"]}
    if identity.key.finished:
        own = identity.source or {name: value for name, value in source.items() if name != "path"}
        return replace(identity, source={**own, "options": options, "attempts": source["attempts"]})
    count = min({**source, **identity.source}["attempts"], source["attempts"])  # A copy may be of a part.
    return replace(identity, source={**identity.source, "options": options, "attempts": count})


def _mark_interrupted(declarations: Declarations) -> None:
    """A cut-off file ends the run that was being written: in a table of many dates, not the others."""
    snapshots = [snapshot for snapshot in declarations.snapshots if not snapshot.verbatim]
    if declarations.reading.cut_off and snapshots:
        last = declarations.written_last or snapshots[-1]
        for snapshot in snapshots:
            snapshot.interrupted |= snapshot.started_at == last.started_at


def _check_metric(source: Source, metric: str | None, spooled: Collection[SpooledAttempts]) -> None:
    names = list({name: None for attempts in spooled for name in attempts.scales.names})
    if metric and any(map(len, spooled)) and metric.casefold() not in map(str.casefold, names):
        advice = f"Choose among {some(names, 20)}." if names else "It has no scores: leave out --metric."
        raise source.error(f'no attempt has a score named "{metric}". {advice}')
