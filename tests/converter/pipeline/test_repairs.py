"""Converting again mends a damaged run, and changes nothing else in it."""

import json
import os

import pytest

from converter import convert
from evalpress import open_results
from evalpress.changes.curation.annotations import write_review
from evalpress.format.reviews import Review
from tests.converter.rows import SCRIPT, row, write_rows

EVENTS = [{"type": "message", "role": "user", "text": "Hello"}]
NOTE = {"id": "one", "at": "2026-03-02T00:00:00.000Z", "by": "a reviewer", "note": "Looks right."}


def stored_files(root):
    return {file: file.read_bytes() for file in root.rglob("*.json") if ".evalpress" not in file.parts}


def reviewed_run(tmp_path, **known_by):
    file = write_rows(tmp_path / "rows.jsonl", row("a", events=EVENTS, **known_by), row("b", "failed", **known_by))
    convert(file, tmp_path / "root", format=SCRIPT)
    (snapshot,) = open_results(tmp_path / "root").snapshots
    write_review(snapshot.path / "a/a0", Review([NOTE]))
    return file, snapshot.path


def actions_of(file, root):
    report = convert(file, root, format=SCRIPT)
    assert report.errors == []
    return [snapshot.action for snapshot in report.snapshots]


@pytest.mark.parametrize("name", ["a/a0/result.json", "a/a0/events.json", "snapshot.json"])
@pytest.mark.parametrize("damage", [b'{"cut', b"{}", None], ids=["cut", "emptied", "deleted"])
def test_a_damaged_file_gets_its_bytes_back(name, damage, tmp_path):
    (file, folder), root = reviewed_run(tmp_path), tmp_path / "root"
    before = stored_files(root)
    (folder / name).write_bytes(damage) if damage else (folder / name).unlink()
    assert actions_of(file, root) == ["replaced"]
    assert stored_files(root) == before
    assert actions_of(file, root) == ["unchanged"]


def test_an_undated_run_keeps_its_start_although_its_file_was_touched(tmp_path):
    file, folder = reviewed_run(tmp_path, started_at=None)
    before = stored_files(tmp_path / "root")
    (folder / "snapshot.json").write_bytes(b"")
    os.utime(file, (1e9, 1e9))
    assert actions_of(file, tmp_path / "root") == ["replaced"]
    assert stored_files(tmp_path / "root") == before


def test_another_run_with_the_same_start_does_not_take_the_damaged_ones_place(tmp_path):
    _, folder = reviewed_run(tmp_path)
    (folder / "snapshot.json").write_bytes(b"")
    assert actions_of(write_rows(tmp_path / "other.jsonl", row("a", "failed")), tmp_path / "root") == ["added"]
    assert json.loads((folder / "a/a0/result.json").read_bytes())["verdict"] == "passed"


def test_a_grown_run_keeps_the_review_of_a_damaged_result(tmp_path):
    file, folder = reviewed_run(tmp_path, run_id="r1")
    (folder / "a/a0/result.json").write_bytes(b"")
    write_rows(file, row("a", run_id="r1"), row("b", "failed", run_id="r1"), row("c", run_id="r1"))
    assert actions_of(file, tmp_path / "root") == ["replaced"]
    assert [len(each.review.entries) for each in open_results(folder).snapshots[0].attempts] == [1, 0, 0]


def test_a_run_that_was_relabelled_is_mended_where_it_lies(tmp_path):
    file, _ = reviewed_run(tmp_path, configuration={"temperature": 0})
    other = row("a", configuration={"temperature": 1}, started_at="2026-04-01T00:00:00Z")
    actions_of(write_rows(tmp_path / "other.jsonl", other), tmp_path / "root")
    before = stored_files(tmp_path / "root")
    attempt = next(each for each in open_results(tmp_path / "root").attempts() if each.id == "b")
    assert attempt.experiment_id == "bench/temperature=0"
    for damaged in (attempt.path / "result.json", attempt.snapshot.path / "snapshot.json"):
        damaged.write_bytes(b"")
        assert actions_of(file, tmp_path / "root") == ["replaced"]
        assert open_results(tmp_path / "root").resolve(attempt.locator).path == attempt.path
    assert stored_files(tmp_path / "root").keys() == before.keys()
