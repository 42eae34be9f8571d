"""Gates on any measure. Those on the pass rate alone are with `compare`."""

import json

import pytest

from evalpress import open_results
from evalpress.query.measures.headline import Metric
from evalpress.query.ranking.trends import history
from tests.support import day, scored, write_run, write_totals

ROOT, GATE = "eval-results", "--fail-on-regression"
HIGH, LOW = [4, 5, 4.5, 4.2, 5, 4.1, 4.6, 4.4], [2, 2.5, 1.5, 3, 2, 2.2, 1.9, 2.3]


@pytest.mark.parametrize(
    ("flags", "exit_code"),
    [
        ([GATE], 1),
        (["--min-score", "judge_score=2"], 0),
        (["--min-score", "essays=2.5"], 1),
        (["--max-score", "essays:judge_score=2"], 1),
        (["--max-drop", "judge_score=2.5"], 0),
        (["--max-drop", "judge_score=2"], 1),
        (["--max-drop", "judge_score=60%"], 0),
        (["--max-drop", "judge_score=40%"], 1),
        (["--min-score", "judge_score=20%"], 1),
        (["--min-score", "judge=1"], 1),
        (["--max-broken", "0"], 1),
        (["--metric", "nothing"], 1),
        (["--benchmark", "nothing"], 1),
        (["--min-score", "judge_score"], 2),
        (["--max-drop", "judge_score=nan"], 2),
    ],
)
def test_a_judges_score_that_falls(run, flags, exit_code):
    write_run(ROOT, "essays/m", scored(HIGH))
    write_run(ROOT, "essays/m", scored(LOW), started_at=day(2))
    run("compare", *flags, exit_code=exit_code)


def test_the_report_has_both_means_and_the_evals_that_moved_and_a_failed_gate_heads_it(run):
    write_run(ROOT, "essays/m", scored(HIGH))
    write_run(ROOT, "essays/m", scored(LOW), started_at=day(2))
    table = run("compare").stdout
    assert (
        table.startswith("Worse") and "judge_score 4.48 → 2.18 on 8 shared evals" in table and "Got worse (8)" in table
    )
    assert run("compare", GATE, "--format", "markdown", exit_code=1).stdout.startswith(
        "## ❌ A gate failed\n\n- `essays/m"
    )


def test_cost_is_a_measure_and_lower_is_better(run):
    for number, cost in ((1, 0.01), (2, 0.03)):
        verdicts = {f"e{each}": {"verdict": "passed", "estimatedCostUSD": cost + each / 1e4} for each in range(8)}
        write_run(ROOT, "qa/m", verdicts, started_at=day(number))
    run("compare", GATE)
    for flags in ([GATE, "--metric", "cost"], ["--max-score", "cost=0.02"], ["--max-drop", "cost=50%"]):
        run("compare", *flags, exit_code=1)


@pytest.mark.parametrize(
    ("base", "new", "cause"),
    [
        ({"acc": (0.6, 0.01)}, {"acc": (0.5, 0.01)}, "the standard errors say"),
        ({"acc": (0.6, 0.1)}, {"acc": (0.5, 0.1)}, None),
        ({"ppl": (10, 1)}, {"ppl": (5, 1)}, None),
        ({"acc": 0.6}, {"acc": 0.5}, "no standard error"),
        ({"acc": 0.6}, {"acc": 0.7}, None),
        ({"oddity": (1, 0.1)}, {"oddity": (2, 0.1)}, "whether a higher oddity"),
        ({"acc": 0.6}, {"f1": 0.6}, "no measure in common"),
        ({"piqa:acc": 0.6}, {"sciq:acc": 0.6}, "different benchmarks"),
    ],
)
def test_totals_are_judged_by_their_errors_and_a_gate_that_cannot_judge_fails(run, base, new, cause):
    write_totals(ROOT, "b/m", base)
    run("compare", GATE)
    write_totals(ROOT, "b/m", new, started_at=day(2))
    assert (cause or "") in run("compare", GATE, exit_code=1 if cause else 0).stderr


def test_one_benchmark_among_many_must_fall_further_unless_it_is_chosen(run):
    steady = {f"task{number}:acc": (0.5, 0.01) for number in range(20)}
    write_totals(ROOT, "lm/m", steady)
    write_totals(ROOT, "lm/m", steady | {"task3:acc": (0.465, 0.01)}, started_at=day(2))
    assert "20 within noise" in run("compare", GATE).stdout
    run("compare", GATE, "--benchmark", "task3", exit_code=1)


def test_evals_of_two_benchmarks_are_not_paired_because_their_ids_match(run):
    write_run(ROOT, "one/m", {"1": "passed"})
    write_run(ROOT, "two/m", {"1": "failed"})
    assert "different benchmarks" in run("compare", "one/m", "two/m", GATE, exit_code=1).stderr
    assert json.loads(run("compare", "one/m", "two/m", "--json").stdout)["broke"] == []
    assert json.loads(run("compare", "one/m", "two/m", "--json", "--same-benchmark").stdout)["broke"] == ["1"]


@pytest.mark.parametrize("name", [[], ["qa"], ["qa/m"]])
@pytest.mark.parametrize("file", ["snapshot.json", "b/a0/result.json"])
def test_an_unreadable_newest_run_fails_the_gate_and_an_older_one_does_not(run, name, file):
    runs = [write_run(ROOT, "qa/m", {"a": "passed", "b": "passed"}, started_at=day(number)) for number in (1, 2, 3, 4)]
    (runs[0].path / file).write_text("{")
    run("compare", *name, GATE)
    (runs[-1].path / file).write_text("{")
    assert "the newest run cannot be judged" in run("compare", *name, GATE, exit_code=1).stderr


def test_previous_is_the_standing_before_the_run_on_the_evals_that_it_ran(run):
    write_run(ROOT, "qa/m", {f"e{number}": "passed" for number in range(36)})
    write_run(ROOT, "qa/m", {"e35": "failed"}, started_at=day(2))
    rerun = json.loads(run("compare", "qa/m", "--json").stdout)
    assert (rerun["broke"], rerun["missing"], rerun["difference"]["n"]) == (["e35"], [], 1)
    write_run(
        ROOT, "qa/m", {f"e{number}": "failed" if number < 23 else "passed" for number in range(36)}, started_at=day(3)
    )
    full = json.loads(run("compare", "qa/m", "--json").stdout)
    assert (full["judgement"], len(full["broke"]), full["fixed"], full["added"]) == ("worse", 23, ["e35"], [])

    results = open_results(ROOT)
    points = history(
        results.current().experiments["qa/m"], results.snapshots, Metric("qa", "pass_rate", "higher", "rate")
    )
    assert [(point.measure.value * 36, point.evals_run) for point in points] == [
        pytest.approx(each) for each in ((36, 36), (35, 1), (13, 36))
    ]
    assert points[-1].measure.interval() == pytest.approx(results.current().experiments["qa/m"].figures.pass_rate[1:3])


def test_a_change_between_failed_and_errored_is_listed(run):
    write_run(ROOT, "qa/m", {"a": "failed", "b": "errored"})
    write_run(ROOT, "qa/m", {"a": "errored", "b": "failed"}, started_at=day(2))
    table = run("compare").stdout
    assert "Failed before, errored now (1)" in table and "Errored before, failed now (1)" in table
