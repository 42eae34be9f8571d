"""Which damaged run an incoming one can mend."""

from collections.abc import Iterable
from dataclasses import replace
from datetime import datetime, timedelta
from pathlib import Path

from converter.pipeline.incoming_runs import IncomingRun
from converter.pipeline.same_run import Pairing, is_superseded
from converter.pipeline.stored_runs import StoredRun
from evalpress import Snapshot
from evalpress.format.runs.identity import Linking
from evalpress.format.times import format_time
from evalpress.store.damage import headless_folders, is_folder_of, start_in_name
from evalpress.store.snapshots import Skipped

_MOST_MOVED = timedelta(seconds=1)


def can_mend(incoming: IncomingRun, stored: StoredRun) -> bool:
    """Whether the stored files came from this content, and not from a longer or later file of the run."""
    is_its_origin = incoming.key.content in (stored.key.content, *stored.key.earlier)
    return incoming.is_copy or (is_its_origin and not is_superseded(incoming, stored))


class HeadlessRuns:
    """The runs whose snapshot.json is damaged or missing. They are known by their folders and their attempts."""

    def __init__(self, root: Path, skipped: Iterable[Skipped]) -> None:
        self._root, self._folders = root, headless_folders(skipped)

    def take(self, incoming: IncomingRun, true_start: datetime) -> StoredRun | None:
        """The one that is this run, with a header made up from what is known."""
        is_dated = bool(incoming.own_start or incoming.options.start or incoming.arrival.path_time)
        for folder in sorted(self._folders, key=lambda folder: abs(start_in_name(folder) - true_start)):
            start = start_in_name(folder)
            is_at_start = timedelta() <= start - true_start < _MOST_MOVED
            linking = Linking(incoming.name.id, format_time(start))
            extras = {"trueStartedAt": format_time(true_start)} if is_at_start else {}
            identity = replace(incoming.identity, linking=linking, ids=incoming.identity.ids | {linking.experiment_id})
            extras = identity.into_extras(extras, incoming.name, linking.started_at)
            header = {"experimentId": linking.experiment_id, "startedAt": linking.started_at, "evalpress": extras}
            stored = StoredRun.of(Snapshot(folder, header), folder.relative_to(self._root).as_posix())
            # A run that was relabelled lies in another folder, but has the links that it was first stored with.
            has_its_links = any(linking.locator(*key) in each.links for key, each in stored.attempts.items())
            if has_its_links or is_folder_of(folder, linking.experiment_id):
                pairing = Pairing(incoming, stored)
                is_whole = bool(pairing.shared) and not (pairing.added or pairing.left_out)
                fits = (pairing.shared or not stored.attempts) if is_at_start else is_whole and not is_dated
                if fits and pairing.agrees:
                    self._folders.remove(folder)
                    return stored
        return None
