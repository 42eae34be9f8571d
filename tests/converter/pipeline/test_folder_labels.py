"""What an archive's folders suggest, with no options."""

import json
import shutil
from datetime import datetime
from pathlib import Path

import pytest

from converter.authoring.timestamps import time_in_name
from evalpress import compute_locator, open_results
from tests.converter.across_formats.made_up_runs import inspect_log, lm_eval_results, sample
from tests.converter.pipeline.archives import links, passes, table


@pytest.mark.parametrize(
    ("folders", "ids"),
    [
        (["2026-03-01_0200", "2026-03-02_0200"], ["quiz/heron"]),
        (["run-41-9fceb02", "run-42-c0ffee1"], ["quiz/heron"]),
        (["builds/41/out", "builds/42/out"], ["quiz/heron"]),
        (["2026/03/01/09-00-00", "2026/03/02/10-00-00"], ["quiz/heron"]),
        (["03-14-2026", "03-15-2026"], ["quiz/heron"]),
        (["0b9e2d1c-1111-4222-8333-444455556666", "17654321987"], ["quiz/heron"]),
        (["results/heron", "details/heron"], ["quiz/heron"]),
        (["engine-0.10", "2026-03-02-fixes"], ["quiz/heron-engine-0.10", "quiz/heron-fixes"]),
        (["a/out/job7", "b/out/job8"], ["quiz/heron-a", "quiz/heron-b"]),
        (["heron", "heron/cot"], ["quiz/heron", "quiz/heron-cot"]),
        (["heron-cot", "heron_direct"], ["quiz/heron-cot", "quiz/heron-direct"]),
        (["x1/step100", "x2/step200"], ["quiz/heron-step100", "quiz/heron-step200"]),
        (["warm/step100", "cold/step100"], ["quiz/heron-cold-step100", "quiz/heron-warm-step100"]),
    ],
)
def test_what_is_left_of_two_paths_tells_their_runs_apart(folders, ids, run):
    for number, folder in enumerate(folders, 1):
        table(f"logs/{folder}/quiz.csv", number, date=f"2026-03-0{number}")
    run("convert", "logs")
    assert list(passes()) == ids
    assert "2 runs unchanged" in run("convert", "logs").stdout


def test_training_runs_stay_apart_though_no_step_is_in_both(run):
    for number, folder in enumerate(["warm/ckpt-100", "warm/ckpt-200", "cold/ckpt-150"]):
        table(f"logs/{folder}/quiz.csv", number)
    run("convert", "logs")
    found = sorted(each.checkpoint for each in open_results("eval-results").snapshots)
    assert found == [("heron-cold", 150), ("heron-warm", 100), ("heron-warm", 200)]


def test_seeds_are_repeats(run):
    for seed in (1, 2):
        table(f"logs/seed_{seed}/quiz.csv", seed)
    run("convert", "logs")
    assert [each.labels["repeat"] for each in open_results("eval-results").experiments["quiz/heron"].snapshots] == [
        "2",
        "1",
    ]


@pytest.mark.parametrize(
    ("files", "ids"),
    [
        (["wren-2/results.csv", "lark-7b.gguf/results.csv"], ["results/lark-7b.gguf", "results/wren-2"]),
        (["answers_wren-2.csv", "answers_lark.csv"], ["answers/lark", "answers/wren-2"]),
        (["lark-4.csv", "lark-4-mini.csv"], ["logs/lark-4", "logs/lark-4-mini"]),
        (["results-lark_8b.csv", "results-lark_70b.csv"], ["results/lark_70b", "results/lark_8b"]),
    ],
)
@pytest.mark.parametrize("is_at_once", [True, False])
def test_files_that_name_no_model_get_one_from_their_paths(files, ids, is_at_once, run):
    paths = [table(f"logs/{file}", number, model=None) for number, file in enumerate(files)]
    for each in [paths] if is_at_once else [[path] for path in paths]:
        run("convert", *each)
    assert list(passes()) == ids
    assert all(each.experiment_id.endswith(each.model) for each in open_results("eval-results").snapshots)


def test_files_with_other_questions_are_neither_one_benchmark_nor_checkpoints(run):
    for number in (1, 2):
        table(f"logs/exam_step{number}.csv", number, exam=number)
        table(f"logs/quiz_step{number}.csv", number)
    run("convert", "logs")
    assert passes() == {
        "exam_step1/heron": [1],
        "exam_step2/heron": [2],
        "quiz/heron-step1": [1],
        "quiz/heron-step2": [2],
    }


def test_one_models_files_with_the_same_questions_stay_apart(run):
    table("logs/quiz_cot.csv", 1), table("logs/quiz_direct.csv", 2), table("logs/quiz_wren.csv", 3, model="wren")
    run("convert", "logs")
    assert passes() == {"quiz/heron-cot": [1], "quiz/heron-direct": [2], "quiz/wren": [3]}


def test_a_folder_for_each_task_is_no_variant(run):
    for day, task in enumerate(("piqa", "sciq")):
        path = lm_eval_results(Path(f"logs/{task}/results.json"), "pretrained=heron", day)
        path.write_text(path.read_text().replace("birds", task))
    run("convert", "logs")
    assert list(passes()) == ["lm-eval/heron"]


def test_a_later_run_joins_its_folders_variant_and_a_part_of_the_archive_undoes_nothing(run):
    table("logs/a/2026-03-01/quiz.csv", 1), table("logs/b/2026-03-01/quiz.csv", 2)
    run("convert", "logs")
    run("convert", table("logs/a/2026-03-02/quiz.csv", 3, date="2026-03-02"))
    run("convert", "logs/a")
    assert passes() == {"quiz/heron-a": [3, 1], "quiz/heron-b": [2]}


def test_the_printed_pattern_pins_what_was_read(run):
    for number, folder in enumerate(("v0.10", "2026-03-01-my-fixes", "v0.11")):
        table(f"logs/{folder}/out/quiz.csv", number)
    said = run("convert", "logs").stderr
    assert "3 variants from folders such as logs/2026-03-01-my-fixes: my-fixes, v0.10, v0.11." in said
    Path("evalpress.toml").write_text(said.partition("evalpress.toml:")[2])
    run("convert", "-o", "pinned")
    assert passes("pinned") == passes() and links("pinned") == links()
    assert all(each.identity.labelling.is_pinned for each in open_results("pinned").snapshots)


def test_a_neighbour_changes_no_link_of_a_root_that_is_made_anew(run):
    table("logs/a/quiz.csv", 1)
    run("convert", "logs", "-o", "alone")
    table("logs/b/quiz.csv", 2, date="2026-03-02")
    run("convert", "logs", "-o", "both")
    assert set(links("alone")) < set(links("both"))


def test_long_arguments_are_named_by_the_words_that_differ(run):
    for day, framing in enumerate(("money", "lives"), 1):
        arguments = {"framing": framing, "system": "Answer each question with one letter, and give no reason for it."}
        inspect_log(Path(f"logs/{day}.json"), [sample(1, "C")], day, task_args=arguments)
    run("convert", "logs")
    assert list(passes()) == ["birds/acme-heron-framing=lives", "birds/acme-heron-framing=money"]


def test_the_link_that_a_differing_setting_once_gave_opens_in_a_new_root(run):
    for day, revision in enumerate("ab", 1):
        inspect_log(Path(f"logs/{day}.json"), [sample(1, "C")], day, model_args={"revision": revision})
    run("convert", "logs")
    results = open_results("eval-results")
    for snapshot in results.snapshots:
        assert (
            results.resolve(compute_locator(snapshot.experiment_id, snapshot.started_at, "1", 0)).snapshot is snapshot
        )


@pytest.mark.parametrize("has_ids", [True, False])
def test_mending_a_typo_keeps_the_run_and_its_review(has_ids, run):
    def save(word):
        rows = [
            f"{'q1,' * has_ids}{word} is the capital of Peru?,m,2026-03-01,true",
            f"{'q2,' * has_ids}Why?,m,2026-03-01,false",
        ]
        Path("q.csv").write_text("\n".join([f"{'id,' * has_ids}question,model,date,passed", *rows]))
        return run("convert", "q.csv").stdout

    save("Wht")
    before = links()
    for locator in before:
        run("annotate", locator, "--note", "Checked")
    assert "1 run replaced" in save("What")
    assert links() == before
    assert [len(each.review.notes) for each in open_results("eval-results").attempts()] == [1, 1]


def test_a_project_under_a_dated_backup_has_the_same_runs(run, tmp_path, monkeypatch):
    table("project/logs/quiz.csv", date=None)
    monkeypatch.chdir("project")
    run("convert", "logs")
    shutil.copytree(tmp_path / "project", tmp_path / "backup-2026-01-05/project")
    monkeypatch.chdir(tmp_path / "backup-2026-01-05/project")
    assert "1 run unchanged" in run("convert", "logs").stdout
    monkeypatch.chdir(tmp_path)
    assert "1 run unchanged" in run("convert", "backup-2026-01-05/project/logs", "-o", "project/eval-results").stdout


def test_a_file_that_is_rotated_keeps_its_run(run):
    run("convert", table("logs/latest.csv", 1, date=None))
    before = links()
    Path("logs/latest.csv").rename("logs/before.csv")
    table("logs/latest.csv", 2, date=None)
    run("convert", "logs")
    results = open_results("eval-results")
    assert (len(results.snapshots), results.resolve(before[0]).snapshot.source_path) == (2, "logs/before.csv")


def test_two_lm_eval_files_with_one_start_both_keep_their_totals(run):
    lm_eval_results(Path("logs/one.json"), "pretrained=heron")
    other = lm_eval_results(Path("logs/other.json"), "pretrained=heron")
    other.write_text(other.read_text().replace("birds", "ponds"))
    run("convert", "logs")
    rows = map(json.loads, run("export", "--totals", "--format", "jsonl").stdout.splitlines())
    assert {row["benchmark"] for row in rows} == {"birds", "ponds"}


def test_no_path_of_this_machine_is_stored(run, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "someone"))
    monkeypatch.setenv("USERPROFILE", str(tmp_path / "someone"))
    table("someone/quiz.csv", 1), table("someone/deep/down/quiz.csv", 2, model="wren"), Path("work").mkdir()
    monkeypatch.chdir("work")
    run("convert", tmp_path / "someone/quiz.csv", tmp_path / "someone/deep/down/quiz.csv")
    assert sorted(each.source_path for each in open_results("eval-results").snapshots) == ["down/quiz.csv", "quiz.csv"]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("results_11-25-2022-10-16-50.json", "2022-11-25T10:16:50"),
        ("25.11.2022", "2022-11-25"),
        ("results_11-05-2022-10-16-50.json", None),
        ("node-20-11-2026-03-01", "2026-03-01"),
    ],
)
def test_a_date_with_the_year_last_counts_if_it_shows_its_month(name, expected):
    assert time_in_name(name) == (expected and datetime.fromisoformat(expected))
