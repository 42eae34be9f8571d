"""How one measure differs between two experiments or runs, and whether that is more than noise."""

import math
from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

from evalpress.query import stats
from evalpress.query.measures.headline import Metric
from evalpress.query.measures.measure import Measure
from evalpress.query.permutation import is_too_few, permutation_p
from evalpress.query.stats import Estimate

Judgement = Literal["better", "worse", "within noise"]
EvalValues = Mapping[str, Sequence[float]]


class Difference(NamedTuple):
    metric: Metric
    base: float
    new: float
    estimate: Estimate
    """New minus base. Its `n` counts the paired evals, and is 0 for totals."""
    p_value: float | None
    """None for totals without standard errors. Where there are several differences, it is corrected for that."""
    is_too_few: bool = False

    @property
    def is_paired(self) -> bool:
        return self.estimate.n > 0

    @property
    def gain(self) -> float:
        """Above 0 if the new value is the better."""
        return self.estimate.mean * self.metric.sign

    @property
    def judgement(self) -> Judgement | None:
        """None where there is no test, or where a real change has no known direction."""
        if self.p_value is None:
            return None
        if self.p_value >= stats.SIGNIFICANCE:
            return "within noise"
        return None if not self.metric.direction else "better" if self.gain > 0 else "worse"


def paired_difference(metric: Metric, base: EvalValues, new: EvalValues) -> Difference | None:
    """On the evals that both have. None if there are none."""
    evals = [(base[name], values) for name, values in new.items() if name in base]
    if not evals:
        return None
    before, after = (
        [each[0] if len(each) == 1 else stats.mean(each) for each in side] for side in zip(*evals, strict=True)
    )
    sample = stats.sample_of([now - was for was, now in zip(before, after, strict=True)])._replace(is_signed=True)
    estimate = sample.estimate((-1, 1) if metric.unit in ("rate", "fraction") else None)
    return Difference(metric, stats.mean(before), stats.mean(after), estimate, permutation_p(evals), is_too_few(evals))


def unpaired_difference(metric: Metric, base: Measure, new: Measure) -> Difference:
    change = new.value - base.value
    was, now = base.widened_stderr, new.widened_stderr
    error = None if was is None or now is None else math.hypot(was, now)
    if not error:
        return Difference(
            metric, base.value, new.value, Estimate(change, None, None, 0), None if change or error is None else 1.0
        )
    estimate = Estimate(change, change - stats.Z_95 * error, change + stats.Z_95 * error, 0)
    return Difference(metric, base.value, new.value, estimate, stats.normal_p(change / error))


def corrected(differences: Sequence[Difference]) -> list[Difference]:
    """For one verdict that rests on all of them."""
    p_values = iter(stats.holm([each.p_value for each in differences if each.p_value is not None]))
    return [each if each.p_value is None else each._replace(p_value=next(p_values)) for each in differences]


def overall(differences: Sequence[Difference]) -> Judgement | None:
    """Worse anywhere is worse."""
    judgements = {each.judgement for each in differences}
    order: tuple[Judgement, ...] = ("worse", "better", "within noise")
    return next((word for word in order if word in judgements), None)
