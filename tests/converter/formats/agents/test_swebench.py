import json
import shutil

import pytest

from tests.converter.formats.agents.agent_runs import editing, save, story_of
from tests.converter.support import (
    FIXTURES,
    assertions_of,
    attempts_by_id,
    convert_and_open,
    copy_of,
    error_of,
    warnings_of,
)

REPORT = "acme__heron-1.5.try.1.json"
LOGS = "logs/run_evaluation/try.1/acme__heron-1.5"
SUBMISSION = "evaluation/lite/20260301_heron-agent"
FIXED, WRONG, UNAPPLIED, EMPTY, SLOW, UNTRIED = IDS = [f"acme__calc-{number}" for number in range(1, 7)]
VERDICTS = {FIXED: "passed", WRONG: "failed", UNAPPLIED: "errored", EMPTY: "failed", SLOW: "errored"}


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    return convert_and_open(FIXTURES / "swebench/run", tmp_path_factory.mktemp("root"))


@pytest.fixture
def run(tmp_path):
    return copy_of("swebench/run", tmp_path)


@pytest.fixture
def submission(tmp_path):
    return copy_of("swebench/leaderboard", tmp_path) / SUBMISSION


def verdicts_of(results):
    return {name: attempt.row.outcome for name, attempt in attempts_by_id(results).items()}


def keep_only(folder, *names):
    for path in folder.iterdir():
        if path.name not in names:
            shutil.rmtree(path) if path.is_dir() else path.unlink()


def test_a_runs_files_are_one_snapshot_that_knows_the_whole_data_set(results):
    (snapshot,) = results.snapshots
    assert verdicts_of(snapshot) == VERDICTS
    assert (snapshot.experiment_id, snapshot.agent) == ("calc-bench/acme-heron-1.5", "mini-swe-agent")
    assert snapshot.known_eval_ids == IDS
    assert snapshot.reported["resolved_rate"] == 1 / 6
    assert not warnings_of(results)


def test_an_unresolved_instance_has_its_task_commands_patch_and_failing_tests(results):
    attempt = attempts_by_id(results)[WRONG]
    story = story_of(attempt)
    assert story[:2] == [("system", "You fix bugs."), ("user", "add() subtracts.")]
    assert ("action.called", {"command": "echo 'return a - b'"}) in story
    assert attempt.diff()["evalpress"]["patch"].endswith("+return a * b\n")
    assertions = assertions_of(attempt)
    assert assertions["resolved"]["evidence"].endswith("FAILED t.py::test_add\nPASSED t.py::test_sub")
    assert assertions["FAIL_TO_PASS"]["evidence"] == "Failed:\nt.py::test_add"
    assert assertions["PASS_TO_PASS"]["passed"]
    assert (attempt.record["estimatedCostUSD"], attempt.record.get("usage")) == (2, None)


def test_the_logs_tell_why_an_instance_has_no_report(results):
    attempts = attempts_by_id(results)
    assert attempts[UNAPPLIED].record["error"] == "The patch did not apply.\nHunk #1 FAILED at 1."
    assert attempts[SLOW].record["error"].startswith("The tests timed out after 60 seconds.")
    assert assertions_of(attempts[EMPTY])["resolved"]["detail"] == "The patch is empty."


@pytest.mark.parametrize("kept", [[REPORT], [REPORT, "preds.json"], [REPORT, "logs"], ["logs", "preds.json"]], ids=str)
def test_a_part_of_the_files_gives_the_same_verdicts(kept, run, tmp_path):
    keep_only(run, *kept)
    (snapshot,) = convert_and_open(run, tmp_path / "root").snapshots
    assert (verdicts_of(snapshot), snapshot.model) == (VERDICTS, "acme/heron-1.5")


def test_logs_alone_do_not_know_of_empty_patches(run, tmp_path):
    verdicts = verdicts_of(convert_and_open(shutil.move(run / "logs", tmp_path / "alone"), tmp_path / "root"))
    assert verdicts == {name: verdict for name, verdict in VERDICTS.items() if name != EMPTY}


@pytest.mark.parametrize("shape", ["object", "list", "lines"])
def test_predictions_of_any_shape_are_ungraded_on_their_own(shape, run, tmp_path):
    predictions = json.loads((run / "preds.json").read_text())
    predictions[EMPTY]["model_patch"] = None
    predictions[FIXED]["model_patch"] = "\n" + predictions[FIXED]["model_patch"]
    rows = list(predictions.values())
    content = {"object": predictions, "list": rows, "lines": "\n".join(map(json.dumps, rows))}[shape]
    results = convert_and_open(save(tmp_path / "alone/a/predictions.json", content), tmp_path / "root")
    assert verdicts_of(results) == dict.fromkeys(VERDICTS, "ungraded")
    assert attempts_by_id(results)[FIXED].diff()["evalpress"]["patch"].startswith("diff --git")
    assert attempts_by_id(results)[EMPTY].diff() is None


def test_a_renamed_report_still_finds_its_logs_and_predictions(run, tmp_path):
    (run / REPORT).rename(run / "final.json")
    (snapshot,) = convert_and_open(run, tmp_path / "root").snapshots
    assert verdicts_of(snapshot) == VERDICTS
    assert "Hunk #1 FAILED" in attempts_by_id(snapshot)[UNAPPLIED].record["error"]


def test_predictions_that_were_cut_short_still_belong_to_their_run(run, tmp_path):
    with editing(run / "preds.json") as predictions:
        del predictions[SLOW], predictions[EMPTY]
    (snapshot,) = convert_and_open(run, tmp_path / "root").snapshots
    assert verdicts_of(snapshot) == VERDICTS
    assert attempts_by_id(snapshot)[SLOW].diff()["evalpress"]["patch"].endswith("+hang()\n")


def test_another_runs_predictions_are_not_given_this_runs_verdicts(run, tmp_path):
    with editing(run / "preds.json") as predictions:
        predictions[FIXED]["model_patch"] = predictions[WRONG]["model_patch"]
    snapshots = convert_and_open(run, tmp_path / "root").snapshots
    graded, other = sorted(snapshots, key=lambda snapshot: not snapshot.reported)
    assert attempts_by_id(graded)[FIXED].diff()["evalpress"]["patch"].endswith("+return a + b\n")
    assert set(verdicts_of(other).values()) == {"ungraded"}


def test_an_empty_instance_report_is_an_error_though_it_counts_as_completed(run, tmp_path):
    save(run / LOGS / WRONG / "report.json", "")
    with editing(run / REPORT) as report:
        report.update(unresolved_ids=[], unresolved_instances=0, error_ids=[WRONG, UNAPPLIED, SLOW], error_instances=3)
    attempt = attempts_by_id(convert_and_open(run, tmp_path / "root"))[WRONG]
    assert attempt.record["error"] == "The harness wrote no readable report."


def test_counts_that_disagree_with_their_lists_get_a_warning(run, tmp_path):
    with editing(run / REPORT) as report:
        report["error_ids"].pop()
    warnings = warnings_of(convert_and_open(run, tmp_path / "root"))
    assert "its error_instances is 2, but its error_ids has 1" in warnings[0]


def test_a_list_that_is_text_is_refused(run, tmp_path):
    with editing(run / REPORT) as report:
        report["resolved_ids"] = FIXED
    assert f'{REPORT}: its "resolved_ids" is not a list' in error_of(run, tmp_path / "root")


def test_a_trajectory_of_swe_agent(run, tmp_path):
    shutil.rmtree(run / FIXED)
    history = [
        {"role": "user", "content": "A demonstration.", "is_demo": True},
        {"role": "user", "content": "add() subtracts."},
        {"role": "assistant", "content": "Look.", "action": "open calc.py"},
    ]
    stats = {"instance_cost": 0.5, "total_cost": 9, "tokens_sent": 100, "tokens_received": 10, "api_calls": 1}
    steps = [{"thought": "Look.", "action": "open calc.py", "observation": "return a - b"}]
    save(run / f"{FIXED}.traj", {"trajectory": steps, "history": history, "info": {"model_stats": stats}})
    attempt = attempts_by_id(convert_and_open(run, tmp_path / "root"))[FIXED]
    assert story_of(attempt)[:4] == [
        ("user", "add() subtracts."),
        ("assistant", "Look."),
        ("action.called", {"command": "open calc.py"}),
        ("action.result", "return a - b"),
    ]
    assert attempt.record["usage"] == {"inputTokens": 100, "outputTokens": 10, "requests": 1, "costUSD": 0.5}


def test_a_bare_list_of_messages_has_its_commands_in_code_blocks(run, tmp_path):
    texts = [("user", "Fix it."), ("assistant", "```bash\nls nowhere\n```"), ("user", "<returncode>2</returncode>")]
    save(run / FIXED / f"{FIXED}.traj.json", [{"role": role, "content": text} for role, text in texts])
    called, result = attempts_by_id(convert_and_open(run, tmp_path / "root"))[FIXED].events()[2:4]
    assert (called["input"], result["status"]) == ({"command": "ls nowhere"}, "failed")


def test_a_leaderboard_folder_takes_its_unresolved_instances_from_the_predictions(submission, tmp_path):
    (snapshot,) = convert_and_open(submission, tmp_path / "root").snapshots
    assert verdicts_of(snapshot) == VERDICTS | {UNAPPLIED: "failed"}
    assert (snapshot.experiment_id, snapshot.model) == ("swe-bench-lite/heron-agent", "heron-1.5")
    assert (snapshot.started_at, sorted(snapshot.known_eval_ids)) == ("2026-03-01T00:00:00.000Z", IDS)


def test_a_leaderboards_resolved_list_alone_is_not_a_perfect_score(submission, tmp_path):
    (submission / "all_preds.jsonl").unlink()
    results = convert_and_open(submission, tmp_path / "root")
    assert (verdicts_of(results), results.snapshots[0].reported["resolved_instances"]) == ({}, 1)
    assert "--known-evals" in warnings_of(results)[0]
    verdicts = verdicts_of(convert_and_open(submission, tmp_path / "root", known_evals=IDS))
    assert verdicts == dict.fromkeys(IDS, "failed") | {FIXED: "passed", SLOW: "errored"}


def test_a_leaderboards_details_by_instance(submission, tmp_path):
    keep_only(submission, "metadata.yaml")
    details = {name: {"resolved": name == FIXED, "cost": 0.25, "api_calls": 4} for name in (FIXED, WRONG)}
    save(submission / "per_instance_details.json", details)
    results = convert_and_open(submission, tmp_path / "root")
    assert verdicts_of(results) == {FIXED: "passed", WRONG: "failed"}
    assert attempts_by_id(results)[WRONG].record["estimatedCostUSD"] == 0.25


def test_a_damaged_leaderboard_result_is_an_error_and_not_an_ungraded_run(submission, tmp_path):
    save(submission / "results/results.json", '{"no_generation": ["acme')
    assert "results/results.json" in error_of(submission, tmp_path / "root")


def test_leaderboards_metadata_may_end_in_yml(tmp_path):
    folder = tmp_path / SUBMISSION
    save(folder / "results/results.json", {"generated": [FIXED, WRONG], "resolved": [FIXED]})
    save(folder / "metadata.yml", "name: Heron Agent\ntags:\n  model: [heron-2]\n")
    (snapshot,) = convert_and_open(folder, tmp_path / "root").snapshots
    assert (snapshot.agent, snapshot.model) == ("Heron Agent", "heron-2")


def test_swe_agents_results_are_one_run_with_the_predictions_beside_them(tmp_path):
    (folder := tmp_path / "run").mkdir()
    predictions = [{"instance_id": each, "model_name_or_path": "heron", "model_patch": "+x\n"} for each in IDS[:2]]
    (folder / "all_preds.jsonl").write_text("\n".join(map(json.dumps, predictions)))
    save(folder / "results.json", {"no_generation": [], "generated": IDS[:2], "applied": IDS[:2], "resolved": [FIXED]})
    results = convert_and_open(folder, tmp_path / "root")
    assert (len(results.snapshots), verdicts_of(results)) == (1, {FIXED: "passed", WRONG: "failed"})
