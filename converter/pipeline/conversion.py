"""`convert`: finds the runs in the inputs, takes each through its converter into the root, and then labels them."""

import os
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from converter.authoring.options import OptionError, flag_of
from converter.inputs.input_error import InputError
from converter.inputs.remote import is_remote, mirrored, public_name
from converter.inputs.source import ReadState, Source
from converter.pipeline.batches import Batcher, Members
from converter.pipeline.conversion_report import ConversionReport, ConvertedInput
from converter.pipeline.input_conversion import NEW, AttemptCount, InputConversion, Progress, World
from converter.pipeline.kept_runs import ConvertedBatch, KeptRuns
from converter.pipeline.root_update import StagedChange
from converter.pipeline.settling import Converted, settle
from converter.pipeline.stored_runs import Mark, StoredRun
from converter.search.arrivals import Arrival
from converter.search.detections import Detections
from converter.search.input_paths import InputPaths
from converter.search.input_rules import InputRules
from converter.search.input_search import InputSearch
from converter.search.registry import Format, find_format, installed_formats
from evalpress import EvalpressError, Snapshot, open_results
from evalpress.changes import RootChange
from evalpress.changes.curation.removals import markers_in
from evalpress.files import StrPath, matching_paths
from evalpress.scratch import scratch_folder
from evalpress.settings import Settings, load_settings

_MANY, _SMALL = 50, 1 << 20


def convert(
    inputs: StrPath | Iterable[StrPath],
    root: StrPath,
    *,
    dry_run: bool = False,
    progress: Progress | None = None,
    leave_out: Iterable[StrPath] = (),
    beside: Sequence[Snapshot] = (),
    settings: Settings | None = None,
    kept: KeptRuns | None = None,
    **options: Any,
) -> ConversionReport:
    """Converts files, folders and archives into `root`. `options` are the fields of `Options`.

    Without `inputs`, it converts what the `patterns` or else the settings' `inputs` name.
    An input that fails is in the report's `errors`, leaves no trace in the root, and does not stop the others.
    The files and folders in `leave_out` are not searched. The runs `beside`, of other roots, count as converted.
    By default the `settings` are those of the current folder.
    With `kept`, the runs that have nothing to do with a stored one go there, and not into `root`.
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
        detections = kept.detections if kept else Detections({})
        search = InputSearch(rules, places, reading, Path(os.path.realpath(root)), detections)
        search.leave_out(leave_out)
        search.run(list(_sources(paths or rules.starts(), reading, scratch, search.failures)), is_named=bool(paths))
        arrivals = list(_arrivals(search))
        if arrivals:
            named = [public_name(str(path)) if is_remote(path) else path for path in paths]
            with _changing(report, named, scratch, settings) as change:
                world = World(reading, arrivals, AttemptCount(progress) if progress else AttemptCount())
                _convert_all(arrivals, world, search.root, beside, change, kept, report)
            for flag in _flags_not_taken(chosen.format_options, (job.format for job in search.jobs)):
                report.warnings.append(f"{flag} is not used, since no input is in a format that takes it.")
        elif kept:
            kept.keep_only(())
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


def _convert_all(
    arrivals: list[Arrival],
    world: World,
    root: Path,
    beside: Sequence[Snapshot],
    change: StagedChange,
    kept: KeptRuns | None,
    report: ConversionReport,
) -> None:
    stored = open_results(root) if root.is_dir() else None
    own = [StoredRun.of(each, each.path.relative_to(root).as_posix()) for each in (stored.snapshots if stored else ())]
    skipped = stored.skipped_snapshots if stored else ()
    runs = [*own, *(StoredRun.of(each, None) for each in beside)]
    conversion = InputConversion(world, root, change, world.tally, runs, skipped)
    if kept:
        for arrival in arrivals:
            kept.spare_reading(arrival)
    novelty = {arrival: conversion.novelty(arrival) for arrival in arrivals}
    done = {each: conversion.convert(each) for each in sorted(arrivals, key=novelty.__getitem__) if novelty[each] < NEW}
    index, new = conversion.index, [each for each in arrivals if each not in done]
    index.sought.clear()
    home = kept or (KeptRuns(change.stage(), "") if _are_many_and_small(new) else None)
    batches: dict[Members, ConvertedBatch] = {}
    if home and not (skipped or markers_in(root)):
        batches = Batcher(home, world).convert(new, partial(_would_meet, index.marks, index.sought))
    while True:  # What goes into the root may be what another batch would have found.
        apart = {each for members in batches for each in members}
        done |= {each: conversion.convert(each) for each in arrivals if each not in done and each not in apart}
        meets, count = partial(_would_meet, index.marks, index.sought), len(batches)
        batches = {members: batch for members, batch in batches.items() if not meets(batch)}
        if len(batches) == count:
            break
    converted = {
        arrival: Converted(arrival, *each)
        for members, batch in batches.items()
        for arrival, each in zip(members, batch.converted, strict=True)
    }
    if home:
        waiting = list(dict.fromkeys(it.run for each in new if each in converted for it in converted[each].placed))
        if kept:
            kept.keep_only(batches.values())
        else:
            change.apply({str(run.path): home.root / str(run.path) for run in waiting}, ())
        for run in waiting:
            folder = home.root / str(run.path)
            run.snapshot = Snapshot(folder if kept or report.dry_run else root / str(run.path), run.snapshot.record)
            run.path = folder.as_posix() if kept else run.path
            index.add(run)
    done |= converted
    relabelled = settle(conversion.as_it_stands([done[each] for each in arrivals]), index, change, root, report)
    if kept and not report.dry_run:
        kept.label(batches.values(), relabelled)
    report.warnings += dict.fromkeys(
        [*conversion.warnings(), *(it for each in batches.values() for it in each.warnings)]
    )


def _would_meet(marks: set[Mark], sought: set[Mark], batch: ConvertedBatch) -> bool:
    return not (marks.isdisjoint(batch.sought) and sought.isdisjoint(batch.marks))


def _are_many_and_small(arrivals: Sequence[Arrival]) -> bool:
    """Those are stored in one step. Others are stored one by one, so that an interruption loses little."""
    sources = (source for each in arrivals for source in (each.job.source, *each.job.companions))
    with suppress(OSError):
        return len(arrivals) >= _MANY and all(each.is_file and each.path.stat().st_size < _SMALL for each in sources)
    return False
