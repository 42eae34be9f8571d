"""Restore points: for each batch of a change, a manifest of sums and a zip of what the batch replaced.

What a batch removed is zipped straight into the archive, and the manifest holds its sums too.
"""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from evalpress import jsonio
from evalpress.changes import zips
from evalpress.changes.checksums import FOLDER, Sums
from evalpress.changes.log import Action, LoggedChange, action_of
from evalpress.changes.state_folder import (
    ARCHIVE,
    RESTORE_POINTS,
    STAGING,
    VERSION,
    ChangeError,
    damage_reported,
    is_plain,
    is_within,
    locate,
    locate_result,
    require_version,
    write_new,
)
from evalpress.settings.defaults import Quotas


@dataclass(frozen=True)
class Entry:
    path: str
    group: str
    """A batch's entries with the same group are undone together or not at all."""
    before: Sums
    after: str | None
    """The digest of what the batch put there. It is not copied: it is in the root."""
    moved_to: str | None = None
    """For a run's header: where the run's folder went afterwards."""

    @property
    def folder(self) -> str:
        return self.path.rpartition("/")[0]

    @property
    def action(self) -> Action:
        return action_of(self.before, self.after)


def manifest_path(change_id: str, batch: int) -> str:
    return f"{RESTORE_POINTS}/{change_id}/manifest-{batch}.json"


def zip_path(change_id: str, batch: int, action: Action) -> str:
    if action == "archived":
        return f"{ARCHIVE}/{change_id}-{batch}.zip"
    return f"{RESTORE_POINTS}/{change_id}/replaced-{batch}.zip"


def prepare(root: Path, work: Path, change_id: str, batch: int, entries: list[Entry]) -> dict[str, Path]:
    """Writes a batch's restore point in `work`, and returns each file by the path that it is to have."""
    files = {}
    for action in sorted({entry.action for entry in entries if entry.before}):
        files[zip_path(change_id, batch, action)] = target = work / f"{action}.zip"
        zips.save(target, ((root / it.path, it.path, it.before) for it in entries if it.action == action))
    stored = [{name: value for name, value in vars(it).items() if value or name != "moved_to"} for it in entries]
    manifest = jsonio.dumps({"version": VERSION, "entries": stored}, indent=True)
    write_new(work / "manifest.json", manifest, durable=bool(files))
    return files | {manifest_path(change_id, batch): work / "manifest.json"}


def read_manifest(root: Path, change_id: str, batch: int) -> list[Entry]:
    path = locate(root, manifest_path(change_id, batch))
    if not path.parent.is_dir():
        raise ChangeError(
            f"The restore point of {change_id} has expired, so it cannot be undone. What it held went to "
            f"{root / ARCHIVE}. To keep more, raise restore_points.ordinary or restore_points.protective."
        )
    with damage_reported(path, "That change cannot be undone, but its zip files can be opened by hand."):
        record = jsonio.loads(path.read_bytes())
        require_version(record, path)
        return [_checked(root, Entry(**entry)) for entry in record["entries"]]


def _checked(root: Path, entry: Entry) -> Entry:
    for path in filter(None, (entry.path, entry.moved_to)):
        locate_result(root, path)
    for name, value in entry.before.items():
        # With a folder above each name, nothing is ever written through a link.
        has_folder = name == entry.path or entry.before.get(name.rpartition("/")[0]) == FOLDER
        if not (is_plain(name) and is_within(name, entry.path) and has_folder and isinstance(value, str)):
            raise ValueError(f"{name} does not belong in {entry.path}")
    return entry


def is_kept(root: Path, change: LoggedChange) -> bool:
    return (root / RESTORE_POINTS / change.id).is_dir()


def over_quota(
    root: Path, changes: Iterable[LoggedChange], quotas: Quotas, *, coming: bool = False
) -> list[LoggedChange]:
    """The oldest of each kind beyond its quota, with room left for an ordinary one that is `coming`."""
    kept = [change for change in changes if is_kept(root, change)]
    ordinary = [change for change in kept if not change.protective]
    protective = [change for change in kept if change.protective]
    return ordinary[: max(0, len(ordinary) + coming - quotas.ordinary)] + protective[: -quotas.protective]


def expire(root: Path, change: LoggedChange) -> None:
    """One rename. A point that saved nothing goes to the staging folder, which is cleared."""
    saved = any(touched.action != "added" for touched in change.touched)
    target = locate(root, f"{ARCHIVE if saved else STAGING}/{change.id}")
    target.parent.mkdir(exist_ok=True)
    os.rename(locate(root, f"{RESTORE_POINTS}/{change.id}"), target)
