import json
import os
import random
import shutil
import sqlite3
import subprocess
import sys
import time
from contextlib import closing

import pytest

from evalpress import ResultsWriter, open_results
from evalpress.format.locators import compute_locator
from evalpress.store import snapshots
from tests.support import PRODUCER, day, write_run

MANY = {f"part{number % 3}/e{number}": "passed" if number % 2 else "failed" for number in range(25)}
LOCATOR = compute_locator("x", day(1), "part1/e7", 0)
REVIEW = {"version": 1, "entries": [{"id": "1", "at": day(3), "by": "me", "verdict": "failed"}]}


@pytest.fixture
def root(tmp_path, monkeypatch):
    monkeypatch.setenv("EVALPRESS_CACHE_DIR", str(tmp_path / "cache"))
    write_run(tmp_path / "root", "x", MANY)
    write_run(tmp_path / "root", "y", MANY)
    return tmp_path / "root"


def answers(root):
    """After the files have settled, so that what is read goes into the index."""
    time.sleep(0.03)
    results = open_results(root)
    runs = [(each.path, each.rows, each.asked_rows, each.skipped) for each in results.snapshots]
    return runs, [(each.path, each.outcome) for name in (LOCATOR, "@1aaaaaaa") for each in results.find(name)]


def answers_without_index(root):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("EVALPRESS_CACHE_DIR", os.path.join(os.devnull, "cache"))
        return answers(root)


def index_file(root):
    (file,) = root.parent.glob("cache/index/*")
    return file


def edit_by_hand(root, chance):
    record = chance.choice(sorted(root.glob("x/**/result.json")))
    folder, before = record.parent, record.stat()

    def rewrite(old, new):
        record.write_text(record.read_text().replace(old, new))
        os.utime(record, ns=(before.st_atime_ns, before.st_mtime_ns))

    question = [{"type": "message", "role": "user", "text": str(chance.random())}]
    chance.choice(
        [
            lambda: rewrite('"passed"', '"failed"'),
            lambda: rewrite('"locator"', '"locator": "@1aaaaaaa", "was"'),
            record.unlink,
            lambda: shutil.rmtree(folder),
            lambda: shutil.copytree(folder, folder.with_name(f"a{chance.randrange(10**9)}")),
            lambda: folder.rename(folder.with_name(f"a{chance.randrange(10**9)}")),
            lambda: (folder / "review.json").write_text(json.dumps(REVIEW)),
            lambda: [file.unlink() for file in root.rglob("review.json")],
            lambda: (folder / "events.json").write_text(json.dumps(question)),
            lambda: [file.write_text(json.dumps(question)) for file in root.rglob("events.json")],
        ]
    )()


@pytest.mark.parametrize("seed", range(4))
def test_edits_by_hand_are_noticed(root, seed):
    chance, seen = random.Random(seed), [answers(root)]
    for _ in range(12):
        edit_by_hand(root, chance)
        seen.append(answers_without_index(root))
        assert answers(root) == seen[-1]
    assert len(set(map(repr, seen))) > 5


def test_a_review_of_an_original_reaches_its_carried_copy(root):
    original = open_results(root).resolve(LOCATOR)
    base = original.path.relative_to(root.resolve()).as_posix()
    write_run(root, "x", {**MANY, "part1/e7": {"verdict": "passed", "artifactBase": base}}, started_at=day(2))
    answers(root)
    (original.path / "review.json").write_text(json.dumps(REVIEW))
    assert [row.outcome for row in open_results(root).snapshots[0].rows if row.id == "part1/e7"] == ["failed"]


def test_once_indexed_no_record_is_read_but_the_one_that_is_asked_for(root, monkeypatch):
    answers(root)
    read, read_bytes = [], snapshots.read_bytes
    monkeypatch.setattr(snapshots, "read_bytes", lambda file: read.append(file) or read_bytes(file))
    results = open_results(root)
    assert [len(each.asked_rows) for each in results.snapshots] == [25, 25]
    assert [str(results.resolve(LOCATOR).path / "result.json")] == read


def test_a_run_that_is_being_written_is_followed(root):
    running = ResultsWriter(root, PRODUCER).snapshot(experiment_id="z", agent="bot", started_at=day(2))
    for name in MANY:
        running.write_attempt({"id": name, "verdict": "passed"})
    answers(root)
    running.write_attempt({"id": "other", "verdict": "passed", "locator": LOCATOR})
    assert [each.id for each in open_results(root).find(LOCATOR)] == ["other", "part1/e7"]


def test_a_damaged_missing_or_locked_index_changes_no_answer(root):
    expected, chance = answers(root), random.Random(1)
    whole = index_file(root).read_bytes()
    flipped = [bytes(byte ^ 255 if chance.random() < 0.001 else byte for byte in whole) for _ in range(10)]
    for content in (b"", b"\xff\0" * 999, whole[:5000], whole.replace(b"passed", b"failed"), *flipped):
        (root.parent / "cache/index/runs.sqlite").write_bytes(content)
        assert answers(root) == expected
    shutil.rmtree(root.parent / "cache")
    assert answers(root) == expected
    with closing(sqlite3.connect(index_file(root))) as writer:
        writer.execute("BEGIN IMMEDIATE")  # Others can read it and not write it, even as the superuser.
        next(root.glob("x/*/part0/e0/a0/result.json")).unlink()
        assert open_results(root).experiments["x"].snapshots[0].rows == expected[0][1][1][1:]


def test_commands_at_once_agree(root):
    time.sleep(0.03)
    command = [sys.executable, "-m", "evalpress", "show", str(root), "--json"]
    started = [subprocess.Popen(command, stdout=subprocess.PIPE) for _ in range(3)]
    printed = {each.communicate()[0] for each in started}
    assert printed == {subprocess.run(command, capture_output=True, check=True).stdout}


def test_a_removed_run_is_forgotten(root):
    write_run(root, "gone", {name: {"verdict": "errored", "error": "private words"} for name in MANY})
    answers(root)
    assert b"private words" in index_file(root).read_bytes()
    shutil.rmtree(root / "gone")
    write_run(root, "new", MANY)
    answers(root)
    assert b"private words" not in index_file(root).read_bytes()
