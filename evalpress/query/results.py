"""Opening results, and selecting from them."""

from collections.abc import Sequence

from evalpress.files import StrPath
from evalpress.query.former_names import current_filters
from evalpress.query.selection import Selection, select
from evalpress.store.reader import Reader
from evalpress.store.snapshot_search import discover
from evalpress.store.snapshots import Skipped, Snapshot


class Results(Reader):
    """The snapshots of one or more roots, and the selections that stand for them."""

    def current(self, *, experiments: str | Sequence[str] = (), evals: str | Sequence[str] = ()) -> Selection:
        """Each eval's attempts from the newest snapshot that has it. Filters match whole segments of ids."""
        return select(self.experiments.values(), current_filters(self.snapshots, experiments), evals, latest_only=False)

    def latest(self, *, experiments: str | Sequence[str] = (), evals: str | Sequence[str] = ()) -> Selection:
        """Each experiment's newest snapshot."""
        return select(self.experiments.values(), current_filters(self.snapshots, experiments), evals, latest_only=True)


def open_results(*paths: StrPath) -> Results:
    """Each path is a root, an experiment's or a snapshot's folder, or a `snapshot.json`."""
    if not paths:
        raise TypeError("open_results() needs a path")
    found = {item.path: item for path in paths for item in discover(path)}.values()
    return Results(
        [item for item in found if isinstance(item, Snapshot)], [item for item in found if isinstance(item, Skipped)]
    )
