"""Runs that differ only in their repeat."""

import random

import pytest

from evalpress import open_results
from evalpress.query.measures.headline import Metric
from evalpress.query.pairs import newest_pairs
from evalpress.query.ranking.trends import history
from evalpress.query.results import Results
from tests.support import day, scored, write_run, write_totals

RATE = Metric("qa", "pass_rate", "higher", "rate")


def repeat(root, number, name, verdicts, **declared):
    write_run(root, "qa/m", verdicts, started_at=day(number), labels={"repeat": name} if name else None, **declared)


def current(root):
    return open_results(root).current().experiments["qa/m"]


def test_the_newest_of_each_repeat_stands_until_a_plain_run(tmp_path):
    for number, (name, verdict) in enumerate([("1", "errored"), ("2", "failed"), ("1", "passed")], 1):
        repeat(tmp_path, number, name, {"a": verdict, "b": verdict})
    assert [(row.id, row.outcome) for row in current(tmp_path).rows[:2]] == [("a", "failed"), ("a", "passed")]
    repeat(tmp_path, 4, None, {"a": "failed"})
    assert [row.outcome for row in current(tmp_path).rows] == ["failed", "failed", "passed"]


@pytest.mark.parametrize("seed", range(12))
def test_history_and_the_runs_in_use_agree_with_the_selection(tmp_path, seed):
    chance = random.Random(seed)
    for number in range(1, 8):
        verdicts = {name: chance.choice(["passed", "failed"]) for name in chance.sample("abc", chance.randint(1, 3))}
        repeat(tmp_path, number, chance.choice([None, "1", "2", "3"]), verdicts)
    runs, now = open_results(tmp_path).snapshots, current(tmp_path)
    standings = [Results(runs[at:]).current().experiments["qa/m"] for at in reversed(range(7))]
    expected = [each.figures.pass_rate.mean for each in standings]
    assert [point.measure.value for point in history(now, runs, RATE)] == pytest.approx(expected)
    for each in standings:
        assert Results(run for run, _ in each.parts).current().experiments["qa/m"].rows == each.rows


def test_a_pool_is_compared_only_with_what_came_before_it(tmp_path):
    old, new = tmp_path / "old", tmp_path / "new"
    repeat(old, 1, "1", {"a": "passed"})
    repeat(new, 2, "2", {"a": "passed"})
    [pair] = newest_pairs(open_results(new), open_results(old))
    assert (pair.base, len(pair.new.rows)) == (None, 2)
    repeat(new, 3, "2", {"a": "failed"})
    repeat(new, 4, "1", {"a": "failed"})
    [pair] = newest_pairs(open_results(new), open_results(old))
    assert [[row.outcome for row in side.rows] for side in (pair.base, pair.new)] == [["passed"] * 2, ["failed"] * 2]


def test_totals_give_their_mean_and_an_error_from_their_spread(tmp_path):
    for number, value in enumerate([0.4, 0.5, 0.6], 1):
        write_totals(tmp_path, "qa/m", {"acc": (value, 0.01)}, started_at=day(number), labels={"repeat": number})
    now = current(tmp_path)
    total = now.measures.find("qa", "acc")
    assert (total.value, total.stderr) == pytest.approx((0.5, 0.1 / 3**0.5))
    assert total.interval() == pytest.approx((0.2516, 0.7484), abs=1e-4)
    points = history(now, open_results(tmp_path).snapshots, RATE._replace(name="acc"))
    assert [point.measure.value for point in points] == pytest.approx([0.4, 0.45, 0.5])
    assert len(open_results(tmp_path).current().snapshots) == 3


def test_commands_tell_attempts_with_one_number_apart(run, tmp_path):
    root = tmp_path / "eval-results"
    for number, verdict in enumerate(["passed", "failed"], 1):
        fields = {"verdict": verdict, "startedAt": day(1), "evalpress": {"metadata": {"host": f"h{number}"}}}
        repeat(root, number, str(number), {"a": fields})
    assert len(list(open_results(root).attempts())) == 2
    assert len(run("export", "--format", "jsonl").stdout.splitlines()) == 2
    assert all(host in run("show", "--by", "host").stdout for host in ("h1", "h2"))
    run("prune", "--keep-last", "1")
    run("copy", "-o", "copied")
    assert current(tmp_path / "copied").figures.pass_rate.mean == 0.5


@pytest.mark.parametrize("seed", range(8))
def test_a_standing_of_zeros_keeps_nothing_of_the_scores_before_it(tmp_path, seed):
    chance = random.Random(seed)
    for number in range(1, 10):
        values = [chance.randint(1, 99) / 100 * (number % 2) for _ in range(5)]
        write_run(tmp_path, "qa/m", scored(values), started_at=day(number))
    points = history(current(tmp_path), open_results(tmp_path).snapshots, RATE._replace(name="judge_score"))
    assert [(str(each.measure.value), each.measure.sample.is_signed) for each in points[1::2]] == [("0.0", False)] * 4
