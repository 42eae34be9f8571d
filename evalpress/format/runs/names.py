"""An experiment's id, as a pure function of its run's labels and those of the runs beside it."""

import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import takewhile
from typing import NamedTuple

from evalpress.format.checkpoints import Checkpoint, step_in, without_step
from evalpress.format.runs.labels import VARIANT, Labelling, Labels, is_whole_id, mark, step_text

DEFAULT_CONFIGURATION = "default"
_HOME_FOLDER = re.compile(r"(?<![\w./\\-])(?:[A-Za-z]:)?[/\\]+(?:home|Users)[/\\]+[^/\\]+[/\\]+")
_LONGEST_ADDITION = 60
_LONGEST_VALUE = 40


class RunName(NamedTuple):
    id: str
    checkpoint: Checkpoint | None


class Family(NamedTuple):
    """What the ids of neighbours share. They span a series, so that all its checkpoints are spelled alike."""

    group: str
    stem: str


def flatten(name: str) -> str:
    """Without the `/` that would start another group, or a home folder, which masking could no longer find."""
    return re.sub(r"\s*[/\\]+\s*|\s+", "-", _HOME_FOLDER.sub("", name).strip().strip("/\\"))


def family_of(run: Labelling) -> Family:
    group, name, _ = _plain(run)
    return Family(group, without_step(name))


def names_of(runs: Sequence[Labelling]) -> list[RunName]:
    families: dict[Family, list[int]] = defaultdict(list)
    for position, run in enumerate(runs):
        families[family_of(run)].append(position)
    names: dict[int, RunName] = {}
    meanings: dict[str, dict[int, str]] = defaultdict(dict)
    for family, positions in families.items():
        members = [runs[position] for position in positions]
        # `--experiment GROUP/` gathers benchmarks, and must not make one of them.
        has_several = len({run.file.get("benchmark") for run in members if "experiment" in run.labels} - {None}) > 1
        differing = _differing(members)
        spelling = _Spelling(members, differing)
        for position, run in zip(positions, members, strict=True):
            names[position] = name = _name(run, spelling.of(run), keeps_benchmark=has_several)
            meanings[name.id][position] = mark(family, _picked(run.telling, differing))
    for by_position in (each for each in meanings.values() if len(set(each.values())) > 1):
        for position, meaning in by_position.items():  # Spelled alike, though they differ.
            if meaning != mark(family_of(runs[position]), {}):
                shared_id, checkpoint = names[position]
                series = checkpoint and checkpoint._replace(series=f"{checkpoint.series}-{meaning[:4]}")
                names[position] = RunName(f"{shared_id}-{meaning[:4]}", series)
    return [names[position] for position in range(len(runs))]


def first_name(run: Labelling) -> RunName:
    """What a run is called with no neighbour in sight. It shows the labels that the user gave."""
    names = sorted(run.given.keys() & run.telling.keys())
    return _name(run, _Spelling([run], names).of(run), keeps_benchmark=False)


def names_beside(runs: Sequence[Labelling], fixed: Sequence[tuple[Labelling, str]]) -> list[RunName]:
    """As `names_of`, among runs whose ids cannot change. A run of such an experiment takes its id."""
    names = names_of([*runs, *(run for run, _ in fixed)])
    standing = {name.id: current for name, (_, current) in zip(names[len(runs) :], fixed, strict=True)}
    taken = set(standing.values())
    return [
        name._replace(id=standing.get(name.id) or (f"{name.id}-plain" if name.id in taken else name.id))
        for name in names[: len(runs)]
    ]


def with_part(name: str, part: str | None, instead_of: str | None = None) -> str:
    """The last part of an id, saying `part` too."""
    new, old = (f"-{flatten(each)}-" if each else "" for each in (part, instead_of))
    if old and old in f"-{name}-" and not (new and new != old and old in new and new in f"-{name}-"):
        return f"-{name}-".replace(old, new or "-", 1)[1:-1] or DEFAULT_CONFIGURATION
    if not new or new in f"-{name}-":
        return name
    return new[1:-1] if name in ("", DEFAULT_CONFIGURATION) else f"{name}{new[:-1]}"


def shared_length(sequences: Sequence[Sequence[object]]) -> int:
    """How many items they all start with."""
    return sum(1 for _ in takewhile(lambda items: len(set(items)) == 1, zip(*sequences, strict=False)))


def shots_part(shots: object) -> str | None:
    return f"{shots}shot" if shots not in (None, "", 0, "0") else None


def _plain(run: Labelling) -> tuple[str, str, float | None]:
    """The group, the name and the step, whatever the neighbours."""
    changed, own, given = run.changed, run.own, run.labels.get("experiment", "")
    group, _, name = (given if is_whole_id(given) else run.usual_id).rpartition("/")
    if not is_whole_id(given):
        group = given.rstrip("/") or changed.get("benchmark") or group
        for role in (each for each in ("model", "agent", "series") if each in changed):
            name = with_part(name, changed[role], own.get(role))
        if "shots" in changed:
            name = with_part(name, shots_part(changed["shots"]), shots_part(own.get("shots")))
    elif "benchmark" in run.given:
        group = run.given["benchmark"] or group
    is_named_by_user = "model" in changed.keys() - run.suggested.keys() and "step" not in changed
    try:
        step = float(run.labels["step"])
    except (KeyError, ValueError):
        return group, name, step_in(name) if is_named_by_user or is_whole_id(given) else None
    return group, name, int(step) if step.is_integer() else step


def _name(run: Labelling, addition: str, *, keeps_benchmark: bool) -> RunName:
    group, name, step = _plain(run)
    is_whole = is_whole_id(run.labels.get("experiment"))
    if keeps_benchmark and not is_whole and "experiment" in run.labels and "benchmark" in run.file:
        group = f"{group}/{run.file['benchmark']}"
    has_step = step_in(name) is not None and (step is not None or "step" in run.changed)
    stem = (without_step(name) or DEFAULT_CONFIGURATION) if has_step else name
    if is_whole:
        name = _added(name, addition)
    elif addition or "step" in run.changed:
        shows_step = step is not None and (has_step or "step" in run.changed)
        name = _added(_added(stem, addition), f"step{step_text(step or 0)}" if shows_step else "")
    series = run.labels.get("series")
    series = _added(with_part(series, shots_part(run.labels.get("shots"))) if series else stem, addition)
    return RunName(f"{group}/{name}" if group else name, None if step is None else Checkpoint(series, step))


def _added(name: str, part: str) -> str:
    return name if not part or part == name else part if name == DEFAULT_CONFIGURATION else f"{name}-{part}"


def _differing(members: Sequence[Labelling]) -> list[str]:
    """A setting counts only among the runs whose settings are known, and `TASK/NAME` among those with that task."""
    distinct = {(tuple(run.telling.items()), run.settings is None): run for run in members}.values()
    settings = {name for run in distinct for name in run.settings or ()}
    tasks = [{name.rpartition("/")[0] for name in run.telling} | {""} for run in distinct]

    def values(name: str) -> set[str | None]:
        return {
            run.telling.get(name)
            for run, own_tasks in zip(distinct, tasks, strict=True)
            if name in run.telling
            or name not in settings
            or (run.settings is not None and name.rpartition("/")[0] in own_tasks)
        }

    names = {name for run in distinct for name in run.telling}
    return sorted((name for name in names if len(values(name)) > 1), key=lambda name: (name != VARIANT, name))


def _picked(labels: Labels, names: Sequence[str]) -> dict[str, str]:
    return {name: labels[name] for name in names if name in labels}


class _Spelling:
    """The labels that differ in a family, in words. Where that gets long, only as many as tell its members apart."""

    def __init__(self, members: Sequence[Labelling], names: list[str]) -> None:
        kinds = list({tuple((own := _picked(run.telling, names)).items()): own for run in members}.values())
        self._words = {name: _in_words({kind[name] for kind in kinds if name in kind}) for name in names}
        self._names = names
        if any(len(self._spelled(kind)) > _LONGEST_ADDITION for kind in kinds):
            needed: list[str] = []
            for name in sorted(names, key=lambda name: len(name) + max(map(len, self._words[name].values()))):
                counts = [len({mark(_picked(kind, each)) for kind in kinds}) for each in (needed, [*needed, name])]
                needed += [name] * (counts[1] > counts[0])
            self._names = [name for name in names if name in needed]

    def of(self, run: Labelling) -> str:
        return self._spelled(run.telling)

    def _spelled(self, labels: Labels) -> str:
        words = {name: self._words[name][value] for name, value in _picked(labels, self._names).items()}
        bare = [words.pop(name) for name in (VARIANT, "series") if name in words]
        return "-".join(filter(None, (*bare, ",".join(f"{flatten(name)}={word}" for name, word in words.items()))))


def _in_words(values: set[str]) -> dict[str, str]:
    """Long values lose the words that they all start with, and then their ends."""
    parts = {value: re.sub(r"""["'{}\[\]]""", "", flatten(value)).split("-") for value in values}
    if all(len("-".join(each)) <= _LONGEST_VALUE for each in parts.values()):
        return {value: "-".join(each) for value, each in parts.items()}
    shared = shared_length([each[:-1] for each in parts.values()]) if len(values) > 1 else 0
    spelled = {}
    for value, each in parts.items():
        words = each[shared:]
        while len(words) > 1 and len("-".join(words)) > _LONGEST_VALUE:
            words.pop()
        spelled[value] = "-".join(words)
    return spelled
