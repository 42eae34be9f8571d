import json

import pytest

from tests.support import write_disputed_quiz, write_totals


@pytest.fixture
def listed(run, tmp_path):
    write_disputed_quiz(tmp_path / "eval-results")
    return lambda *arguments: json.loads(run("evals", *arguments, "--json").stdout)["evals"]


def test_the_hardest_come_first_and_renumbered_questions_are_matched(listed):
    assert [(each["question"], each["passed"], each["graded"]) for each in listed("quiz")][:4] == [
        ("hard", 0, 4),
        ("miskeyed", 0, 4),
        ("middling 1", 2, 4),
        ("middling 2", 2, 4),
    ]


@pytest.mark.parametrize(
    ("only", "expected"),
    [
        ("failed", {"hard": None, "miskeyed": "same-wrong-answer"}),
        ("passed", {"easy": None}),
        ("suspects", {"miskeyed": "same-wrong-answer", "upside down": "weaker-pass"}),
    ],
)
def test_kinds(listed, only, expected):
    assert {each["question"]: each["suspect"] for each in listed("--only", only)} == expected


def test_a_suspect_says_what_was_answered(run, listed):
    assert listed("--only", "suspects")[0]["commonAnswer"] == "no"
    assert '4 answered "no", not "key of miskeyed"' in run("evals").stdout


def test_a_wrong_name_gets_the_nearest(run, listed):
    assert "Choose from quiz" in run("evals", "quizz", exit_code=1).stderr


def test_totals_have_no_evals(run, tmp_path):
    write_totals(tmp_path / "eval-results", "quiz/a", {"acc": 0.5})
    assert "totals only" in run("evals", exit_code=1).stderr
