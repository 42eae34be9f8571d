"""Gives runs the ids that their labels call for: a new header, and one rename. No locator changes."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from itertools import count
from pathlib import Path

from evalpress import jsonio
from evalpress.changes.carried import references_after
from evalpress.changes.root_change import RootChange
from evalpress.fields import Json
from evalpress.files import read_bytes
from evalpress.format import layout
from evalpress.format.attempt_encoding import encode
from evalpress.format.runs.identity import Identity
from evalpress.format.runs.names import RunName, family_of, names_beside
from evalpress.format.times import format_time, parse_time
from evalpress.store.snapshots import Snapshot

Relabelling = dict[Snapshot, Snapshot]
"""Each run that changes, and what it becomes."""


def plan_relabelling(
    snapshots: Sequence[Snapshot], edits: Mapping[Snapshot, Identity], beside: Iterable[Snapshot] = ()
) -> Relabelling:
    """Only the `edits` and their neighbours are named anew. The runs `beside` are neighbours that cannot change."""
    families = {family_of(each.labelling) for run, new in edits.items() for each in (run.identity, new)}
    identities = {run: edits.get(run) or run.identity for run in sorted(snapshots, key=lambda run: run.recency)}
    fixed = [(run.identity.labelling, run.experiment_id) for run in beside]
    names = names_beside([each.labelling for each in identities.values()], fixed)
    changing = {
        run: name
        for (run, identity), name in zip(identities.items(), names, strict=True)
        if identity != run.identity
        or (run in edits and "labelSources" in run.extras and name.checkpoint != run.checkpoint)
        or (family_of(identity.labelling) in families and (name.id != run.experiment_id or _new_date(run, identity)))
    }
    starts = {(run.experiment_id, run.start) for run in snapshots if run not in changing}
    starts |= {(name.id, run.start) for run, name in changing.items() if name.id == run.experiment_id}
    places = {run.path for run in snapshots}
    plan = {}
    for run, name in changing.items():
        header = _header(run, identities[run], name, starts)
        plan[run] = Snapshot(_place(run, name.id, places), header)
    return plan


def carry_out(plan: Relabelling, snapshots: Sequence[Snapshot], change: RootChange) -> None:
    top, staging, numbers = change.root.resolve(), change.stage(), count()
    moves = {old.path: new.path for old, new in plan.items() if old.path != new.path}
    contents: dict[Path, Json] = {old.path / layout.SNAPSHOT_FILE: _whole(old, new) for old, new in plan.items()}
    for run, records, origins in references_after(moves, snapshots):
        contents |= records
        header = contents.setdefault(run.path / layout.SNAPSHOT_FILE, _whole(run, run))
        header["evalpress"] = {**header.get("evalpress", {}), "carriesFrom": origins}
    files = {}
    for path, content in contents.items():
        files[path.relative_to(top).as_posix()] = file = staging / str(next(numbers))
        file.write_bytes(encode(content, str(path), indent=True))
    change.move_runs(
        files, {old.relative_to(top).as_posix(): new.relative_to(top).as_posix() for old, new in moves.items()}
    )


def header_file(run: Path) -> Path:
    return run / layout.SNAPSHOT_FILE


def _whole(old: Snapshot, new: Snapshot) -> Json:
    return whole_header(jsonio.loads(read_bytes(old.path / layout.SNAPSHOT_FILE)), new)


def whole_header(stored: Json, new: Snapshot) -> Json:
    """A caller may have let go of the known ids, which can be millions."""
    kept = {key: value for key, value in stored.items() if key == "knownEvalIds" or key in new.record}
    return kept | {key: value for key, value in new.record.items() if key != "knownEvalIds"}


def _new_date(run: Snapshot, identity: Identity) -> datetime | None:
    """Where the label `date` moves its start to. A day leaves a start on that day as it is."""
    labelling = identity.labelling
    if not (date := labelling.labels.get("date")):
        return None
    original = labelling.guesses.get("date") or format_time(run.true_start)
    try:
        wanted = parse_time(original if original.startswith(date) else date)
    except ValueError:
        return None
    return None if wanted == run.true_start else wanted


def _header(run: Snapshot, identity: Identity, name: RunName, starts: set[tuple[str, datetime]]) -> Json:
    header: Json = dict(run.record)
    extras, labelling, true_start = dict(run.extras), identity.labelling, run.true_start
    if (date := _new_date(run, identity)) or name.id != run.experiment_id:
        if date:
            labelling = replace(labelling, guesses={"date": format_time(true_start), **labelling.guesses})
        start = wanted = date or true_start
        while (name.id, start) in starts:  # The format takes attempts of one experiment and start for copies.
            start += timedelta(milliseconds=1)
        starts.add((name.id, start))
        extras.pop("trueStartedAt", None)
        extras |= {"trueStartedAt": format_time(wanted)} if start != wanted else {}
        if start != run.start:
            header["startedAt"] = format_time(start)
            if run.completed_at:
                header["completedAt"] = format_time(max(parse_time(run.completed_at) + (wanted - true_start), start))
    header |= {"experimentId": name.id, "agent": labelling.labels.get("agent") or run.agent}
    if model := labelling.labels.get("model"):
        header["model"] = model
    else:
        header.pop("model", None)
    return header | {"evalpress": replace(identity, labelling=labelling).into_extras(extras, name, header["startedAt"])}


def _place(run: Snapshot, experiment_id: str, taken: set[Path]) -> Path:
    """A run that does not lie in its experiment's folder stays where someone put it."""
    if run.path.parent.name != layout.experiment_folder(run.experiment_id):
        return run.path
    place = run.root / layout.experiment_folder(experiment_id) / run.path.name
    if place in taken or place.exists():
        return run.path
    taken.add(place)
    return place
