"""The root in `fixtures/` was written by the release, and its runs must be known again."""

import shutil
from dataclasses import dataclass, replace
from pathlib import Path

import pytest

from converter import convert
from converter.authoring import DeclaredSnapshot, Score, models
from converter.authoring.digests import attempt_digest, content_of
from converter.authoring.spool import Pending
from evalpress import open_results
from evalpress.settings.defaults import Price
from tests.converter.pipeline.fixtures.make import convert_inputs, write_inputs

RELEASED = Path(__file__).parent / "fixtures/root"


@pytest.fixture(autouse=True)
def _in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def sources(root):
    return {snapshot.agent: snapshot.identity for snapshot in open_results(root).snapshots}


def test_the_digests_are_those_of_the_release():
    write_inputs(2)
    convert_inputs(Price)
    old, new = sources(RELEASED)["made-up"], sources("root")["made-up"]
    assert replace(new.key, id="", path=None) == replace(old.key, id="")
    assert new.source["options"] == old.source["options"]


def test_a_released_run_that_has_grown_is_replaced_and_keeps_its_links():
    shutil.copytree(RELEASED, "root")
    write_inputs(3)
    assert convert_inputs(Price) == ["replaced", "replaced"]
    results = open_results("root")
    assert [len(snapshot.attempts) for snapshot in results.snapshots] == [3, 3]
    for attempt in open_results(RELEASED).attempts():
        assert results.resolve(attempt.locator).id == attempt.id


def test_a_run_with_other_facts_does_not_replace_a_released_one():
    shutil.copytree(RELEASED, "root")
    write_inputs(3, seconds=2)
    assert convert_inputs(Price)[1] == "added"


def test_a_field_added_to_a_class_changes_no_digest():
    @dataclass(slots=True)
    class WiderScore(Score):
        unit: str = "points"

    class Message(models.Message):
        language: str = "en"

    def digest(score, message, text):
        events = [message(role="user", text="Hello")]
        return attempt_digest(Pending({"id": text}, [score("correct", 1)], {"events": events}, None, None))

    assert digest(WiderScore, Message, "a") == digest(Score, models.Message, "a") != digest(Score, Message, "b")
    assert digest(WiderScore, models.Message, "\ud800") == digest(Score, models.Message, "\ud800")

    @dataclass(eq=False, kw_only=True)
    class WiderSnapshot(DeclaredSnapshot):
        owner: str = "heron"

    declared = {"experiment_id": "a/b", "agent": "c", "_run": None, "_attempts": None}
    assert content_of(WiderSnapshot(**declared), [1, 2]) == content_of(DeclaredSnapshot(**declared), [2, 1])


def test_a_field_added_to_prices_is_no_other_option():
    @dataclass(frozen=True)
    class WiderPrice(Price):
        reasoning: float = 3

    shutil.copytree(RELEASED, "root")
    write_inputs(2)
    assert convert_inputs(WiderPrice)[0] == "unchanged"


def test_any_converter_can_have_its_runs_known_by_their_start():
    Path("own.py").write_text(
        "from converter import Score\n"
        "def convert(source, run):\n"
        "    snapshot = run.snapshot(experiment_id='a/b', agent='c', started_at='2026-03-01', known_by_start=True)\n"
        "    for number, line in source.lines():\n"
        "        snapshot.write_attempt({'id': number, 'description': line}, scores=[Score('correct', 1)])\n"
    )
    actions = []
    for name, lines in (("plain.txt", "a key\n"), ("masked.txt", "a ***\n"), ("longer.txt", "a ***\nmore\n")):
        Path(name).write_text(lines)
        actions += [snapshot.action for snapshot in convert(name, "root", format="own.py").snapshots]
    assert actions == ["added", "unchanged", "replaced"]
