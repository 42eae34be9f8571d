import json
import shutil

import pytest
from jsonschema import Draft202012Validator

from evalpress.changes import RootChange
from evalpress.changes.checks.json_schema import format_schema
from evalpress.changes.checks.problems import KINDS
from tests.support import PROJECT, day, digests, write_run

FULL = {
    "verdict": "failed",
    "assertions": [{"name": "right", "severity": "gate", "score": 0, "passed": False}],
    "usage": {"input_tokens": 3, "output_tokens": 4},
    "events": [{"type": "message", "role": "user", "text": "Hi"}, {"type": "of.tomorrow", "anything": None}],
    "trace": [{"trace_id": "t", "span_id": "s", "name": "turn", "start_ms": 1, "end_ms": 2.5}],
    "o11y": {"total_turns": 1},
    "agent_setup": {"skills": []},
    "diff": {"generated_files": {"a.txt": "a"}, "deleted_files": []},
    "sources": [{"path": "a.py", "content": "pass\r\n"}],
}


@pytest.fixture
def root(tmp_path):
    """Its snapshots are in qa/old and qa/new, which carries the attempt in qa/old/a/a0."""
    root = tmp_path / "eval-results"
    write_run(root, "qa", {"a": FULL, "b": "passed"}).path.rename(root / "qa" / "old")
    carried = {"verdict": "failed", "artifact_base": "qa/old/a/a0", "has_events": True, "has_sources": True}
    write_run(root, "qa", {"a": carried}, started_at=day(2)).path.rename(root / "qa" / "new")
    return root


def edit(path, **fields):
    def damage(root):
        record = json.loads((root / path).read_bytes()) | fields
        (root / path).write_text(json.dumps({key: value for key, value in record.items() if value is not ...}))

    return damage


def overwrite(pattern, text):
    return lambda root: next(root.glob(pattern), root / pattern).write_bytes(text.encode())


def delete(pattern):
    return lambda root: next(root.glob(pattern)).unlink()


def findings(run, exit_code, *options):
    return json.loads(run("check", "--json", *options, exit_code=exit_code).stdout)["findings"]


HEADER, RESULT, CARRIED = "qa/old/snapshot.json", "qa/old/b/a0/result.json", "qa/new/a/a0/result.json"
EVENTS, BLOB = "qa/old/a/a0/events.json", "qa/old/sources/*.json"
INVALID_RECORDS = [
    (edit(HEADER, agent=...), HEADER, "agent is missing"),
    (edit(RESULT, durationMs=...), RESULT, "durationMs is missing"),
    (edit(RESULT, durationMs="5"), RESULT, "durationMs should be"),
    (edit(RESULT, usage={"input_tokens": 1, "outputTokens": 1}), RESULT, "usage.input_tokens should be spelled"),
    (edit(RESULT, assertions=[{"name": "x", "severity": "hard"}]), RESULT, "assertions[0].severity"),
    (edit(RESULT, locator="@nope"), RESULT, "@nope"),
    (overwrite(EVENTS, '[{"type": "message", "role": "user"}]'), EVENTS, "[0]: text is missing"),
    (overwrite("qa/old/a/a0/trace.json", "[5]"), "qa/old/a/a0/trace.json", "[0]: it should be an object"),
]
FAULTS = [
    *(("invalid-record", *case) for case in INVALID_RECORDS),
    ("invalid-record", edit(HEADER, completedAt="yesterday"), HEADER, "ISO 8601"),
    (
        "invalid-record",
        edit(RESULT, events=[{"type": "thinking"}], hasEvents=True),
        RESULT,
        "events[0]: text is missing",
    ),
    ("loose-record", edit(RESULT, error=None), RESULT, "error is null"),
    ("loose-record", edit(HEADER, completedAt="2026-03-01T10:00:00+02:00"), HEADER, day(1)),
    ("not-plain-json", edit(RESULT, custom=float("nan")), RESULT, "NaN"),
    ("not-plain-json", overwrite(EVENTS, "\ufeff[]"), EVENTS, "BOM"),
    ("malformed", overwrite(RESULT, '{"id": '), RESULT, "line 1"),
    ("malformed", overwrite(EVENTS, "[{"), EVENTS, "line 1"),
    ("malformed", overwrite("qa/new/snapshot.json", ""), "qa/new/snapshot.json", ""),
    ("malformed", lambda root: (root / "qa/old/b/a0/diff.json").symlink_to(__file__), "qa/old/b/a0/diff.json", "link"),
    ("incomplete", delete("qa/new/snapshot.json"), "qa/new", "no snapshot.json"),
    ("incompatible-version", edit("qa/new/snapshot.json", schemaVersion=4), "qa/new", "version 4"),
    ("unfinished", edit(HEADER, completedAt=...), "qa/old", "completedAt"),
    ("artifact-flag", edit(RESULT, hasTrace=True), RESULT, "no trace.json"),
    ("artifact-flag", edit("qa/old/a/a0/result.json", hasEvents=False), "qa/old/a/a0/result.json", "is false"),
    ("artifact-base", edit(CARRIED, artifactBase="qa/gone/a/a0"), CARRIED, "does not exist"),
    ("artifact-base", edit(CARRIED, artifactBase="../"), CARRIED, "inside the root"),
    ("source-hash", overwrite(BLOB, '{"content": "other"}'), "qa/old/sources/", "has the hash"),
    ("missing-source", delete(BLOB), "qa/new/a/a0", "a.py"),
    ("duplicate-attempt", lambda it: shutil.copytree(it / "qa/old/b", it / "qa/old/c"), "qa/old/c/a0", "b/a0"),
    ("stray-file", overwrite("qa/old/snapshot.json.1f.evalpress-tmp", "{"), "qa/old/snapshot.json.1f", "never"),
    ("stray-file", delete("qa/old/a/a0/result.json"), "qa/old/a/a0", "without its result.json"),
    ("interrupted-change", lambda root: (root / ".evalpress/staging").mkdir(parents=True), ".evalpress/", "died"),
    ("state-visible", lambda root: (root / ".evalpress").mkdir(), ".evalpress", "summary.json"),
]


def test_a_sound_root_has_no_findings_and_is_left_alone(run, root):
    before = digests(root)
    assert run("check").stdout == "Checked 2 runs and 3 attempts: no problems.\n"
    assert findings(run, 0, root / "qa" / "new") == []
    assert digests(root) == before


@pytest.mark.parametrize(("kind", "damage", "path", "words"), FAULTS, ids=[f"{it[0]}:{it[3]}" for it in FAULTS])
def test_each_fault_is_found_with_its_path_and_what_to_do(run, root, kind, damage, path, words):
    damage(root)
    found = findings(run, int(KINDS[kind][0] == "error"))
    assert {finding["kind"] for finding in found} == {kind}
    assert found[0]["path"].startswith(f"eval-results/{path}")
    assert words in found[0]["message"]
    assert f"What to do: {found[0]['advice']}" in run("check", "--strict", exit_code=1).stdout


def test_different_attempts_with_one_locator_are_a_warning_but_copies_are_not(run, root):
    locator = json.loads((root / "qa/old/a/a0/result.json").read_bytes())["locator"]
    edit(CARRIED, locator=locator)(root)
    assert findings(run, 0) == []
    edit(RESULT, locator=locator)(root)
    assert [(it["kind"], it["message"]) for it in findings(run, 0)] == [
        ("shared-locator", f'{locator} also leads to attempt 0 of "a" in qa')
    ]


def test_a_running_commands_files_are_not_leftovers(run, root):
    with RootChange(root, "convert") as change:
        write_run(change.stage(), "other", {"a": "passed"})
        assert findings(run, 0) == []


def test_a_damaged_archive_is_found_before_it_is_needed(run, root):
    with RootChange(root, "prune") as change:
        change.apply(remove=["qa/new"])
    assert findings(run, 0) == []
    overwrite(".evalpress/archive/*.zip", "rot")(root)
    assert [finding["kind"] for finding in findings(run, 1)] == ["damaged-state"]


def test_a_folder_without_results_is_an_error(run, tmp_path):
    assert [finding["kind"] for finding in findings(run, 1, tmp_path)] == ["no-results"]


def test_a_flood_of_one_kind_is_cut_short_and_text_cannot_drive_the_terminal(run, tmp_path):
    snapshot = write_run(tmp_path / "eval-results", "qa", {f"e{number}": "passed" for number in range(25)})
    for file in snapshot.path.rglob("result.json"):
        edit(file, artifactBase="\x1b[2Jx")(snapshot.path)
    output = run("check", exit_code=1, color=True).stdout
    assert "and 5 more" in output
    assert "\x1b[2J" not in output


def schema_faults(file):
    schema = format_schema()
    name = "source-blob.json" if file.parent.name == "sources" else file.name
    schemas = (schema, {"$defs": schema["$defs"], "$ref": f"#/$defs/{name}"})
    return [not Draft202012Validator(each).is_valid(json.loads(file.read_bytes())) for each in schemas]


def test_the_schema_takes_every_file_that_the_writer_makes(run, root):
    Draft202012Validator.check_schema(json.loads(run("check", "--schema").stdout))
    files = list(root.rglob("*.json"))
    assert len({file.name for file in files}) == 9
    assert [file for file in files if any(schema_faults(file))] == []


@pytest.mark.parametrize(("damage", "path", "words"), INVALID_RECORDS, ids=[case[2] for case in INVALID_RECORDS])
def test_the_schema_refuses_what_check_refuses(root, damage, path, words):
    damage(root)
    assert schema_faults(root / path) == [True, True]


def test_what_niceeval_wrote_passes_both(run, shared):
    golden = shared / "format" / "golden"
    assert findings(run, 0, golden) == []
    assert [file for file in golden.rglob("*.json") if any(schema_faults(file))] == []


def test_every_kind_of_finding_is_in_the_docs():
    page = (PROJECT / "docs" / "root-rules.md").read_text()
    assert [kind for kind in KINDS if f"`{kind}`" not in page] == []
