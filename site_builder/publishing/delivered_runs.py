"""Which of a root's runs the results branch has already, so that a publish copies and merges only the others."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from evalpress.masking import Masker
from evalpress.query.results import Results
from evalpress.store.snapshots import Snapshot
from site_builder.code_version import code_version, digest
from site_builder.interfaces import WHOLE_SITE, Cache

_PART = "delivered"


class DeliveredRuns:
    """It forgets everything once the branch lacks what they became, as after a dry run or another's change."""

    def __init__(self, cache: Cache, masker: Masker | None, on_branch: Mapping[Path, str]) -> None:
        """`on_branch` are the fingerprints of the branch's runs."""
        self._cache, self._version = cache, digest(code_version(), masker and masker.fingerprint)
        version, stamps, became = cache.load(WHOLE_SITE, _PART) or ("", {}, {})
        holds = version == self._version and became.items() <= on_branch.items()
        self._stamps: dict[Path, str] = stamps if holds else {}
        self._became: dict[Path, str] = became if holds else {}
        self._leaving: dict[Path, str] = {}

    def others(self, results: Results) -> Results:
        """The newest run is always among them. A carried attempt is copied beside its original, so it takes all."""
        now = {each.path: each.fingerprint()[0] for each in results.snapshots}
        older = (each.path for each in results.snapshots[1:])
        self._stamps = {path: now[path] for path in older if self._stamps.get(path) == now[path]}
        others = [each for each in results.snapshots if each.path not in self._stamps]
        if any(attempt.artifact_base for each in others for attempt in each.iter_attempts()):
            self._stamps = {}
            return results
        # A run that is being written can change a folder twice within one tick of the clock.
        self._leaving = {each.path: now[each.path] if each.completed_at else "" for each in others}
        return Results(others, results.skipped_snapshots)

    def remember(self, arrived: Sequence[Snapshot], on_branch: Mapping[Path, str], *, was_clean: bool) -> None:
        """Runs that held a secret or a fault go out every time, to be reported and to mask its pieces in new ones."""
        stamps, folders = self._stamps, self._became.keys() & on_branch.keys()
        if len(folders) < len(self._became):
            stamps = {}
        if was_clean and len(arrived) == len(self._leaving) and all(each.path in on_branch for each in arrived):
            stamps = stamps | {path: each for path, each in self._leaving.items() if each}
            folders.update(each.path for each in arrived)
        self._cache.save(WHOLE_SITE, _PART, (self._version, stamps, {path: on_branch[path] for path in folders}))
