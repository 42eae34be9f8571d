import csv
import io
import json
import math

import pytest

from evalpress import open_results
from evalpress.query import stats
from evalpress.query.measures.headline import Metric
from evalpress.query.ranking.trends import history
from evalpress.query.suites import Suites
from evalpress.settings import load_settings
from tests.support import day, write_run

ROOT = "eval-results"
PASSES = {
    "old": {"t_a": (10, 40), "t_b": (2, 10), "other": (5, 10)},
    "new": {"t_a": (14, 40), "t_b": (6, 10), "other": (5, 10)},
}


def verdicts(passed, size, prefix=""):
    return {f"{prefix}e{number}": "passed" if number < passed else "failed" for number in range(size)}


def write_tasks(name, tasks, *, has_attempts=True, **declared):
    """`tasks` maps a harness's task to how many of how many passed."""
    totals = [
        {"benchmark": task, "measure": "acc", "value": passed / size, "n": size, "stderr": 0.1}
        for task, (passed, size) in tasks.items()
    ]
    evals = {key: each for task, counts in tasks.items() for key, each in verdicts(*counts, f"{task}/").items()}
    write_run(ROOT, f"h/{name}", evals if has_attempts else {}, model=name, totals=totals, **declared)


@pytest.fixture
def settle(run, tmp_path):
    return (tmp_path / "evalpress.toml").write_text


@pytest.fixture
def two(settle):
    for name, tasks in PASSES.items():
        write_tasks(name, tasks)
    settle('suites.t.benchmarks = ["t_*"]')


def figures(run, benchmark="t", measure="pass_rate", *flags):
    rows = csv.DictReader(io.StringIO(run("export", "--totals", *flags).stdout))
    return {row["model"]: row for row in rows if (row["benchmark"], row["measure"]) == (benchmark, measure)}


def differences(run, *words):
    found = json.loads(run("compare", "--json", *words).stdout)
    pairs = found if isinstance(found, list) else [found]
    return {each["benchmark"]: each for pair in pairs for each in pair["differences"]}


def test_a_suite_pools_its_members_evals(run, two):
    (row, _) = json.loads(run("board", "--json", "-c", "t").stdout)["rows"]
    cell, expected = row["cells"][0], stats.wilson(20, 50)
    assert (cell["value"], cell["low"], cell["high"], cell["n"]) == pytest.approx(expected)
    (found,) = differences(run, "h/old", "h/new", "--benchmark", "t").values()
    assert (found["base"], found["new"], found["pValue"]) == pytest.approx((0.24, 0.4, stats.mcnemar(8, 0)))


def test_equal_weights_hold_for_the_value_the_error_and_the_test(run, two, settle):
    settle('suites.t = { benchmarks = ["t_*"], weight = "equal" }')
    own = figures(run)["new"]
    assert (float(own["value"]), own["n"]) == (pytest.approx(0.475), "50")
    assert float(own["stderr"]) == pytest.approx(math.sqrt(0.35 * 0.65 / 40 + 0.24 / 10) / 2, rel=0.06)
    found = differences(run, "h/old", "h/new", "--benchmark", "t")["t"]
    assert (found["base"], found["new"], found["pValue"]) == pytest.approx((0.225, 0.475, 2 / 2**8))
    assert "47.5%" in run("compare", "h/new", "--benchmark", "t", "--min-pass-rate", "48%", exit_code=1).stderr


def test_a_suite_and_its_members_do_not_both_count_in_the_correction(run, two):
    found = differences(run, "h/old", "h/new")
    assert found.keys() == {"t", "other"}
    assert found["t"]["pValue"] == pytest.approx(2 * stats.mcnemar(8, 0))
    found = differences(run, "h/old", "h/new", "--benchmark", "t", "--benchmark", "t_a")
    assert [found[name]["pValue"] for name in ("t", "t_a")] == pytest.approx([stats.mcnemar(8, 0), stats.mcnemar(4, 0)])


def test_gates_take_a_suite(run, two):
    run("compare", "h/new", "h/old", "--benchmark", "t_a", "--fail-on-regression")
    run("compare", "h/new", "h/old", "--benchmark", "t", "--fail-on-regression", exit_code=1)
    assert (
        "8 evals broke" in run("compare", "h/new", "h/old", "--benchmark", "t", "--max-broken", 7, exit_code=1).stderr
    )
    run("compare", "h/new", "h/old", "--max-drop", "t=16%", "--min-score", "t:pass_rate=0.24")
    run("compare", "h/new", "h/old", "--max-drop", "t=15%", exit_code=1)


def test_a_row_that_lacks_a_member_has_no_figure_until_another_run_gives_it(run, two):
    write_tasks("part", {"t_a": (40, 40)})
    assert figures(run).keys() == {"old", "new"}
    assert not figures(run, "t", "pass_rate", "h/part")
    assert not figures(run, "t", "pass_rate", "--eval", "t_a")
    run("compare", "h/old", "h/part", "--benchmark", "t", "--fail-on-regression", exit_code=1)
    write_tasks("part", {"t_b": (0, 10)}, started_at=day(2))
    assert float(figures(run)["part"]["value"]) == 0.8


def test_totals_give_an_unpaired_test(run, settle):
    for name, tasks in PASSES.items():
        write_tasks(name, tasks, has_attempts=False)
    settle('suites.t.benchmarks = ["t_a", "t_b"]')
    error = math.hypot(0.08, 0.02)
    assert float(figures(run, "t", "acc")["new"]["stderr"]) == pytest.approx(error)
    found = differences(run, "h/old", "h/new", "--benchmark", "t")["t"]
    assert found["pValue"] == pytest.approx(stats.normal_p(0.16 / error / 2**0.5))


def test_a_suite_spans_the_experiments_of_one_model(run, settle):
    for name, tasks in PASSES.items():
        for task, counts in tasks.items():
            write_run(ROOT, f"{task}/{name}", verdicts(*counts), model=name)
    write_run(ROOT, "t_a/part", verdicts(40, 40), model="part")
    settle('suites.t.benchmarks = ["t_*"]')
    assert {name: float(each["value"]) for name, each in figures(run).items()} == {"old": 0.24, "new": 0.4}
    run("show", "--by", "model")
    sides = ("model=new", "model=old", "--benchmark", "t")
    assert differences(run, *sides)["t"]["pValue"] == pytest.approx(stats.mcnemar(8, 0))
    assert "8 evals broke" in run("compare", *sides, "--max-broken", 7, exit_code=1).stderr


def test_a_suite_holds_suites(run, two, settle):
    settle('suites.t.benchmarks = ["t_*"]\nsuites.all = { benchmarks = ["t", "other"], weight = "equal" }')
    assert float(figures(run, "all")["new"]["value"]) == pytest.approx(0.45)
    assert differences(run, "h/old", "h/new").keys() == {"all"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('suites.t.weight = "equal"', "suites.t has no benchmarks"),
        ('suites.t.benchmarks = "t_a"', "line 1: suites.t.benchmarks must be a list"),
        ('suites.t = { benchmarks = ["t_a"], weight = "size" }', "must be evals or equal"),
        ('suites.t.benchmarks = ["u"]\nsuites.u.benchmarks = ["t"]', "suites.t holds itself"),
        ('suites.t_a.benchmarks = ["t_b"]', "suites.t_a has the name of a benchmark"),
        ('suites.t.benchmarks = ["t_a", "x*"]', '"t" has no figure: these results lack x*'),
    ],
)
def test_a_bad_suite_is_explained(run, two, settle, text, message):
    settle(text)
    assert message in run("compare", "h/old", "h/new", "--benchmark", "t", exit_code=1).stderr


def test_show_takes_a_suite_and_its_history_follows_its_members(run, two):
    (shown,) = json.loads(run("show", "t", "--json").stdout)["benchmarks"]
    assert shown["benchmark"] == "t"
    write_tasks("new", {"t_b": (10, 10)}, started_at=day(2))
    results = open_results(ROOT)
    experiment = Suites(load_settings(), results.snapshots).selection(results.current()).experiments["h/new"]
    points = history(experiment, results.experiments["h/new"].snapshots, Metric("t", "pass_rate", "higher", "rate"))
    assert [each.measure.value for each in points] == pytest.approx([0.4, 0.48])


def test_a_rerun_of_one_member_is_judged_on_the_whole_suite(run, two):
    write_tasks("new", {"t_b": (0, 10)}, started_at=day(2))
    found = differences(run, "h/new", "--benchmark", "t")["t"]
    assert (found["base"], found["new"], found["pValue"]) == pytest.approx((0.4, 0.28, stats.mcnemar(0, 6)))
    assert differences(run, "h/new").keys() == {"t_b"}


def test_max_broken_sees_the_members_of_a_suite_that_stands_for_them(run, two, settle):
    settle('suites.all.benchmarks = ["*"]')
    assert "8 evals broke" in run("compare", "h/new", "h/old", "--max-broken", 7, exit_code=1).stderr
