import json
import math
import struct
import zipfile

import pytest
import zstandard

from tests.converter.formats.benchmarks.benchmark_runs import outcomes, read, reason, transcript, write
from tests.converter.support import (
    FIXTURES,
    all_text,
    assertions_of,
    attempts_by_id,
    convert_and_open,
    error_of,
    warnings_of,
)

LOGS = FIXTURES / "inspect"
PEAK = "地図/peak 2"
THOUGHT = (
    "The atlas has an entry for this, so I read it twice and compare it with the question before I give my answer."
)


@pytest.fixture(scope="module")
def geography(tmp_path_factory):
    return convert_and_open(LOGS / "geography.eval", tmp_path_factory.mktemp("root"))


@pytest.fixture
def log():
    """Of two samples: `1` is right, and `PEAK` wrong."""
    return read(LOGS / "places.json")


@pytest.fixture
def converted(tmp_path):
    return lambda log, **options: convert_and_open(write(tmp_path / "log.json", log), tmp_path / "root", **options)


def members(file):
    data = file.read_bytes()
    with zipfile.ZipFile(file) as archive:
        for entry in archive.infolist():
            start = entry.header_offset + 30 + sum(struct.unpack_from("<26xHH", data, entry.header_offset))
            yield entry.filename, zstandard.decompress(data[start : start + entry.compress_size], entry.file_size)


def deflated(file, entries):
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in entries:
            archive.writestr(name, data)
    return file


def content_of(results):
    return {each.locator: (each.record, each.events(), each.trace()) for each in results.attempts()}


def test_run_has_its_identity_times_and_totals(geography):
    (snapshot,) = geography.snapshots
    header = json.loads(dict(members(LOGS / "geography.eval"))["header.json"])
    assert snapshot.experiment_id == "geography/mockllm-heron-level=hard"
    assert snapshot.record["model"] == "mockllm/heron"
    assert snapshot.record["startedAt"][:19] == header["stats"]["started_at"][:19]
    assert snapshot.record["completedAt"][:19] == header["stats"]["completed_at"][:19]
    assert snapshot.record["experiment"]["runs"] == 2
    assert snapshot.known_eval_ids == ["1", PEAK, "flag", "delegate", "broken"]
    assert next(iter(snapshot.reported.items())) == ("match/accuracy (mean)", 0.8)
    assert snapshot.reported["style.words/mean (max)"] == 12
    assert not warnings_of(geography)


def test_epochs_are_attempts(geography):
    passed = {(name, epoch): "passed" for name in ("1", "flag", "delegate", "broken") for epoch in (0, 1)}
    assert outcomes(geography) == passed | {("broken", 1): "errored", (PEAK, 0): "failed", (PEAK, 1): "failed"}


def test_every_score_is_kept_with_its_reason(geography):
    attempt = attempts_by_id(geography)[PEAK]
    scores = {name: each["score"] for name, each in assertions_of(attempt).items()}
    assert scores == {"match": 0, "style.polite": 1, "style.clarity": 0.75, "model_graded_qa": 0.5}
    assert attempt.extras["scores"] == {"style.words": {"value": 12}}
    assert reason(attempt) == 'Incorrect. Answered "Binn"; expected "Korr".'
    assert "gives no source" in assertions_of(attempt)["model_graded_qa"]["detail"]
    assert (attempt.extras["target"], attempt.extras["answer"]) == ("Korr", "Binn")
    assert attempt.extras["metadata"] == {"land": "made up"}


def test_metric_option_picks_another_scorer(tmp_path):
    results = convert_and_open(LOGS / "geography.eval", tmp_path, metric="model_graded_qa", pass_threshold=0.5)
    assert {key for key, outcome in outcomes(results).items() if outcome != "passed"} == {("broken", 1)}


def test_transcript_has_prompts_tools_reasoning_and_the_grader(geography):
    attempt = attempts_by_id(geography)[PEAK]
    *own, grader_prompt, grader = transcript(attempt)
    assert own == [
        ("system", "Answer in one word."),
        ("user", "Which peak is highest in Tessaly?"),
        ("assistant", "tool call for tool atlas"),
        ("action.called", "atlas"),
        ("action.result", "That page is torn out."),
        ("thinking", THOUGHT),
        ("assistant", "Binn"),
    ]
    assert attempt.events()[4]["status"] == "failed"
    assert grader_prompt[0] == "grader's prompt (model_graded_qa)"
    assert "Korr" in grader_prompt[1]
    assert grader == ("grader (model_graded_qa)", "It names a place, but gives no source.\nGRADE: P")


def test_images_and_long_texts_come_out_of_the_attachments(geography):
    events = attempts_by_id(geography)["flag"].events()
    shown = [(event["type"], image[:22]) for event in events for image in event.get("evalpress", {}).get("images", ())]
    assert shown == [("message", "data:image/gif;base64,"), ("action.result", "data:image/gif;base64,")]
    assert "attachment://" not in json.dumps(list(content_of(geography).values()))


def test_subagents_messages_lie_inside_the_call(geography):
    events = attempts_by_id(geography)["delegate"].events()
    (call,) = (event["callId"] for event in events if event["type"] == "action.called")
    inside = [event["text"] for event in events if event.get("evalpress", {}).get("parentCallId") == call]
    assert inside == ["Scout: Which lake lies in Ombria?", "The scout saw lake Sull."]


def test_handoff_repeats_no_history_and_a_side_call_is_kept(tmp_path):
    (attempt,) = convert_and_open(LOGS / "relay.eval", tmp_path).attempts()
    said = transcript(attempt)
    assert said.count(("user", "Which river runs through Veldmark?")) == 1
    assert said.count(("action.called", "transfer_to_scout")) == 1
    # The scout, the model, its critic and the model again all say the same.
    assert said.count(("assistant", "Orra")) == attempt.record["usage"]["requests"] - 1 == 4


@pytest.mark.parametrize("name", ["version-0.3.17.json", "version-0.3.70.eval"])
def test_logs_of_early_versions(name, tmp_path):
    results = convert_and_open(LOGS / name, tmp_path)
    assert outcomes(results) == {("1", 0): "passed", ("1", 1): "passed", ("2", 0): "failed", ("2", 1): "failed"}
    assert results.snapshots[0].reported["includes/accuracy"] == 0.5
    reply = "Default output from mockllm/model"
    assert transcript(attempts_by_id(results)["2"]) == [
        ("system", "Be brief."),
        ("user", "Name a lake."),
        ("assistant", reply),
    ]


def test_spans_form_one_tree(geography):
    spans = attempts_by_id(geography)[PEAK].trace()
    by_id = {span["spanId"]: span for span in spans}
    assert [span["name"] for span in spans if span.get("parentSpanId") not in by_id] == ["sample"]
    assert [(span["name"], span["status"]) for span in spans if span["kind"] == "tool"] == [("atlas", "error")]
    calls = [span for span in spans if span["kind"] == "model"]
    assert [by_id[call["parentSpanId"]]["name"] for call in calls] == ["generate", "generate", "model_graded_qa"]
    assert all(spans[0]["startMs"] <= span["startMs"] <= span["endMs"] <= spans[0]["endMs"] for span in spans)


def test_tokens_add_up_to_the_logs_total(geography):
    usages = [attempt.record["usage"] for attempt in geography.attempts()]
    assert usages[0] == {"inputTokens": 90, "outputTokens": 15, "cacheReadTokens": 30, "requests": 3}
    total = sum(count for usage in usages for name, count in usage.items() if name != "requests")
    assert total == geography.snapshots[0].reported["total_tokens"]


def test_errored_sample_keeps_its_traceback_and_what_came_before(geography):
    (attempt,) = (each for each in geography.attempts() if each.verdict == "errored")
    assert attempt.record["error"] == "RuntimeError('the made-up backend is down')"
    answer, (kind, traceback) = transcript(attempt)[-2:]
    assert (answer, kind) == (("assistant", "Hale"), "error")
    assert traceback.startswith("Traceback")


def test_killed_run_keeps_its_finished_samples_and_has_no_end(tmp_path):
    results = convert_and_open(LOGS / "killed.eval", tmp_path)
    assert outcomes(results) == {("1", 0): "passed", ("flag", 0): "passed", (PEAK, 0): "failed"}
    assert "completedAt" not in results.snapshots[0].record
    assert len(results.snapshots[0].known_eval_ids) == 5


def test_chunked_log_gives_the_same_attempts(geography, tmp_path):
    assert content_of(convert_and_open(LOGS / "chunked.eval", tmp_path)) == content_of(geography)


def test_renamed_deflate_log_gives_the_same_attempts(geography, tmp_path):
    file = deflated(tmp_path / "renamed.zip", members(LOGS / "geography.eval"))
    assert content_of(convert_and_open(file, tmp_path / "root")) == content_of(geography)


@pytest.mark.filterwarnings("ignore:Duplicate name")
def test_sample_that_was_logged_again_counts_once(tmp_path):
    entries = dict(members(LOGS / "killed.eval"))
    again = json.loads(entries["samples/1_epoch_1.json"]) | {"scores": {"match": {"value": "I"}}}
    file = deflated(tmp_path / "log.eval", [*entries.items(), ("samples/1_epoch_1.json", json.dumps(again))])
    results = convert_and_open(file, tmp_path / "root")
    assert outcomes(results) == {("1", 0): "failed", ("flag", 0): "passed", (PEAK, 0): "failed"}


def test_finished_log_replaces_its_unfinished_self(geography, tmp_path):
    early = [(name, data) for name, data in members(LOGS / "geography.eval") if "start" in name or "epoch_1" in name]
    before = content_of(convert_and_open(deflated(tmp_path / "log.eval", early), tmp_path / "root"))
    results = convert_and_open(LOGS / "geography.eval", tmp_path / "root")
    assert len(before) == 5
    assert before.keys() < content_of(results).keys()
    assert len(results.snapshots) == 1
    assert outcomes(results) == outcomes(geography)


def test_damaged_member_is_named(tmp_path):
    data = bytearray((LOGS / "killed.eval").read_bytes())
    data[data.index(b"samples/flag_epoch_1.json") + 400] ^= 0xFF
    (tmp_path / "log.eval").write_bytes(data)
    assert "its member samples/flag_epoch_1.json is damaged" in error_of(tmp_path / "log.eval", tmp_path / "root")


@pytest.mark.parametrize(
    ("value", "outcome"),
    [
        *((value, "passed") for value in ("C", True, 1, 1.0, "1", "Yes", "TRUE")),
        *((value, "failed") for value in ("I", "N", "P", False, 0, 0.5, "0.0", "no")),
        *((value, "ungraded") for value in (math.nan, None, "unsure")),
    ],
)
def test_score_values(log, converted, value, outcome):
    log["samples"][0]["scores"]["match"]["value"] = value
    assert outcomes(converted(log)) == {("1", 0): outcome, (PEAK, 0): "failed"}


@pytest.mark.parametrize(("scorer", "values"), [("f1", (1, 0)), ("rating", (1, 4)), ("fluency", (1, 0.3))])
def test_a_score_that_is_not_right_or_wrong_gives_no_verdict(log, converted, scorer, values):
    log["results"] = None
    for sample, value in zip(log["samples"], values, strict=True):
        sample["scores"] = {scorer: {"value": value}}
    assert set(outcomes(converted(log)).values()) == {"ungraded"}


def test_headline_decides_even_if_it_is_not_the_first_scorer(log, converted):
    log["results"]["scores"].append({"name": "judge", "scorer": "judge", "metrics": {"accuracy": {"value": 1.0}}})
    log["results"]["headline"] = {"scorer": "judge", "metric": "accuracy"}
    for sample in log["samples"]:
        sample["scores"]["judge"] = {"value": "C"}
    results = converted(log)
    assert set(outcomes(results).values()) == {"passed"}
    assert next(iter(results.snapshots[0].reported)) == "judge/accuracy"


@pytest.mark.parametrize(("total", "uncached"), [(105, 60), (145, 100)])
def test_cache_reads_never_count_as_input(log, converted, total, uncached):
    usage = {"input_tokens": 100, "output_tokens": 5, "input_tokens_cache_read": 40, "total_tokens": total}
    log["samples"][0] |= {"model_usage": {"heron": usage}, "role_usage": {"grader": usage}}
    assert attempts_by_id(converted(log))["1"].record["usage"]["inputTokens"] == uncached


def test_cost_is_kept_only_if_every_model_has_one(log, converted):
    priced, unpriced = {"input_tokens": 9, "output_tokens": 1, "total_cost": 0.25}, {"input_tokens": 1}
    log["samples"][0]["model_usage"] = {"heron": priced, "judge": priced}
    log["samples"][1]["model_usage"] = {"heron": priced, "judge": unpriced}
    attempts = attempts_by_id(converted(log))
    assert [attempts[name].record["usage"].get("costUSD") for name in ("1", PEAK)] == [0.5, None]


def test_limit_and_retries_are_told_but_do_not_decide(log, converted):
    log["samples"][0] |= {"limit": {"type": "token", "limit": 2e6}, "error_retries": [{"message": "Timeout"}]}
    attempt = attempts_by_id(converted(log))["1"]
    assert attempt.verdict == "passed"
    assert reason(attempt).endswith("The sample stopped at its token limit of 2,000,000.")
    assert transcript(attempt)[0] == ("error", "An earlier try failed, and the sample was run again: Timeout")


def test_limit_is_told_before_the_grading(tmp_path):
    entries = dict(members(LOGS / "geography.eval"))
    name = "samples/1_epoch_1.json"
    entries[name] = json.dumps(json.loads(entries[name]) | {"limit": {"type": "message", "limit": 5}})
    attempt = attempts_by_id(convert_and_open(deflated(tmp_path / "log.eval", entries.items()), tmp_path / "root"))["1"]
    assert transcript(attempt)[-4:-2] == [
        ("assistant", "Orra"),
        ("error", "The sample stopped at its message limit of 5."),
    ]


def test_log_without_samples_keeps_its_totals(log, converted):
    del log["samples"]
    results = converted(log)
    assert results.snapshots[0].reported["match/accuracy"] == 0.5
    assert warnings_of(results) == ["it holds the totals of 2 samples, but the samples were not logged."]


def test_limited_run_knows_the_size_of_its_dataset(log, converted):
    (snapshot,) = converted(log).snapshots
    assert (snapshot.known_eval_ids, snapshot.known_eval_count) == (["1", PEAK], 5)


def test_oldest_layout(log, converted):
    log["results"] = {"scorer": {"name": "includes"}, "metrics": {"accuracy": {"value": 1.0}}}
    steps = [
        {
            "event": "step",
            "action": action,
            "type": "solver",
            "name": "generate",
            "timestamp": f"2024-06-01T10:00:0{at}",
        }
        for action, at in (("begin", 0), ("end", 2))
    ]
    log["samples"] = [
        {
            "id": 7,
            "input": "Which river?",
            "messages": [{"role": "user", "content": "Which river?"}, {"role": "assistant", "content": "tc://a"}],
            "output": {"usage": {"input_tokens": 4, "output_tokens": 2}},
            "score": {"value": "C"},
            "transcript": {"events": steps, "content": {"a": "tc://b", "b": "resolved twice"}},
        }
    ]
    results = converted(log)
    attempt = attempts_by_id(results)["7"]
    assert (attempt.verdict, list(assertions_of(attempt)), attempt.record["durationMs"]) == (
        "passed",
        ["includes"],
        2000,
    )
    assert transcript(attempt) == [("user", "Which river?"), ("assistant", "tc://b")]
    assert [span["name"] for span in attempt.trace()] == ["sample", "generate"]
    assert attempt.record["usage"] == {"inputTokens": 4, "outputTokens": 2}
    assert results.snapshots[0].reported["includes/accuracy"] == 1


def test_keys_and_provider_settings_stay_out(log, converted, tmp_path):
    secret = {"api_key": "made-up-password"}
    log["eval"] |= {"model_args": secret, "task_args": secret | {"shots": 5}, "task_args_passed": secret | {"shots": 5}}
    assert converted(log).snapshots[0].experiment_id == "places/mockllm-heron-shots=5"
    assert "made-up-password" not in all_text(tmp_path / "root")


def as_of_vitals(log, day, solver="generate"):
    log["eval"].pop("eval_id", None)
    log["eval"] |= {"task_id": "0123456789abcdef012345", "run_id": f"run{day}", "created": f"2026-03-0{day}T08:00:00Z"}
    log["eval"]["dataset"] |= {"sample_ids": [7, 8], "samples": 2}
    log |= {"stats": {}, "plan": {"steps": [{"solver": solver}]}}
    return log


def test_runs_of_vitals_share_a_task_id_and_list_positions(log, tmp_path):
    (tmp_path / "logs").mkdir()
    for day, solver in enumerate(["generate", "generate(chat)", "with_notes"], 1):
        write(tmp_path / f"logs/{day}.json", as_of_vitals(log, day, solver))
    results = convert_and_open(tmp_path / "logs", tmp_path / "root")
    assert [len(each.snapshots) for each in results.experiments.values()] == [2, 1]
    assert {each.known_evals for each in results.current().experiments.values()} == {2}


def test_a_tool_result_needs_no_role(log, converted):
    call = {"role": "assistant", "content": "", "tool_calls": [{"id": "c", "function": "atlas", "arguments": {}}]}
    log["samples"][0] |= {"events": [], "messages": [call, {"tool_call_id": "c", "content": "Found."}]}
    events = attempts_by_id(converted(log))["1"].events()
    assert [each["output"] for each in events if each["type"] == "action.result"] == ["Found."]


def totals_with(log, converted, **total):
    log["results"] = {"scores": [{"name": "match", "scorer": "match", **total}]}
    return {
        each["measure"]: (each["value"], each.get("stderr")) for each in converted(log).snapshots[0].extras["totals"]
    }


@pytest.mark.parametrize(("reducer", "name"), [("mean", "match/accuracy"), ("pass_at_5", "match/accuracy (pass_at_5)")])
def test_a_single_reducer_names_its_measure(log, converted, reducer, name):
    metrics = {"accuracy": {"value": 0.5}, "stderr": {"value": 0.1}}
    assert totals_with(log, converted, reducer=reducer, metrics=metrics) == {name: (0.5, 0.1)}


@pytest.mark.parametrize("declared", [[], ["accuracy", "stderr"], ["stderr", "accuracy"]])
def test_grouped_errors_belong_to_their_measures(log, converted, declared):
    log["eval"]["metrics"] = [{"name": "inspect_ai/grouped", "options": {"metric": name}} for name in declared]
    values = [0.1, 0.5] if declared[:1] == ["stderr"] else [0.5, 0.1]
    metrics = {key: {"name": "alps", "value": value} for key, value in zip(["alps", "alps2"], values, strict=True)}
    assert totals_with(log, converted, metrics=metrics) == {"match/alps": (0.5, 0.1)}


def test_an_intervals_ends_are_no_measures(log, converted):
    metrics = {name: {"value": value} for name, value in {"mean": 0.5, "lower": 0.304, "upper": 0.696}.items()}
    assert totals_with(log, converted, metrics=metrics) == {"match/mean": (0.5, pytest.approx(0.1, abs=1e-4))}


def test_equal_means_have_a_wide_interval(log, converted):
    one = log["samples"][0]
    grades = [(name, epoch, {"match": {"value": "CI"[epoch - 1]}}) for name in "ab" for epoch in (1, 2)]
    log["samples"] = [{**one, "id": name, "epoch": epoch, "scores": scores} for name, epoch, scores in grades]
    (experiment,) = converted(log).current().experiments.values()
    assert experiment.figures.pass_rate.high - experiment.figures.pass_rate.low > 0.7


@pytest.mark.parametrize("is_finished", [True, False])
def test_clustered_samples_get_inspects_own_error(log, converted, is_finished):
    """Inspect 0.3.298 gave this error for these grades."""
    sample, log["samples"] = log["samples"][0], []
    for passage, question in ((passage, question) for passage in range(12) for question in range(5)):
        is_right = (passage % 3 and question != 4) or (passage == 3 and question < 2)
        own = {"id": f"{passage}-{question}", "metadata": {"passage": passage}}
        log["samples"].append(sample | own | {"scores": {"match": {"value": "C" if is_right else "I"}}})
    if is_finished:
        log["results"]["scores"][0]["metrics"]["stderr"]["params"] = {"cluster": "passage"}
    else:
        log["eval"]["scorers"][0]["metrics"][1]["options"], log["results"] = {"cluster": "passage"}, None
    (experiment,) = converted(log).current().experiments.values()
    assert experiment.measures.find(experiment.group, "pass_rate").stderr == pytest.approx(0.10396191999035422)
