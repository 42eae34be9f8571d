"""A run converted again adds nothing or replaces itself; different runs stay apart."""

import json
import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from converter import convert
from evalpress import ResultsWriter
from tests.converter.rows import SCRIPT, START, actions, as_text, convert_rows, row, verdicts, write_rows
from tests.converter.support import convert_and_open
from tests.support import PRODUCER, day, digests

KNOWN_BY = {"run id": {"run_id": "r1"}, "start": {}, "file alone": {"started_at": None}}
each_way = pytest.mark.parametrize("known_by", KNOWN_BY.values(), ids=KNOWN_BY)


def answered(text):
    return row("a", started_at=None, events=[{"type": "message", "role": "assistant", "text": text}])


def locators(results):
    return {(attempt.id, attempt.attempt): attempt.locator for attempt in results.attempts()}


@each_way
def test_again_from_anywhere_under_any_name_changes_nothing(known_by, tmp_path):
    rows = [row("a", **known_by), row("b", "failed", **known_by)]
    convert_rows(tmp_path, *rows)
    before = digests(tmp_path / "root")
    for name in ("rows.jsonl", "other/renamed.jsonl"):
        again = convert_rows(tmp_path, *rows, name=name)
        assert (actions(again), again.report.change_id) == (["unchanged"], None)
    assert digests(tmp_path / "root") == before
    (tmp_path / "rows.jsonl").write_text(as_text(*reversed(rows)), encoding="utf-16", newline="\r\n")
    assert actions(convert_and_open(tmp_path / "rows.jsonl", tmp_path / "root", format=SCRIPT)) == ["unchanged"]


@each_way
def test_a_grown_run_keeps_its_folder_start_and_locators(known_by, tmp_path):
    os.utime(write_rows(tmp_path / "rows.jsonl", row("b", **known_by)), (1e9, 1e9))
    first = convert_and_open(tmp_path / "rows.jsonl", tmp_path / "root", format=SCRIPT)
    (old,), old_locators = first.snapshots, locators(first)
    grown = convert_rows(tmp_path, row("a", **known_by), row("b", **known_by), row("b", "failed", **known_by))
    (new,) = grown.snapshots
    assert (actions(grown), new.path, new.started_at) == (["replaced"], old.path, old.started_at)
    assert verdicts(grown) == {("a", 0): "passed", ("b", 0): "passed", ("b", 1): "failed"}
    assert old_locators.items() <= locators(grown).items()


@pytest.mark.parametrize(
    ("early", "late", "expected"),
    [
        (row("a", None), row("a", None, scores=[{"name": "right", "value": 1}]), "replaced"),
        (row("a", interrupted=True), row("a", events=[{"type": "thinking", "text": "So."}]), "replaced"),
        (row("a", None, started_at=None), row("a", started_at=None), "replaced"),
        (row("a"), row("a", "failed"), "replaced"),
        (row("a", started_at="2026-03-01"), row("a", "failed", started_at="2026-03-01"), "added"),
        (row("a", started_at="2026-03-01"), row("b", started_at="2026-03-01"), "added"),
        (answered("6"), answered("7"), "added"),
        (row("a", started_at=None), answered("7"), "replaced"),
        (row("a", started_at=None), row("a", started_at=None, fields={"durationMs": 7}), "added"),
        (row("a", started_at=None), row("a", started_at=None, fields={"description": "Mended"}), "replaced"),
        (row("a", started_at=None, run_id="1"), row("a", started_at=None, run_id="2"), "added"),
        (
            row("a", None, started_at=None, scores=[{"name": "bleu", "value": 0.2}]),
            row("a", None, started_at=None, scores=[{"name": "bleu", "value": 0.3}]),
            "added",
        ),
    ],
)
def test_a_file_that_is_saved_over_is_the_same_run_by_its_start_or_its_attempts(early, late, expected, tmp_path):
    convert_rows(tmp_path, early)
    assert actions(convert_rows(tmp_path, late)) == [expected]


def test_a_row_that_is_deleted_goes_and_one_that_is_cut_off_stays(tmp_path):
    convert_rows(tmp_path, row("a"), row("b"), row("c"))
    assert list(verdicts(convert_rows(tmp_path, row("a"), row("b")))) == [("a", 0), ("b", 0)]
    assert list(verdicts(convert_rows(tmp_path, row("a", interrupted=True)))) == [("a", 0), ("b", 0)]


def test_a_try_keeps_its_number_when_an_earlier_one_arrives_late(tmp_path):
    convert_rows(tmp_path, row("a", "passed", key="second", run_id="r"))
    grown = convert_rows(tmp_path, row("a", "failed", key="first", run_id="r"), row("a", key="second", run_id="r"))
    assert verdicts(grown) == {("a", 0): "passed", ("a", 1): "failed"}


def test_a_run_is_known_by_its_id_wherever_it_stands_among_others(tmp_path):
    rows = [row("a", run_id=f"r{number}", started_at=day(number)) for number in (1, 2)]
    convert_rows(tmp_path, *rows)
    assert actions(convert_rows(tmp_path, rows[1], name="alone.jsonl")) == ["unchanged"]
    assert actions(convert_rows(tmp_path, *reversed(rows))) == ["unchanged"] * 2


def test_an_older_shorter_copy_does_not_replace_the_whole_run(tmp_path):
    convert_rows(tmp_path, row("a", run_id="r"), row("b", run_id="r"))
    assert actions(convert_rows(tmp_path, row("a", run_id="r"), name="old.jsonl")) == ["unchanged"]


def test_a_file_that_is_edited_and_edited_back_is_followed(tmp_path):
    for verdict in ("passed", "failed", "passed"):
        assert verdicts(convert_rows(tmp_path, row("a", verdict, run_id="r"))) == {("a", 0): verdict}


def test_files_that_share_a_run_id_become_one_snapshot_and_then_rest(tmp_path):
    write_rows(tmp_path / "in/1.jsonl", row("a", run_id="r", scores=[{"name": "f1", "value": 0.5}]))
    write_rows(tmp_path / "in/2.jsonl", row("b", run_id="r", scores=[{"name": "f1", "value": 0.2}]))
    for options, second in [({}, "passed"), ({"pass_threshold": 0.4}, "failed")]:
        merged = convert_and_open(tmp_path / "in", tmp_path / "root", format=SCRIPT, **options)
        assert (len(merged.snapshots), verdicts(merged)) == (1, {("a", 0): "passed", ("b", 0): second})
        again = convert_and_open(tmp_path / "in", tmp_path / "root", format=SCRIPT, **options)
        assert actions(again) == ["unchanged"] * 2


def test_two_runs_with_one_start_stay_apart(tmp_path):
    convert_rows(tmp_path, row("a", "passed", model="m"))
    later, first = convert_rows(tmp_path, row("a", "failed", model="m"), name="other.jsonl").snapshots
    assert (first.started_at, later.started_at) == (START, "2026-03-01T08:00:00.001Z")
    assert later.extras["trueStartedAt"] == START
    assert later.attempts[0].locator != first.attempts[0].locator
    grown = convert_rows(tmp_path, row("a", "failed", model="m"), row("b", model="m"), name="other.jsonl")
    assert [(each.started_at, len(each.attempts)) for each in grown.snapshots] == [(later.started_at, 2), (START, 1)]


def test_the_same_content_under_another_date_is_another_run(tmp_path):
    convert_rows(tmp_path, row("a", started_at=None), name="2026-03-01/rows.jsonl")
    results = convert_rows(tmp_path, row("a", started_at=None), name="2026-03-02/rows.jsonl")
    assert [snapshot.started_at[:10] for snapshot in results.snapshots] == ["2026-03-02", "2026-03-01"]


def test_two_files_with_the_same_bytes_are_two_runs_if_the_user_names_them_apart(tmp_path):
    one = row("a", started_at=None)
    convert_rows(tmp_path, one, name="a.jsonl")
    assert "give it a --label" in convert_rows(tmp_path, one, name="b.jsonl").report.inputs[0].notes[0]
    for options in ({}, {}, {"timezone": "UTC"}):
        results = convert_rows(tmp_path, one, name="b.jsonl", experiment="x/b", **options)
        assert list(results.experiments) == ["bench/default", "x/b"]
    assert actions(convert_rows(tmp_path, one, name="a.jsonl")) == ["unchanged"]


def test_a_run_with_its_own_start_is_known_in_a_dated_backup(tmp_path):
    convert_rows(tmp_path, row("a"))
    assert actions(convert_rows(tmp_path, row("a"), name="backup-2026-09-09/rows.jsonl")) == ["unchanged"]


def test_a_table_that_gains_a_date_adds_only_that_snapshot_and_can_then_be_regraded(tmp_path):
    rows = [row("a", None, scores=[{"name": "f1", "value": 0.5}], started_at=day(number)) for number in (1, 2)]
    convert_rows(tmp_path, rows[0])
    assert actions(convert_rows(tmp_path, *rows)) == ["unchanged", "added"]
    regraded = convert_rows(tmp_path, *rows, pass_threshold=0.5)
    assert (actions(regraded), len(regraded.snapshots)) == (["replaced"] * 2, 2)


@pytest.mark.parametrize("option", [{"experiment": "x/y"}, {"model": "m"}, {"timezone": "Asia/Tokyo"}], ids=str)
@pytest.mark.parametrize("run_id", [None, "r"])
def test_no_option_changes_a_locator_and_a_flags_label_lasts(option, run_id, tmp_path):
    one = row("a", started_at="2026-03-01T08:00", run_id=run_id)
    before = locators(convert_rows(tmp_path, one))
    changed = convert_rows(tmp_path, one, **option)
    assert (actions(changed), len(changed.snapshots), locators(changed)) == (["replaced"], 1, before)
    assert changed.snapshots[0].started_at == ("2026-02-28T23:00:00.000Z" if "timezone" in option else START)
    back = convert_rows(tmp_path, one)
    assert (list(back.experiments), locators(back)) == (list(changed.experiments), before)
    assert back.snapshots[0].started_at == START


def test_an_option_that_regroups_rows_leaves_no_stale_snapshot(tmp_path):
    rows = [row("a", part="x"), row("b", part="y")]
    before = locators(convert_rows(tmp_path, *rows))
    split = convert_rows(tmp_path, *rows, format_options={"split_by": "part"})
    assert list(split.experiments) == ["bench/x", "bench/y"]
    assert split.resolve(before["b", 0]).experiment_id == "bench/y"


def test_an_option_that_joins_rows_leaves_no_stale_snapshot(tmp_path):
    rows = [row("a", part="x"), row("b", part="y")]
    before = locators(convert_rows(tmp_path, *rows, format_options={"split_by": "part"}))
    joined = convert_rows(tmp_path, *rows)
    assert {joined.resolve(locator).snapshot for locator in before.values()} == set(joined.snapshots)
    assert joined.snapshots[0].started_at == START


def test_a_selecting_option_picks_another_run(tmp_path):
    rows = [row("a", part="x", model="one"), row("b", part="y", model="two")]
    convert_rows(tmp_path, *rows, format_options={"only": "x"})
    assert len(convert_rows(tmp_path, *rows, format_options={"only": "y"}).snapshots) == 2


def test_replacement_keeps_attachments_and_attempts_added_since(tmp_path):
    first = convert_rows(tmp_path, row("a"))
    attempt = next(first.attempts())
    trace = [{"traceId": "t", "spanId": "s", "name": "call", "startMs": 1, "endMs": 2}]
    usage = {"inputTokens": 7, "outputTokens": 3}
    extras = {**attempt.extras, "attached": ["trace", "usage"]}
    (attempt.path / "trace.json").write_text(json.dumps(trace))
    (attempt.path / "result.json").write_text(json.dumps({**attempt.record, "usage": usage, "evalpress": extras}))
    with ResultsWriter(tmp_path / "root", PRODUCER) as writer:
        writer.reopen(attempt.snapshot.path).write_attempt({"id": "recorded", "verdict": "failed"})

    for options in ({"timezone": "UTC"}, {}):
        results = convert_rows(tmp_path, row("a"), **options)
        kept = results.resolve(attempt.locator)
        assert (kept.trace(), kept.record["usage"], kept.record["hasTrace"]) == (trace, usage, True)
        assert list(verdicts(results)) == [("a", 0), ("recorded", 0)]
    assert list(verdicts(convert_rows(tmp_path, row("a"), row("b")))) == [("a", 0), ("b", 0), ("recorded", 0)]


def test_a_run_is_known_through_a_merged_root(tmp_path):
    one = row("a", None, scores=[{"name": "f1", "value": 0.5}])
    convert_rows(tmp_path, one)
    convert_and_open(tmp_path / "root", tmp_path / "team")
    assert actions(convert_and_open(tmp_path / "rows.jsonl", tmp_path / "team", format=SCRIPT)) == ["unchanged"]
    convert_rows(tmp_path, one, pass_threshold=0.5)
    team = convert_and_open(tmp_path / "root", tmp_path / "team")
    assert (actions(team), verdicts(team)) == (["replaced"], {("a", 0): "passed"})


def test_a_failed_replacement_leaves_the_earlier_conversion(tmp_path):
    convert_rows(tmp_path, row("a", run_id="r"))
    before = digests(tmp_path / "root")
    bad = write_rows(tmp_path / "bad.jsonl", row("a", run_id="r"), row("b", "maybe", run_id="r"))
    report = convert([bad, tmp_path / "rows.jsonl"], tmp_path / "root", format=SCRIPT)
    assert report.errors[0].startswith(f'{bad}, line 2: Result "b": verdict should be')
    assert [snapshot.action for snapshot in report.snapshots] == ["unchanged"]
    assert digests(tmp_path / "root") == before


ROWS = st.builds(
    row, st.sampled_from("abc"), st.sampled_from(["passed", "failed"]), started_at=st.sampled_from([day(1), day(2)])
)


@given(rows=st.lists(ROWS, min_size=2, max_size=6), cut=st.integers(1, 5))
def test_converting_a_log_as_it_grows_ends_as_converting_it_once(rows, cut, tmp_path_factory):
    def contents(results):
        return [(each.started_at, [(row.locator, row.outcome) for row in each.rows]) for each in results.snapshots]

    stepwise, at_once = tmp_path_factory.mktemp("stepwise"), tmp_path_factory.mktemp("at-once")
    convert_rows(stepwise, *rows[:cut])
    assert contents(convert_rows(stepwise, *rows)) == contents(convert_rows(at_once, *rows))
