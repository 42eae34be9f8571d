"""Keeps a run that a program writes from joining an experiment with other labels."""

from dataclasses import replace
from datetime import timedelta
from pathlib import Path

from evalpress.format import layout
from evalpress.format.runs.identity import Linking, identity_of
from evalpress.format.runs.names import names_beside
from evalpress.format.times import format_time, parse_time
from evalpress.format.validation import Stored
from evalpress.store.snapshot_search import discover
from evalpress.store.snapshots import Snapshot


def apart_from_namesakes(root: Path, record: Stored) -> Stored:
    """The id stands as it was given, unless a run with that id has other labels. Then it shows those that differ."""
    extras = record.get("evalpress", {})
    if not extras.get("labels") or "labelSources" in extras:
        return record
    identity, given = identity_of(record), record["experimentId"]
    folders = root.glob(f"{layout.experiment_folder(given)}*")
    runs = [each for folder in folders for each in discover(folder) if isinstance(each, Snapshot)]
    namesakes = [(run.identity.labelling, run.experiment_id) for run in runs if given in run.identity.ids]
    (name,) = names_beside([identity.labelling], namesakes)
    start = parse_time(record["startedAt"])
    while any((run.experiment_id, run.start) == (name.id, start) for run in runs):  # They would share their locators.
        extras, start = {"trueStartedAt": record["startedAt"], **extras}, start + timedelta(milliseconds=1)
    record = {**record, "startedAt": format_time(start), "evalpress": extras}
    if name.id == given:
        return record
    identity = replace(identity, linking=Linking(name.id, record["startedAt"]))
    return {**record, "experimentId": name.id, "evalpress": identity.into_extras(extras, name, record["startedAt"])}
