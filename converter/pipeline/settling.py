"""The end of a conversion: once all its runs are in, they get their labels and the ids that follow."""

import os
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from converter.authoring.questions import Questions
from converter.labels.archive_reading import describe
from converter.labels.folder_labels import Located, suggest
from converter.pipeline.conversion_report import ConversionReport, ConvertedInput, ConvertedSnapshot
from converter.pipeline.released_links import released_linkings
from converter.pipeline.root_update import Placed, StagedChange
from converter.pipeline.stored_runs import RunIndex, StoredRun
from converter.search.arrivals import Arrival
from evalpress import Snapshot
from evalpress.changes import RootChange
from evalpress.changes.curation.relabelling import carry_out, plan_relabelling
from evalpress.fields import mappings, text
from evalpress.format.runs.labels import is_whole_id
from evalpress.format.runs.names import shared_length
from evalpress.format.times import format_time
from evalpress.wording import some


class Converted(NamedTuple):
    arrival: Arrival
    result: ConvertedInput
    placed: list[Placed]


def settle(
    converted: Sequence[Converted], index: RunIndex, change: StagedChange, root: Path, report: ConversionReport
) -> dict[Path, Snapshot]:
    """Returns the new headers of the runs that are kept outside the root, by their folders."""
    arrivals = _take_instructions(converted)
    located = _suggest(index, arrivals)
    _keep_released_links([placed for each in converted for placed in each.placed], index)
    # A rehearsal has left its runs where they were staged.
    headers = {run: Snapshot(root / run.path, run.snapshot.record) for run in index if run.path}
    own = {snapshot: run for run, snapshot in headers.items()}
    touched = {placed.run for each in converted for placed in each.placed}
    edits = {
        snapshot: run.identity for snapshot, run in own.items() if run in touched or run.identity != snapshot.identity
    }
    plan = plan_relabelling(list(own), edits, (run.snapshot for run in index if not run.path))
    kept = {snapshot for snapshot, run in own.items() if os.path.isabs(str(run.path))}
    if isinstance(change, RootChange) and (moving := {old: new for old, new in plan.items() if old not in kept}):
        carry_out(moving, [each for each in own if each not in kept], change)
    for _, result, placed in converted:
        runs = ((each, headers[each.run]) for each in placed if each.run.path)
        result.snapshots = [_reported(each, plan.get(header, header), root) for each, header in runs]
        report.inputs.append(result)
    if any(each.action != "unchanged" for each in report.snapshots):
        report.reading, report.patterns = describe([located[run] for run in arrivals if run in located])
    added = {placed.run for each in converted for placed in each.placed if placed.action == "added"}
    moves = {(old.experiment_id, new.experiment_id) for old, new in plan.items() if own[old] not in added}
    report.renamed = sorted((old, new) for old, new in moves if old != new)
    report.warnings += _joined_by_flag(converted)
    return {old.path: new for old, new in plan.items() if old in kept}


def _take_instructions(converted: Sequence[Converted]) -> dict[StoredRun, Arrival]:
    """Returns each run that came from its harness's files, with the input that it is stored as."""
    arrivals = {}
    for arrival, result, placed in converted:
        flags = arrival.flag_labels([each.run.identity.labelling for each in placed], result.warnings.append)
        for each in placed:
            run, labelling = each.run, each.run.identity.labelling.deciding(flags)
            is_its_own = run.source.get("path") == arrival.path.relative and not each.is_copy
            if is_its_own or (arrival.instructions.source and run not in arrivals):
                labelling = arrival.with_pattern(labelling)
            if is_its_own:
                arrivals[run] = arrival
            run.identity = replace(run.identity, labelling=labelling)
    return arrivals


def _suggest(index: RunIndex, arrivals: dict[StoredRun, Arrival]) -> dict[StoredRun, Located]:
    """Paths are compared from the folder that holds all inputs, though a run may store less of its own."""
    wholes = [PurePosixPath(each.path.whole).parts for each in arrivals.values()]
    shared = shared_length(wholes) if len(set(wholes)) > 1 else None
    located = {}
    for run in (run for run in index if arrivals and "path" in run.source and not run.key.finished):
        path, above, is_file = text(run.source["path"]), frozenset[str](), "." in text(run.source.get("input"))
        if arrival := arrivals.get(run):
            parts, is_file = PurePosixPath(arrival.path.whole).parts, arrival.job.source.is_file
            cut = len(parts) - len(PurePosixPath(path).parts)
            cut = cut if shared is None else max(min(cut, shared), arrival.path.home_depth)
            path, above = "/".join(parts[cut:]), frozenset(parts[:cut])
        tasks = frozenset(text(each.get("benchmark")) for each in mappings(run.snapshot.extras.get("totals")))
        questions = Questions(text(run.source.get("questions")))
        prefix = arrival.path.prefix_of(path) if arrival else ""
        located[run] = Located(
            run.identity.labelling, run.source["format"], path, is_file, questions, tasks, bool(arrival), above, prefix
        )
    for each in suggest(list(located.values())):
        each.labelling = replace(each.labelling, folders=dict.fromkeys(each.labelling.folders, "") | each.suggested)
    for run, each in located.items():
        run.identity = replace(run.identity, labelling=each.labelling)
    return located


def _keep_released_links(placed: Sequence[Placed], index: RunIndex) -> None:
    added = [(each.run, each.released) for each in placed if each.action == "added" and each.released]
    taken = {run.identity.linking for run in index}
    for position, linking in released_linkings([released for _, released in added]):
        run = added[position][0]
        identity = replace(run.identity, ids=run.identity.ids | {linking.experiment_id})
        run.identity = identity if linking in taken else identity.also_linked_as(linking)
        taken.add(linking)


def _reported(placed: Placed, now: Snapshot, root: Path) -> ConvertedSnapshot:
    run = placed.run
    is_renamed = (now.experiment_id, now.labels) != (run.snapshot.experiment_id, run.snapshot.labels)
    count = len(run.attempts) if run.source.get("isMerged") or "attempts" not in run.source else run.source["attempts"]
    return ConvertedSnapshot(
        "replaced" if placed.action == "unchanged" and is_renamed else placed.action,
        now.experiment_id,
        format_time(now.start),
        run.path if run.path and os.path.isabs(run.path) else now.path.relative_to(root).as_posix(),
        sum(placed.outcomes.values()) if placed.outcomes else count,
        placed.outcomes,
    )


def _joined_by_flag(converted: Sequence[Converted]) -> list[str]:
    joined: dict[str, set[str]] = defaultdict(set)
    for arrival, _, placed in converted:
        for labelling in (each.run.identity.labelling for each in placed):
            if is_whole_id(given := arrival.options.experiment) and labelling.labels.get("experiment") == given:
                settings = ",".join(f"{name}={value}" for name, value in (labelling.settings or {}).items())
                joined[str(given)].add(f"{labelling.usual_id} {settings}".rstrip())
    return [
        f"--experiment made {some(sorted(usual))} runs of the one experiment {given}. "
        "To keep them apart, end it with / so that it names only their group."
        for given, usual in joined.items()
        if len(usual) > 1
    ]
