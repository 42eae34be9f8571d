"""The runs on disk, whichever version wrote them, as snapshots and attempts."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from converter.authoring import DeclaredSnapshot, Run, Source, compute_locator, is_locator
from converter.formats.niceeval import artifacts, records
from converter.formats.niceeval.records import Json

FORMAT = "niceeval.results"
NEWEST_VERSION = 15
RUN_FOLDER = re.compile(r"(\d{4}-\d\d-\d\dT\d\d)-(\d\d)-(\d\d)-(\d{3}Z)(?:-[a-z0-9]{4})?")
_DATABASE = "record.sqlite"
_MARKERS = ("record.json", "snapshot.json", "run.json", "summary.json")
_ARTIFACT_FILES = {
    "events": "events.json", "trace": "trace.json", "o11y": "o11y.json", "agentSetup": "agent-setup.json",
    "diff": "diff.json", "sources": "sources.json", "commands": "commands.json",
}  # fmt: skip
_SHORT_LOCATOR_LENGTH = 9


def marker_in(folder: Source) -> Source | None:
    for marker in (folder / name for name in _MARKERS):
        if not marker.is_file:
            continue
        header = marker.peek if isinstance(marker.peek, dict) else {}
        is_run_name = RUN_FOLDER.fullmatch(folder.name) is not None
        is_unversioned = marker.name == "summary.json" and "format" not in header and _has_old_results(header)
        if header.get("format") in (FORMAT, "niceeval.record") or is_unversioned or (is_run_name and not header):
            return marker
    return None


def _has_old_results(header: Json) -> bool:
    results = header.get("results")
    is_ours = isinstance(results, list) and all({"id", "agent"} <= set(result) for result in results[:1])
    return is_ours and isinstance(header.get("startedAt"), str) and "agent" in header


def is_database(source: Source) -> bool:
    return source.name == _DATABASE and source.magic.startswith(b"SQLite format 3")


def refusal(marker: Source) -> str | None:
    header = marker.peek or {}
    version = header.get("schemaVersion")
    if header.get("format") == "niceeval.record" or is_database(marker):
        cause = "this is niceeval.record, the store of niceeval 0.13 and later, whose schema is internal to it."
        return f"{cause} Run `niceeval exp` with `--junit FILE`, and convert that file."
    if "format" in header and version not in range(1, NEWEST_VERSION + 1):
        return f"this is {FORMAT} version {version!r}. We read versions up to {NEWEST_VERSION}."
    return None if header else "it cannot be read. Restore it, or move its run out of the way."


@dataclass(frozen=True)
class _Run:
    folder: Source
    marker: Source
    header: Json

    @property
    def version(self) -> int:
        return int(self.header.get("schemaVersion", 0))

    @property
    def has_one_experiment(self) -> bool:
        return self.marker.name != "summary.json"

    @cached_property
    def bounds(self) -> tuple[str, ...]:
        """Where its files may really lie. The run's own folder may be a link, or alone in an archive."""
        return tuple(os.path.join(os.path.realpath(folder.path), "") for folder in (self.folder, self.root))

    @cached_property
    def root(self) -> Source:
        return self.folder.parent.parent if self.has_one_experiment else self.folder.parent


@dataclass(frozen=True)
class _Original:
    """An attempt that later runs may carry."""

    address: tuple[DeclaredSnapshot, str, int]
    locator: str | None


class Importer:
    def __init__(self, run: Run) -> None:
        self._run = run
        self._originals: dict[str, _Original] = {}
        """By their folders on disk."""

    def add_runs(self, folders: Iterable[Source]) -> None:
        runs = []
        for folder in folders:
            if (marker := marker_in(folder)) is None:
                self._run.warn(f"{folder.name} is left out: that run was interrupted before it wrote any verdict.")
                continue
            header = marker.json()
            if reason := refusal(marker):
                raise marker.error(reason)
            runs.append(_Run(folder, marker, header))
        for each in sorted(
            runs, key=lambda each: (self._run.time(each.header["startedAt"], utc=True), each.folder.name)
        ):
            for header, results in _snapshots_of(each, self._is_inside):
                each.marker.at(None)
                snapshot = self._declare(each, header)
                for file, its_folder, result in results:
                    self._add_attempt(each, snapshot, header["startedAt"], file, its_folder, result)

    def _declare(self, each: _Run, header: Json) -> DeclaredSnapshot:
        known, fields, extra = records.snapshot_of(header, each.version)
        for name in ("extra", "manifests"):
            if (more := self._load(each.folder / f"{name}.json", each)) is not None:
                extra.update(more if name == "extra" else {name: more})
        snapshot = self._run.snapshot(
            experiment_id=known["experimentId"],
            agent=known.get("agent") or "unknown",
            model=known.get("model"),
            started_at=self._run.time(known["startedAt"], utc=True),
            completed_at=self._run.time(known["completedAt"], utc=True) if known.get("completedAt") else None,
            interrupted=not known.get("completedAt"),
            known_eval_ids=known.get("knownEvalIds") or (),
            name=known.get("name"),
            experiment=known.get("experiment"),
            harness_version=f"schema {each.version}" if each.version else None,
            separate=True,
            verbatim=True,
            known_by_start=True,
        )
        snapshot.producer = known.get("producer") if each.version == 5 else None
        snapshot.fields, snapshot.extra = fields, extra
        return snapshot

    def _add_attempt(
        self, each: _Run, snapshot: DeclaredSnapshot, started_at: str, file: Source, folder: Source | None, result: Json
    ) -> None:
        found = {kind: result.pop(kind) for kind in _ARTIFACT_FILES if kind in result}
        found = self._load_artifacts(folder, each.folder, each) | found
        file.at(None)
        record, extra = records.result_of(result, each.version)
        _shorten_locator(record)
        base = record.pop("artifactBase", None)
        original = self._carry(each, snapshot, record, base, found) if base and "artifactsDir" not in result else None
        if "locator" not in record and original is None:
            record["locator"] = compute_locator(snapshot.experiment_id, started_at, record["id"], record["attempt"])
        extra = {**(self._load(folder / "extra.json", each) or {}), **extra} if folder else extra
        file.at(None)
        converted = artifacts.convert_all(found, record, extra, each.version)
        snapshot.write_attempt(record, **converted, extra=extra, carried_from=original.address if original else None)
        if folder:
            address = (snapshot, record["id"], record["attempt"])
            self._originals[str(folder.path)] = original or _Original(address, record.get("locator"))

    def _carry(self, each: _Run, snapshot: DeclaredSnapshot, record: Json, base: str, found: Json) -> _Original | None:
        """The attempt stays carried if its original is converted with it; else it gets the artifacts themselves."""
        original = self._originals.get(os.path.normpath(each.root.path / base))
        if original and original.address[0] is not snapshot and not found:
            if record.get("locator") == original.locator:
                record.pop("locator", None)
            return original
        parts = base.split("/")
        if not {"", ".."} & set(parts):
            its_run = each.root / "/".join(parts[: 2 if each.has_one_experiment else 1])
            found.update(self._load_artifacts(each.root / base, its_run, each) | found)
            if "locator" not in record and (start := _start_of(its_run, snapshot.experiment_id)):
                record["locator"] = compute_locator(snapshot.experiment_id, start, record["id"], record["attempt"])
        if not found:
            self._run.warn("some carried attempts keep their verdicts but have no artifacts: their originals are gone.")
        return None

    def _load(self, file: Source, each: _Run) -> Any:
        """None for a file that is not there, or that a link takes out of the root."""
        return file.json() if file.is_file and self._is_inside(file, each) else None

    def _is_inside(self, file: Source, each: _Run) -> bool:
        is_inside = os.path.realpath(file.path).startswith(each.bounds)
        if not is_inside:
            self._run.warn(f"{file.label} is left out: it is a link that leads out of the root.")
        return is_inside

    def _load_artifacts(self, folder: Source | None, run_folder: Source, each: _Run) -> Json:
        present = {child.name: child for child in folder.children()} if folder else {}
        found = {kind: self._load(present[name], each) for kind, name in _ARTIFACT_FILES.items() if name in present}
        for entry in found.get("sources") or ():
            if "content" not in entry and re.fullmatch(r"[0-9a-f]{64}", str(entry.get("sha256"))):
                entry.update(self._load(run_folder / f"sources/{entry['sha256']}.json", each) or {})
            if "content" not in entry:
                self._run.warn(f"the source {entry.get('path')} is missing from {run_folder.name}.")
        return {kind: value for kind, value in found.items() if value is not None}


def _shorten_locator(record: Json) -> None:
    locator = record.get("locator")
    if is_locator(locator) and len(record["locator"]) == _SHORT_LOCATOR_LENGTH:
        return
    record.pop("locator", None)
    if is_locator(locator):
        extras = record.setdefault("evalpress", {})
        extras["aliases"] = [*extras.get("aliases", ()), locator]


def _start_of(folder: Source, experiment_id: str) -> str | None:
    """The start of the snapshot that an attempt was carried from. If that is gone, its folder's name is near enough."""
    if (marker := marker_in(folder)) and marker.has_keys("startedAt"):
        return str(_header_of(marker.peek, experiment_id)["startedAt"])
    stamp = RUN_FOLDER.fullmatch(folder.name)
    return "{}:{}:{}.{}".format(*stamp.groups()) if stamp else None


_Results = Iterable[tuple[Source, Source | None, Json]]
"""The file that holds each result, the folder of its artifacts, and the result."""


def _snapshots_of(each: _Run, is_inside: Callable[[Source, _Run], bool]) -> Iterator[tuple[Json, _Results]]:
    if each.has_one_experiment:
        # The folders are named after evals, whose ids may look like backups.
        files = (file for file in each.folder.walk("result.json", everything=True) if is_inside(file, each))
        yield each.header, ((file, file.parent, file.json()) for file in files)
        return
    groups = defaultdict(list)
    for result in each.header["results"]:
        groups[result.get("experimentId") or f"{result['agent']}/{result.get('model') or 'default'}"].append(result)
    for experiment_id, results in groups.items():
        own = {key: results[0].get(key) for key in ("experiment", "agent", "model")}
        header = {**_header_of(each.header, experiment_id), "experimentId": experiment_id, **own}
        folders = (each.folder / result["artifactsDir"] if result.get("artifactsDir") else None for result in results)
        yield header, ((each.marker, folder, result) for folder, result in zip(folders, results, strict=True))


def _header_of(summary: Json, experiment_id: str) -> Json:
    """What a summary of many experiments says of one."""
    return {**summary, **(summary.get("snapshots") or {}).get(experiment_id, {})}
