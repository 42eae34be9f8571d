"""How one measure differs between two experiments or runs, and whether that is more than noise."""

import math
from collections.abc import Mapping, Sequence
from statistics import NormalDist
from typing import Literal, NamedTuple

from evalpress.query import stats
from evalpress.query.clusters import as_dealt, cluster_of, clustered_sample, has_clusters
from evalpress.query.measures.headline import Metric
from evalpress.query.measures.measure import Measure
from evalpress.query.permutation import is_too_few, permutation_p
from evalpress.query.stats import Estimate

Judgement = Literal["better", "worse", "within noise"]
EvalValues = Mapping[str, Sequence[float]]
_Z_POWER = 0.8416212335729143
"""For a test that sees a change four times in five."""


class Difference(NamedTuple):
    metric: Metric
    base: float
    new: float
    estimate: Estimate
    """New minus base. Its `n` counts the paired evals, and is 0 for totals."""
    p_value: float | None
    """None for totals without standard errors. Where there are several differences, it is corrected for that."""
    is_too_few: bool = False
    step: float = 0
    """What one eval moves a rate by, where each has one pass or fail a side."""
    tests: int = 1
    """How many the p-value is corrected for."""

    @property
    def detectable(self) -> float | None:
        """About the smallest true change that the test would see four times in five."""
        _, low, high, _ = self.estimate
        if low is None or high is None or self.is_too_few:
            return None
        z = NormalDist().inv_cdf(1 - stats.SIGNIFICANCE / self.tests / 2)
        # However little noise there is, McNemar's test needs six evals to change, and one more as the tests double.
        least = self.step * (8 + 1.2 * math.log2(self.tests))
        size = max(least, (z + _Z_POWER) * (high - low) / 2 / stats.Z_95)
        return min(size, 1) if self.metric.unit in ("rate", "fraction") else size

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
    is_clustered = has_clusters(base.values()) or has_clusters(new.values())
    clusters = [cluster_of(*tries) for tries in evals] if is_clustered else []
    sample = clustered_sample([now - was for was, now in zip(before, after, strict=True)], clusters)
    estimate = sample._replace(is_signed=True).estimate((-1, 1) if metric.unit in ("rate", "fraction") else None)
    is_binary = metric.unit == "rate" and all(len(was) == len(now) == 1 for was, now in evals)
    step = 1 / len(evals) if is_binary and {*before, *after} <= {0, 1} else 0
    dealt = as_dealt(evals, clusters)
    test = permutation_p(dealt), is_too_few(dealt), step
    return Difference(metric, stats.mean(before), stats.mean(after), estimate, *test)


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
    tested = [each.p_value for each in differences if each.p_value is not None]
    p_values = iter(stats.holm(tested))
    return [
        each if each.p_value is None else each._replace(p_value=next(p_values), tests=len(tested))
        for each in differences
    ]


def overall(differences: Sequence[Difference]) -> Judgement | None:
    """Worse anywhere is worse."""
    judgements = {each.judgement for each in differences}
    order: tuple[Judgement, ...] = ("worse", "better", "within noise")
    return next((word for word in order if word in judgements), None)
