from tests.converter.formats.benchmarks.benchmark_runs import editing, transcript
from tests.converter.support import (
    FIXTURES,
    attempts_by_id,
    convert_and_open,
    copy_of,
)

SINGLE = "mt-bench/mt_bench/model_judgment/lark-3_single.jsonl"


def attempts_of(results, model):
    return attempts_by_id(next(each for each in results.snapshots if each.experiment_id.endswith(model)))


def test_a_judges_error_is_in_no_mean_and_makes_no_pass_rate(tmp_path):
    results = convert_and_open(FIXTURES / SINGLE, tmp_path)
    assert [each.row.outcome for each in attempts_of(results, "heron-1").values()] == ["ungraded"] * 3 + ["errored"]
    measures = results.current().experiments["mt-bench/heron-1"].measures.all
    found = {(each.name, each.source): each.value for each in measures}
    assert (found["score", "attempts"], found["score", "reported"], found["turn_2", "reported"]) == (8, 8, 7)
    assert ("pass_rate", "attempts") not in found
    assert {each.row.outcome for each in attempts_of(results, "wren-2").values()} == {"ungraded"}


def test_transcript_is_the_conversation_that_was_judged(tmp_path):
    attempt = attempts_of(convert_and_open(FIXTURES / SINGLE, tmp_path / "whole"), "heron-1")["1-turn-2"]
    assert [text for _, text in transcript(attempt)] == [
        "Ask 1.",
        "heron-1 on 1.",
        "Ask 1 again.",
        "heron-1 on 1 again.",
    ]
    assert attempt.extras["metadata"] == {"category": "writing", "turn": 2}

    folder = copy_of("mt-bench/mt_bench", tmp_path)
    with editing(folder / "model_answer/heron-1.jsonl") as answers:
        answers[0]["choices"][0]["turns"][0] = "A later answer."
    results = convert_and_open(folder / "model_judgment/lark-3_single.jsonl", tmp_path / "stale")
    assert [who for who, _ in transcript(attempts_of(results, "heron-1")["1-turn-2"])] == ["judge's prompt"]


def test_a_pair_is_won_only_in_both_orders(tmp_path):
    results = convert_and_open(FIXTURES / SINGLE.replace("single", "pair"), tmp_path)
    for model, opponent, first in ("heron-1", "wren-2", "win"), ("wren-2", "heron-1", "loss"):
        found = [(each.extras["opponent"], each.extras.get("contest")) for each in attempts_of(results, model).values()]
        assert found == [(opponent, first), (opponent, "tie"), (opponent, None)]
