import numpy as np
import pytest
from scipy import stats as scipy

from evalpress import open_results
from evalpress.query.clusters import clustered_sample
from evalpress.query.comparison import compare
from evalpress.query.figures import pass_rates_by_folder
from evalpress.query.measures.headline import Metric
from evalpress.query.ranking.trends import history
from evalpress.query.stats import sample_of, wilson
from tests.support import day, write_run


def passages(passes, *, is_named=True):
    """Ten questions on each passage, of which so many pass."""
    return {
        f"{passage}-{question}": {
            "verdict": "passed" if question < passed else "failed",
            "evalpress": {"cluster": passage} if is_named else {},
        }
        for passage, passed in enumerate(passes)
        for question in range(10)
    }


def test_equal_clusters_have_the_interval_of_their_means():
    chance = np.random.default_rng(1)
    values = chance.normal(50, 5, (12, 1)) + chance.normal(0, 1, (12, 6))
    sample = clustered_sample(values.ravel().tolist(), np.repeat(range(1, 13), 6).tolist())
    expected = scipy.ttest_1samp(values.mean(1), 0).confidence_interval()
    assert sample.estimate() == pytest.approx((values.mean(), expected.low, expected.high, 72))


@pytest.mark.parametrize("clusters", [[1, 2, 3, 4], [0, 0, 0, 0], [7, 7, 7, 7]])
def test_clusters_that_set_nothing_apart_change_nothing(clusters):
    assert clustered_sample([1, 0, 1, 1], clusters) == sample_of([1, 0, 1, 1])


def test_clusters_never_lower_the_error_and_agreeing_evals_count_once_for_each():
    assert clustered_sample([1, 0, 1, 0], [1, 1, 2, 2]).stderr == sample_of([1, 0, 1, 0]).stderr
    assert clustered_sample([1] * 6, [1, 1, 1, 2, 2, 2]).estimate((0, 1)).low == pytest.approx(wilson(2, 2).low)


@pytest.mark.parametrize(("count", "rate"), [(8, 0.5), (30, 0.5), (30, 0.9)])
def test_the_interval_holds_the_rate_where_one_without_clusters_does_not(count, rate):
    chance, clusters = np.random.default_rng(count), np.repeat(range(1, count + 1), 10).tolist()
    draws = chance.random((500, count, 10)) < chance.beta(2 * rate, 2 * (1 - rate), (500, count, 1))

    def coverage(named):
        found = (clustered_sample(each.ravel().astype(float).tolist(), named).estimate((0, 1)) for each in draws)
        return np.mean([each.low <= rate <= each.high for each in found])

    assert coverage([]) < 0.8 < 0.92 < coverage(clusters)


def test_two_passages_that_flip_are_noise_whichever_run_names_them(tmp_path):
    before, after = [0, 0, *[5] * 8], [10, 10, *[5] * 8]
    write_run(tmp_path, "old", passages(before, is_named=False))
    write_run(tmp_path, "new", passages(after))
    write_run(tmp_path, "unnamed", passages(after, is_named=False))
    rows = {name: each.rows for name, each in open_results(tmp_path).current().experiments.items()}
    assert compare(rows["old"], rows["unnamed"]).judgement == "better"
    forth, back = compare(rows["old"], rows["new"]).pass_rate, compare(rows["new"], rows["old"]).pass_rate
    assert (forth.p_value, back.p_value) == pytest.approx((0.5, 0.5))
    expected = scipy.ttest_rel(np.divide(after, 10), np.divide(before, 10)).confidence_interval()
    assert forth.estimate == pytest.approx((0.2, expected.low, expected.high, 100))


def test_a_runs_figures_its_folder_and_its_history_have_one_interval(tmp_path):
    write_run(tmp_path, "e", passages([0, 9, 3, 10, 10, 1]))
    write_run(tmp_path, "e", passages([2]), started_at=day(2))
    results = open_results(tmp_path)
    standing = results.current().experiments["e"]
    rate = standing.figures.pass_rate
    *_, last = history(standing, results.experiments["e"].snapshots, Metric("", "pass_rate", "higher", "rate"))
    assert rate.low < wilson(35, 60).low - 0.15
    assert last.measure.interval() == pytest.approx((rate.low, rate.high))
    assert pass_rates_by_folder(standing.rows) == {"": rate}
