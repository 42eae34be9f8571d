from tests.converter.formats.benchmarks.benchmark_runs import transcript
from tests.converter.formats.suites.suite_runs import changed, totals
from tests.converter.support import FIXTURES, attempts_by_id, convert_and_open, error_of

RUN, BOARD = "alpaca-eval/annotations.json", "alpaca-eval/lark_judge_leaderboard.csv"


def test_attempts_are_wins_ties_and_losses_against_their_opponent(tmp_path):
    results = convert_and_open(FIXTURES / RUN, tmp_path)
    attempts = [attempt for _, attempt in sorted(attempts_by_id(results).items())]
    assert [each.extras.get("contest") for each in attempts] == ["win", "loss", "tie", "tie", None, "win"]
    assert attempts[4].verdict == "errored"
    assert {each.extras["opponent"] for each in attempts} == {"wren-2"}
    assert transcript(attempts[1])[1:] == [("assistant", "It has reeds."), ("opponent: wren-2", "It is wet.")]
    assert attempts[1].row.reason == "Lost to wren-2. M is clearer."
    value, _, n, _ = totals(results)["lark_judge-vs-wren-2", "win_rate"]
    assert (value, n) == (0.6, 5)


def test_a_preference_off_the_scale_is_refused(tmp_path):
    assert "preference 7 is not from 1 to 2" in error_of(changed(RUN, tmp_path, ("1.25", "7")), tmp_path / "root")


def test_leaderboard_ranks_by_the_controlled_rate(tmp_path):
    results = convert_and_open(FIXTURES / BOARD, tmp_path)
    measures = {each.name: each for each in results.current().experiments["lark_judge/heron-1"].measures.all}
    assert (measures["win_rate"].value, measures["win_rate"].stderr) == (0.605, 0.025)
    assert [name for name, each in measures.items() if each.is_main] == ["length_controlled_winrate"]
