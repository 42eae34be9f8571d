"""The one migration: a key and labels for a run that was converted before runs had them.

Such a run has everything under `evalpress.source`, with its input's base name but no path. Its header is rewritten
only when the run is converted again or labelled. Until then, these are worked out whenever it is read.
"""

import hashlib
from dataclasses import replace

from evalpress import jsonio
from evalpress.fields import Fields, Json, integer, mapping, text
from evalpress.format.checkpoints import step_in
from evalpress.format.runs.labels import Labelling, settings_as_labels, step_text
from evalpress.format.runs.names import shots_part, with_part
from evalpress.format.runs.run_keys import RunKey, key_from
from evalpress.format.times import format_time

_FLAGS_THAT_ARE_LABELS = ("experiment", "model", "agent", "series", "step")
_STILL_KEPT = ("format", "harnessVersion", "input", "converter", "snapshots", "attempts", "revisedAt", "isMerged")


def migrated(header: Fields, plain: Labelling) -> tuple[RunKey, Labelling, Json] | None:
    """Its key, its labels and its source, or None for any other run. `plain` is what its header alone says."""
    source = mapping(mapping(header.get("evalpress")).get("source"))
    if not isinstance(source.get("digest"), str):
        return None
    options = dict(mapping(source.get("options")))
    flags = {name: str(options.pop(name)) for name in _FLAGS_THAT_ARE_LABELS if name in options}
    if flags.get("experiment", "/")[-1] != "/" and flags["experiment"] != plain.usual_id:
        flags["experiment"] += "/"  # An input of several experiments took it as their group.
    kept = {name: source[name] for name in _STILL_KEPT if name in source} | {"options": options}
    if source.get("format") == "niceeval":
        return RunKey(finished=True), plain.deciding(flags), kept
    markers = released_markers(
        usual_id=text(source.get("usualId")) or plain.usual_id,
        run_id=source.get("runId"),
        position=source.get("position") or 0,
        file=source["digest"],
        path_time=source.get("pathTime"),
        own_start=source.get("startedAt"),
    )
    return replace(_key(source, plain), markers=markers), _labelling(header, source, plain).deciding(flags), kept


def _key(source: Fields, plain: Labelling) -> RunKey:
    declared_id = text(source.get("experimentId"))
    is_from_elsewhere = "pathStep" in source or "step" in mapping(source.get("options")) or step_in(declared_id)
    try:
        path_time = format_time(source["pathTime"])
    except (KeyError, TypeError, ValueError):
        path_time = None
    return key_from(
        format=text(source.get("format")),
        declared_id=declared_id,
        run_id=text(source.get("runId")),
        work_id=text(source.get("workId")),
        position=integer(source.get("position")) or 0,
        shots=source.get("shots"),
        step=None if is_from_elsewhere or "step" not in plain.file else float(plain.file["step"]),
        settings=mapping(source["configuration"]) if "configuration" in source else None,
        content=(text(source.get("header")), text(source.get("content"))),
        file=source["digest"],
        name=text(source.get("input")),
        path=None,
        own_start=text(source.get("startedAt")) or None,
        path_time=path_time,
    )


def _labelling(header: Fields, source: Fields, plain: Labelling) -> Labelling:
    usual_id, file = text(source.get("usualId")), dict(plain.file)
    if usual_id not in mapping(header.get("evalpress")).get("formerIds", ()):
        usual_id = plain.usual_id
    group, slash, name = usual_id.rpartition("/")
    file["benchmark"] = group
    if "series" in file and file["series"] in name and "series" not in mapping(source.get("options")):
        del file["series"]
    # The first release left the shots out of the id.
    shots = source.get("shots", integer(mapping(mapping(header.get("experiment")).get("flags")).get("num_fewshot")))
    if shots_part(shots):
        file["shots"] = str(shots)
        is_named = "shots" in source or "experiment" in mapping(source.get("options"))
        name = name if is_named else with_part(name, shots_part(shots))
    path_step = integer(source.get("pathStep"))
    return replace(
        plain,
        usual_id=f"{group}{slash}{name}",
        file=file,
        folders={} if path_step is None else {"step": step_text(path_step)},
        settings=settings_as_labels(mapping(source["configuration"])) if "configuration" in source else None,
    )


def released_markers(
    *, usual_id: str, run_id: str | None, position: int, file: str, path_time: str | None, own_start: str | None
) -> tuple[str, ...]:
    """The names that `remove` gave the markers of such a run."""
    marks = [(run_id, usual_id, position), (file, usual_id, position, path_time), (not run_id and own_start, usual_id)]
    return tuple(hashlib.sha256(jsonio.dumps(each)).hexdigest()[:32] for each in marks if each[0])
