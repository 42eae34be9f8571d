"""Where a document keeps its cases, and which tables a search of a folder takes."""

import json

import pytest

from tests.converter.formats.table.tables import converted, notes_of, outcomes, refusal, saved
from tests.converter.support import convert_and_open, copy_of, error_of, warnings_of

SUMS = [{"id": "1", "question": "2+2?", "correct": True}, {"id": "2", "question": "3+3?", "correct": False}]
MAPS = [{"id": "1", "question": "Where is Lima?", "correct": True}]
POINTER = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'0' * 64}\nsize 99\n"


def in_a_folder(tmp_path, files):
    (folder := tmp_path / "runs").mkdir()
    for name, content in files.items():
        saved(folder, content if isinstance(content, str) else json.dumps(content), name)
    return folder


@pytest.mark.parametrize(
    "document",
    [
        {"model": "heron", "sums": SUMS, "maps": MAPS},
        {"model": "heron", "sums": {"accuracy": 0.5, "results": SUMS}, "maps": {"accuracy": 1, "results": MAPS}},
        {"model": "heron", "results": {"sums": {"cases": SUMS}, "maps": {"cases": MAPS}}},
        {"model": "heron", "parts": [{"suite": "sums", "asked": SUMS}, {"suite": "maps", "asked": MAPS}]},
    ],
)
def test_every_benchmark_of_a_document_is_read(tmp_path, document):
    results = convert_and_open(in_a_folder(tmp_path, {"quiz.json": document}), tmp_path / "root")
    assert {(each.experiment_id, each.id, each.verdict) for each in results.attempts()} == {
        ("sums/heron", "1", "passed"),
        ("sums/heron", "2", "failed"),
        ("maps/heron", "1", "passed"),
    }


def test_ids_that_start_again_in_each_section_stay_apart(tmp_path):
    sections = [
        {"section": "reeds", "checks": [{"case_id": 1, "marked": "Pass"}, {"case_id": 2, "marked": "Fail"}]},
        {"section": "ponds", "checks": [{"case_id": 1, "marked": "Fail"}]},
    ]
    results = convert_and_open(in_a_folder(tmp_path, {"quiz.json": sections}), tmp_path / "root")
    assert outcomes(results) == {"reeds/1": "passed", "reeds/2": "failed", "ponds/1": "failed"}


def test_named_sections_may_be_scored_or_empty(tmp_path):
    sections = [{"name": name, "score": 0.5, "asked": rows} for name, rows in {"no": [], "a": SUMS, "b": MAPS}.items()]
    found = outcomes(converted(tmp_path, json.dumps(sections), "quiz.json"))
    assert found == {"a/1": "passed", "a/2": "failed", "b/1": "passed"}


def test_a_question_that_two_categories_share_is_one_eval(tmp_path):
    assert set(outcomes(converted(tmp_path, "id,category,question,passed\n1,a,Why?,1\n1,b,Why?,0\n"))) == {"1"}


def test_rows_off_the_path_are_counted(tmp_path):
    document = json.dumps({"results": SUMS, "retried": MAPS, "earlier": {"cases": SUMS}})
    warnings = warnings_of(converted(tmp_path, document, "quiz.json"))
    assert any('it leaves out 3 rows under "retried"' in each and '"earlier"' in each for each in warnings)


def test_an_execution_status_marks_errors(tmp_path):
    table = "id,Execution Status,passed\na,SUCCESS,true\nb,SUCCESS,false\nc,TIMEOUT,\n"
    assert outcomes(converted(tmp_path, table)) == {"a": "passed", "b": "failed", "c": "errored"}


@pytest.mark.parametrize("table", ["probe_title,passed\nhello,true\nbye,false\n", "id,marked\nhello,PASS\nbye,FAIL\n"])
def test_a_search_guesses_as_it_does_for_a_named_table(tmp_path, table):
    folder = in_a_folder(tmp_path, {"quiz.csv": table, "other.csv": "id,passed\nz,true\n"})
    assert outcomes(convert_and_open(folder, tmp_path / "root")) == {"hello": "passed", "bye": "failed", "z": "passed"}


@pytest.mark.parametrize("table", ["Rank,model,accuracy\n1,heron,0.5\n2,wren,0.25\n", "id,response\na,Lima\n"])
def test_totals_or_bare_answers_are_found_unless_results_lie_beside_them(tmp_path, table):
    folder = in_a_folder(tmp_path, {"first.csv": table, "questions.csv": "id,question,answer\n1,Why?,So\n"})
    alone = convert_and_open(folder, tmp_path / "alone")
    assert {name.split("/")[0] for name in alone.experiments} == {"first"}
    saved(folder, "id,passed\nz,true\n", "quiz.csv")
    assert set(convert_and_open(folder, tmp_path / "beside").experiments) == {"quiz/default"}


def test_a_pointer_of_git_lfs_gets_the_command_that_fetches_it(tmp_path):
    assert "Run `git lfs pull`" in refusal(tmp_path, POINTER)
    error = error_of(in_a_folder(tmp_path, {"log.eval": POINTER, "weights.bin": POINTER}), tmp_path / "root")
    assert "log.eval" in error and "git lfs pull" in error
    run = copy_of("lm-eval/run", tmp_path)
    next(run.rglob("samples_*")).write_text(POINTER)
    assert "git lfs pull" in error_of(run, tmp_path / "root")


def test_a_sheet_that_is_passed_over_is_counted(tmp_path):
    sheets = {"heron": [["id", "passed"], ["a", True]], "Colours": [["hue", "shade"], ["red", "x"], ["tan", "y"]]}
    assert any('"Colours" (2 rows)' in note for note in notes_of(converted(tmp_path, sheets, "quiz.xlsx")))
