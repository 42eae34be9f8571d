"""Takes inputs through their converters into one root, one after another."""

import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, partial
from pathlib import Path
from typing import Any

from converter.authoring.run import Declarations, Run
from converter.authoring.spool import Spool
from converter.inputs.commit_times import CommitTimes
from converter.inputs.input_error import InputError, place
from converter.inputs.source import NOT_UTF8, ReadState
from converter.pipeline.batches import DirectChange, Members
from converter.pipeline.conversion_report import ConvertedInput
from converter.pipeline.faults.crashes import explain_crash
from converter.pipeline.faults.repairs import HeadlessRuns
from converter.pipeline.incoming_runs import IncomingRun, incoming_runs_of
from converter.pipeline.kept_runs import ConvertedBatch, Question
from converter.pipeline.noting_sources import Look, NotingSource, outside, seen_at
from converter.pipeline.root_update import Placed, Placer, StagedChange
from converter.pipeline.same_run import Matcher
from converter.pipeline.settling import Converted
from converter.pipeline.staged_snapshot import Surroundings
from converter.pipeline.stored_runs import RunIndex, StoredRun
from converter.prices import Pricer
from converter.search.arrivals import Arrival
from evalpress import EvalpressError, RecordError, open_results
from evalpress.changes.curation.annotations import staged_reviews
from evalpress.changes.curation.relabelling import header_file
from evalpress.changes.curation.review_transfer import gained_reviews, reviews_in
from evalpress.files import read_bytes
from evalpress.format.runs.labels import mark
from evalpress.git.checkout import Checkout, current_checkout
from evalpress.store.bundles import size_of_bundle
from evalpress.store.snapshot_search import open_snapshot
from evalpress.store.snapshots import Skipped
from evalpress.terminal import describe_error

Progress = Callable[[int, int | None], None]
"""Called with the attempts written so far, and those read so far."""

NEW = 2
"""The novelty of an input at whose path no stored run was found."""


@dataclass
class AttemptCount:
    progress: Progress = lambda done, total: None
    read: int = 0
    written: int = 0

    def count_read(self) -> None:
        self.read += 1
        self.progress(self.written, self.read)

    def count_written(self) -> None:
        self.written += 1
        self.progress(self.written, self.read)


class World:
    """What lies around the inputs of one command."""

    def __init__(self, reading: ReadState, arrivals: Sequence[Arrival], tally: AttemptCount) -> None:
        self.reading, self.tally, self.prices = reading, tally, arrivals[0].options.prices
        self.paths = {mark(each.place) for each in arrivals}
        self._commits = CommitTimes(each.place_on_disk(reading) for each in arrivals)

    def answer(self, arrival: Arrival, question: Question) -> object:
        kind, *details = question
        if kind == "origin":
            path, (start, is_dated) = self.reading.true_path(arrival.job.source.path), details
            return self._checkout and self._checkout.origin_of(path, start, is_dated=is_dated)
        return arrival.file_time(self.reading, self._commits) if kind == "time" else seen_at(*details)

    def count(self, attempts: int) -> None:
        self.tally.read = self.tally.written = self.tally.read + attempts
        self.tally.progress(self.tally.written, self.tally.read)

    def convert_apart(self, members: Members, root: Path, *, is_watched: bool, may_bundle: bool) -> ConvertedBatch:
        tally = self.tally if is_watched else AttemptCount()
        # A later input might mend an earlier one's run, or carry its attempts.
        conversion = InputConversion(self, root, DirectChange(root), tally, may_bundle=may_bundle and len(members) == 1)
        converted = conversion.as_it_stands([conversion.convert(each) for each in members])
        headers = {}
        for run in conversion.index:
            run.forget_attempts()
            headers[header_file(Path(str(run.path))).as_posix()] = read_bytes(header_file(run.snapshot.path))
        return ConvertedBatch(
            [(result, placed) for _, result, placed in converted],
            headers,
            {path: size_of_bundle((root / path).parent) for path in headers},
            conversion.index.sought,
            conversion.index.marks,
            [(members.index(arrival), question, answer) for arrival, question, answer in conversion.answers],
            conversion.warnings(),
        )

    @cached_property
    def _checkout(self) -> Checkout | None:
        return current_checkout()


class InputConversion:
    def __init__(
        self,
        world: World,
        root: Path,
        change: StagedChange,
        tally: AttemptCount,
        stored: Iterable[StoredRun] = (),
        skipped: Iterable[Skipped] = (),
        *,
        may_bundle: bool = False,
    ) -> None:
        self._may_bundle = may_bundle
        self.index = RunIndex(stored)
        self.answers: list[tuple[Arrival, Question, object]] = []
        self._world, self._reading, self._root, self._change, self._tally = world, world.reading, root, change, tally
        self._pricer = Pricer(world.prices)
        self._claimed: set[StoredRun] = set()
        self._successors: dict[StoredRun, StoredRun | None] = {}
        self._matcher = Matcher(self.index, self._claimed, world.paths)
        self._headless = HeadlessRuns(root, skipped)

    def warnings(self) -> list[str]:
        return list(self._pricer.warnings())

    def as_it_stands(self, converted: list[Converted]) -> list[Converted]:
        """A later input may have replaced the run of an earlier one."""
        for each in converted:
            each.placed[:] = [placed._replace(run=run) for placed in each.placed if (run := self._now(placed.run))]
        return converted

    def _now(self, run: StoredRun | None) -> StoredRun | None:
        while run in self._successors:
            run = self._successors[run]
        return run

    def novelty(self, arrival: Arrival) -> int:
        """Inputs that have stayed where they were go first, so that no other is taken for their run having moved."""
        known = self.index.find("path", mark(arrival.place))
        try:
            return 0 if any(each.key.file == arrival.digest for each in known) else 1 if known else NEW
        except (InputError, OSError):
            return NEW  # Converting it gives the error.

    def convert(self, arrival: Arrival) -> Converted:
        job, placed = arrival.job, []
        result = ConvertedInput(job.source.label, job.format.name)
        self._reading.forget()
        self._reading.encoding = arrival.options.encoding
        with tempfile.TemporaryFile(dir=self._reading.scratch) as file:
            declarations = Declarations(self._reading, Spool(file), self._tally.count_read)
            try:
                placed = self._as_before(arrival) or self._place(arrival, declarations, result)
                self._claimed.update(each.run for each in placed)
                self._merge_reviews(arrival, placed)
            except OSError as error:
                if isinstance(error.filename, str):
                    error.filename = self._reading.true_path(Path(error.filename))
                result.error = describe_error(error)
            except MemoryError as error:
                error.__traceback__ = None  # Its frames hold what filled the memory.
                result.error = f"{job.source.label}: memory ran out. Allow the command more, or split the input."
            except InputError as error:
                result.error = str(error)
            except EvalpressError as error:
                has_place = str(error).startswith(job.source.label)
                result.error = str(error) if has_place else f"{job.source.label}: {error}"
        if result.error and job.is_forced and job.format.is_built_in:
            result.error += f" It was not recognised as {job.format.name}, so --from may name the wrong format."
        self._tally.written = self._tally.read
        result.notes = list(declarations.notes)
        result.warnings = [] if result.error else [*self._noticed_in_reading(arrival), *declarations.warnings]
        return Converted(arrival, result, placed)

    def _as_before(self, arrival: Arrival) -> list[Placed]:
        """All that the input gave, if that is known without reading it."""
        found = [
            run
            for run in self.index.find("path", mark(arrival.place))
            if run.key.file == arrival.digest and run not in self._claimed
            if all(run.source.get(name) == arrival.source[name] for name in ("format", "converter", "options"))
        ]
        is_whole = all(run.source.get("snapshots") == len(found) and not run.damage for run in found)
        return [Placed("unchanged", run) for run in reversed(found)] if is_whole else []

    def _place(self, arrival: Arrival, declarations: Declarations, result: ConvertedInput) -> list[Placed]:
        run, source = Run(arrival.options, declarations), arrival.job.source
        incoming_runs = self._read_runs(arrival, run, declarations)
        origin = partial(self._asked, arrival, "origin")
        pricer = self._pricer if arrival.options.estimate_cost else None
        # Carried attempts, and the reviews that come with a root, are found by their folders.
        needs_folders = any(each.declared.verbatim or each.attempts.spool.has_carried for each in incoming_runs)
        is_bundled = self._may_bundle and not needs_folders
        surroundings = Surroundings(run, source.label, pricer, self._tally.count_written, origin, is_bundled)
        last_resort = cache(partial(self._asked, arrival, "time"))
        placer = Placer(self._root, self.index, self._matcher, self._headless, surroundings, last_resort)
        try:
            placed = placer.place(incoming_runs, self._change)
        except (RecordError, OverflowError, TypeError, ValueError) as error:
            raise source.error(str(error)) from error
        self._successors |= placer.replaced
        result.removed_runs = len(incoming_runs) - len(placed)
        return placed

    def _asked(self, arrival: Arrival, *question: object) -> Any:
        self.answers.append((arrival, question, answer := self._world.answer(arrival, question)))
        return answer

    def _merge_reviews(self, arrival: Arrival, placed: list[Placed]) -> None:
        """A root that is converted into another brings its reviews, also for the runs that are already there."""
        if (job := arrival.job).format.name == "niceeval":
            beside = job.source.path if job.source.named else job.source.path.parent
            folders = (self._root / each.run.path for each in placed if each.run.path)
            runs = (open_snapshot(folder) for folder in folders if folder.exists())
            gained = dict(gained_reviews(runs, reviews_in(open_results(beside).snapshots)))
            self._change.apply(staged_reviews(self._root, self._change, gained), ())

    def _read_runs(self, arrival: Arrival, run: Run, declarations: Declarations) -> list[IncomingRun]:
        job, looks = arrival.job, set[Look]()
        try:
            job.format.convert(NotingSource(job.source, looks), run)
            for look in outside(looks, (job.source, *job.companions), self._reading):
                self._asked(arrival, "look", look)
            incoming_runs = incoming_runs_of(arrival, run, declarations)
        except (EvalpressError, OSError, MemoryError):
            raise
        except (Exception, SystemExit) as error:
            where = place(*(self._reading.last_place or (job.source.label, None)))
            raise InputError(f"{where}: {explain_crash(job, error, arrival.options, self._reading)}") from error
        if not incoming_runs:
            raise job.source.error(f"it holds no {job.format.name} run. Check that the run wrote its results.")
        return incoming_runs

    def _noticed_in_reading(self, arrival: Arrival) -> Iterator[str]:
        def subject(label: str) -> str:
            return "it" if label == arrival.job.source.label else label

        for label, line in self._reading.cut_off.items():
            where = f" in line {line}" if line else ""
            yield f"{subject(label)} is cut off{where}. What came before is kept, as an interrupted run."
        for label in sorted(self._reading.not_utf8):
            yield f"{subject(label)} {NOT_UTF8}"
