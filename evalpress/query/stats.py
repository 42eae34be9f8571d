"""Intervals, tests and estimators. Every figure that evalpress shows rests on these."""

import math
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

Z_95 = 1.959963984540054
SIGNIFICANCE = 0.05
_SERIES_LIMIT = 300
_ROUNDING = 1e-12


class Estimate(NamedTuple):
    """A mean over `n` evals with its 95% interval. One value of an unbounded score has no interval."""

    mean: float
    low: float | None
    high: float | None
    n: int


def mean(values: Sequence[float]) -> float:
    return math.fsum(values) / len(values)


Bounds = tuple[float, float]


class Sample(NamedTuple):
    """The evals' means of one measure, summed up."""

    mean: float
    deviation: float
    n: int
    is_binary: bool
    is_signed: bool = True
    """Where no value is below 0, neither is the interval."""
    clusters: int = 0
    """How many there are, if the evals come in clusters."""
    inflation: float = 1
    """The factor by which that raises the variance of the mean."""

    @property
    def stderr(self) -> float | None:
        return self.deviation / math.sqrt(self.n / self.inflation) if self.n > 1 else None

    def estimate(self, bounds: Bounds | None = None) -> Estimate:
        """A score interval for a rate, and otherwise Student's. It never has no width."""
        centre, n, size = self.mean, self.n, self.n / self.inflation
        if bounds == (0, 1):
            if self.clusters and self.deviation:  # Korn and Graubard: with few clusters, the inflation is uncertain.
                size = max(1, size * (t_critical(n - 1) / t_critical(self.clusters - 1)) ** 2)
            return wilson(round(centre * n), n, size) if self.is_binary else self._padded(size)
        if self.deviation == 0:
            if bounds is None:
                return Estimate(centre, None, None, n)
            # So large a share of all evals could differ from those seen, by Wilson's bound, and lie at either end.
            unseen = Z_95**2 / (size + Z_95**2) if n > 1 else 1
            return Estimate(centre, centre + unseen * (bounds[0] - centre), centre + unseen * (bounds[1] - centre), n)
        reach = t_critical((self.clusters or n) - 1) * self.deviation / math.sqrt(size)
        least, most = bounds or (-math.inf if self.is_signed else 0, math.inf)
        return Estimate(centre, max(least, centre - reach), min(most, centre + reach), n)

    def _padded(self, n: float) -> Estimate:
        """With z²/2 more evals at each end. Near an end, the evals that were seen spread less than all of them do."""
        pad, size = Z_95**2 / 2, n + Z_95**2
        centre = (n * self.mean + pad) / size
        own = (n - 1) * self.deviation**2 + n * (self.mean - centre) ** 2
        reach = Z_95 * math.sqrt((own + pad * (centre**2 + (1 - centre) ** 2)) / (size - 1) / size)
        return Estimate(self.mean, max(0.0, centre - reach), min(1.0, centre + reach), self.n)


def rate_sample(rate: float, stderr: float, n: int) -> Sample:
    """From a harness's total. Harnesses divide by n or by n - 1, and round."""
    of_binary = rate * (1 - rate)
    is_binary = abs(rate * n - round(rate * n)) < 0.05 and math.isclose(stderr**2 * (n - 0.5), of_binary, rel_tol=0.1)
    return Sample(rate, stderr * math.sqrt(n), n, is_binary)


def sample_of(values: Sequence[float]) -> Sample:
    centre, n, least, most = mean(values), len(values), min(values), max(values)
    is_constant = most - least <= _ROUNDING * abs(centre)
    deviation = 0.0 if is_constant else math.sqrt(math.fsum([(value - centre) ** 2 for value in values]) / (n - 1))
    return Sample(centre, deviation, n, least in (0, 1) and most in (0, 1) and set(values) <= {0, 1}, least < 0)


def wilson(passed: int, n: int, effective_n: float | None = None) -> Estimate:
    size = effective_n or n
    rate, pull = passed / n, Z_95**2 / size
    centre = (rate + pull / 2) / (1 + pull)
    reach = Z_95 * math.sqrt(rate * (1 - rate) / size + pull / (4 * size)) / (1 + pull)
    return Estimate(rate, centre - reach if passed else 0.0, centre + reach if passed < n else 1.0, n)


@cache
def t_critical(freedom: int) -> float:
    """The t within which 95% of Student's distribution lies."""
    if freedom > _SERIES_LIMIT:
        z = Z_95  # Abramowitz and Stegun, 26.7.5.
        terms = (
            (z**3 + z) / 4,
            (5 * z**5 + 16 * z**3 + 3 * z) / 96,
            (3 * z**7 + 19 * z**5 + 17 * z**3 - 15 * z) / 384,
            (79 * z**9 + 776 * z**7 + 1482 * z**5 - 1920 * z**3 - 945 * z) / 92160,
        )
        return z + sum(term / freedom**power for power, term in enumerate(terms, 1))
    low, high = 0.0, math.pi / 2
    for _ in range(60):
        angle = (low + high) / 2
        low, high = (angle, high) if _t_coverage(angle, freedom) < 1 - SIGNIFICANCE else (low, angle)
    return math.sqrt(freedom) * math.tan(low)


def _t_coverage(angle: float, freedom: int) -> float:
    """P(|T| < sqrt(freedom) * tan(angle)), by Abramowitz and Stegun, 26.7.3 and 26.7.4."""
    cosine, is_odd = math.cos(angle), freedom % 2
    total, term = 0.0, cosine if is_odd else 1.0
    for power in range(is_odd, freedom - 1, 2):
        total += term
        term *= cosine * cosine * (power + 1) / (power + 2)
    return (angle + math.sin(angle) * total) * 2 / math.pi if is_odd else math.sin(angle) * total


def mcnemar(gained: int, lost: int) -> float:
    """The exact, two-sided p-value of so uneven a split among the evals that changed."""
    n = gained + lost
    log_term = log_tail = -n * math.log(2)
    for k in range(1, min(gained, lost) + 1):
        log_term += math.log((n - k + 1) / k)
        log_tail = log_term + math.log1p(math.exp(log_tail - log_term))
    return min(1.0, 2 * math.exp(log_tail))


def normal_p(z: float) -> float:
    """Two-sided."""
    return math.erfc(abs(z) / math.sqrt(2))


def holm(p_values: Sequence[float]) -> list[float]:
    """Each p-value, corrected for there being so many."""
    corrected, highest = [1.0] * len(p_values), 0.0
    for done, place in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        corrected[place] = highest = min(1.0, max(highest, (len(p_values) - done) * p_values[place]))
    return corrected


def pass_at_k(passed: int, attempts: int, k: int) -> float:
    """The chance that any of k attempts passes."""
    return 1 - math.comb(attempts - passed, k) / math.comb(attempts, k)


def pass_all_k(passed: int, attempts: int, k: int) -> float:
    """The chance that all of k attempts pass: pass^k."""
    return math.comb(passed, k) / math.comb(attempts, k)
