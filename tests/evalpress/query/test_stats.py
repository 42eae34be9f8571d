from itertools import combinations, product

import numpy as np
import pytest
from scipy import stats as scipy

from evalpress.query import stats


@pytest.mark.parametrize("n", [1, 2, 7, 40, 1319, 100_000])
def test_wilson_matches_scipy(n):
    for passed in {0, 1, n // 3, n // 2, n - 1, n}:
        expected = scipy.binomtest(passed, n).proportion_ci(method="wilson")
        assert stats.wilson(passed, n) == pytest.approx((passed / n, expected.low, expected.high, n), abs=1e-12)


def test_t_matches_scipy_on_both_sides_of_the_switch_to_a_series():
    freedoms = [*range(1, 40), 99, 100, 299, 300, 301, 302, 1000, 10**6]
    assert [stats.t_critical(each) for each in freedoms] == pytest.approx(scipy.t.ppf(0.975, freedoms), rel=1e-9)


@pytest.mark.parametrize("n", [2, 3, 10, 250, 5000])
def test_students_interval_matches_scipy(n):
    values = np.random.default_rng(n).normal(1e6, 3, n)
    expected = scipy.ttest_1samp(values, 0).confidence_interval()
    assert stats.sample_of(values.tolist()).estimate() == pytest.approx(
        (values.mean(), expected.low, expected.high, n), abs=1e-7
    )


def test_an_interval_stays_within_the_range_and_one_value_says_little():
    assert stats.sample_of([0.25]).estimate((0, 1)) == pytest.approx((0.25, 0, 0.905, 1), abs=1e-3)
    assert stats.sample_of([7.0]).estimate() == (7, None, None, 1)
    assert stats.sample_of([0, 0, 0, 9]).estimate().low == 0 > stats.sample_of([0, 0, -1, 9]).estimate().low


def test_a_rate_gets_wilsons_interval_only_if_every_value_is_0_or_1():
    assert stats.sample_of([1.0, 0.0, 1.0]).estimate((0, 1)) == stats.wilson(2, 3)
    nearly, wholly = (stats.sample_of([1.0] * 27 + [last] * 2).estimate((0, 1)) for last in (0.75, 1.0))
    assert nearly.low < wholly.low


def test_a_harnesss_rate_gets_the_interval_that_its_attempts_would():
    for values in ([1] + [0] * 29, [0] * 30, [0.25, 1, 1, 0.75] * 5):
        own = stats.sample_of(values)
        assert stats.rate_sample(own.mean, own.stderr, own.n).estimate((0, 1)) == pytest.approx(own.estimate((0, 1)))


def coverage(evals, tries, rate, likeness, chance, draws=4000):
    """The evals' own rates come from a beta distribution, which is the narrower the greater their `likeness`."""
    means = chance.binomial(tries, chance.beta(rate * likeness, (1 - rate) * likeness, (draws, evals))) / tries
    sums = np.stack([means.mean(1), means.std(1, ddof=1), np.isin(means, (0, 1)).all(1)], 1).round(9)
    kinds, counts = np.unique(sums, axis=0, return_counts=True)
    found = (
        stats.Sample(mean, deviation, evals, bool(is_binary)).estimate((0, 1))
        for mean, deviation, is_binary in kinds.tolist()
    )
    return sum(count for count, each in zip(counts, found, strict=True) if each.low <= rate <= each.high) / draws


def test_the_interval_of_a_rate_holds_it_as_often_as_it_says():
    chance = np.random.default_rng(0)
    settings = product((10, 29, 100, 300), (1, 2, 4, 8), (0.02, 0.05, 0.2, 0.5, 0.95, 0.98), (2, 20))
    covered = {each: coverage(*each, chance) for each in settings}
    assert {each: share for each, share in covered.items() if share < (0.9 if each[1] == 1 else 0.93)} == {}
    assert np.mean(list(covered.values())) <= 0.975


def test_mcnemar_matches_scipys_exact_test():
    small = [(gained, lost) for gained in range(13) for lost in range(13) if gained + lost]
    for gained, lost in [*small, (480, 520), (5000, 5300), (0, 900), (50_000, 50_000)]:
        assert stats.mcnemar(gained, lost) == pytest.approx(scipy.binomtest(gained, gained + lost).pvalue, rel=1e-8)
    assert stats.mcnemar(0, 0) == 1


@pytest.mark.parametrize("attempts", [1, 3, 6])
def test_pass_at_k_is_the_share_of_all_draws(attempts):
    for passed in range(attempts + 1):
        for k in range(1, attempts + 1):
            draws = list(combinations([True] * passed + [False] * (attempts - passed), k))
            assert stats.pass_at_k(passed, attempts, k) == pytest.approx(np.mean([any(draw) for draw in draws]))
            assert stats.pass_all_k(passed, attempts, k) == pytest.approx(np.mean([all(draw) for draw in draws]))


def test_equal_values_never_get_an_interval_without_width():
    assert stats.sample_of([2 / 3] * 2).estimate((0, 1))[1:3] == pytest.approx((0.189, 0.925), abs=1e-3)
    assert stats.sample_of([0.1 + 0.2, 0.3]).estimate()[1:3] == (None, None)


def test_holm_multiplies_the_smallest_most_and_keeps_the_order():
    assert stats.holm([0.04, 0.01, 0.03, 0.5]) == pytest.approx([0.09, 0.04, 0.09, 0.5])
