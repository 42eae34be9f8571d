import json

import pytest

from tests.converter.formats.table.tables import converted, outcomes, refusal, saved
from tests.converter.support import FIXTURES, convert_and_open, warnings_of

ROWS = [{"id": "a", "passed": True}, {"id": "b", "passed": True}, {"id": "c", "passed": False}]


def test_a_status_that_says_only_that_the_call_ended_grades_nothing(tmp_path):
    table = "id,response,state\na,Lima,OK\nb,,ERROR\n"
    results = converted(tmp_path, table)
    assert outcomes(results) == {"a": "ungraded", "b": "errored"}
    assert any('--map "verdict=state"' in warning for warning in warnings_of(results))
    assert outcomes(converted(tmp_path, table, format_options={"map": ["verdict=state"]}))["a"] == "passed"


def test_verdict_columns_that_disagree_need_a_choice(tmp_path):
    table = "id,passed,correct\na,true,true\nb,true,false\n"
    assert 'line 3: the columns "passed" and "correct"' in refusal(tmp_path, table)
    assert outcomes(converted(tmp_path, table, format_options={"map": ["verdict=correct"]}))["b"] == "failed"


@pytest.mark.parametrize("table", ["id,passed,correct\na,1,1\nb,0,0\n", "id,success,correct\na,1,1\nb,1,0\n"])
def test_a_second_verdict_that_agrees_or_is_vaguer_is_no_doubt(tmp_path, table):
    assert outcomes(converted(tmp_path, table)) == {"a": "passed", "b": "failed"}


def test_the_alphabet_does_not_choose_among_scores(tmp_path):
    table = "id,format_score,truth_score\na,1,1\nb,1,0\n"
    results = converted(tmp_path, table)
    assert set(outcomes(results).values()) == {"ungraded"}
    assert any("--metric" in warning for warning in warnings_of(results))
    assert outcomes(converted(tmp_path, table, metric="truth_score")) == {"a": "passed", "b": "failed"}


@pytest.mark.parametrize("totals", [{"accuracy": 0.33}, {"pass_rate": 1}, {"summary": {"passed": 1, "total": 3}}])
def test_totals_that_disagree_with_the_rows_are_refused(tmp_path, totals):
    document = json.dumps({**totals, "results": ROWS})
    assert '"passed" 2 of 3 pass' in refusal(tmp_path, document, "quiz.json")
    assert len(outcomes(converted(tmp_path, document, "quiz.json", format_options={"map": ["verdict=passed"]}))) == 3


@pytest.mark.parametrize("totals", [{"accuracy": 0.667}, {"accuracy": 67}, {"pass_rate": "66.6%"}, {"passed": 2}])
def test_totals_may_be_rounded(tmp_path, totals):
    assert len(outcomes(converted(tmp_path, json.dumps({**totals, "results": ROWS}), "quiz.json"))) == 3


def test_a_row_of_totals_is_checked_too(tmp_path):
    assert '"Pass rate" as 100%' in refusal(tmp_path, "id,answer,passed\na,x,yes\nb,y,no\nPass rate,,100%\n")


def test_a_models_version_is_no_date(tmp_path):
    names = ["gpt-4o-2024-08-06.csv", "gpt-4o-2024-11-20.csv", "gpt-4o-2024-11-20_2026-03-01.csv"]
    files = [saved(tmp_path, f"id,passed\n{name},true\n", name) for name in names]
    experiments = convert_and_open(files, tmp_path / "root").experiments
    assert set(experiments) == {"gpt-4o-2024-08-06/default", "gpt-4o-2024-11-20/default"}


def test_a_number_and_a_text_are_two_ids_and_a_repeat_is_kept(tmp_path):
    rows = [{"id": "1", "passed": False}, {"id": 1, "passed": True}, *[{"id": 2, "passed": True}] * 2]
    results = converted(tmp_path, json.dumps(rows), "quiz.json")
    assert outcomes(results) == {"1": "passed", '"1"': "failed", "2": "passed"}
    assert len(list(results.attempts())) == 4


def test_a_file_that_grows_from_one_row_stays_one_run(tmp_path):
    lines = (FIXTURES / "table/support.jsonl").read_text().splitlines(keepends=True)
    (first,) = converted(tmp_path, lines[0], "support.jsonl").attempts()
    grown = converted(tmp_path, "".join(lines[:2]), "support.jsonl")
    assert len(grown.snapshots) == 1
    assert first.locator in {attempt.locator for attempt in grown.attempts()}


def test_a_judges_label_stands_over_the_success_of_its_call(tmp_path):
    labels = {"a": "pass", "b": "fail"}
    rows = [{"id": name, "success": True, "judge": {"label": label}} for name, label in labels.items()]
    results = converted(tmp_path, json.dumps([*rows, {"id": "c", "success": False}]), "quiz.json")
    assert outcomes(results) == {"a": "passed", "b": "failed", "c": "errored"}


def test_a_success_that_the_score_speaks_against_needs_a_choice(tmp_path):
    assert 'line 3: the columns "success" and "score"' in refusal(tmp_path, "id,success,score\na,true,1\nb,true,0\n")
