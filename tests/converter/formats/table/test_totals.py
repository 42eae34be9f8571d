# ruff: noqa: E501
import json

import pytest
from click.testing import CliRunner

from evalpress.cli import cli
from tests.conftest import PROJECT
from tests.converter.formats.table.tables import converted, notes_of, refusal
from tests.converter.support import convert_and_open, warnings_of

FIGURES = {
    ("board/heron", "piqa", "acc"): (0.71, 0.012),
    ("board/heron", "lambada", "ppl"): (12.5, None),
    ("board/wren", "piqa", "acc"): (0.655, 0.02),
}
LONG = [
    {"model": "heron", "task": "piqa", "metric": "acc", "value": 0.71, "stderr": 0.012},
    {"model": "heron", "task": "lambada", "metric": "ppl", "value": 12.5},
    {"model": "wren", "task": "piqa", "metric": "acc", "value": 0.655, "stderr": 0.02},
]


def measures(results):
    return {
        (experiment.id, each.benchmark, each.name): (each.value, each.stderr)
        for experiment in results.current().experiments.values()
        for each in experiment.measures.all
    }


@pytest.mark.parametrize(
    ("suffix", "content"),
    [
        ("csv", "Rank,Model,piqa acc,lambada (ppl)\n1,heron,71% ± 1.2,12.5\n2,wren,65.5 +/- 2%,\n"),
        ("csv", "Model;piqa/acc (%);piqa/acc stderr;lambada:ppl\nheron;71;1,2;12,5\nwren;65,5;2;-\n"),
        ("tsv", "model\tbenchmark\tacc\tacc_stderr\tppl\nheron\tpiqa\t.71\t.012\t\nheron\tlambada\t\t\t12.5\nwren\tpiqa\t.655\t.02\t\n"),
        ("csv", "dataset,metric,heron,wren\npiqa,acc,0.71±0.012,0.655±0.02\nlambada,ppl,12.5,n/a\n"),
        ("csv", "Model,piqa\uff08acc\uff09,lambada ppl\nheron,0.71±0.012,12.5\nwren,0.655±0.02,\n"),
        ("jsonl", "".join(json.dumps(row) + "\n" for row in LONG)),
        ("xlsx", {"Sheet1": [list(LONG[0]), *(list(row.values()) for row in LONG)]}),
    ],
)  # fmt: skip
def test_every_layout_of_a_leaderboard_gives_the_same_measures(tmp_path, suffix, content):
    results = converted(tmp_path, content, f"board.{suffix}")
    assert measures(results) == FIGURES
    assert not list(results.attempts())


def test_steps_and_shots_make_series(tmp_path):
    table = "model,step,shots,loss\nheron,0,0,9.1\nheron,2k,0,3.2\nheron,checkpoint-2000,5,3.0\n"
    results = converted(tmp_path, table, "training.csv")
    assert {each.experiment_id: each.checkpoint for each in results.snapshots} == {
        "training/heron-step0": ("heron", 0),
        "training/heron-step2000": ("heron", 2000),
        "training/heron-5shot-step2000": ("heron-5shot", 2000),
    }


def test_an_arrow_gives_the_direction_and_what_is_left_out_is_named(tmp_path):
    results = converted(tmp_path, "Model,Params (B),Average,MMLU,WikiText ↓\nheron,7,41,70.1,11.9\n")
    (experiment,) = results.current().experiments.values()
    assert {each.benchmark: each.direction for each in experiment.measures.all} == {
        "MMLU": "higher",
        "WikiText": "lower",
    }
    assert "Left out: Params (B)" in notes_of(results)[0]


def test_tasks_that_could_be_evals_or_benchmarks_ask_for_the_flag(tmp_path):
    table = "model,task,score\nheron,piqa,0.71\nheron,arc,0.4\n"
    unsettled = converted(tmp_path, table)
    assert len(list(unsettled.attempts())) == 2
    assert "--table totals" in warnings_of(unsettled)[0]
    settled = converted(tmp_path, table, format_options={"table": "totals"})
    assert not list(settled.attempts())
    assert measures(settled)["quiz/heron", "piqa", "score"] == (0.71, None)


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ("model,mmlu\nheron,70%\nwren,65\n", "line 3: only some values"),
        ("model,mmlu\nheron,70\nwren,65\nwren,66\n", "line 4: it is a second score"),
        ("model,mmlu\nheron,70\nwren,65\nkite,soon\n", 'line 4: "soon" in the column "mmlu" is not a number'),
        ("model,mmlu\nheron,70\n,65\n", 'line 3: it has nothing in the column "model"'),
    ],
)
def test_a_doubtful_cell_is_an_error(tmp_path, table, cause):
    assert cause in refusal(tmp_path, table, format_options={"table": "totals"})


@pytest.mark.parametrize("suffix", ["csv", "jsonl"])
def test_exported_totals_read_back(tmp_path, suffix):
    def exported(root, name):
        done = CliRunner().invoke(cli, ["export", str(root), "--totals", "-o", str(tmp_path / name)])
        assert done.exit_code == 0, done.output
        return tmp_path / name

    def without_source(file):
        rows = [{**json.loads(line), "source": None} for line in file.read_text().splitlines()]
        return sorted(rows, key=lambda row: (row["experiment"], row["benchmark"], row["measure"]))

    convert_and_open(exported(PROJECT / "sample_results", f"totals.{suffix}"), tmp_path / "copy")
    before = without_source(exported(PROJECT / "sample_results", "before.jsonl"))
    assert {row["series"] for row in before} == {None, "bilby-160m", "bilby-1b"}
    assert without_source(exported(tmp_path / "copy", "after.jsonl")) == before


def test_exported_names_stay_text_in_a_spreadsheet(tmp_path):
    converted(tmp_path, "model,mmlu\n=heron(),70\n")
    CliRunner().invoke(cli, ["export", str(tmp_path / "root"), "--totals", "-o", str(tmp_path / "totals.csv")])
    assert ",'=heron()," in (tmp_path / "totals.csv").read_text()
    assert convert_and_open(tmp_path / "totals.csv", tmp_path / "copy").snapshots[0].model == "=heron()"


def test_an_unnamed_first_column_holds_the_models_and_a_lone_error_is_the_rates(tmp_path):
    found = measures(converted(tmp_path, ",win_rate,standard_error,n_wins\nheron,55.5,1.5,111\nwren,20,2,40\n"))
    assert found["quiz/heron", "quiz", "win_rate"] == (55.5, 1.5)
    assert found["quiz/wren", "quiz", "n_wins"] == (40, None)


@pytest.mark.parametrize(
    ("column", "first", "second"),
    [("revision", "1", "2"), ("edit_format", "diff", "whole"), ("Hardware", "cpu", "gpu")],
)
def test_a_setting_tells_two_rows_of_one_model_apart(tmp_path, column, first, second):
    results = converted(tmp_path, f"model,{column},acc\nheron,{first},0.8\nheron,{second},0.7\nwren,{first},0.5\n")
    assert {name: value for (name, _, _), (value, _) in measures(results).items()} == {
        f"quiz/heron-{column.lower()}={first}": 0.8,
        f"quiz/heron-{column.lower()}={second}": 0.7,
        "quiz/wren": 0.5,
    }


def test_rows_without_figures_are_counted_with_their_cause(tmp_path):
    table = "model,status,error,acc\nheron,success,,0.8\nlark,error,no memory,\nkite,failed,,0\nowl,,,-\n"
    results = converted(tmp_path, table)
    assert set(results.experiments) == {"quiz/heron"}
    assert any("3 rows without figures: lark failed (no memory), kite failed" in note for note in notes_of(results))
