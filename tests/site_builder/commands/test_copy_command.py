import json

import pytest

from evalpress import open_results
from tests.support import day, digests, write_run

KEY = "".join(["gh", "p_", "a1B2c3D4e5" * 3, "f6G7h8"])


@pytest.fixture
def root(tmp_path):
    root = tmp_path / "eval-results"
    write_run(root, "g/x", {"a": "failed", "b": "passed"})
    write_run(
        root, "g/x", {"a": {"verdict": "passed", "events": [{"type": "thinking", "text": "so"}]}}, started_at=day(2)
    )
    write_run(root, "other", {"a": "passed"})
    return root


@pytest.mark.parametrize(
    ("args", "snapshots", "attempts"),
    [
        ([], 3, 3),
        (["g"], 2, 2),
        (["g/x~1"], 1, 2),
        (["--latest"], 2, 2),
        (["--all", "-e", "g"], 2, 3),
        (["--eval", "b"], 2, 1),
    ],
)
def test_what_is_copied(run, root, args, snapshots, attempts):
    report = json.loads(run("copy", *args, "-o", "copy", "--json").stdout)
    copied = open_results("copy")
    assert (report["snapshots"], report["attempts"]) == (snapshots, attempts)
    assert (len(copied.snapshots), len(list(copied.attempts()))) == (snapshots, attempts)


def test_the_destination_can_come_last_and_artifacts_can_be_left_out(run, root, tmp_path):
    run("copy", root, "copy", "--artifacts", "none")
    assert {name.rpartition("/")[2] for name in digests(tmp_path / "copy")} == {"snapshot.json", "result.json"}


def test_wrong_destinations_and_calls_change_nothing(run, root, tmp_path):
    (tmp_path / "taken").mkdir()
    (tmp_path / "taken" / "file").touch()
    before = digests(tmp_path)
    assert "not an empty folder" in run("copy", "taken", exit_code=1).stderr
    assert "is inside" in run("copy", root / "copy", exit_code=1).stderr
    for args in ([], ["a", "b", "c"], ["copy", "--all", "--latest"], ["copy", "--artifacts", "logs"]):
        run("copy", *args, exit_code=2)
    assert digests(tmp_path) == before


def test_redact_masks_every_field_and_artifact_and_keeps_the_links(run, tmp_path):
    text, root = f"use {KEY} or ticket-4711", tmp_path / "eval-results"
    record = {
        "verdict": "errored",
        "error": text,
        "events": [{"type": "thinking", "text": text}],
        "trace": [{"traceId": "t", "spanId": "s", "name": text, "startMs": 0, "endMs": 1}],
        "o11y": {"errors": [text]},
        "agentSetup": {"skills": [text]},
        "diff": {"generatedFiles": {text: text}},
        "sources": [{"path": text, "content": text}],
    }
    snapshot = write_run(root, f"g/{KEY}", {KEY: record}, name=text, known_eval_ids=[KEY])
    (snapshot.path / "extra.json").write_text(json.dumps(text))
    (tmp_path / "evalpress.toml").write_text("[masking]\nenabled = false\npatterns = ['ticket-\\d+']")
    before = digests(root)
    result = run("copy", "copy", "--redact")
    files = digests(tmp_path / "copy")
    everything = result.output + "".join(name + (tmp_path / "copy" / name).read_text() for name in files)
    assert KEY not in everything and "4711" not in everything.replace(snapshot.path.name, "")
    assert "Masked" in result.stderr and "Left out 1 file" in result.stderr
    assert (len(files), digests(root)) == (len(before) - 1, before)
    attempt = open_results("copy").resolve(next(open_results(root).attempts()).locator)
    assert attempt.sources()[0].content == "use [REDACTED] or [REDACTED-2]"
    run("check", "copy", "--strict")


def test_a_redacted_copy_holds_no_cleared_note(run, root, tmp_path):
    locator = next(iter(open_results(root).attempts())).locator
    run("annotate", locator, "--note", "a rash remark")
    run("annotate", locator, "--clear", "--note", "on second thought")
    run("copy", "--all", "-o", "copy", "--redact")
    (review,) = (file.read_text() for file in (tmp_path / "copy").rglob("review.json"))
    assert ("a rash remark" in review, "on second thought" in review) == (False, True)
