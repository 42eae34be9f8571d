import json
import shutil

import pytest

from converter import convert
from converter.inputs.ignored_names import is_ignored
from evalpress import open_results
from tests.support import write_run

LEFTOVERS = [
    ".ipynb_checkpoints/quiz-checkpoint.csv", "__MACOSX/._quiz.csv", "~$quiz.csv", ".~lock.quiz.csv#", "quiz.csv~",
    "#quiz.csv#", ".quiz.csv.swp", "quiz.csv.bak", "quiz.bak.csv", "quiz.csv.orig", "quiz.csv.old", "quiz.csv.part",
    ".Trash-1000/files/quiz.csv", "$RECYCLE.BIN/quiz.csv", ".stversions/quiz.csv", ".history/quiz_20260301.csv",
    "quiz (Kim's conflicted copy 2026-03-01).csv", "quiz.sync-conflict-20260301-080000-ABCDEFG.csv", "old.bak/quiz.csv",
]  # fmt: skip


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


@pytest.fixture
def logs(tmp_path):
    write(tmp_path / "logs/quiz.csv", "id,passed\na,true\nb,false\n")
    return tmp_path / "logs"


@pytest.mark.parametrize("is_packed", [False, True])
def test_leftovers_are_no_runs(logs, tmp_path, is_packed):
    for number, name in enumerate(LEFTOVERS):
        write(logs / name, f"id,passed\nq{number},true\n")
    report = convert(shutil.make_archive(logs, "zip", logs) if is_packed else logs, tmp_path / "root")
    assert ([each.attempts for each in report.snapshots], report.errors, report.unrecognised) == ([2], [], [])


@pytest.mark.parametrize("name", ["backup-2026-01-05", "checkpoint-500", "llama-3.1.old", "temp", "original.csv"])
def test_names_that_owners_choose_are_searched(name):
    assert not is_ignored(name)


@pytest.mark.parametrize("named", [".ipynb_checkpoints", ".ipynb_checkpoints/quiz.bak.csv"])
def test_what_the_user_names_is_read(tmp_path, named):
    write(tmp_path / ".ipynb_checkpoints/quiz.bak.csv", "id,passed\na,true\nb,true\n")
    write(tmp_path / ".ipynb_checkpoints/quiz.csv", "id,passed\na,true\nb,true\n")
    assert len(convert(tmp_path / named, tmp_path / "root").snapshots) == 1


def test_a_root_keeps_ids_that_look_like_backups(tmp_path):
    write_run(tmp_path / "theirs", "qa/model.orig", {"restore/config.bak": "passed", "plain": "failed"})
    convert(tmp_path / "theirs", tmp_path / "root")
    assert sorted(each.id for each in open_results(tmp_path / "root").attempts()) == ["plain", "restore/config.bak"]


def test_a_data_set_among_results_is_passed_over(logs, run):
    write(logs / "capitals.csv", "id,question,correct\n1,Of France?,Paris\n2,Of Italy?,Rome\n")
    rows = ({"id": number, "question": f"Question {number}", "correct": "ABCD"[number % 4]} for number in range(20))
    write(logs / "choices.jsonl", "\n".join(map(json.dumps, rows)))
    assert len(json.loads(run("convert", "logs", "--json").stdout)["unrecognised"]) == 2


@pytest.mark.parametrize("verdicts", [["true", "false", "maybe"], ["bestanden", "vermasselt"] * 2])
def test_a_result_that_cannot_be_read_still_fails(logs, run, verdicts):
    write(logs / "more.csv", "id,question,correct\n" + "".join(f"{n},Why {n}?,{it}\n" for n, it in enumerate(verdicts)))
    assert "is not a verdict" in run("convert", "logs", exit_code=1).stderr
