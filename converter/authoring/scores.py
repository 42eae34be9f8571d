"""A harness's scores, and what their values show of them."""

import math
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from statistics import fmean
from typing import Any, TypeGuard

from evalpress.fields import Fields, Json, mapping

_LIKENESS = re.compile(r"(?<![a-z])(f1|(sacre)?bleu|rouge|chrf|meteor|bert_?score|similarity)", re.IGNORECASE)
_WORDS = {"yes": 1, "true": 1, "no": 0, "false": 0}


ROUNDING = 1e-9  # A mean of full marks can come out just under 1.


@dataclass(slots=True)
class Score:
    """One grade of one attempt. Say only what the harness knows; the rest is worked out from the run's values."""

    name: str
    value: Any = None
    """A number, a boolean or a label. None and NaN mean not scored."""
    _: KW_ONLY
    passed: bool | None = None
    """The harness's own judgement of this score."""
    threshold: float | None = None
    detail: str | None = None
    """The reason for the grade."""
    evidence: str | None = None
    compared: tuple[Any, Any] | None = None
    """The expected and the actual value, where they are not just the target and the answer."""
    group: str | None = None
    right_or_wrong: bool | None = None
    """Whether full marks pass and less fails. None: if it has `passed`, or the snapshot's values are all 0 or 1."""
    higher_is_better: bool | None = None
    is_fraction: bool | None = None
    """Whether it runs from 0 to 1. None: if all its values in the snapshot do."""
    gate: bool | None = None
    """Whether it counted towards the harness's own verdict. None: if it has `passed`."""


def amount_of(score: Score) -> float | None:
    value = score.passed if score.value is None else score.value
    if isinstance(value, int):
        return int(value) if value.bit_length() < 64 else None
    return value if isinstance(value, float) and math.isfinite(value) else None


class Scales:
    """What each score's values show of it over a whole snapshot, so that all attempts treat it alike."""

    def __init__(self) -> None:
        self.names: dict[str, None] = {}
        self._not_binary: set[str] = set()
        self._not_fraction: set[str] = set()

    def observe(self, score: Score) -> None:
        amount = amount_of(score)
        if amount is not None or score.passed is not None:
            self.names[score.name] = None
        if amount is not None and amount not in (0, 1):
            self._not_binary.add(score.name)
            if not 0 <= amount <= 1 + ROUNDING:
                self._not_fraction.add(score.name)

    def is_right_or_wrong(self, score: Score) -> bool:
        if score.right_or_wrong is not None:
            return score.right_or_wrong
        looks_binary = score.name in self.names and score.name not in self._not_binary
        return score.passed is not None or (looks_binary and self.is_fraction(score))

    def is_fraction(self, score: Score) -> bool:
        """From 0 to 1, with higher being better: what an assertion's score is."""
        in_range = score.is_fraction is not False and score.name not in self._not_fraction
        return in_range and score.higher_is_better is not False


def scores_of_record(record: dict[str, Any]) -> list[Score]:
    """The grades that a finished record holds, for `--metric` to choose from."""
    scores = [
        Score(
            str(assertion.get("name")),
            None if (assertion.get("evalpress") or {}).get("scoreNotMeasured") else assertion.get("score"),
            passed=assertion.get("passed")
            if assertion.get("severity") == "gate" or assertion.get("threshold")
            else None,
            threshold=assertion.get("threshold"),
            detail=assertion.get("detail"),
            evidence=assertion.get("evidence"),
            compared=_compared(mapping(assertion.get("evalpress"))),
            group=assertion.get("group"),
        )
        for assertion in map(dict, record.get("assertions", ()))
    ]
    for name, named in (record["evalpress"].get("scores") or {}).items():
        if isinstance(named, dict):
            direction = {"higher": True, "lower": False}.get(named.get("direction", ""))
            scores.append(Score(name, named.get("value"), higher_is_better=direction, is_fraction=False))
    return scores


def _compared(extras: Fields) -> tuple[Any, Any] | None:
    return (sides.get("expected"), sides.get("actual")) if (sides := mapping(extras.get("compared"))) else None


def is_number(value: object) -> TypeGuard[float]:
    """A boolean is one, and NaN is not."""
    return isinstance(value, int | float) and value == value


def unquoted(value: Any) -> Any:
    """The number that a text such as "0.5" or "True" stands for. Anything else stays as it is."""
    if not isinstance(value, str):
        return value
    try:
        number = float(_WORDS.get(value.lower(), value))
    except ValueError:
        return value
    return number if math.isfinite(number) else value


def is_likeness(metric: str) -> bool:
    """F1, BLEU and their kin say how near an answer is, not whether it is right."""
    return _LIKENESS.search(metric) is not None


def flattened(prefix: str, totals: Mapping[str, Any] | None) -> Json:
    return {f"{prefix}{name}": value for name, value in (totals or {}).items() if value is not None}


def fitting_weight(
    suite: str,
    members: Collection[str],
    totals: Iterable[Mapping[str, Any]],
    *,
    weights: Sequence[str] = ("evals", "equal"),
    tolerance: float = 1e-6,
) -> str | None:
    """The weight by which the members' totals give the most of the suite's own. None if they give none."""
    own, parts = {}, defaultdict(list)
    for total in totals:
        if total.get("benchmark") == suite:
            own[total["measure"]] = total["value"]
        elif total.get("benchmark") in members:
            parts[total["measure"]].append(total)

    def fits(measure: str, weight: str) -> bool:
        sizes = [1 if weight == "equal" else total.get("n", 0) for total in parts[measure]]
        values = [total["value"] for total in parts[measure]]
        return bool(sizes) and all(sizes) and abs(fmean(values, sizes) - own[measure]) <= tolerance

    counts = {weight: sum(fits(measure, weight) for measure in own) for weight in weights}
    return max(counts, key=counts.__getitem__) if any(counts.values()) else None
