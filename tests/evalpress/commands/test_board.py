import csv
import io
import json

import pytest
from markdown_it import MarkdownIt

from tests.support import day, scored, write_run, write_totals

ROOT = "eval-results"


@pytest.fixture
def board(run):
    def rows(*flags):
        found = json.loads(run("board", "--json", *flags).stdout)
        rows.columns = [f"{each['benchmark']}:{each['measure']}" for each in found["columns"]]
        return {row["title"] if "all" not in flags else (row["title"], row["step"]): row for row in found["rows"]}

    return rows


def values(row):
    return [cell and cell["value"] for cell in row["cells"]]


def suite(passed, failed):
    return {f"e{number}": "passed" if number < passed else "failed" for number in range(passed + failed)}


def test_a_model_is_one_row_across_harnesses_and_a_configuration_another(board, tmp_path):
    write_run(ROOT, "gsm8k/openai-gpt-4o", suite(3, 1), model="openai/gpt-4o")
    write_run(ROOT, "gsm8k/openai-gpt-4o-cot", suite(4, 0), model="openai/gpt-4o")
    write_totals(ROOT, "lm-eval/GPT-4o", {"piqa:acc": 0.5}, model="GPT-4o")
    write_totals(ROOT, "arena/4o", {"win_rate": 0.25}, model="4o")
    for owner in ("alice", "bob"):
        write_totals(ROOT, f"lm-eval/{owner}-tuned", {"piqa:acc": 0.4}, model=f"{owner}/tuned")
    assert {title.lower() for title in board()} == {"gpt-4o", "gpt-4o · cot", "4o", "alice/tuned", "bob/tuned"}
    (tmp_path / "evalpress.toml").write_text('[models.gpt-4o]\ntitle = "Omni"\naliases = ["4o"]')
    rows = board()
    assert (values(rows["Omni"]), rows["Omni"]["mean"], rows["Omni"]["rank"]) == ([0.5, 0.75, 0.25], 0.5, 1)
    assert (values(rows["Omni · cot"]), rows["Omni · cot"]["mean"]) == ([None, 1, None], None)


def test_two_providers_of_one_model_on_one_benchmark_stay_two_rows(board):
    for provider in ("openai", "azure"):
        write_run(ROOT, f"qa/{provider}-gpt-4o", suite(1, 1), model=f"{provider}/gpt-4o")
    assert set(board()) == {"openai-gpt-4o", "azure-gpt-4o"}


def test_the_headline_does_not_depend_on_the_order_of_keys_and_equal_values_share_a_rank(board):
    write_totals(ROOT, "b/one", {"ppl": 9, "acc_norm": 0.1, "acc": 0.5, "oddity": 3})
    write_totals(ROOT, "b/two", {"oddity": 3, "acc": 0.5, "acc_norm": 0.9, "ppl": 3})
    write_totals(ROOT, "b/three", {"acc_norm": 0.2, "ppl": 5, "acc": 0.4})
    assert [(title, row["rank"]) for title, row in board().items()] == [("one", 1), ("two", 1), ("three", 3)]
    assert board.columns == ["b:acc"]
    assert list(board("-c", "b:ppl")) == ["two", "three", "one"]
    assert [row["rank"] for row in board("-c", "b:oddity").values()] == [None, None]
    assert list(board("-c", "b", "-c", "b:acc_norm", "--sort", "b:acc_norm")) == ["two", "three", "one"]
    assert all(row["mean"] is None for row in board("-c", "b", "-c", "b:ppl").values())


def test_scores_rank_and_one_without_the_measure_comes_last(run):
    write_run(ROOT, "essays/a", scored([2, 3]))
    write_run(ROOT, "essays/b", scored([4, 5]))
    write_run(ROOT, "essays/0", scored([7, 8], "words"))
    shown = json.loads(run("show", "--json").stdout)
    assert [each["experiment"] for each in shown["experiments"]] == ["essays/b", "essays/a", "essays/0"]
    assert [row["rank"] for row in shown["benchmarks"][0]["rows"]] == [1, 2, None]


def test_settings_choose_the_measure_its_direction_and_how_tries_count(board, run, tmp_path):
    write_totals(ROOT, "b/one", {"acc": 0.5, "oddity": 3})
    write_totals(ROOT, "b/two", {"acc": 0.1, "oddity": 1})
    write_run(ROOT, "r/late", {"a": ["failed", "failed", "passed"], "b": ["failed", "passed"]})
    write_run(ROOT, "r/sure", {"a": "passed", "b": "failed"})
    settings = tmp_path / "evalpress.toml"
    settings.write_text('groups.b = { measure = "oddity", direction = "lower" }\ngroups.r.rank_by = "within_tries"')
    assert list(board("-c", "b")) == ["two", "one"]
    assert {title: values(row) for title, row in board("-c", "r").items()} == {"late": [1], "sure": [0.5]}
    settings.write_text(
        'groups.r.rank_by = "first_try"\ngroups.b.measure = "f1"\ngroups.c.title = "C"\nmodels.x.title = "X"'
    )
    assert [values(row) for row in board("-c", "r").values()] == [[0.5], [0]]
    warnings = run("board", "--step", "7").stderr
    assert all(words in warnings for words in ('measure "f1"', 'group "c"', 'model "x"', "--step matches no"))


def test_a_series_shows_once_at_its_last_step_unless_another_is_chosen(board):
    for step in (0, 500, 10_000):
        write_totals(ROOT, f"b/m-checkpoint-{step}", {"acc": step / 20_000}, model=f"m/checkpoint-{step}")
    assert [(row["step"], values(row)) for row in board().values()] == [(10_000, [0.5])]
    assert values(board("--step", "500")["m"]) == [0.025]
    assert list(board("--step", "all")) == [("m", 10_000), ("m", 500), ("m", 0)]


def test_a_run_of_one_eval_is_marked_and_does_not_lead(board):
    write_run(ROOT, "b/whole", suite(30, 10))
    write_run(ROOT, "b/close", suite(28, 12))
    write_run(ROOT, "b/poor", suite(5, 35))
    write_run(ROOT, "b/tiny", suite(1, 0))
    cells = {title: row["cells"][0] for title, row in board().items()}
    assert [[title for title in cells if cells[title][mark]] for mark in ("isBest", "isPartial")] == [
        ["whole"],
        ["tiny"],
    ]
    assert (cells["close"]["isTied"], cells["poor"]["isTied"]) == (True, False)


def test_a_rows_interval_does_not_depend_on_the_other_rows(board):
    write_run(ROOT, "b/once", suite(5, 5))
    wilson = board()["once"]["cells"][0]["low"]
    write_run(ROOT, "b/twice", {"e0": ["passed", "failed"]})
    assert (wilson, board()["once"]["cells"][0]["low"]) == pytest.approx((0.2366, 0.2366), abs=1e-4)


def test_each_benchmark_keeps_its_newest_totals_and_samples_belong_to_their_task(run):
    write_totals(ROOT, "lm/m", {"piqa:acc": 0.1, "sciq:acc": 0.2})
    totals = [{"benchmark": "piqa", "measure": "acc", "value": 0.5, "stderr": 0.5, "n": 2}]
    write_run(ROOT, "lm/m", {"piqa/0": "passed", "piqa/1": "failed"}, started_at=day(2), evalpress={"totals": totals})
    rows = list(csv.DictReader(io.StringIO(run("export", "--totals").stdout)))
    assert list(rows[0]) == [
        "experiment",
        "model",
        "series",
        "step",
        "benchmark",
        "measure",
        "value",
        "stderr",
        "n",
        "source",
    ]
    assert [",".join(list(row.values())[4:]) for row in rows] == [
        "piqa,pass_rate,0.5,0.5,2,attempts", "piqa,acc,0.5,0.5,2,reported", "sciq,acc,0.2,,,reported"
    ]  # fmt: skip
    every = [json.loads(line) for line in run("export", "--totals", "--all", "--format", "jsonl").stdout.splitlines()]
    assert [row["value"] for row in every if row["started_at"] == day(1)] == [0.1, 0.2]


def test_every_format_keeps_text_as_text(run):
    name = r"=a|b_c & \input{x} <i>@team"
    write_totals(ROOT, f"{name}/{name}", {"acc": (0.5947, 0.0115)})
    write_totals(ROOT, f"{name}/other", {"acc": (0.2, 0.01)})
    assert "59.5% (57.2–61.7) *" in run("board").stdout
    blocks = MarkdownIt("commonmark").enable("table").parse(run("board", "--format", "markdown").stdout)
    kinds = {token.type for block in blocks for token in block.children or () if "team" in token.content}
    assert kinds == {"code_inline"}
    latex = run("board", "--format", "latex").stdout
    assert r"=a\textbar{}b\_c \& \textbackslash{}input\{x\}" in latex and r"\textbf{59.5\% (57.2--61.7)}" in latex
    head, first, _ = csv.reader(io.StringIO(run("board", "--format", "csv").stdout))
    assert (head[3], first[1], first[3]) == (f"'{name}:acc", f"'{name}", "0.5947")


@pytest.mark.parametrize(
    ("flags", "words"),
    [(["-c", "piga"], "Did you mean piqa"), (["-c", "piqa:f1"], "It has acc"), (["--sort", "mean"], "no mean")],
)
def test_a_wrong_column_is_an_error_that_says_what_there_is(run, flags, words):
    write_totals(ROOT, "lm/m", {"piqa:acc": 0.1})
    assert words in run("board", *flags, exit_code=1).stderr


def test_the_real_history_of_pythia(board, run, shared):
    run("convert", shared / "histories/pythia")
    rows = board("-c", "piqa", "-c", "lambada_openai:ppl")
    assert [round(values(row)[0], 4) for row in rows.values()] == [0.6273, 0.6213, 0.5947, 0.5734]
    assert round(values(rows["EleutherAI/pythia-v1.1-70m"])[1], 1) == 142.4
    trained, untrained = (f"lm-eval/EleutherAI-pythia-v1.1-70m-step{step}" for step in (143000, 0))
    run("compare", trained, untrained, "--fail-on-regression", exit_code=1)
    run("compare", trained, trained, "--fail-on-regression")


def test_a_slice_by_the_outcome_gets_no_board(run, tmp_path):
    write_run(tmp_path / "eval-results", "qa/m", {"a": "passed", "b": "failed"})
    assert "depends on how an attempt went" in run("board", "--where", "verdict=failed", exit_code=1).stderr
