import numpy as np
import pytest
from scipy import stats as scipy

from evalpress import compare, figures_of, wording
from evalpress.format.rows import row_of
from evalpress.query.figures import pass_rates_by_folder

PASS, FAIL, ERROR, SKIP = "passed", "failed", "errored", "skipped"
UNGRADED = {"verdict": SKIP, "evalpress": {"ungraded": True}}


def rows(evals):
    """As `write_run` takes them."""
    return [
        row_of({"id": name, "attempt": number, **({"verdict": each} if isinstance(each, str) else each)}, "@10000000")
        for name, tries in evals.items()
        for number, each in enumerate(tries if isinstance(tries, list) else [tries])
    ]


def check(name, score, severity="soft"):
    return {"name": name, "severity": severity, "score": score, "passed": score == 1}


def drawn(outcomes):
    return rows({f"e{index}": [PASS if one else FAIL for one in tries] for index, tries in enumerate(outcomes)})


def test_retries_add_no_weight_errors_count_as_failures_and_skips_are_left_out():
    figures = figures_of(rows({"a": [PASS, FAIL, ERROR, SKIP, FAIL], "b": PASS, "c": SKIP, "d": UNGRADED}))
    assert (figures.pass_rate.mean, figures.pass_rate.n) == ((0.25 + 1) / 2, 2)
    assert (figures.evals, figures.attempts) == (4, 8)
    assert figures.attempt_counts == {PASS: 2, FAIL: 2, ERROR: 1, "ungraded": 1, SKIP: 2}


@pytest.mark.parametrize(
    ("tries", "verdict", "flaky"),
    [
        ([FAIL, PASS], PASS, 1),
        ([ERROR, PASS], PASS, 0),
        ([ERROR, FAIL, SKIP], FAIL, 0),
        ([SKIP, ERROR], ERROR, 0),
        ([SKIP, SKIP], SKIP, 0),
    ],
)
def test_an_evals_one_verdict_and_whether_it_is_flaky(tries, verdict, flaky):
    figures = figures_of(rows({"a": tries}))
    assert (figures.eval_counts[verdict], figures.flaky) == (1, flaky)


def test_a_stored_verdict_is_never_graded_again():
    figures = figures_of(rows({"a": {"verdict": PASS, "assertions": [check("gate", 0, "gate")]}}))
    assert figures.pass_rate.mean == 1


def test_what_was_not_measured_is_not_zero():
    unmeasured = {"verdict": PASS, "durationMs": 0, "evalpress": {"durationNotMeasured": True}}
    figures = figures_of(rows({"a": unmeasured, "b": {"verdict": PASS, "durationMs": 800}}))
    assert figures.duration_ms == (800, 800, 1)
    assert (figures.cost_usd, figures.tokens) == (None, None)
    assert figures_of(rows({"a": SKIP})).pass_rate is None
    assert figures_of([]).exam_score is None


def test_tokens_leave_out_the_cache_and_are_averaged_by_eval_first():
    def used(tokens):
        usage = {"inputTokens": tokens, "outputTokens": 10, "cacheReadTokens": 5000, "cacheWriteTokens": 700}
        return {"verdict": FAIL, "usage": usage}

    assert figures_of(rows({"a": [used(90), used(290)], "b": used(990)})).tokens == (600, 1400, 2)


def test_a_measured_cost_wins_even_if_it_is_zero_and_an_ungraded_attempt_costs_too():
    free = {"verdict": PASS, "usage": {"costUSD": 0}, "estimatedCostUSD": 9}
    assert figures_of(rows({"a": free})).cost_usd.total == 0
    assert not figures_of(rows({"a": free})).cost_is_estimate
    figures = figures_of(rows({"a": free, "b": {**UNGRADED, "estimatedCostUSD": 2}}))
    assert (figures.cost_usd, figures.cost_is_estimate) == ((1, 2, 2), True)


def test_the_exam_score():
    evals = {
        "soft": {"verdict": PASS, "assertions": [check("a", 0.2), check("b", 0.6), check("c", 1, "gate")]},
        "none": PASS,
        "failed": {"verdict": FAIL, "assertions": [check("a", 1)]},
        "errored": ERROR,
        "skipped": SKIP,
    }
    assert figures_of(rows(evals)).exam_score == pytest.approx((0.4 + 1 + 0 + 0) / 4)


def test_a_run_that_stops_at_the_first_pass_gives_the_share_within_tries_and_no_pass_at_k():
    evals = rows({"a": [FAIL, PASS], "b": [FAIL, FAIL, FAIL]})
    early = figures_of(evals, stops_at_first_pass=True)
    assert (early.pass_rate.mean, early.passed_within_tries.mean, early.pass_at_k) == (0.25, 0.5, {})
    assert figures_of(evals).passed_within_tries is None


def test_pass_at_k_goes_up_to_the_fewest_attempts():
    figures = figures_of(rows({"a": [PASS, FAIL, FAIL], "b": [PASS, PASS, FAIL, FAIL]}))
    assert figures.pass_at_k == pytest.approx({2: (2 / 3 + 5 / 6) / 2, 3: 1})
    assert figures.pass_all_k == pytest.approx({2: 1 / 12, 3: 0})
    assert figures_of(rows({"a": [PASS, FAIL], "b": PASS})).pass_at_k == {}


def test_attempts_are_not_pooled_for_the_interval():
    outcomes = np.random.default_rng(1).random((60, 4)) < np.linspace(0.1, 0.9, 60)[:, None]
    expected = scipy.ttest_1samp(outcomes.mean(axis=1), 0).confidence_interval()
    # Far from 0 and 1, the score interval is near Student's on the evals' means. Pooling would move its ends by 0.02.
    assert figures_of(drawn(outcomes)).pass_rate == pytest.approx((outcomes.mean(), *expected, 60), abs=0.005)


def test_named_scores_are_averaged_by_attempt_then_by_eval():
    length = {"scores": {"length": {"value": 30, "direction": "lower"}, "label": {"value": "long"}}}
    tries = [{"verdict": PASS, "assertions": [check("f1", 0), check("f1", 0.5)]}, {**UNGRADED, "evalpress": length}]
    scores = figures_of(rows({"a": tries, "b": {"verdict": PASS, "assertions": [check("f1", 0.75)]}})).scores
    assert {name: (score.estimate.mean, score.scale) for name, score in scores.items()} == {
        "f1": (0.5, "unit"),
        "length": (30, "lower"),
    }


@pytest.mark.parametrize("odd", [None, "7", True, [1], {"value": "x"}, float("nan"), float("inf"), 10**400])
def test_a_field_of_the_wrong_type_counts_as_absent(odd):
    usage = {"inputTokens": odd, "outputTokens": odd, "costUSD": odd}
    records = [
        {"verdict": FAIL, "durationMs": odd, "usage": usage, "assertions": [check("a", odd), odd], "error": odd},
        {"verdict": FAIL, "usage": odd, "assertions": odd, "evalpress": odd},
        {"verdict": FAIL, "evalpress": {"scores": {"a": odd, "b": {"value": odd, "direction": odd}}}},
    ]
    figures = figures_of(rows({"a": records}))
    assert (figures.duration_ms, figures.tokens, figures.cost_usd, figures.scores) == (None, None, None, {})


def test_folders():
    rates = pass_rates_by_folder(rows({"x/y/a": PASS, "x/y/b": FAIL, "x/c": PASS, "d": SKIP}))
    assert {folder: rate and rate.mean for folder, rate in rates.items()} == {"": None, "x": 1, "x/y": 0.5}


@pytest.mark.parametrize("tries", [1, 3])
def test_the_paired_difference_and_its_judgement_match_scipy(tries):
    judgements = set()
    for seed, shift in enumerate(np.linspace(-0.3, 0.3, 13)):
        random = np.random.default_rng(seed)
        chance = random.random((80, 1))
        base, new = (random.random((80, tries)) < chance + each for each in (0, shift))
        comparison = compare(drawn(base), drawn(new))
        paired = scipy.ttest_rel(new.mean(axis=1), base.mean(axis=1))
        assert comparison.difference == pytest.approx((new.mean() - base.mean(), *paired.confidence_interval(), 80))
        p = (
            scipy.binomtest(int((new > base).sum()), int((new != base).sum())).pvalue
            if tries == 1
            else comparison.p_value
        )
        assert comparison.p_value == pytest.approx(p)
        assert comparison.judgement == ("within noise" if p >= 0.05 else "better" if shift > 0 else "worse")
        judgements.add(comparison.judgement)
    assert len(judgements) == 3


def test_a_comparison_sorts_every_eval_and_pairs_only_those_graded_in_both():
    base = {"fix": FAIL, "break": PASS, "up": [PASS, FAIL], "down": PASS, "gone": PASS, "skip": PASS, "same": ERROR}
    new = {"fix": PASS, "break": ERROR, "up": PASS, "down": [FAIL, PASS], "new": FAIL, "skip": SKIP, "same": FAIL}
    found = compare(rows(base), rows(new))
    assert (found.fixed, found.broke, found.improved, found.worsened) == (["fix"], ["break"], ["up"], ["down"])
    assert (found.added, found.missing, found.not_graded, found.left_out) == (["new"], ["gone"], ["skip"], 3)
    assert (found.difference.n, found.base_rate, found.new_rate) == (5, 0.5, 0.5)


@pytest.mark.parametrize(("evals", "judgement", "too_few"), [(5, "within noise", True), (6, "worse", False)])
def test_too_few_means_that_not_even_breaking_everything_would_show(evals, judgement, too_few):
    found = compare(drawn([[True]] * evals), drawn([[False]] * evals))
    assert (found.judgement, found.too_few) == (judgement, too_few)


def test_runs_with_nothing_in_common_have_no_difference():
    found = compare(rows({"a": PASS}), rows({"b": FAIL}))
    assert (found.difference, found.p_value, found.judgement, found.too_few) == (None, None, "within noise", True)


@pytest.mark.parametrize(
    ("word", "value", "text"),
    [
        (wording.percent, 0.0625, "6.3%"),
        (wording.percent, None, "–"),
        (wording.points, -0.125, "−12.5"),
        (wording.money, 1234.5, "$1,234.50"),
        (wording.money, 0.000063, "$0.000063"),
        (wording.money, 0, "$0.00"),
        (wording.quantity, 9999, "9,999"),
        (wording.quantity, 999_990, "1.0M"),
        (wording.duration, 999.6, "1.0 s"),
        (wording.duration, 59_990, "1m 00s"),
        (wording.duration, 3_720_000, "1h 02m"),
        (wording.number, 0.5, "0.5"),
        (wording.number, 100.0, "100"),
        (wording.moment, "2026-03-01T01:30:00+02:00", "2026-02-28 23:30"),
    ],
)
def test_wording(word, value, text):
    assert word(value) == text
