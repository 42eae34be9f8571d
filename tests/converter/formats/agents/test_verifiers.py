from tests.converter.formats.benchmarks.benchmark_runs import outcomes, read, reason, transcript, write
from tests.converter.formats.suites.suite_runs import totals
from tests.converter.support import FIXTURES, attempts_by_id, convert_and_open


def test_evals_follow_the_prompts_where_ids_repeat(tmp_path):
    results = convert_and_open(FIXTURES / "verifiers/ponds", tmp_path)
    assert list(results.experiments) == ["ponds/acme-heron-1"]
    assert "model" not in results.snapshots[0].experiment["flags"]
    by_pond = sorted((name.split("-")[6], outcome) for (name, _), outcome in outcomes(results).items())
    assert by_pond == [("east", "failed"), ("east", "passed"), ("west", "passed"), ("west", "passed")]
    east, west = (attempt for _, attempt in sorted(attempts_by_id(results).items()))
    assert reason(east) == 'count_reward gave 0. The reply ends with "I count 9". Expected "7".'
    assert [text for _, text in transcript(west)][1:] == ["count", "4", "4"]
    assert totals(results)["ponds", "reward"][0] == 0.75


def test_graded_rewards_have_no_verdicts_whatever_their_metrics(tmp_path):
    results = convert_and_open(FIXTURES / "verifiers/riddles", tmp_path)
    assert outcomes(results) == {("0", 0): "ungraded", ("1", 0): "ungraded", ("2", 0): "errored"}
    row = attempts_by_id(results)["0"].row
    assert (row.duration_ms, row.tokens, row.scores[-1][:2]) == (1500, 13, ("reward", 1.75))
    assert results.snapshots[0].experiment["flags"]["level"] == "hard"
    assert totals(results)["riddles", "pass@1"][0] == 2 / 3


def test_rows_alone_are_named_by_their_path(tmp_path):
    (folder := tmp_path / "ponds--acme--wren-2/0a1b").mkdir(parents=True)
    write(folder / "results.jsonl", read(FIXTURES / "verifiers/ponds/results.jsonl"))
    assert list(convert_and_open(folder, tmp_path / "root").experiments) == ["ponds/acme-wren-2"]
