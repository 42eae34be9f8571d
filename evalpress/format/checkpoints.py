"""Training steps in the names of revisions, folders and experiments."""

import re
from typing import NamedTuple

from evalpress.fields import Fields, text

# One digit after "step-" is a model's name, as in step-3, and max_iter=5 is a setting.
# OLMo's revisions also count their tokens.
_STEP = re.compile(
    r"[-_/\\@: ]*(?<![A-Za-z0-9])(?<!max[-_])(?<!num[-_])(?<!\bn_)(?!step-\d(?!\d))"
    r"(?:global[-_]?step|step|checkpoint|ckpt|iter(?:ation)?)[-_=]?"
    r"(\d{1,12})(k)?(?![A-Za-z0-9]|\.\d)(?:-tokens\d+[MBT])?",
    re.IGNORECASE,
)


class Checkpoint(NamedTuple):
    series: str
    """One model and configuration over its training."""
    step: float


def step_in(name: str) -> int | None:
    """The last one named, as in `step143000`, `checkpoint-500`, `global_step_200` or `iter_0001000`."""
    found = _STEP.findall(name)
    return int(found[-1][0]) * (1000 if found[-1][1] else 1) if found else None


def without_step(name: str) -> str:
    found = list(_STEP.finditer(name))
    return (name[: found[-1].start()] + name[found[-1].end() :]).strip("-_/\\") if found else name


def checkpoint_in(experiment_id: str, extras: Fields) -> Checkpoint | None:
    """As a header stores it. For a run whose labels were never worked out, else as its experiment's id names it."""
    name, step = experiment_id.rpartition("/")[2], extras.get("step")
    if step is None or type(step) not in (int, float) or not abs(step) < 1e100:
        step = None if "labelSources" in extras else step_in(name)
    return None if step is None else Checkpoint(text(extras.get("series")) or without_step(name) or "training", step)
