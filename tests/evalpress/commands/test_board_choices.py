"""What ranks the board, which rows it keeps, and the options that make a paper's table of it."""

import json

import pytest

from evalpress import wording
from tests.support import write_run, write_totals

ROOT = "eval-results"


@pytest.fixture
def board(run):
    return lambda *flags: json.loads(run("board", "--json", *flags).stdout)


def cells(board, field="value"):
    return {row["title"]: [cell and cell[field] for cell in row["cells"]] for row in board["rows"]}


def graded(passed, failed):
    """`right` decides each verdict. `lucky` has the same mean, on other evals."""
    marks = [1] * passed + [0] * failed
    return {
        f"e{n}": {
            "verdict": "passed" if mark else "failed",
            "evalpress": {
                "scores": {name: {"value": value, "direction": "higher"} for name, value in scores.items()},
            },
        }
        for n, mark in enumerate(marks)
        for scores in [{"right": mark, "lucky": marks[-1 - n]}]
    }


def write_series(name, steps):
    for step, totals in steps.items():
        extras = [{"benchmark": task, "measure": "acc", "value": each, "stderr": 0.05} for task, each in totals.items()]
        write_run(ROOT, f"lm/{name}-{step}", {}, series=name, step=step, totals=extras)


def test_a_mean_takes_one_checkpoint_and_one_scale(board, run):
    write_series("mixed", {50: {"a": 0.9, "b": 0.9}, 400: {"a": 0.1}})
    write_series("whole", {400: {"a": 0.2, "b": 0.4}})
    assert {row["title"]: row["mean"] for row in board()["rows"]} == {"whole": pytest.approx(0.3), "mixed": None}
    assert "several steps has no mean" in run("board").stdout
    write_totals(ROOT, "t/m", {"chat:score": 8.5, "quiz:score": 71, "exam:score": 61})
    assert [board("-c", "quiz", "-c", other)["rows"][0]["mean"] for other in ("chat", "exam")] == [None, 66]


def test_the_best_step_is_chosen_by_the_sort_column_and_marked(board, run):
    write_series("m", {1: {"a": 0.7, "b": 0.1}, 2: {"a": 0.7, "b": 0.3}, 3: {"a": 0.1, "b": 0.6}, 4: {"a": 0, "b": 0}})
    write_totals(ROOT, "lm/base", {"a:acc": 0.2, "b:acc": 0.2})
    for sort, step, values in (("a", 1, [0.7, 0.1]), ("mean", 2, [0.7, 0.3]), ("b", 3, [0.1, 0.6])):
        found = board("--step", "best", "--sort", sort)
        assert [(row["step"], row["isBestStep"]) for row in found["rows"]] == [(step, True), (None, False)]
        assert cells(found)["m"] == values
    assert "m, best step 2" in run("board", "--step", "best").stdout
    assert "lm/m-3" in run("show", "--step", "best").stdout


def test_one_checkpoints_title_is_not_its_series(board, tmp_path):
    write_series("m", {1: {"a": 0.1}, 2: {"a": 0.2}})
    (tmp_path / "evalpress.toml").write_text('experiments."lm/m-1".title = "The paper\'s"')
    assert list(cells(board())) == ["m"]


def test_a_count_is_never_a_headline(board, run, tmp_path):
    (tmp_path / "polyglot.csv").write_text(
        "model,test_cases,pass_rate_1,pass_rate_2,user_asks,percent_well_formed,completion_tokens,seconds_per_case\n"
        "heron,225,0.9,88.0,3,90.5,1000,3.5\nwren,225,20.1,35.5,90,99.5,9000,70.5\n"
    )
    run("convert", "polyglot.csv", "--table", "totals")
    write_totals(ROOT, "speed/heron", {"avg_length": 900, "latency_ms": 3, "total_cost": 2}, model="heron")
    found = board()
    assert [(each["benchmark"], each["measure"]) for each in found["columns"]] == [("polyglot", "pass_rate_2")]
    assert cells(found) == {"heron": [88], "wren": [35.5]}
    assert list(cells(board("-c", "speed:latency_ms"))) == ["heron"]


def test_the_total_of_the_score_that_gave_the_verdicts_stands_for_a_pass_rate(board, run):
    write_run(ROOT, "b/full", graded(30, 10))
    write_totals(ROOT, "b/totals", {"lucky": 0.1, "right": (0.8, 0.06)})
    write_totals(ROOT, "b/unrelated", {"lucky": 0.9})
    found = board()
    assert cells(found) == {"totals": [0.8], "full": [0.75]}
    assert (cells(found, "isTied")["full"], found["leftOut"]) == ([True], ["unrelated"])
    text = run("board").stdout
    assert "*§" in text and "1 row without a figure here: unrelated." in text
    assert "unrelated" in run("board", "--format", "csv").stderr


@pytest.mark.parametrize("heading", ["b", "b acc"])
@pytest.mark.parametrize("has_attempts", [True, False])
def test_published_baselines_join_the_column_on_its_scale(board, run, tmp_path, heading, has_attempts):
    write_run(ROOT, "b/ours", graded(3, 1)) if has_attempts else write_totals(ROOT, "lm/ours", {"b:acc": 0.75})
    (tmp_path / "paper.csv").write_text(f"model,{heading}\nstrong,80.0\nweak,0.5\n")
    run("convert", "paper.csv", "--table", "totals")
    assert list(cells(board()).items()) == [("strong", [0.8]), ("ours", [0.75]), ("weak", [0.005])]


def test_equal_rows_have_no_best_and_a_best_without_an_error_has_its_ties(board):
    for name, figure in {"a": 0.8, "b": (0.78, 0.02), "c": (0.5, 0.02)}.items():
        write_totals(ROOT, f"lm/{name}", {"hard:acc": (0, 0), "quiz:acc": figure})
    found = board()
    assert cells(found, "isBest") == {"a": [False, True], "b": [False, False], "c": [False, False]}
    assert cells(found, "isTied") == {"a": [False, False], "b": [False, True], "c": [False, False]}


def test_halves_round_up_however_binary_holds_them():
    assert [wording.fixed(n / 1000, 2) for n in range(5, 1000, 10)] == [f"{n / 100:.2f}" for n in range(1, 101)]


def test_a_pivot_splits_the_rows_that_would_share_a_cell(board, run):
    runs = [("big", "v10", "x", 0.6), ("big", "v9", "x", 0.5), ("big", "v9", "y", 0.4), ("small", "v10", "x", 0.3)]
    for model, engine, prompt, acc in runs:
        labels = {"engine": engine, "prompt": prompt}
        totals = [{"measure": "acc", "value": acc}]
        write_run(ROOT, f"b/{model}-{engine}-{prompt}", {}, model=model, labels=labels, totals=totals)
    found = board("--across", "engine", "--sort", "v10")
    assert [each["across"] for each in found["columns"]] == ["v9", "v10"]
    expected = {"big · prompt=x": [0.5, 0.6], "small": [None, 0.3], "big · prompt=y": [0.4, None]}
    assert list(cells(found).items()) == list(expected.items())
    turned = board("--rows", "engine", "--across", "model", "--where", "prompt=x")
    assert cells(turned) == {"v10": [0.6, 0.3], "v9": [0.5, None]}
    text = run("board", "--across", "engine").stdout
    assert text.split()[:5] == ["#", "Model", "Mean", "v9", "v10"] and "Each cell is b: acc" in text
    assert "Did you mean engine" in run("board", "--across", "engin", exit_code=1).stderr
    assert "both down and across" in run("board", "--across", "model", exit_code=1).stderr


def test_a_pivots_row_does_not_mix_models(board):
    write_totals(ROOT, "a/big", {"acc": 0.9}, model="big", labels={"engine": "v9"})
    write_totals(ROOT, "b/small", {"acc": 0.1}, model="small", labels={"engine": "v9"})
    assert cells(board("--rows", "engine")) == {"v9 · model=big": [0.9, None], "v9 · model=small": [None, 0.1]}


def test_steps_can_run_across(board):
    write_series("m", {50: {"a": 0.1}, 400: {"a": 0.2}})
    assert cells(board("--rows", "series", "--across", "step")) == {"m": [0.1, 0.2]}


def test_a_table_as_a_paper_has_it(run, tmp_path):
    write_totals(ROOT, "lm/a", {"aime:acc": (14 / 30, 0.0926), "text:loss": 0.5})
    write_totals(ROOT, "lm/b", {"aime:acc": (0.2, 0.05), "text:loss": 0.7})
    settings = tmp_path / "evalpress.toml"
    settings.write_text('measures.acc.title = "Accuracy"\nmeasures.loss.title = ""')
    latex = run("board", "--format=latex", "--percent", "--error=se", "--top=1").stdout
    assert r"aime: Accuracy (\%) & text $\downarrow$ \\" in latex
    assert r"1 & a & \textbf{46.7 $\pm$ 9.3} & \textbf{0.5} \\" in latex and "1 row below the top: b." in latex
    one = ("board", "-c", "aime", "--top=1", "--format=value")
    assert run(*one, "--percent").stdout == "46.7\n"
    assert run(*one, "--decimals=2", "--error=ci").stdout == "46.67% (28.52–64.82)\n"
    assert "(" not in run("board", "--error=none").stdout
    assert "takes one row" in run("board", "-c", "aime", "--format=value", exit_code=1).stderr
    assert "unrounded" in run("board", "--json", "--percent", exit_code=1).stderr


def test_helm_is_ranked_by_its_main_metric(board):
    source = {"source": {"format": "helm"}}
    write_run(ROOT, "qa/m", {}, evalpress={**source, "reported": {"f1_score/test": 0.4, "exact_match/test": 0}})
    assert [each["measure"] for each in board()["columns"]] == ["f1_score"]
