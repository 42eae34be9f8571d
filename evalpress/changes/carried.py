"""Which attempts depend on which: nothing may be taken out of a root from under a carried attempt."""

import os
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from pathlib import Path

from evalpress.fields import Json
from evalpress.format import layout
from evalpress.store.snapshots import Snapshot


def carried_attempts(root: Path, snapshot: Snapshot) -> Iterator[tuple[str, str]]:
    """Each carried attempt's folder and its original's, both relative to `root`."""
    top = root.resolve()
    for attempt in snapshot.iter_attempts():
        if (base := attempt.artifact_base) and "\0" not in base:
            original = Path(os.path.realpath(snapshot.root / base))
            if original.is_relative_to(top):
                yield attempt.path.relative_to(top).as_posix(), original.relative_to(top).as_posix()


def references_after(
    moves: Mapping[Path, Path], snapshots: Sequence[Snapshot]
) -> Iterator[tuple[Snapshot, dict[Path, Json], list[str]]]:
    """Each run that may refer to those that move: its records that must change, and the runs that it then refers to."""
    earliest: dict[Path, datetime] = {}
    for run in sorted((each for each in snapshots if each.path in moves), key=lambda each: each.start, reverse=True):
        earliest[run.path.parent] = run.start
    for run in snapshots:
        if not _may_carry(run, moves, earliest):
            continue
        records, origins = {}, set()
        for attempt in run.iter_attempts():
            if base := attempt.artifact_base:
                origin = layout.run_of(base)
                if moved := moves.get(run.root / origin):
                    origin, rest = f"{moved.parent.name}/{moved.name}", base[len(origin) :]
                    records[attempt.path / layout.RESULT_FILE] = {**attempt.record, "artifactBase": origin + rest}
                origins.add(origin)
        if records or run.path in moves:
            yield run, records, sorted(origins)


def _may_carry(run: Snapshot, moves: Mapping[Path, Path], earliest: Mapping[Path, datetime]) -> bool:
    """By its header. A finished record that says nothing may carry from the runs before it in its own folder."""
    if isinstance(origins := run.extras.get("carriesFrom"), list):
        return any(run.root / str(origin) in moves for origin in origins)
    first = earliest.get(run.path.parent) if run.identity.key.finished else None
    return first is not None and (run.start > first or (run.start == first and run.path not in moves))
