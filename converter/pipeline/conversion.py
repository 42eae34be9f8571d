"""`convert`: finds the runs in the inputs, takes each through its converter into the root, and then labels them."""

import os
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from functools import cache, cached_property, partial
from pathlib import Path
from typing import Any

from converter.authoring.options import OptionError, flag_of
from converter.authoring.run import Declarations, Run
from converter.authoring.spool import Spool
from converter.inputs.commit_times import CommitTimes
from converter.inputs.input_error import InputError, place
from converter.inputs.remote import is_remote, mirrored, public_name
from converter.inputs.source import ReadState, Source
from converter.inputs.text_encodings import NOT_UTF8
from converter.pipeline.conversion_report import ConversionReport, ConvertedInput
from converter.pipeline.faults.crashes import explain_crash
from converter.pipeline.faults.repairs import HeadlessRuns
from converter.pipeline.incoming_runs import IncomingRun, incoming_runs_of
from converter.pipeline.root_update import Placed, Placer, StagedChange
from converter.pipeline.same_run import Matcher
from converter.pipeline.settling import Converted, settle
from converter.pipeline.staged_snapshot import Surroundings
from converter.pipeline.stored_runs import RunIndex, StoredRun
from converter.prices import Pricer
from converter.search.arrivals import Arrival
from converter.search.input_paths import InputPaths
from converter.search.input_rules import InputRules
from converter.search.input_search import InputSearch
from converter.search.registry import Format, find_format, installed_formats
from evalpress import EvalpressError, RecordError, Snapshot, open_results
from evalpress.changes import RootChange
from evalpress.changes.curation.annotations import staged_reviews
from evalpress.changes.curation.review_transfer import gained_reviews, reviews_in
from evalpress.files import StrPath, matching_paths
from evalpress.format.origins import Origin
from evalpress.format.runs.labels import mark
from evalpress.git.checkout import Checkout, current_checkout
from evalpress.scratch import scratch_folder
from evalpress.settings import Settings, load_settings
from evalpress.store.snapshot_search import open_snapshot
from evalpress.terminal import describe_error

Progress = Callable[[int, int | None], None]
"""Called with the attempts written so far, and those read so far."""


def convert(
    inputs: StrPath | Iterable[StrPath],
    root: StrPath,
    *,
    dry_run: bool = False,
    progress: Progress | None = None,
    leave_out: Iterable[StrPath] = (),
    beside: Sequence[Snapshot] = (),
    settings: Settings | None = None,
    **options: Any,
) -> ConversionReport:
    """Converts files, folders and archives into `root`. `options` are the fields of `Options`.

    Without `inputs`, it converts what the `patterns` or else the settings' `inputs` name.
    An input that fails is in the report's `errors`, leaves no trace in the root, and does not stop the others.
    The files and folders in `leave_out` are not searched. The runs `beside`, of other roots, count as converted.
    By default the `settings` are those of the current folder.
    """
    paths = [inputs] if isinstance(inputs, str | os.PathLike) else list(inputs)
    settings = settings or load_settings()
    rules = InputRules(settings, {"prices": settings.prices, **options}, paths)
    chosen = rules.options_at(())
    for flag in _flags_not_taken(
        chosen.format_options, [find_format(chosen.format)] if chosen.format else installed_formats()
    ):
        raise OptionError(
            f"{flag} is not an option of {f'the format {chosen.format}' if chosen.format else 'any format'}."
        )
    report = ConversionReport(Path(root), dry_run)
    with scratch_folder() as scratch:
        reading = ReadState(scratch, chosen.encoding)
        places = InputPaths(settings.folder or Path.cwd(), reading)
        search = InputSearch(rules, places, reading, Path(os.path.realpath(root)))
        search.leave_out(leave_out)
        search.run(list(_sources(paths or rules.starts(), reading, scratch, search.failures)), is_named=bool(paths))
        arrivals = list(_arrivals(search))
        if arrivals:
            named = [public_name(str(path)) if is_remote(path) else path for path in paths]
            with _changing(report, named, scratch, settings) as change:
                _Conversion(search, arrivals, beside, change, progress or (lambda done, total: None)).run(report)
            for flag in _flags_not_taken(chosen.format_options, (job.format for job in search.jobs)):
                report.warnings.append(f"{flag} is not used, since no input is in a format that takes it.")
        report.inputs += [ConvertedInput(label, None, error=error) for label, error in search.failures]
        report.unrecognised = [source.label for source in search.unrecognised]
        report.warnings += search.warnings.values()
    return report


def _sources(
    paths: Sequence[StrPath], reading: ReadState, scratch: Path, failures: list[tuple[str, str]]
) -> Iterator[Source]:
    for path in paths:
        if not is_remote(path):
            yield from (Source(each, named=True, reading=reading) for each in matching_paths(path))
            continue
        label = public_name(str(path))
        try:
            yield Source(mirrored(str(path), scratch), label=label, named=True, reading=reading)
        except InputError as error:
            failures.append((label, str(error)))


def _arrivals(search: InputSearch) -> Iterator[Arrival]:
    """Raises if a pattern that was given for this call matches nothing, since the runs would get other labels."""
    for job in search.jobs:
        try:
            paths = search.paths_of(job)
            yield Arrival(job, paths[0], search.rules.instructions(paths))
        except InputError as error:
            search.failures.append((job.source.label, str(error)))
    for is_flag, pattern, message in search.rules.misfits():
        if is_flag:
            raise OptionError(message)
        search.failures.append((pattern, message))


def _flags_not_taken(given: Iterable[str], formats: Iterable[Format]) -> list[str]:
    known = {option.name for format in formats for option in format.options}
    return [flag_of(name) for name in given if name not in known]


@dataclass
class _Rehearsal:
    """A dry run writes everything, but only to scratch space, so that it finds every fault that a real one would."""

    scratch: Path

    def stage(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.scratch))

    def apply(self, add: Mapping[str, Path], remove: Iterable[str]) -> None:
        pass


@contextmanager
def _changing(
    report: ConversionReport, inputs: list[StrPath], scratch: Path, settings: Settings
) -> Iterator[StagedChange]:
    if report.root.exists() and not report.root.is_dir():
        raise EvalpressError(f"{report.root} is a file. A results root is a folder: name another with -o.")
    if report.dry_run:
        yield _Rehearsal(scratch)
        return
    with RootChange(report.root, "convert", inputs, quotas=settings.restore_points) as change:
        yield change
        report.change_id = change.id if change.batches else None


class _Conversion:
    def __init__(
        self,
        search: InputSearch,
        arrivals: list[Arrival],
        beside: Sequence[Snapshot],
        change: StagedChange,
        progress: Progress,
    ) -> None:
        self._root, self._reading, self._arrivals, self._change = search.root, search.reading, arrivals, change
        self._pricer = (
            Pricer(arrivals[0].options.prices) if any(each.options.estimate_cost for each in arrivals) else None
        )
        stored = open_results(self._root) if self._root.is_dir() else None
        own = ((each, each.path.relative_to(self._root).as_posix()) for each in (stored.snapshots if stored else ()))
        self._index = RunIndex([*(StoredRun.of(*each) for each in own), *(StoredRun.of(each, None) for each in beside)])
        self._claimed: set[StoredRun] = set()
        self._successors: dict[StoredRun, StoredRun | None] = {}
        self._matcher = Matcher(self._index, self._claimed, {mark(each.place) for each in arrivals})
        self._headless = HeadlessRuns(self._root, stored.skipped_snapshots if stored else ())
        self._commits = CommitTimes(each.place_on_disk(self._reading) for each in arrivals)
        self._progress = progress
        self._read = self._written = 0

    def run(self, report: ConversionReport) -> None:
        done = {arrival: self._convert(arrival) for arrival in sorted(self._arrivals, key=self._novelty)}
        converted = [done[arrival] for arrival in self._arrivals]
        for each in converted:
            each.placed[:] = [placed._replace(run=run) for placed in each.placed if (run := self._now(placed.run))]
        settle(converted, self._index, self._change, self._root, report)
        report.warnings += self._pricer.warnings() if self._pricer else ()

    def _now(self, run: StoredRun | None) -> StoredRun | None:
        while run in self._successors:
            run = self._successors[run]
        return run

    def _novelty(self, arrival: Arrival) -> int:
        """Inputs that have stayed where they were go first, so that no other is taken for their run having moved."""
        known = self._index.find("path", mark(arrival.place))
        try:
            return 0 if any(each.key.file == arrival.digest for each in known) else 1 if known else 2
        except (InputError, OSError):
            return 2  # Converting it gives the error.

    def _convert(self, arrival: Arrival) -> Converted:
        job, placed = arrival.job, []
        result = ConvertedInput(job.source.label, job.format.name)
        self._reading.forget()
        self._reading.encoding = arrival.options.encoding
        with tempfile.TemporaryFile(dir=self._reading.scratch) as file:
            declarations = Declarations(self._reading, Spool(file), self._count_read)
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
        self._written = self._read
        result.notes = list(declarations.notes)
        result.warnings = [] if result.error else [*self._noticed_in_reading(arrival), *declarations.warnings]
        return Converted(arrival, result, placed)

    def _as_before(self, arrival: Arrival) -> list[Placed]:
        """All that the input gave, if that is known without reading it."""
        found = [
            run
            for run in self._index.find("path", mark(arrival.place))
            if run.key.file == arrival.digest and run not in self._claimed
            if all(run.source.get(name) == arrival.source[name] for name in ("format", "converter", "options"))
        ]
        is_whole = all(run.source.get("snapshots") == len(found) and not run.damage for run in found)
        return [Placed("unchanged", run) for run in reversed(found)] if is_whole else []

    def _place(self, arrival: Arrival, declarations: Declarations, result: ConvertedInput) -> list[Placed]:
        run, source = Run(arrival.options, declarations), arrival.job.source
        incoming_runs = self._read_runs(arrival, run, declarations)
        origin = partial(self._origin, self._reading.true_path(source.path))
        pricer = self._pricer if arrival.options.estimate_cost else None
        surroundings = Surroundings(run, source.label, pricer, self._count_written, origin)
        last_resort = cache(partial(arrival.file_time, self._reading, self._commits))
        placer = Placer(self._root, self._index, self._matcher, self._headless, surroundings, last_resort)
        try:
            placed = placer.place(incoming_runs, self._change)
        except (RecordError, OverflowError, TypeError, ValueError) as error:
            raise source.error(str(error)) from error
        self._successors |= placer.replaced
        result.removed_runs = len(incoming_runs) - len(placed)
        return placed

    def _origin(self, path: Path, start: datetime, is_dated: bool) -> Origin | None:
        return self._checkout and self._checkout.origin_of(path, start, is_dated=is_dated)

    @cached_property
    def _checkout(self) -> Checkout | None:
        return current_checkout()

    def _merge_reviews(self, arrival: Arrival, placed: list[Placed]) -> None:
        """A root that is converted into another brings its reviews, also for the runs that are already there."""
        if (job := arrival.job).format.name == "niceeval":
            beside = job.source.path if job.source.named else job.source.path.parent
            folders = (self._root / each.run.path for each in placed if each.run.path)
            runs = (open_snapshot(folder) for folder in folders if folder.exists())
            gained = dict(gained_reviews(runs, reviews_in(open_results(beside).snapshots)))
            self._change.apply(staged_reviews(self._root, self._change, gained), ())

    def _read_runs(self, arrival: Arrival, run: Run, declarations: Declarations) -> list[IncomingRun]:
        job = arrival.job
        try:
            job.format.convert(job.source.uncached(), run)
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

    def _count_read(self) -> None:
        self._read += 1
        self._progress(self._written, self._read)

    def _count_written(self) -> None:
        self._written += 1
        self._progress(self._written, self._read)
