"""Masking what is already on the results branch, for when a pattern was added or a variable is now known."""

import shutil
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from evalpress import jsonio
from evalpress.files import read_bytes
from evalpress.masking import Masker
from evalpress.masking.masked_copy import Secrets, copy_masked
from evalpress.masking.redactor import Finding
from evalpress.masking.sightings import Sightings
from evalpress.query.results import Results, open_results
from evalpress.store.snapshots import Snapshot
from site_builder.code_version import code_version, digest
from site_builder.interfaces import WHOLE_SITE, Cache


@dataclass(frozen=True)
class CleanRuns:
    """Remembers which runs held no secret, so that the same masker does not read the same files again."""

    cache: Cache
    fingerprints: Mapping[Path, str]

    def others(self, snapshots: Sequence[Snapshot], masker: Masker) -> set[Snapshot]:
        """Those that may hold one."""
        version = digest(code_version(), masker.fingerprint)
        last_version, clean = self.cache.load(WHOLE_SITE, "clean") or ("", set())
        unknown = [
            each for each in snapshots if version != last_version or self.fingerprints.get(each.path) not in clean
        ]
        suspects = {each for each in unknown if _may_hold_secret(each, masker)}
        clean = {self.fingerprints.get(each.path) for each in snapshots if each not in suspects} - {None}
        self.cache.save(WHOLE_SITE, "clean", (version, clean))
        return suspects


def mask_again(
    results: Results, root: Path, masker: Masker, known: Secrets, clean: CleanRuns
) -> tuple[list[Path], list[Finding]]:
    """Replaces each snapshot that holds a secret with a masked copy. Returns the copies' folders and the secrets."""
    snapshots = results.snapshots
    suspects = clean.others(snapshots, masker) | {snapshot for snapshot in snapshots if _has_id_of(snapshot, known)}
    if not suspects:
        return [], []
    # Masking can rename an original's folder, so whatever carries attempts gets artifacts of its own.
    chosen = [each for each in snapshots if each in suspects or any(it.artifact_base for it in each.iter_attempts())]
    with tempfile.TemporaryDirectory(dir=root.parent) as scratch:
        copies = Path(scratch).resolve()
        if not (findings := copy_masked(Results(chosen), copies, masker, known=known).findings):
            return [], []
        for snapshot in chosen:
            shutil.rmtree(snapshot.path)
        folders = {each.path: root.resolve() / each.path.relative_to(copies) for each in open_results(copies).snapshots}
        for copy, folder in folders.items():
            folder.parent.mkdir(exist_ok=True)
            copy.rename(folder)
    return list(folders.values()), findings


def _has_id_of(snapshot: Snapshot, known: Secrets) -> bool:
    """On the branch a secret is already masked where it was whole, so only this job can know its piece in an id."""
    ids = known.keys() & {snapshot.experiment_id, *snapshot.known_eval_ids}
    return any(Sightings(known[name]).mask_pieces(name) != name for name in ids)


def _may_hold_secret(snapshot: Snapshot, masker: Masker) -> bool:
    found = Sightings()
    for file in snapshot.json_files():
        if masker.may_hold_secret(data := read_bytes(file)):
            try:
                masker.mask(jsonio.loads(data), found)
            except ValueError:
                continue  # The build warns of a damaged file.
            if found:
                return True
    return False
