"""Copies results into a new, self-contained root.

It works on stored records and not through the writer, which would refuse what other producers are allowed.
"""

import os
import re
import shutil
import tempfile
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple, cast

from evalpress.errors import EvalpressError
from evalpress.fields import mapping
from evalpress.files import StrPath, state_folder
from evalpress.format import layout
from evalpress.format.artifact_kinds import ARTIFACT_KINDS
from evalpress.format.attempt_encoding import encode
from evalpress.format.locators import kept_apart
from evalpress.format.reviews import Review, ReviewEntry
from evalpress.format.rows import VERDICTS
from evalpress.format.runs.names import RunName
from evalpress.format.runs.run_keys import RunKey
from evalpress.query.results import Results
from evalpress.query.selection import SelectedExperiment, Selection
from evalpress.store.attempt_folders import AttemptSource
from evalpress.store.snapshots import Attempt, Skipped, Snapshot

Json = dict[str, Any]
Transform = Callable[[Any, str, str], Any]
"""Takes a JSON value, a name for its place, and the id of its eval or experiment. It must not change the value."""

_TIME = r"\d{4}[\dTZ:.+ -]+"
# Readers and links rest on these, so no transform sees them, as long as they hold what they should.
_FIXED_FIELDS = {
    "format": layout.FORMAT, "schemaVersion": r"\d", "startedAt": _TIME, "completedAt": _TIME,
    "verdict": "|".join(VERDICTS), "attempt": r"\d+",
}  # fmt: skip
_OF_A_SLICE = ("series", "step", "labels", "formerIds", "linkedAs", "labelSources", "knownBy", "trueStartedAt")
_OF_THE_ROOT = ("alsoLinkedAs", "carriesFrom")
_NAMES = ("series", "labels", "formerIds", "linkedAs", "labelSources")
"""Under a header's `evalpress`: what tells one experiment from another."""


@dataclass
class CopyReport:
    snapshots: int = 0
    attempts: int = 0
    private_files_left_out: int = 0
    skipped: list[Skipped] = field(default_factory=list)
    """What could not be read, and so was not copied."""


def copy_results(
    source: Selection | Results,
    destination: StrPath,
    *,
    artifacts: Collection[str] = tuple(ARTIFACT_KINDS),
    private_files: bool = True,
    transform: Transform | None = None,
) -> CopyReport:
    """Copies a selection, or every snapshot of `Results`. `destination` gets all of it or stays as it was.

    Private files are `extra.json` and those that the format does not know. `transform` is applied to every header,
    record, artifact and source, but not to private files.
    """
    if unknown := sorted(set(artifacts) - ARTIFACT_KINDS.keys()):
        raise EvalpressError(f'"{unknown[0]}" is not a kind of artifact. Choose from {", ".join(ARTIFACT_KINDS)}.')
    with _staged(Path(destination)) as root:
        copier = _Copier(root, [ARTIFACT_KINDS[kind] for kind in artifacts], private_files, transform)
        # Oldest first, so that snapshots with one start keep their order.
        for job in sorted(_jobs(source), key=lambda job: job.snapshot.recency):
            copier.copy_snapshot(job)
    if isinstance(source, Results):
        copier.report.skipped += source.skipped_snapshots
    return copier.report


class _Job(NamedTuple):
    snapshot: Snapshot
    header: Json
    attempts: set[tuple[str, int]] | None
    """None for all of them."""


def _jobs(source: Selection | Results) -> list[_Job]:
    if isinstance(source, Results):
        return [_Job(snapshot, dict(snapshot.record), None) for snapshot in source.snapshots]
    return [
        _Job(snapshot, _with_coverage(snapshot, experiment), {row[:2] for row in rows})
        for experiment in source.experiments.values()
        for snapshot, rows in experiment.parts
    ]


def _with_coverage(snapshot: Snapshot, experiment: SelectedExperiment) -> Json:
    """The header with what only the snapshots left behind knew, so that a partial copy still reads as partial."""
    if experiment.is_slice:  # It tells nothing of the other attempts: neither their ids nor their totals.
        extras = {key: value for key, value in snapshot.extras.items() if key in _OF_A_SLICE}
        return {key: value for key, value in snapshot.record.items() if key != "knownEvalIds"} | {"evalpress": extras}
    known = list(dict.fromkeys([*snapshot.known_eval_ids, *sorted(experiment.all_eval_ids)]))
    header: Json = dict(snapshot.record) | ({"knownEvalIds": known} if known else {})
    header |= {key: header.pop(key) for key in ("name", "evalpress") if key in header}  # The format has these last.
    if experiment.known_evals > max(len(known), snapshot.known_eval_count):
        header["evalpress"] = {**snapshot.extras, "knownEvalCount": experiment.known_evals}
    return header


@contextmanager
def _staged(destination: Path) -> Iterator[Path]:
    if os.path.lexists(destination) and (not destination.is_dir() or any(destination.iterdir())):
        raise EvalpressError(f"{destination} exists and is not an empty folder. Name a new one.")
    destination = destination.resolve()
    nearest = next(folder for folder in (destination, *destination.parents) if folder.is_dir())
    with tempfile.TemporaryDirectory(prefix=".evalpress-copy-", dir=nearest) as holder:
        root = state_folder(holder) / "root"  # No reader looks in there, should this process be killed.
        root.mkdir()
        yield root
        if nearest == destination:  # It may be the current folder or a mount, so it stays.
            for folder in list(root.iterdir()):
                folder.rename(destination / folder.name)
        else:
            destination.parent.mkdir(parents=True, exist_ok=True)
            root.rename(destination)


class _Copier:
    def __init__(self, root: Path, kinds: list[str], private_files: bool, transform: Transform | None) -> None:
        self.report = CopyReport()
        self._root, self._kinds, self._private_files, self._transform = root, kinds, private_files, transform
        self._new_hashes: dict[tuple[Path, str], str] = {}
        self._owner = ""
        """The id of the experiment or eval whose values are being copied."""

    def copy_snapshot(self, job: _Job) -> None:
        snapshot = job.snapshot
        self._owner = snapshot.experiment_id
        name = self._new_id(snapshot.experiment_id, "an experiment's id")
        place = f"{name} {snapshot.started_at}"
        identity: Json = {"experimentId": name}
        if isinstance(known := job.header.get("knownEvalIds"), list):
            identity["knownEvalIds"] = [self._new_id(each, place) for each in known if isinstance(each, str)]
        folder = self._make_folder(snapshot, name)
        _write(folder / layout.SNAPSHOT_FILE, self._header(job, place, identity), snapshot.path, indent=True)

        listing, eval_folders, copied = snapshot.list_files(), layout.EvalFolders(), dict[str, Path]()
        for attempt in snapshot.iter_attempts(listing):
            if job.attempts is None or (attempt.id, attempt.attempt) in job.attempts:
                self._owner = attempt.id
                eval_id = self._new_id(attempt.id, attempt.locator)
                copied[attempt.folder] = _make_free(folder / eval_folders.folder_of(eval_id), f"a{attempt.attempt}")
                self._copy_attempt(attempt, eval_id, copied[attempt.folder], folder)
        for file, target in _private_files(snapshot, {found for found, _ in listing.attempts}, copied, folder):
            if self._private_files and not target.exists():
                target.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(file, target)
            else:
                self.report.private_files_left_out += 1
        self.report.snapshots += 1
        self.report.attempts += len(copied)
        self.report.skipped += snapshot.skipped

    def _header(self, job: _Job, place: str, settled: Json) -> Json:
        """No transform changes the run's key, or joins its labels with another run's."""
        run, header = job.snapshot, job.header
        # The copy holds its own artifacts, and its records hold their aliases.
        extras = {key: it for key, it in mapping(header.get("evalpress")).items() if key not in _OF_THE_ROOT}
        if not extras:
            return self._changed(header | ({"evalpress": {}} if "evalpress" in header else {}), place, settled)
        if self._transform and "source" in extras and not run.identity.key.finished:
            extras = replace(run.identity, other_linkings=()).into_extras(
                extras, RunName(run.experiment_id, run.checkpoint), run.started_at
            )
        key = extras.pop("knownBy", None)
        copied = self._changed(header | {"evalpress": extras}, place, settled)
        changed = mapping(copied.get("evalpress"))
        names = {name: _kept_apart(extras[name], changed.get(name)) for name in _NAMES if name in extras}
        if isinstance(names.get("labelSources"), dict):
            names["labelSources"]["usualId"] = self._new_id(run.identity.labelling.usual_id, "an experiment's id")
        known = {} if key is None else {"knownBy": RunKey.from_stored(key).as_stored()}
        return copied | {"evalpress": {**changed, **names, **known}}

    def _make_folder(self, snapshot: Snapshot, experiment_id: str) -> Path:
        same_name = self._root / layout.experiment_folder(experiment_id) / snapshot.path.name
        if not layout.SNAPSHOT_FOLDER.fullmatch(same_name.name) or same_name.exists():
            return layout.make_snapshot_folder(self._root, experiment_id, snapshot.started_at)
        same_name.mkdir(parents=True)
        return same_name

    def _copy_attempt(self, attempt: Attempt, eval_id: str, folder: Path, snapshot_folder: Path) -> None:
        written = {kind for kind in self._kinds if self._copy_artifact(attempt, kind, folder, snapshot_folder)}
        moved = ("artifactBase", *layout.ARTIFACT_FILES)
        record = {key: value for key, value in attempt.whole_record.items() if key not in moved}
        flags = {flag: kind in written for kind, flag in layout.ARTIFACT_FLAGS.items()}
        record = self._changed(record, attempt.locator, {"id": eval_id, "locator": attempt.locator, **flags})
        _write(folder / layout.RESULT_FILE, record, attempt.path, indent=True)
        if attempt.review.entries:
            entries = [self._copy_entry(dict(entry), attempt.locator) for entry in attempt.review.entries]
            _write(folder / layout.REVIEW_FILE, Review(entries).as_stored(), attempt.path, indent=True)

    def _copy_entry(self, entry: Json, locator: str) -> ReviewEntry:
        return cast(ReviewEntry, self._changed(entry, f"{locator} review", {"id": entry["id"], "at": entry["at"]}))

    def _copy_artifact(self, attempt: Attempt, kind: str, folder: Path, snapshot_folder: Path) -> bool:
        value, target = attempt.artifact(kind), folder / layout.ARTIFACT_FILES[kind]
        if not value:
            return False
        place = f"{attempt.locator} {target.stem}"
        if kind == "sources":
            entries = zip(value, attempt.sources() or (), strict=True)
            _write(target, [self._copy_source(*entry, snapshot_folder, place) for entry in entries], attempt.path)
        elif not self._transform and attempt.record.get(kind) is None and (file := attempt.artifact_file(kind)):
            shutil.copyfile(file, target)
        else:
            _write(target, self._transformed(value, place), attempt.path)
        return True

    def _copy_source(self, entry: Json, source: AttemptSource, snapshot_folder: Path, place: str) -> Json:
        entry = {key: value for key, value in entry.items() if key != "content"}
        if source.content is None:
            return self._changed(entry, place, {})
        content = self._transformed(source.content, place)  # What one attempt reveals, another may not.
        if (key := (snapshot_folder, content)) not in self._new_hashes:
            self._new_hashes[key] = digest = layout.source_hash(content)
            store = snapshot_folder / layout.SOURCES_FOLDER
            store.mkdir(exist_ok=True)
            _write(store / f"{digest}.json", {"content": content}, snapshot_folder)
        return self._changed(entry, place, {"sha256": self._new_hashes[key]})

    def _changed(self, record: Json, place: str, settled: Json) -> Json:
        """The record after the transform, with the `settled` fields set."""
        if self._transform:
            fixed = [key for key, form in _FIXED_FIELDS.items() if re.fullmatch(form, str(record.get(key)))]
            settled = {key: record[key] for key in fixed} | settled
            record = self._transformed({key: None if key in settled else item for key, item in record.items()}, place)
        return record | settled

    def _new_id(self, name: str, place: str) -> str:
        return kept_apart(name, self._transform(name, place, name)) if self._transform else name

    def _transformed(self, value: Any, place: str) -> Any:
        return self._transform(value, place, self._owner) if self._transform else value


def _kept_apart(original: Any, changed: Any) -> Any:
    if isinstance(original, str) and isinstance(changed, str):
        return kept_apart(original, changed)
    if isinstance(original, list) and isinstance(changed, list) and len(changed) == len(original):
        return list(map(_kept_apart, original, changed))
    if isinstance(original, dict) and isinstance(changed, dict) and len(changed) == len(original):
        return dict(zip(changed, map(_kept_apart, original.values(), changed.values()), strict=True))
    return changed


def _private_files(
    snapshot: Snapshot, attempt_folders: set[str], copied: dict[str, Path], new_folder: Path
) -> Iterator[tuple[str, Path]]:
    """Each with its place in the copy. One that belongs to an attempt goes where the attempt goes."""
    for name in snapshot.other_files():
        path = Path(name)
        owner = next((parent for parent in path.parents if parent.as_posix() in attempt_folders), None)
        target = copied.get(owner.as_posix()) if owner else new_folder
        if target and (file := snapshot.file_in_root(snapshot.path / path)):
            yield file, target / path.relative_to(owner or "")


def _make_free(parent: Path, name: str) -> Path:
    """Another producer may have stored one attempt twice, and both count."""
    names = (name if number == 1 else f"{name}-{number}" for number in count(1))
    folder = next(parent / each for each in names if not (parent / each).exists())
    folder.mkdir(parents=True)
    return folder


def _write(file: Path, value: object, origin: Path, *, indent: bool = False) -> None:
    file.write_bytes(encode(value, f"{origin}, {file.name}", indent=indent))
