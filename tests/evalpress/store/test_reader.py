import json
import os
import shutil

import pytest

from evalpress import (
    CorruptFileError,
    EvalpressError,
    LocatorNotFoundError,
    MalformedLocatorError,
    SharedLocatorError,
    compute_locator,
    open_results,
)
from tests.support import PRODUCER, day, write_run

HELLO = [{"type": "message", "role": "user", "text": "hello"}]
SOURCE = [{"path": "a.py", "content": "print(1)\n"}]
MANY = {f"e{number}": "passed" for number in range(25)}


@pytest.fixture
def root(tmp_path):
    return tmp_path / "root"


def edit(file, **fields):
    record = {**json.loads(file.read_text()), **fields}
    file.write_text(json.dumps({key: value for key, value in record.items() if value is not None}))


def only(path):
    (attempt,) = open_results(path).attempts()
    return attempt


def reasons(path):
    return [skipped.reason for skipped in open_results(path).skipped]


def kinds(selection):
    return sorted((warning.kind, warning.experiment_id) for warning in selection.warnings)


def carried_run(root):
    first = write_run(root, "x", {"a": {"verdict": "passed", "startedAt": day(1), "events": HELLO, "sources": SOURCE}})
    carried = {**only(root).record, "artifactBase": first.artifact_base("a")}
    return first, write_run(root, "x", {"a": carried}, started_at=day(2))


def test_a_root_an_experiment_a_snapshot_and_its_header_all_open(root):
    run = write_run(root, "g/x", {"a": "passed"})
    for path in (root.parent, root, run.path.parent, run.path, run.path / "snapshot.json", str(root)):
        assert only(path).snapshot.root == root
    assert len(open_results(root, run.path).snapshots) == 1
    with pytest.raises(EvalpressError, match="does not exist"):
        open_results(root / "nowhere")


def test_snapshots_are_grouped_by_id_at_any_depth_and_ordered_by_time_then_name(root):
    write_run(root / "old" / "er", "x", {}, started_at=day(1))
    first, second = (write_run(root, "x", {}, started_at=day(2)) for _ in range(2))
    zoned = write_run(root, "x", {}, started_at=day(9))
    edit(zoned.path / "snapshot.json", startedAt="2026-03-02T09:00:00+05:00")
    found = open_results(root).experiments["x"].snapshots
    assert [each.path for each in found[:3]] == [second.path, first.path, zoned.path]
    assert found[3].started_at == day(1)


def test_every_result_below_a_snapshot_is_an_attempt_and_takes_what_it_lacks_from_it(root):
    run = write_run(root, "x", {}, model="m", experiment={"runs": 2})
    (run.path / "any" / "where").mkdir(parents=True)
    file = run.path / "any" / "where" / "result.json"
    file.write_text('{"id": "a", "verdict": "failed", "attempt": 1, "novel": 1}')

    def inherited(attempt):
        return attempt.experiment_id, attempt.agent, attempt.model, attempt.experiment, attempt.started_at

    assert inherited(only(root)) == ("x", "bot", "m", {"runs": 2}, day(1))
    assert (only(root).locator, only(root).record["novel"]) == (compute_locator("x", day(1), "a", 1), 1)
    edit(file, experimentId="y", agent="own", model="n", experiment={}, startedAt=day(5), locator="@1abcdefg")
    assert (*inherited(only(root)), only(root).locator) == ("y", "own", "n", {}, day(5), "@1abcdefg")


def test_an_artifact_is_inline_else_in_the_folder_else_the_originals(root):
    _, second = carried_run(root)
    folder = second.path / "a" / "a0"
    assert only(second.path).events() == HELLO
    assert only(second.path / "snapshot.json").sources()[0].content == "print(1)\n"
    (folder / "events.json").write_text('[{"type": "own"}]')
    assert only(root).events() == [{"type": "own"}]
    edit(folder / "result.json", events=[{"type": "inline"}])
    assert only(root).events() == [{"type": "inline"}]
    assert [only(root).trace(), only(root).diff(), only(root).o11y(), only(root).agent_setup()] == [None] * 4


@pytest.mark.parametrize("content", ["", "[{", "{}", "[1]", "\xff"])
def test_a_corrupt_artifact_is_an_error_that_names_the_file_and_only_when_asked_for(root, content):
    file = write_run(root, "x", {"a": "passed"}).path / "a" / "a0" / "events.json"
    file.write_bytes(content.encode("latin-1"))
    assert open_results(root).current().experiments["x"].figures.pass_rate.mean == 1
    with pytest.raises(CorruptFileError) as error:
        only(root).events()
    assert str(file) in str(error.value)


def test_a_missing_source_has_no_content_and_a_corrupt_one_is_an_error(root):
    (blob,) = (write_run(root, "x", {"a": {"verdict": "passed", "sources": SOURCE}}).path / "sources").iterdir()
    blob.write_text("{}")
    with pytest.raises(CorruptFileError, match=blob.name):
        only(root).sources()
    blob.unlink()
    assert only(root).sources()[0].content is None


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_saved_on_windows_read_the_same(root, encoding):
    write_run(root, "数学", {"é": {"verdict": "passed", "events": HELLO}})
    for file in root.rglob("*.json"):
        file.write_text(file.read_text("utf-8"), encoding, newline="\r\n")
    assert (only(root).experiment_id, only(root).id, only(root).events()) == ("数学", "é", HELLO)


@pytest.mark.parametrize(
    "base", ["../outside", "../root-two", "{outside}", "x/../../outside", "link", "a\0b", "\ud800"]
)
def test_an_artifact_base_cannot_lead_out_of_the_root(root, base):
    run = write_run(root, "x", {"a": "passed"})
    for name in ("outside", "root-two"):
        (root.parent / name).mkdir()
        (root.parent / name / "events.json").write_text(json.dumps(HELLO))
    (root / "link").symlink_to(root.parent / "outside")
    edit(run.path / "a/a0/result.json", artifactBase=base.format(outside=root.parent / "outside"))
    assert only(root.parent).events() is None


def test_neither_a_hash_nor_a_link_leads_out_of_the_root(root):
    run = write_run(root, "x", {"a": {"verdict": "passed", "sources": SOURCE}})
    outside, folder = root.parent / "outside.json", run.path / "a" / "a0"
    outside.write_text('{"content": "private"}')
    (blob,) = (run.path / "sources").iterdir()
    blob.unlink()
    for link in (blob, folder / "diff.json", folder / "extra.json"):
        link.symlink_to(outside)
    hashes = [blob.stem, "../../../../outside", str(outside.with_suffix(""))]
    (folder / "sources.json").write_text(json.dumps([{"path": "a", "sha256": each} for each in hashes]))
    assert [source.content for source in only(root).sources()] == [None] * 3
    assert (only(root).diff(), only(root).extra()) == (None, None)


@pytest.mark.parametrize("linked", ["", "..", "snapshot.json", "a/a0/result.json", "a/a0", "a"])
def test_results_behind_a_link_out_of_the_root_are_skipped(root, linked):
    write_run(root, "kept", {"k": "passed"})
    path = (write_run(root, "x", {"a": "passed"}).path / linked).resolve()
    path.rename(root.parent / "moved")
    path.symlink_to(root.parent / "moved")
    assert (only(root).id, reasons(root)) == ("k", ["malformed"])


def test_a_link_within_the_root_is_followed(root):
    folder = write_run(root, "x", {"a": {"verdict": "passed", "events": HELLO}}).path / "a" / "a0"
    (folder / "events.json").rename(root / "shared-events.json")
    (folder / "events.json").symlink_to(root / "shared-events.json")
    assert only(root).events() == HELLO


@pytest.mark.posix
def test_links_in_a_circle_and_pipes_stop_nothing(root):
    run = write_run(root, "x", {"a": "passed", "b": "passed"})
    other = write_run(root, "y", {})
    for link in (root / "loop", run.path / "loop", run.path / "a/a0/events.json", other.path / "snapshot.json"):
        link.unlink(missing_ok=True)
        link.symlink_to(link)
    (root / "up").symlink_to(root)
    (run.path / "b/a0/result.json").unlink()
    os.mkfifo(run.path / "b/a0/result.json")
    assert (only(root).id, only(root).events(), reasons(root)) == ("a", None, ["malformed"] * 2)


def test_a_folder_that_may_not_be_read_is_skipped(root, monkeypatch):
    run = write_run(root, "x", {"a": "passed", "locked": "passed"})
    scandir = os.scandir

    def refuse(path):  # File modes would not stop a test that runs as root.
        if "locked" in os.path.basename(os.path.normpath(path)):
            raise PermissionError(13, "Permission denied")
        return scandir(path)

    monkeypatch.setattr(os, "scandir", refuse)
    (skipped,) = open_results(root).skipped
    assert (only(root).id, skipped.path, skipped.detail) == ("a", run.path / "locked", "Permission denied")


def test_what_cannot_be_read_is_listed_with_its_reason_and_stops_nothing(root):
    good = write_run(root, "good", {"a": "passed", "cut": "passed", "odd": "passed"})
    (good.path / "cut/a0/result.json").write_text('{"id": "cu')
    edit(good.path / "odd/a0/result.json", verdict="maybe")
    edit(write_run(root, "newer", {"a": "passed"}).path / "snapshot.json", schemaVersion=6)
    edit(write_run(root, "timeless", {"a": "passed"}).path / "snapshot.json", startedAt="soon")
    (write_run(root, "broken", {"a": "passed"}).path / "snapshot.json").write_text("{")
    (write_run(root, "headless", {"a": "passed", "b": "passed"}).path / "snapshot.json").unlink()
    skipped = open_results(root).skipped
    assert sorted((each.path.relative_to(root).parts[0], each.reason) for each in skipped) == [
        ("broken", "malformed"),
        ("good", "malformed"),
        ("good", "malformed"),
        ("headless", "incomplete"),
        ("newer", "incompatible-version"),
        ("timeless", "malformed"),
    ]
    assert [each.producer for each in skipped if each.producer] == [PRODUCER]
    assert only(root).id == "a"


def test_unrelated_json_and_our_own_state_are_ignored(root):
    run = write_run(root, "x", {"a": "passed"})
    shutil.copytree(run.path, root / ".evalpress" / "staged" / run.path.name)
    for name in ("snapshot.json", "summary.json", "result.json", "package.json"):
        (root / name).write_text('{"something": "else"}')
    assert (len(open_results(root).snapshots), reasons(root)) == (1, [])


def test_a_broken_header_above_the_snapshots_does_not_hide_them(root):
    write_run(root, "x", {"a": "passed"})
    (root / "snapshot.json").write_text("not JSON")
    assert (only(root).id, reasons(root)) == ("a", ["malformed"])


def test_current_takes_each_evals_attempts_together_from_its_newest_snapshot(root):
    write_run(root, "x", {"a": ["failed", "failed"], "b": "passed"}, known_eval_ids=["never"])
    write_run(root, "x", {"a": "passed"}, started_at=day(2))
    results = open_results(root)
    assert results.experiments["x"].known_eval_ids == {"a", "b", "never"}
    current, latest = results.current(), results.latest()
    assert [(each.id, each.verdict) for each in current.attempts()] == [("a", "passed"), ("b", "passed")]
    assert [each.id for each in latest.attempts()] == ["a"]
    assert [each.warnings[0].message for each in (current, latest)] == [
        "covered 2 of 3 known evals",
        "covered 1 of 3 known evals",
    ]


def test_warnings_are_about_the_selection(root):
    write_run(root, "old", {"a": "passed"}, evalpress={"knownEvalCount": 5})
    write_run(root, "yesterday", {"a": "passed"}, started_at=day(2))
    write_run(root, "new", {"a": "passed"}, started_at=day(3), finished=False)
    results = open_results(root)
    expected = [("partial-coverage", "old"), ("stale-snapshot", "old"), ("unfinished-snapshot", "new")]
    assert kinds(results.current()) == kinds(results.latest()) == expected
    assert kinds(results.current(experiments="old")) == [("partial-coverage", "old")]


def test_filters_match_whole_segments_and_only_a_group_is_ranked_together(root):
    write_run(root, "g/low", {"algebra/add": "failed", "algebra2": "passed", "algebra": "failed"})
    for name in ("g/top", "g2/x", "g/sub/x", "alone"):
        write_run(root, name, {"other": "passed"})
    results = open_results(root)
    assert list(results.current(experiments="g").experiments) == ["g/low", "g/sub/x", "g/top"]
    assert [each.id for each in results.current(evals=["algebra"]).attempts()] == ["algebra", "algebra/add"]
    assert results.current(evals="algebra").warnings == []
    assert {group: [each.id for each in ranked] for group, ranked in results.current().groups.items()} == {
        "": ["alone"],
        "g": ["g/top", "g/low"],
        "g/sub": ["g/sub/x"],
        "g2": ["g2/x"],
    }


def test_a_carried_attempt_is_one_attempt_and_the_newest_copy_stands(root):
    _, second = carried_run(root)
    attempt = only(root)
    assert attempt.snapshot.path == open_results(root).resolve(attempt.locator).snapshot.path == second.path
    write_run(root, "x", {"a": "failed"}, started_at=day(3))
    assert [each.verdict for each in open_results(root).attempts()] == ["failed", "passed"]


def test_a_locator_an_alias_and_a_pasted_link_resolve(root):
    write_run(root, "x", {"a": {"verdict": "passed", "locator": "@1aaaaaaa", "evalpress": {"aliases": ["@1bbbbbbb"]}}})
    links = ["https://example.com/s/#/attempt/@1aaaaaaa?tab=trace", "https://example.com/a/%401aaaaaaa.html"]
    assert {open_results(root).resolve(text).id for text in ("@1aaaaaaa", "1aaaaaaa", " @1bbbbbbb\n", *links)} == {"a"}
    with pytest.raises(LocatorNotFoundError):
        open_results(root).resolve("@1ccccccc")
    for text in ("", "aaaaaaa", "@1aaaaaa", "@2aaaaaaa", "@1AAAAAAA", "@1aaaaaaaa"):
        with pytest.raises(MalformedLocatorError):
            open_results(root).resolve(text)


def test_attempts_that_share_a_locator_both_stay_reachable(root):
    shared = {"verdict": "passed", "locator": "@1aaaaaaa"}
    write_run(root, "x", {**MANY, "a": shared, "b": shared})
    for _ in ("from the records", "from the cache"):
        assert [each.id for each in open_results(root).find("@1aaaaaaa")] == ["a", "b"]
    with pytest.raises(SharedLocatorError, match=r'"a".*"b"'):
        open_results(root).resolve("@1aaaaaaa")


@pytest.mark.parametrize(
    ("locale", "name"), [("zh-CN", "中"), ("zh_TW", "中"), ("de", "English"), ("en-GB", "English")]
)
def test_a_localised_name(root, locale, name):
    write_run(root, "x", {}, name={"zh-CN": "中", "en": "English"})
    assert open_results(root).snapshots[0].name(locale) == name


def test_an_attempt_number_spelled_as_a_float_is_the_same_attempt(tmp_path):
    file = write_run(tmp_path, "x", {"a": "passed"}).path / "a/a0/result.json"
    record = json.loads(file.read_text())
    locator = record.pop("locator")
    file.write_text(json.dumps({**record, "attempt": 0.0}))
    (attempt,) = open_results(tmp_path).attempts()
    assert (attempt.locator, repr(attempt.row.attempt)) == (locator, "0")
