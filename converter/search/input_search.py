"""Searching the inputs for runs."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from converter.authoring.options import Options
from converter.inputs import archives, limits
from converter.inputs.ignored_names import is_ignored
from converter.inputs.input_error import InputError
from converter.inputs.source import ReadState, Source
from converter.search.detections import Detections
from converter.search.input_paths import InputPath, InputPaths
from converter.search.input_rules import InputRules
from converter.search.registry import Format, find_format, installed_formats
from evalpress.files import StrPath
from evalpress.terminal import describe_error

# Git LFS also keeps weights and pictures, which are not missed.
_DATA_SUFFIXES = (".json", ".jsonl", ".ndjson", ".csv", ".tsv", ".parquet", ".xlsx", ".eval", ".xml", ".zip", ".tar")


@dataclass(frozen=True)
class FoundInput:
    """One call of a converter, which succeeds or fails as a whole."""

    format: Format
    source: Source
    companions: Sequence[Source] = ()
    is_forced: bool = False
    """The format did not recognise the source, but the user named both."""


@dataclass
class InputSearch:
    rules: InputRules
    places: InputPaths
    reading: ReadState
    root: Path
    detections: Detections
    jobs: list[FoundInput] = field(default_factory=list)
    failures: list[tuple[str, str]] = field(default_factory=list)
    warnings: dict[str, str] = field(default_factory=dict)
    unrecognised: list[Source] = field(default_factory=list)
    _allowance: int = 0
    _claimed: set[Path] = field(default_factory=set)
    _seen: set[str] = field(default_factory=set)
    _contents: dict[Path, Source] = field(default_factory=dict)
    """What each archive that the user named stands for: its one file, or else its folder."""

    def leave_out(self, paths: Iterable[StrPath]) -> None:
        self._seen.update(map(os.path.realpath, paths))

    def run(self, inputs: Sequence[Source], *, is_named: bool) -> None:
        """Inputs that the user did not name are where their patterns start, and may hold nothing."""
        self.places.note_named(inputs)
        if self.rules:
            self.reading.is_excluded = lambda source: self.rules.skips(self.places.of(source))
        fruitless = []
        for source in inputs:
            before = len(self.jobs) + len(self.failures)
            is_repeated = os.path.realpath(source.path) in self._seen
            passed_over = len(self.unrecognised)
            self._visit(source, depth=0)
            if len(self.jobs) + len(self.failures) == before and is_named:
                self._take_what_is_alone(passed_over)
            if len(self.jobs) + len(self.failures) == before and not is_repeated:
                fruitless.append(source)
        for source in fruitless:
            is_excluded = self.rules and self.rules.skips(self.places.of(source))
            if (is_named or source.is_file) and not (self._is_claimed(source) or is_excluded):
                self._fall_back(self._contents.get(source.path, source))
        self.jobs = [
            job for job in self.jobs if not self._is_claimed(job.source) and self.rules.names(self.paths_of(job))
        ]
        self.unrecognised = [source for source in self.unrecognised if not self._is_claimed(source)]

    def _take_what_is_alone(self, start: int) -> None:
        """Of the files that a search without a find has passed over."""
        for source in self.unrecognised[start:]:
            forced = self._forced(source)
            for format in [forced] if forced else installed_formats():
                with suppress(Exception):  # As in any detection, that counts as no.
                    if format.detect_if_alone and format.detect_if_alone(source.uncached()):
                        self.jobs.append(FoundInput(format, source))
                        self.unrecognised.remove(source)
                        break

    def paths_of(self, job: FoundInput) -> list[InputPath]:
        """Its own, and then those of its other files, which a pattern may name in its place."""
        others = (*job.companions, *job.source.children()) if self.rules else ()
        return [self.places.of(each) for each in (job.source, *others)]

    def _options_at(self, source: Source) -> Options:
        return self.rules.options_at([self.places.of(source)] if self.rules else ())

    def _forced(self, source: Source) -> Format | None:
        """The one format that the user named. It gets what they named even if it does not recognise it."""
        return find_format(name) if (name := self._options_at(source).format) else None

    def _fall_back(self, source: Source) -> None:
        if (forced := self._forced(source)) and self._can_be_forced(source, forced):
            self.jobs.append(FoundInput(forced, source, is_forced=True))
            self.unrecognised = [other for other in self.unrecognised if not other.path.is_relative_to(source.path)]
        else:
            self.failures.append((source.label, str(self._explain(source))))
            self.unrecognised = [other for other in self.unrecognised if other.path != source.path]

    def _can_be_forced(self, source: Source, forced: Format) -> bool:
        if source.is_dir:
            return not forced.can_detect and not self._is_root(source)
        return bool(source.head.strip()) and not (self._is_archive(source) or archives.other_compression(source))

    def _is_archive(self, source: Source) -> bool:
        return archives.is_archive(source, is_forced=bool(self._options_at(source).format))

    def _is_root(self, source: Source) -> bool:
        return Path(os.path.realpath(source.path)) == self.root

    def _is_claimed(self, source: Source) -> bool:
        return bool(self._claimed) and not self._claimed.isdisjoint((source.path, *source.path.parents))

    def _visit(self, source: Source, depth: int) -> None:
        real_path = os.path.realpath(source.path)
        if real_path in self._seen or real_path == str(self.root) or self._is_claimed(source):
            return
        self._seen.add(real_path)
        if not (source.is_dir or source.is_file):
            return
        if self.rules:
            path = self.places.of(source)
            if self.rules.skips(path) or not (
                source.named or source.is_dir or self.rules.names([path]) or self._is_archive(source)
            ):
                return
            source.named |= source.is_file and self.rules.names_file(path)
        try:
            if source.named or source.suffix in _DATA_SUFFIXES:
                source.check_content_is_here()
            if job := self._recognise(source):
                self.jobs.append(job)
                self._claimed.update(other.path for other in job.companions)
            elif source.is_dir:
                self._search_folder(source, depth)
            elif self._is_archive(source):
                self._search_archive(source, depth + 1)
            else:
                self.unrecognised.append(source.uncached())
        except (InputError, OSError) as error:
            self.failures.append((source.label, describe_error(error)))

    def _search_folder(self, folder: Source, depth: int) -> None:
        if (folder / "pyvenv.cfg").is_file:
            return
        # Files first, since they may claim the folders beside them. Popping lets go of what each one has cached.
        children = sorted(self._children(folder), key=lambda child: child.is_dir)[::-1]
        while children:
            child = children.pop()
            child.named = child.is_file and bool(self._options_at(child).format)
            self._visit(child, depth)

    def _children(self, folder: Source) -> Iterator[Source]:
        """In a root, a folder is named after its experiment, whose id may look like a backup."""
        for child in folder.children(everything=True):
            if not is_ignored(child.path.name) or (not child.name.startswith(".") and _is_experiment(child)):
                yield child

    def _search_archive(self, archive: Source, depth: int) -> None:
        if depth > limits.MAX_ARCHIVE_DEPTH:
            raise archive.error(f"archives are nested more than {limits.MAX_ARCHIVE_DEPTH} deep. Unpack them yourself.")
        if depth == 1:  # Archives within it draw on the same allowance, or each could be a bomb just under the limit.
            self._allowance = limits.unpacked_allowance(archive.path.stat().st_size)
        folder, size = archives.unpack(archive, self.reading, self._allowance)
        self._allowance -= size
        before = len(self.jobs) + len(self.failures)
        self._visit(folder, depth)
        if not archive.named or len(self.jobs) + len(self.failures) > before:
            return
        members = list(folder.walk())
        self._contents[archive.path] = members[0] if len(members) == 1 else folder
        if len(members) == 1:
            members[0].named = True  # Naming an archive of one file is naming that file.
            self._seen.discard(os.path.realpath(members[0].path))
            self.unrecognised = [other for other in self.unrecognised if other.path != members[0].path]
            self._visit(members[0], depth)

    def _recognise(self, source: Source) -> FoundInput | None:
        options, forced = self._options_at(source), self._forced(source)
        self.reading.encoding, formats = options.encoding, [forced] if forced else installed_formats()
        # A format whose own options the user gave keeps a named file that a closer reader would take.
        instructed = [
            it.name for it in formats if source.named and any(o.name in options.format_options for o in it.options)
        ]
        detects = self.detections.asker(source, self.reading)
        for format in formats:
            try:
                if format.refines not in instructed and detects(format):
                    others = [other for other in format.companions(source) if other.is_file or other.is_dir]
                    if format.first_companion_leads and others:
                        source = others[0]
                        self._seen.add(os.path.realpath(source.path))
                    others = [other for other in others if not source.path.is_relative_to(other.path)]
                    return FoundInput(format, source.uncached(), [other.uncached() for other in others])
            except (InputError, OSError):
                raise
            except Exception as error:  # To a detector, other formats' files are full of surprises.
                if not format.is_built_in:
                    problem = f"{source.label}: detect() of {format.name} raised {type(error).__name__}: {error}"
                    self.warnings.setdefault(format.name, problem)
        return None

    def _explain(self, source: Source) -> InputError:
        """Why nothing came of an input that the user named."""
        if self._is_root(source):
            return source.error("this is the results root itself. Name another root with -o.")
        if not os.path.exists(source.path):
            return source.error("there is no such file or folder.")
        if not (source.is_dir or source.is_file):
            return source.error("this is a pipe or a device. Save its content to a file first.")
        if source.is_dir or self._is_archive(source):
            kind = (
                f"{forced.name} results"
                if (forced := self._forced(source))
                else "eval results in a format that we know"
            )
            return source.error(f"it holds no {kind}. `evalpress formats` lists the formats.")
        if not source.head.strip():
            return source.error("the file is empty. Check that the run wrote its results.")
        if tool := archives.other_compression(source):
            return source.error(f"it is compressed with {tool}. Unpack it, or use gzip.")
        try:
            if source.suffix == ".json":
                source.json()
            elif source.suffix in (".jsonl", ".ndjson"):
                next(source.json_lines(), None)
        except InputError as error:
            return error
        return source.error(
            "its content is not in a format that we know. `evalpress formats` lists them; "
            "--from names one, or a converter of your own."
        )


def _is_experiment(folder: Source) -> bool:
    headers = (run / "snapshot.json" for run in folder.children() if folder.suffix)
    return any(
        it.has_keys("experimentId") and str(it.peek["experimentId"]).endswith(folder.path.suffix) for it in headers
    )
