import json
import shutil
import sqlite3
from contextlib import closing

import pytest

from converter import convert
from evalpress import ResultsWriter, compute_locator, open_results
from tests.converter.support import FIXTURES, attempts_by_id, convert_and_open, error_of, warnings_of
from tests.support import PRODUCER, day, digests, write_run

NICEEVAL = FIXTURES / "niceeval"
FIRST_RUN = "edits_wren/2026-02-01T10-00-00-000Z-k3f9"
SECOND_RUN = "edits_wren/2026-02-02T10-00-00-000Z-p0x2"


@pytest.fixture(scope="module")
def newest(tmp_path_factory):
    return convert_and_open(NICEEVAL / "version-15", tmp_path_factory.mktemp("root"))


@pytest.fixture
def editable(tmp_path):
    return shutil.copytree(NICEEVAL / "version-15", tmp_path / "input")


def edit(file, **fields):
    file.write_text(json.dumps(json.loads(file.read_text()) | fields))


def test_a_summary_becomes_snapshots_whose_carried_attempts_keep_their_originals(tmp_path):
    results = convert_and_open(NICEEVAL / "version-2", tmp_path / "root")
    second, first = results.snapshots
    assert first.started_at == "2026-02-01T10:00:05.000Z"
    assert first.experiment == {"flags": {"hints": True}, "runs": 1}
    assert first.known_eval_ids == ["rename", "split", "inline"]
    carried, original = attempts_by_id(second)["rename"], attempts_by_id(first)["rename"]
    assert carried.locator == original.locator == compute_locator("edits/hints", first.started_at, "rename", 0)
    assert second.root / carried.artifact_base == original.path
    assert carried.events()[1]["text"] == "Renamed."
    assert "made-up eval" in carried.sources()[0].content
    assert "2026-02-03T10-00-00-000Z is left out" in warnings_of(results)[0]


def test_the_first_releases_verdicts_and_missing_experiment(tmp_path):
    results = convert_and_open(NICEEVAL / "unversioned", tmp_path / "root")
    assert list(results.experiments) == ["wren/heron-1"]
    assert {each.id: each.verdict for each in results.attempts()} == {"rename": "passed", "split": "errored"}


def test_the_newest_versions_header(newest):
    second, first = newest.snapshots
    assert first.experiment == {"runs": 2, "earlyExit": True, "sandbox": "docker"}
    assert first.known_eval_ids == ["rename", "review", "boot", "inline"]
    assert (first.completed_at, second.completed_at) == ("2026-02-01T10:09:00.000Z", None)


def test_the_newest_versions_records(newest):
    attempts = attempts_by_id(newest.snapshots[1])
    assert attempts["rename"].record["assertions"] == [
        {
            "name": "mentions", "severity": "gate", "score": 0, "loc": {"file": "evals/rename.ts", "line": 2},
            "passed": False, "detail": "expected: done\nreceived: Renamed.", "group": "reply › wording",
        }
    ]  # fmt: skip
    assert attempts["rename"].record["usage"] == {"inputTokens": 120, "outputTokens": 30, "cacheWriteTokens": 40}
    assert attempts["boot"].record["error"] == "sandbox.create: no sandbox\nCaused by: refused"
    assert attempts["review"].record["error"] == "judge is unavailable: no judge model"
    assert attempts["review"].row.scores == ()
    assert "usage" not in attempts["review"].record


def test_the_newest_versions_artifacts(newest):
    attempt = attempts_by_id(newest.snapshots[1])["rename"]
    events = attempt.events()
    assert [event["type"] for event in events[2:6]] == [
        "action.called", "action.result", "subagent.called", "subagent.completed"
    ]  # fmt: skip
    assert (events[1]["text"], events[1]["evalpress"]["role"]) == ("Use snake case.", "system")
    assert (events[2]["callId"], events[2]["tool"], events[3]["output"]) == ("c1", "shell", "ok")
    assert attempt.o11y()["durationMs"] == 4100
    assert [source.path for source in attempt.sources()] == ["evals/rename.ts"]
    diff = attempt.diff()
    assert diff["generatedFiles"] == {"flag.py": "new = 1\n", "icon.png": "[niceeval] content not recorded"}
    assert diff["deletedFiles"] == ["gone.py"]
    assert "-old = 1\n+new = 1\n" in diff["evalpress"]["patch"]


def test_what_version_5_has_no_field_for_is_kept_only_in_unpublished_files(newest):
    root = newest.snapshots[0].root
    for private in (b"build.example.com", b"judge.example.com", b"notes.example.com", b"/home/example", b"reasoning"):
        holders = {file.name for file in root.glob("edits*/**/*.json") if private in file.read_bytes()}
        assert holders == {"extra.json"}, private


def test_a_long_locator_still_resolves(newest):
    attempt = newest.resolve("@1ABCDEFGH2345")
    assert attempt.locator == compute_locator("edits/wren", "2026-02-01T10:00:00.000Z", "rename", 0)
    assert attempt.artifact_base
    assert attempt.events()


def test_an_attempt_whose_original_is_gone_keeps_its_verdict(newest):
    attempt = attempts_by_id(newest.snapshots[0])["inline"]
    assert (attempt.verdict, attempt.artifact_base, attempt.record["hasEvents"]) == ("passed", None, False)
    assert any("originals are gone" in warning for warning in warnings_of(newest))


@pytest.mark.parametrize("named", [SECOND_RUN, f"{SECOND_RUN}/run.json"])
def test_one_run_alone_brings_in_the_artifacts_that_it_carries(named, newest, tmp_path):
    (snapshot,) = convert_and_open(NICEEVAL / "version-15" / named, tmp_path / "root").snapshots
    attempt = attempts_by_id(snapshot)["rename"]
    assert attempt.locator == newest.resolve("@1ABCDEFGH2345").locator
    assert (attempt.artifact_base, len(attempt.events()), len(attempt.sources())) == (None, 7, 1)


@pytest.mark.parametrize("packed", [".", FIRST_RUN.partition("/")[2]])
def test_one_run_in_an_archive_keeps_its_artifacts(packed, tmp_path):
    base = NICEEVAL / "version-15" / (FIRST_RUN if packed == "." else "edits_wren")
    archive = shutil.make_archive(tmp_path / "run", "zip", base, packed)
    attempt = attempts_by_id(convert_and_open(archive, tmp_path / "root"))["rename"]
    assert (len(attempt.events()), len(attempt.sources())) == (7, 1)


def test_an_unknown_version_is_refused_by_name_and_stops_no_other_run(editable, tmp_path):
    edit(editable / FIRST_RUN / "run.json", schemaVersion=17)
    report = convert(editable, tmp_path / "root")
    assert report.errors == [
        f"{editable / FIRST_RUN / 'run.json'}: this is niceeval.results version 17. We read versions up to 15."
    ]
    assert len(report.snapshots) == 1


def test_whole_numbers_saved_with_a_point_give_the_same_locators(newest, editable, tmp_path):
    edit(editable / FIRST_RUN / "run.json", schemaVersion=15.0)
    edit(editable / FIRST_RUN / "rename/a0/result.json", attempt=0.0)
    locators = {attempt.locator for attempt in convert_and_open(editable, tmp_path / "root").attempts()}
    assert locators == {attempt.locator for attempt in newest.attempts()}


@pytest.mark.parametrize("number", [None, float("nan"), 0.5])
def test_an_attempt_number_that_is_not_one_is_refused(number, editable, tmp_path):
    edit(editable / FIRST_RUN / "rename/a0/result.json", attempt=number)
    assert "attempt should be a whole number" in error_of(editable, tmp_path / "root")


def test_the_later_record_format_is_refused_by_name(tmp_path):
    (tmp_path / "record").mkdir()
    (tmp_path / "record/record.json").write_text('{"format": "niceeval.record", "schemaVersion": 1}')
    assert "this is niceeval.record" in error_of(tmp_path / "record", tmp_path / "root")


@pytest.mark.parametrize("named", [".niceeval", ".niceeval/record.sqlite"])
def test_the_later_database_is_refused_with_a_way_out(tmp_path, named):
    (tmp_path / ".niceeval").mkdir()
    with closing(sqlite3.connect(tmp_path / ".niceeval/record.sqlite")) as database:
        database.execute("create table made_up (id)")
    error = error_of(tmp_path / named, tmp_path / "root")
    assert "record.sqlite: this is niceeval.record" in error and "--junit" in error


def test_its_junit_report_has_an_experiment_for_each_model(tmp_path):
    cases = (
        '<testcase name="fix/a [bot/acme/heron]"/><testcase name="fix/a [bot/wren]"><failure message="x"/></testcase>'
    )
    (tmp_path / "ci.xml").write_text(f'<testsuite name="niceeval">{cases}<testcase name="fix/a [bot]"/></testsuite>')
    results = convert_and_open(tmp_path / "ci.xml", tmp_path / "root")
    assert len(results.experiments) == 3
    assert {(each.agent, each.model, each.id, each.verdict) for each in results.attempts()} == {
        ("bot", "acme/heron", "fix/a", "passed"),
        ("bot", "wren", "fix/a", "failed"),
        ("bot", None, "fix/a", "passed"),
    }


def test_nothing_outside_the_input_root_is_read(editable, tmp_path):
    (tmp_path / "outside").mkdir()
    (tmp_path / "outside/events.json").write_text('[{"type": "thinking", "text": "private"}]')
    edit(editable / SECOND_RUN / "inline/a0/result.json", artifactBase="../outside")
    (editable / FIRST_RUN / "boot/a0/events.json").symlink_to(tmp_path / "outside/events.json")
    attempts = attempts_by_id(convert_and_open(editable, tmp_path / "root"))
    assert (attempts["inline"].events(), attempts["boot"].events()) == (None, None)


def root_with_a_carried_attempt(root, verdict="passed", text="hello"):
    with ResultsWriter(root, PRODUCER) as writer:
        first = writer.new_snapshot(experiment_id="qa/a", agent="bot", started_at=day(1), custom={"kept": True})
        record = {"id": "x", "verdict": verdict, "startedAt": day(1), "durationMs": 5, "custom": 1}
        locator = first.write_attempt(record, events=[{"type": "novel", "text": text}], extra={"private": 1})
        second = writer.new_snapshot(experiment_id="qa/a", agent="bot", started_at=day(2))
        second.write_attempt({**record, "locator": locator, "artifactBase": first.artifact_base("x")})
    return locator


def test_merging_keeps_records_as_they_are(tmp_path):
    locator = root_with_a_carried_attempt(tmp_path / "theirs")
    write_run(tmp_path / "ours", "qa/b", {"x": "failed"})
    merged = convert_and_open(tmp_path / "theirs", tmp_path / "ours")
    first = merged.experiments["qa/a"].snapshots[1]
    assert len(merged.snapshots) == 3
    assert (first.record["custom"], first.producer) == ({"kept": True}, PRODUCER)
    assert first.attempts[0].record == open_results(tmp_path / "theirs").snapshots[1].attempts[0].record
    assert first.attempts[0].extra() == {"private": 1}
    assert merged.resolve(locator).artifact_base
    assert merged.resolve(locator).events() == [{"type": "novel", "text": "hello"}]


def test_merging_adds_nothing_for_a_copy_with_other_folder_names_and_masked_text(tmp_path):
    root_with_a_carried_attempt(tmp_path / "ours")
    root_with_a_carried_attempt(tmp_path / "copy", text="[masked]")
    before = digests(tmp_path / "ours")
    convert_and_open(tmp_path / "copy", tmp_path / "ours")
    assert digests(tmp_path / "ours") == before


def test_merging_keeps_two_runs_with_one_start_apart(tmp_path):
    locator = root_with_a_carried_attempt(tmp_path / "ours", "passed")
    root_with_a_carried_attempt(tmp_path / "theirs", "failed")
    merged = convert_and_open(tmp_path / "theirs", tmp_path / "ours")
    moved = merged.snapshots[2]
    assert (moved.started_at, moved.extras["trueStartedAt"]) == ("2026-03-01T08:00:00.001Z", day(1))
    assert merged.resolve(locator).verdict == "passed"
    assert merged.snapshots[0].attempts[0].locator == moved.attempts[0].locator != locator
    for again, into in [("theirs", "ours"), ("ours", "third"), ("theirs", "third"), ("third", "ours")]:
        assert len(convert_and_open(tmp_path / again, tmp_path / into).snapshots) == 4


def test_merging_again_brings_the_attempts_added_since(tmp_path):
    snapshot = write_run(tmp_path / "theirs", "qa/a", {"x": "passed"})
    convert_and_open(tmp_path / "theirs", tmp_path / "ours")
    with ResultsWriter(tmp_path / "theirs", PRODUCER) as writer:
        writer.reopen(snapshot.path).write_attempt({"id": "y", "verdict": "failed"})
    (merged,) = convert_and_open(tmp_path / "theirs", tmp_path / "ours").snapshots
    assert [attempt.id for attempt in merged.attempts] == ["x", "y"]


def test_renaming_an_experiment_keeps_its_links(tmp_path):
    locator = root_with_a_carried_attempt(tmp_path / "theirs")
    convert_and_open(tmp_path / "theirs", tmp_path / "ours")
    renamed = convert_and_open(tmp_path / "theirs", tmp_path / "ours", experiment="new/name")
    assert [snapshot.experiment_id for snapshot in renamed.snapshots] == ["new/name"] * 2
    assert renamed.resolve(locator).events()


def test_metric_regrades_by_an_assertion(tmp_path):
    checks = [
        {"name": "compiles", "severity": "gate", "score": 0, "passed": False},
        {"name": "style", "severity": "soft", "score": 0.8, "passed": True},
    ]
    write_run(tmp_path / "theirs", "qa/a", {"x": {"verdict": "failed", "assertions": checks}})
    (attempt,) = convert_and_open(tmp_path / "theirs", tmp_path / "ours", metric="style", pass_threshold=0.7).attempts()
    assert attempt.verdict == "passed"
    assert {check["name"]: check["severity"] for check in attempt.record["assertions"]} == {
        "compiles": "soft", "style": "gate"
    }  # fmt: skip


def test_a_root_is_not_converted_into_itself(tmp_path):
    write_run(tmp_path / "root", "qa/a", {"x": "passed"})
    assert "the results root itself" in convert(tmp_path / "root", tmp_path / "root").errors[0]
