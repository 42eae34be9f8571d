"""`evalpress label`, and the labels that a program writes."""

import json
import os
from pathlib import Path

import pytest

from evalpress import EvalpressError, ResultsWriter, open_results
from evalpress.changes import journal
from evalpress.store import snapshots
from site_builder import build_site
from tests.converter.pipeline.archives import links, passes, table
from tests.support import PRODUCER, day, digests, write_run


def results_files():
    return {name: digest for name, digest in digests(Path("eval-results")).items() if not name.startswith(".")}


@pytest.fixture
def history(run):
    run("convert", *(table(f"logs/run{number}/quiz.csv", number, date=f"2026-03-0{number}") for number in (1, 2)))


def test_a_label_parts_two_runs_and_their_links_and_old_id_last(run, history):
    before = links()
    assert "quiz/heron → quiz/heron-engine=v2" in run("label", "quiz/heron~0", "engine=v2").stdout
    assert (passes(), links()) == ({"quiz/heron": [1], "quiz/heron-engine=v2": [2]}, before)
    run("label", "quiz/heron", "engine=v1")
    assert sorted(os.listdir("eval-results")) == [".evalpress", "quiz_heron-engine_v1", "quiz_heron-engine_v2"]
    assert "2 runs unchanged" in run("convert", "logs").stdout
    run("label", "quiz", "--unset", "engine")
    assert (passes(), links()) == ({"quiz/heron": [2, 1]}, before)
    run("check", "--strict")


def test_no_attempt_is_read_or_written(run, history, monkeypatch):
    stamps = sorted((file.stat().st_ino, file.stat().st_mtime_ns) for file in Path("eval-results").rglob("result.json"))
    with monkeypatch.context() as patch:
        patch.setattr(snapshots.Snapshot, "_walk", None)
        run("label", "quiz/heron", "model=wren")
    assert stamps == sorted(
        (it.stat().st_ino, it.stat().st_mtime_ns) for it in Path("eval-results").rglob("result.json")
    )
    (manifest,) = (it for it in Path("eval-results").rglob("manifest-1.json") if b"moved_to" in it.read_bytes())
    assert b"result.json" not in manifest.read_bytes()


@pytest.mark.parametrize(
    ("words", "experiment", "checkpoint"),
    [
        (["model=acme/wren"], "quiz/acme-wren", None),
        (["benchmark=exam"], "exam/heron", None),
        (["agent=bot"], "quiz/heron-bot", None),
        (["series=warm", "step=2k"], "quiz/heron-warm-step2000", ("warm", 2000)),
        (["experiment=a/b"], "a/b", None),
    ],
)
def test_the_labels_with_a_meaning_and_taking_them_back(words, experiment, checkpoint, run, history):
    run("label", "quiz/heron", *words)
    assert {(each.experiment_id, each.checkpoint) for each in open_results("eval-results").snapshots} == {
        (experiment, checkpoint)
    }
    run("label", experiment, *(part for word in words for part in ("--unset", word.partition("=")[0])))
    assert {
        (each.experiment_id, each.model, each.agent, each.checkpoint) for each in open_results("eval-results").snapshots
    } == {("quiz/heron", "heron", "table", None)}


def test_a_date_moves_a_run_in_its_history(run, history):
    before = links()
    run("label", "quiz/heron~0", "date=2026-02-01")
    run("convert", "logs")
    assert (passes(), links()) == ({"quiz/heron": [1, 2]}, before)
    run("label", "quiz/heron~1", "--unset", "date")
    assert passes() == {"quiz/heron": [2, 1]}


def test_unset_hides_what_the_folders_suggest(run):
    run("convert", table("logs/a/quiz.csv", 1), table("logs/b/quiz.csv", 2))
    run("label", "quiz", "--unset", "variant")
    run("convert", "logs")
    assert passes() == {"quiz/heron": [2, 1]}
    assert len(list(open_results("eval-results").attempts())) == 8


def test_a_dry_run_says_the_same_and_changes_nothing(run, history):
    before = digests(Path("eval-results"))
    planned = json.loads(run("label", "quiz/heron~0", "engine=v2", "--dry-run", "--json").stdout)
    assert digests(Path("eval-results")) == before
    assert json.loads(run("label", "quiz/heron~0", "engine=v2", "--json").stdout)["runs"] == planned["runs"] != []


def test_it_is_undone_after_a_review_and_redone(run, history):
    change = json.loads(run("label", "quiz/heron", "model=wren", "--json").stdout)["id"]
    run("annotate", links()[0], "--note", "Checked")
    run("undo", change)
    assert list(passes()) == ["quiz/heron"]
    assert open_results("eval-results").resolve(links()[0]).review.notes
    run("undo")
    assert list(passes()) == ["quiz/wren"]


def test_undoing_everything_goes_back_through_the_moves(run):
    write_run("eval-results", "qa/a", {"x": "passed"})
    before = results_files()
    first = json.loads(run("convert", table("logs/a/quiz.csv", 1), table("logs/b/quiz.csv", 2), "--json").stdout)[
        "changeId"
    ]
    run("label", "quiz", "model=wren")
    run("label", "qa/a", "benchmark=exam")
    assert "later label" in run("undo", first, "--dry-run", exit_code=1).output
    run("undo", first, "--scope", "all")
    assert results_files() == before


def test_a_reviewed_run_that_an_undo_leaves_keeps_its_name(run):
    first = json.loads(run("convert", table("logs/a/quiz.csv", 1), table("logs/b/quiz.csv", 2), "--json").stdout)[
        "changeId"
    ]
    run("annotate", open_results("eval-results").experiments["quiz/heron-b"].snapshots[0].rows[0].locator, "--tag", "x")
    run("undo", first, exit_code=1)
    assert passes() == {"quiz/heron-b": [2]}


@pytest.mark.parametrize("error", [OSError(5, "Input/output error"), SystemExit()], ids=["fails", "dies"])
def test_a_relabelling_that_stops_half_way_is_all_or_nothing(error, run, history, monkeypatch):
    def half(root, renames):
        monkeypatch.setattr(journal, "_rename", rename)
        rename(root, dict(list(renames.items())[:1]))
        raise error

    before, rename = results_files(), journal._rename
    monkeypatch.setattr(journal, "_rename", half)
    if isinstance(error, SystemExit):
        monkeypatch.setattr(journal.Journal, "_take_back", lambda *arguments: None)
    run("label", "quiz/heron", "model=wren", exit_code=int(isinstance(error, OSError)))
    run("convert", "logs")
    assert results_files() == before if isinstance(error, OSError) else passes() == {"quiz/wren": [2, 1]}


@pytest.mark.parametrize("carrier", ["qa/a", "other/b"])
@pytest.mark.parametrize("target", ["qa/a", "qa/a@2026-03-01"])
def test_a_carried_attempt_follows_its_original(carrier, target, run):
    with ResultsWriter("eval-results", PRODUCER) as writer:
        first = writer.new_snapshot(experiment_id="qa/a", agent="bot", started_at=day(1))
        locator = first.write_attempt({"id": "x", "verdict": "passed"}, events=[{"type": "thinking", "text": "So."}])
        second = writer.new_snapshot(experiment_id=carrier, agent="bot", started_at=day(2))
        second.write_attempt(
            {"id": "x", "verdict": "passed", "locator": locator, "artifactBase": first.artifact_base("x")}
        )
    before = results_files()
    run("label", target, "model=one")
    run("label", "qa/a-one", "model=two")
    assert [len(it.attempts[0].events()) for it in open_results("eval-results").snapshots] == [1, 1]
    run("undo", json.loads(run("history", "--json").stdout)[-1]["id"], "--scope", "all")
    assert results_files() == before


def test_a_record_without_a_locator_keeps_the_one_that_it_was_read_with(run):
    file = write_run("eval-results", "qa/a", {"x": "passed"}).path / "x/a0/result.json"
    file.write_text(json.dumps({"id": "x", "attempt": 0, "verdict": "passed"}))
    before = links()
    run("label", "qa/a", "model=wren", "date=2026-01-01")
    assert (list(passes()), links()) == (["qa/a-wren"], before)


def test_labels_last_through_a_copy_and_a_removed_run_stays_out_under_any_name(run, history):
    run("label", "quiz/heron~0", "engine=v2")
    run("copy", "--all", "-o", "copy")
    run("convert", "logs", "-o", "copy")
    assert passes("copy") == passes()
    run("remove", "quiz/heron-engine=v2")
    run("convert", "logs", "copy", "--label", "model=wren")
    assert passes() == {"quiz/wren": [1]}


@pytest.mark.parametrize(
    ("words", "code", "cause"),
    [
        (["engine"], 2, "NAME=VALUE"),
        (["step=last"], 2, "is no number"),
        (["engine="], 2, "needs a value"),
        (["a=1", "--unset", "a"], 2, "both set and unset"),
        (["--unset", "engin"], 1, "No such run has the label engin"),
        (["--unset", "benchmark"], 1, "Every run has a benchmark"),
    ],
)
def test_a_wrong_label(words, code, cause, run, history):
    assert cause in run("label", "quiz/heron", *words, exit_code=code).stderr


def test_the_writer_keeps_its_id_until_other_labels_come(run):
    for number, engine in enumerate(["v1", "v2", "v1", "v2"], 1):
        write_run("eval-results", "qa/a", {"x": "passed"}, started_at=day(number), labels={"engine": engine, "step": 5})
    found = {
        name: [each.labels["engine"] for each in it.snapshots]
        for name, it in open_results("eval-results").experiments.items()
    }
    assert found == {"qa/a": ["v1", "v1"], "qa/a-engine=v2": ["v2", "v2"]}
    with pytest.raises(EvalpressError, match="Give started_at"):
        write_run("eval-results", "qa/a", {}, labels={"date": "2026-03-01"})


def test_one_writer_gives_a_run_for_each_set_of_labels(tmp_path):
    with ResultsWriter(tmp_path, PRODUCER) as writer:
        runs = [
            writer.snapshot(experiment_id="qa/a", agent="bot", started_at=day(1), labels={"repeat": it})
            for it in (1, 2, 1)
        ]
        locators = {each.write_attempt({"id": "x", "verdict": "passed"}) for each in runs[:2]}
    assert (runs[0] is runs[2], len(locators), list(open_results(tmp_path).experiments)) == (True, 2, ["qa/a"])


def test_a_site_keeps_every_address_of_a_run_that_changes_its_benchmark_and_date(run, history):
    before = build_site("eval-results", "site").files
    run("label", "quiz/heron", "benchmark=exam", "date=2026-01-01")
    assert {name for name in before if not name.startswith("data/")} <= build_site("eval-results", "site").files
