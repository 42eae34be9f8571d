"""An input that is about to be read: where it lies, its bytes' digest, and what the user has said of it."""

import hashlib
import os
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import cached_property
from itertools import chain
from pathlib import Path

from converter.authoring.options import Options
from converter.authoring.timestamps import time_in_path
from converter.inputs import limits
from converter.inputs.commit_times import CommitTimes
from converter.inputs.source import ReadState, Source
from converter.search.input_paths import InputPath
from converter.search.input_rules import Instructions
from converter.search.input_search import FoundInput
from evalpress.fields import Json
from evalpress.format.runs.labels import Labelling, is_whole_id
from evalpress.store.run_index import stamp_of


@dataclass(eq=False)
class Arrival:
    job: FoundInput
    path: InputPath
    instructions: Instructions

    @property
    def options(self) -> Options:
        return self.instructions.options

    @cached_property
    def path_time(self) -> datetime | None:
        return time_in_path(Path(self.path.relative))

    @cached_property
    def source(self) -> Json:
        """What each of its runs remembers of it."""
        format = self.job.format
        options = self.options.stored(option.name or "" for option in format.options)
        named = {"format": format.name, "input": self.job.source.name, "path": self.path.relative}
        return named | {"converter": format.version, "options": options}

    @cached_property
    def _selection(self) -> str:
        """The options that pick one part of the file, such as a sheet."""
        picked = [self.source["options"].get("format", {}).get(name) for name in self.job.format.selecting_options]
        return str(picked) if any(picked) else ""

    @property
    def place(self) -> str:
        """Its path, down to the part of the file that is read."""
        return self.path.relative + self._selection

    @cached_property
    def digest(self) -> str:
        """The same wherever the input lies, whatever it is called, and whether or not it is gzipped."""
        digest = hashlib.sha256(self._selection.encode())
        for name, file in self._own_files():
            digest.update(f"\0{name}\0".encode(errors="surrogateescape"))
            with file.open() as stream:
                while chunk := stream.read(limits.MB):
                    digest.update(chunk)
        return digest.hexdigest()[:32]

    def stamp(self) -> object:
        """Tells without reading that `digest` is as it was. None for files that have only just been written."""
        files = [(name, os.path.abspath(file.path)) for name, file in self._own_files()]
        began, stamp = time.time_ns(), stamp_of(Path(), [path for _, path in files])
        return (self._selection, *files, stamp.digest) if stamp.is_settled(began) else None

    def _own_files(self) -> Iterator[tuple[str, Source]]:
        return (each for source in (self.job.source, *self.job.companions) for each in _files(source, ""))

    def flag_labels(self, runs: Sequence[Labelling], warn: Callable[[str], None] | None = None) -> dict[str, str]:
        """What the flags say of each of its `runs`."""
        labels = self.options.flag_labels
        if is_whole_id(given := labels.get("experiment")) and (count := len({run.usual_id for run in runs})) > 1:
            if warn:
                warn(f"it holds {count} experiments, so --experiment names their group: {given}/...")
            return labels | {"experiment": f"{given}/"}
        return labels

    def with_pattern(self, labelling: Labelling) -> Labelling:
        """What `--pattern` gave lasts until another pattern matches. What the settings gave goes when they change."""
        told = self.instructions
        if told.source is None and (labelling.pattern_source == "flag" or not told.has_settings):
            return labelling
        return replace(labelling, pattern=told.labels, pattern_source=told.source, is_pinned=told.is_pinned)

    def place_on_disk(self, reading: ReadState) -> Path:
        """The real path of the input, or of the archive that holds it."""
        path = reading.true_path(self.job.source.path)
        return Path(os.path.realpath(next(each for each in chain([path], path.parents) if os.path.exists(each))))

    def file_time(self, reading: ReadState, commits: CommitTimes) -> tuple[datetime, str]:
        """The last resorts for a start, and which one it is."""
        if committed := commits.of(self.place_on_disk(reading)):
            return committed, "the time of its last git commit"
        files = list(self.job.source.walk()) or [self.job.source]
        modified = min(file.path.stat().st_mtime for file in files)
        return datetime.fromtimestamp(modified, UTC), "the time at which it was last modified"


def _files(source: Source, name: str) -> Iterator[tuple[str, Source]]:
    if source.is_file:
        yield name, source
    for child in source.children():
        if not (child.is_dir and child.path.is_symlink()):
            yield from _files(child, f"{name}/{child.name}")
