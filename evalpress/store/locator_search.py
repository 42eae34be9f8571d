"""Finds attempts by locator without reading a whole root."""

from collections.abc import Sequence

from evalpress.errors import CorruptFileError
from evalpress.store.snapshots import Attempt, Snapshot


def find_attempts(snapshots: Sequence[Snapshot], locator: str) -> list[Attempt]:
    """In the order of `snapshots`. It looks first in the experiments that the index suggests, and then in all."""
    likely = {each.experiment_id for each in snapshots if each.may_have(locator)}
    for is_likely in (True, False):
        runs = (each for each in snapshots if (each.experiment_id in likely) == is_likely)
        if found := [attempt for run in runs for attempt in run.attempts_with(locator)]:
            return found
    for snapshot in snapshots:
        if damaged := snapshot.damaged_reviews.get(locator):
            raise CorruptFileError(f"{damaged.path}: {damaged.detail}.")
    return []
