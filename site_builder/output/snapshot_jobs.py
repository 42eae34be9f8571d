"""Builds one snapshot's packs, in a worker process, or finds them unchanged in the cache.

A snapshot with carried attempts takes two steps, because it shares packs that other snapshots make in their first.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import orjson

from evalpress import jsonio
from evalpress.format.rows import columns_of
from evalpress.masking.environment import FROM_ENVIRONMENT
from evalpress.store.snapshots import Listing, file_stamp
from site_builder.code_version import digest
from site_builder.output.build_cache import BuildCache
from site_builder.output.site_folder import SiteFolder
from site_builder.packs.pack_store import PackStore
from site_builder.packs.search.packed_text import PackedText
from site_builder.packs.search.search_index import add_search_index
from site_builder.packs.snapshot_packs import (
    Built,
    HalfPacked,
    Notes,
    PackedAttempt,
    PackOrder,
    borrow_artifacts,
    pack_own_artifacts,
    pack_records,
    pack_unlent,
)


@dataclass(frozen=True)
class SnapshotJob(PackOrder):
    site: SiteFolder
    cache: BuildCache
    version: str
    """A digest of our code and of the masker's rules."""
    secrets: str
    """A digest that changes with the secret variables."""
    has_search_index: bool
    fingerprint: str | None
    """Of the content of its files, where that is known without looking at them."""
    is_indexed: bool
    """An encrypted build leaves no names behind."""


class JobResult(NamedTuple):
    key: str
    """Under which the cache holds `built` and `rows`, or `half` if there are lenders to wait for."""
    was_cached: bool
    lenders: frozenset[Path] = frozenset()
    content_key: str = ""
    """Under which it holds `secrets`."""


def build_own(job: SnapshotJob) -> JobResult:
    fingerprint, listing = (
        (job.fingerprint, None) if job.fingerprint else job.snapshot.fingerprint(is_indexed=job.is_indexed)
    )
    content_key = digest(job.version, str(job.snapshot.path), fingerprint, job.header, job.kinds, job.has_search_index)
    return _own_step(job, _key_with_secrets(job, content_key), listing)._replace(content_key=content_key)


def _key_with_secrets(job: SnapshotJob, content_key: str) -> str:
    """Other secret variables give another key only if the run held one of the old values, or may hold a new one."""
    checked_with, key = job.cache.load(content_key, "secrets") or (None, "")
    if checked_with != job.secrets:
        if checked_with is None or _depends_on_secrets(job, key):
            key = digest(content_key, job.secrets)
        job.cache.save(content_key, "secrets", (job.secrets, key))
    return key


def _depends_on_secrets(job: SnapshotJob, key: str) -> bool:
    built: Built | None = job.cache.load(key, "built")
    if not (built and job.masker) or any(each.kind == FROM_ENVIRONMENT for each in built.notes.findings):
        return True
    try:
        files = map(jsonio.loads, job.snapshot.json_texts())
        return any(job.masker.may_hold_variable(orjson.dumps(each)) for each in files)
    except (OSError, ValueError, TypeError):
        return True


def _own_step(job: SnapshotJob, key: str, listing: Listing | None) -> JobResult:
    if job.cache.has(key, "loans"):
        if _is_built(job, key):
            return JobResult(key, was_cached=True)
        if (half := job.cache.load(key, "half")) and _are_in_site(job, half.notes):
            return JobResult(key, True, half.lenders)
    half = pack_own_artifacts(job, listing)
    job.cache.save(key, "loans", {entry.folder: entry.artifacts for entry in half.entries})
    if half.lenders:
        job.cache.save(key, "half", half)
    else:
        _finish(job, key, half.entries, half.notes)
    return JobResult(key, False, half.lenders)


def build_carried(job: SnapshotJob, first_key: str, lender_keys: dict[Path, str]) -> JobResult:
    """`lender_keys` has the first step's key of each lender that is in the site."""
    half: HalfPacked = job.cache.require(first_key, "half")
    loans = {path: job.cache.require(key, "loans") for path, key in lender_keys.items()}
    unlent = borrow_artifacts(job, half.entries, loans)
    stamps = [file_stamp(attempt.artifact_file(kind) or "") for _, attempt, kind in unlent]
    key = digest(first_key, sorted(lender_keys.values()), stamps, [sorted(each.artifacts) for each in half.entries])
    if _is_built(job, key):
        return JobResult(key, was_cached=True)
    pack_unlent(job, unlent, half.notes)
    _finish(job, key, half.entries, half.notes)
    return JobResult(key, was_cached=False)


def _is_built(job: SnapshotJob, key: str) -> bool:
    built: Built | None = job.cache.load(key, "built")
    return built is not None and job.cache.has(key, "rows") and _are_in_site(job, built.notes)


def _are_in_site(job: SnapshotJob, notes: Notes) -> bool:
    return all(map(job.site.has, notes.files))


def _finish(job: SnapshotJob, key: str, entries: list[PackedAttempt], notes: Notes) -> None:
    built, rows = pack_records(job, entries, notes)
    if job.has_search_index:
        store, attempts = PackStore(job.site), PackedText(job.site.read).attempts(dict(built.record_packs))
        built.search_index = add_search_index(attempts, store)
        notes.files |= store.files
    job.cache.save(key, "rows", columns_of(rows))
    job.cache.save(key, "built", built)
