"""Gets every snapshot built, and hands each back as a run: its masked header, its rows and its packs."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from evalpress.browser_json import to_json
from evalpress.format.artifact_kinds import ARTIFACT_KINDS
from evalpress.format.rows import rows_of
from evalpress.format.times import parse_age
from evalpress.masking import Masker
from evalpress.masking.redactor import Redactor
from evalpress.settings import Settings
from evalpress.store.snapshots import Snapshot
from site_builder.code_version import code_version, digest
from site_builder.interfaces import Mapper
from site_builder.output.build_cache import BuildCache
from site_builder.output.site_folder import SiteFolder
from site_builder.output.snapshot_jobs import JobResult, SnapshotJob, build_carried, build_own
from site_builder.packs.built_runs import BuiltRun, header_of
from site_builder.packs.pack_store import content_name
from site_builder.page_addresses import snapshot_keys

Progress = Callable[[int, int | None], None]


@dataclass(frozen=True)
class RunBuilder:
    settings: Settings
    masker: Masker | None
    redactor: Redactor
    site: SiteFolder
    cache: BuildCache
    fingerprints: Mapping[Path, str]

    def build(self, snapshots: Sequence[Snapshot], run_jobs: Mapper, progress: Progress) -> list[BuiltRun]:
        """`snapshots` are the newest first, and so are the runs."""
        masked = {snapshot.path: self.redactor.snapshot(snapshot) for snapshot in snapshots}
        keys = snapshot_keys(masked.values())
        jobs = [self._job(each, masked[each.path], keys[each.path], newest=snapshots[0]) for each in snapshots]
        runs: dict[Path, BuiltRun] = {}
        first_steps: dict[Path, JobResult] = {}
        used_keys: list[str] = []

        def collect(job: SnapshotJob, step: JobResult) -> None:
            path = job.snapshot.path
            used_keys.extend((step.key, step.content_key))
            if not step.lenders:
                runs[path] = self._load(keys[path], masked[path], step)
                progress(len(runs), len(jobs))

        for job, step in zip(jobs, run_jobs(build_own, jobs), strict=True):
            first_steps[job.snapshot.path] = step
            collect(job, step)
        waiting = [job for job in jobs if job.snapshot.path not in runs]
        halves = [first_steps[job.snapshot.path] for job in waiting]
        lenders = [{path: first_steps[path].key for path in half.lenders if path in first_steps} for half in halves]
        for job, step in zip(
            waiting, run_jobs(build_carried, waiting, [each.key for each in halves], lenders), strict=True
        ):
            collect(job, step)
        if renamed := {old: new for run in runs.values() for old, new in run.built.notes.renamed.items()}:
            for snapshot in masked.values():
                snapshot.known_eval_ids = [renamed.get(name, name) for name in snapshot.known_eval_ids]
        self.cache.keep_only(set(used_keys).union(*(run.built.notes.cache_keys for run in runs.values())))
        return [runs[snapshot.path] for snapshot in snapshots]

    def _job(self, snapshot: Snapshot, masked: Snapshot, key: str, newest: Snapshot) -> SnapshotJob:
        options = self.settings.site
        is_expired = options.keep_artifacts and newest.start - snapshot.start > parse_age(options.keep_artifacts)
        kinds = () if is_expired else tuple(sorted(ARTIFACT_KINDS[kind] for kind in options.artifacts))
        version = digest(code_version(), self.masker and self.masker.rules_digest)
        order = snapshot, header_of(masked, key), kinds, self.masker
        return SnapshotJob(
            *order,
            self.site,
            self.cache,
            version,
            self.masker.fingerprint if self.masker else "",
            options.search_index,
            self.fingerprints.get(snapshot.path),
            self.cache.is_kept,
        )

    def _load(self, key: str, masked: Snapshot, step: JobResult) -> BuiltRun:
        built, masked.rows = self.cache.require(step.key, "built"), rows_of(self.cache.require(step.key, "rows"))
        masked.asked_rows = masked.rows
        # The header was read before the files were stamped.
        return BuiltRun(key, masked, built, step.was_cached, f"{step.key} {content_name(to_json(masked.record))}")
