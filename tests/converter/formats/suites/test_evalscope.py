import json

from tests.converter.formats.benchmarks.benchmark_runs import editing, outcomes, transcript, write
from tests.converter.formats.suites.suite_runs import changed, flags_by_experiment, totals
from tests.converter.support import (
    FIXTURES,
    all_text,
    attempts_by_id,
    convert_and_open,
    copy_of,
    warnings_of,
)

RUN = "evalscope/20260301_080000"


def test_repeats_are_attempts_judged_by_the_main_score_and_joined_by_index(tmp_path):
    results = convert_and_open(FIXTURES / RUN, tmp_path)
    assert [(row.id, row.attempt, row.outcome, row.input_tokens) for row in results.snapshots[0].rows] == [
        ("bird_quiz/long_legs/0", 0, "passed", 15),
        ("bird_quiz/long_legs/0", 1, "passed", 16),
        ("bird_quiz/long_legs/1", 0, "failed", 17),
        ("bird_quiz/long_legs/1", 1, "passed", 18),
    ]
    assert totals(results) == {("bird_quiz", "accuracy"): (0.75, None, 4, "higher")}
    attempt = attempts_by_id(results)["bird_quiz/long_legs/1"]
    assert transcript(attempt) == [("user", "Is bird 1 a wader?"), ("assistant", "ANSWER: B")]
    assert (attempt.extras["target"], attempt.extras["answer"], attempt.extras["metadata"]["level"]) == (
        "A",
        "B",
        "easy",
    )


def test_shots_and_arguments_give_other_experiments(tmp_path):
    changes = [("", ""), ("few_shot_num: 0", "few_shot_num: 4"), ("north", "south"), ("heron-1", "heron-1-2026-02-01")]
    inputs = [changed(RUN, tmp_path / str(at), ("_08", f"_1{at}"), change) for at, change in enumerate(changes)]
    flags = flags_by_experiment(inputs, tmp_path)
    assert len(flags) == 4
    assert flags["evalscope/heron-1-4shot"]["bird_quiz/few_shot_num"] == 4


def test_unreviewed_predictions_are_ungraded(tmp_path):
    run = copy_of(RUN, tmp_path)
    with editing(run / "reviews/heron-1/bird_quiz_long_legs.jsonl") as rows:
        del rows[0]
    assert outcomes(convert_and_open(run, tmp_path / "root"))["bird_quiz/long_legs/1", 1] == "ungraded"


def test_failed_requests_give_a_warning(tmp_path):
    run = changed(RUN, tmp_path, ('"schema_version": 2', '"execution_summary": {"errored": 2}'))
    assert "2 requests of bird_quiz failed" in warnings_of(convert_and_open(run, tmp_path / "root"))[0]


def test_old_layout_has_the_cases_id_and_no_key(tmp_path):
    choice = {"message": {"role": "assistant", "content": "B"}, "review": {"gold": "A", "pred": "B", "result": False}}
    row = {"id": "chat-1", "model": "heron-1", "created": 1772352000, "choices": [choice], "reviewed": True}
    row |= {"subset_name": "a", "raw_input": {"id": "q7"}, "origin_prompt": {"data": ["Which?"]}}
    file = write(tmp_path / "quiz_a.jsonl", [row | {"model_spec": {"api_key": "made-up-key"}}])
    results = convert_and_open(file, tmp_path / "root")
    assert outcomes(results) == {("quiz_a/q7", 0): "failed"}
    assert transcript(next(results.attempts())) == [("user", "Which?"), ("assistant", "B")]
    assert "made-up-key" not in all_text(tmp_path / "root")


def test_an_input_that_leaves_out_cached_tokens_keeps_its_size(tmp_path):
    run = changed(RUN, tmp_path, ('"input_tokens": 20,', '"input_tokens": 20, "total_tokens": 28,'))
    assert [row.input_tokens for row in convert_and_open(run, tmp_path / "root").snapshots[0].rows] == [20, 16, 17, 18]


def add_data_set(run, *scores):
    rows = [{"index": at, "sample_score": {"score": score, "group_id": at}} for at, score in enumerate(scores)]
    (run / "reviews/heron-1/essays.jsonl").write_text("\n".join(map(json.dumps, rows)))


def test_a_data_sets_fractions_ungrade_only_its_own_rows(tmp_path):
    add_data_set(run := copy_of(RUN, tmp_path), {"value": {"accuracy": 0.7}}, {"value": {"accuracy": 1}})
    results = convert_and_open(run, tmp_path / "root")
    assert [row.outcome for row in results.snapshots[0].rows] == [
        "passed",
        "passed",
        "failed",
        "passed",
        *["ungraded"] * 2,
    ]


def test_a_judge_that_failed_gives_an_error(tmp_path):
    failure = {"value": {}, "status": "transport_error", "judge_summary": {"error": "no reply"}}
    add_data_set(run := copy_of(RUN, tmp_path), failure)
    row = attempts_by_id(convert_and_open(run, tmp_path / "root"))["essays/0"].row
    assert (row.outcome, row.reason) == ("errored", "It could not be scored (transport_error): no reply")
