"""The links that the releases gave a run. A site that was built straight from logs has no root that remembers them."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from converter.authoring import DeclaredSnapshot, short_hash, undated, variant
from converter.authoring.run_settings import storable_settings
from converter.authoring.timestamps import time_in_path, year_first_time
from converter.search.arrivals import Arrival
from evalpress.fields import Json
from evalpress.format.checkpoints import without_step
from evalpress.format.runs.identity import Identity, Linking
from evalpress.format.runs.names import flatten
from evalpress.format.runs.released_runs import released_markers
from evalpress.format.times import format_time


class Released(NamedTuple):
    """What the releases named a run by."""

    plain: Linking | None
    """Without its shots and step, where no other run can have had the same."""
    usual: Linking
    settings: Json | None


def with_released_markers(
    identity: Identity, declared: DeclaredSnapshot, arrival: Arrival, first_id: str, position: int
) -> Identity:
    path_time = time_in_path(Path(arrival.path.whole), year_first_time)
    markers = released_markers(
        usual_id=first_id,
        run_id=str(declared.run_id) if declared.run_id else None,
        position=position,
        file=arrival.digest,
        path_time=path_time.isoformat() if path_time else None,
        own_start=identity.key.date if declared.started_at else None,
    )
    return replace(identity, key=replace(identity.key, markers=markers))


def as_released(
    declared: DeclaredSnapshot, arrival: Arrival, first_id: str, start: datetime, *, is_own: bool
) -> Released:
    path = Path(arrival.path.whole)
    stamp = None if is_own or arrival.options.start else time_in_path(path, year_first_time)
    started_at = format_time(stamp or start)
    settings = None if declared.configuration is None else storable_settings(declared.configuration)
    if (
        "model" in declared.guessed
        and settings is not None
        and not settings.keys() - {"chat_template", "fewshot_as_multiturn"}
    ):
        names = (
            without_step(undated(re.sub(r"(?<=[-:]\d\d)\.\d+$", "", name))) for name in (path.parent.name, path.stem)
        )
        settings |= (
            {"path": where} if (where := "/".join(name for name in names if name not in ("", "results"))) else {}
        )
    plain = Linking(declared.formerly or declared.experiment_id, started_at)
    return Released(plain if declared.run_id and is_own else None, Linking(first_id, started_at), settings)


def released_linkings(runs: Sequence[Released]) -> Iterator[tuple[int, Linking]]:
    """By the runs' positions. Settings in which namesakes differed went into their ids."""
    namesakes: dict[str, dict[int, Json]] = defaultdict(dict)
    for position, run in enumerate(runs):
        yield from ((position, each) for each in (run.plain, run.usual) if each)
        if run.settings is not None:
            namesakes[run.usual.experiment_id][position] = run.settings
    for usual_id, members in namesakes.items():
        distinct = list({short_hash(each): each for each in members.values()}.values())
        differing = {name for name in {name for each in distinct for name in each} if _differs(name, distinct)}
        for position, settings in members.items():
            own = {
                flatten(name): flatten(it) if isinstance(it, str) else it
                for name, it in settings.items()
                if name in differing
            }
            if own:
                yield position, Linking(f"{usual_id}-{variant(own)}", runs[position].usual.started_at)


def _differs(name: str, distinct: Sequence[Mapping[str, object]]) -> bool:
    task = name.rpartition("/")[0]
    among = [each for each in distinct if not task or any(other.rpartition("/")[0] == task for other in each)]
    return len({short_hash(each.get(name)) for each in among}) > 1
