import json
import shutil

import pytest

from tests.converter.formats.benchmarks.benchmark_runs import read
from tests.converter.support import FIXTURES, all_text, assertions_of, convert_and_open, warnings_of

(TRIALS,) = (FIXTURES / "tau-bench").glob("*.json")
TELECOM = FIXTURES / "tau-bench/telecom/results.json"


def totals_of(results):
    return {total["measure"]: total["value"] for total in results.snapshots[0].extras["totals"]}


def test_a_crash_is_errored_and_the_totals_count_it_as_the_harness_does(tmp_path):
    results = convert_and_open(TRIALS, tmp_path)
    attempts = {(each.id, each.attempt): each for each in results.attempts()}
    assert [attempts[key].verdict for key in sorted(attempts)] == ["passed", "passed", "failed", "errored"]
    assert list(results.experiments) == ["tau-bench-retail/tool-calling-heron-1"]
    assert totals_of(results) == {"pass^1": 0.5, "pass^2": 0.5, "avg_reward": 0.5}
    assert attempts["1", 0].extras["target"] == {"actions": [{"name": "cancel", "kwargs": {"order": 1}}]}


def test_another_customer_or_model_is_another_experiment(tmp_path):
    trials = json.loads(TRIALS.read_bytes())
    for number, change in enumerate([("", ""), ("gpt-4o", "wren-2"), ("heron-1", "heron-2")]):
        (tmp_path / TRIALS.name.replace(*change)).write_text(json.dumps(trials[number:]))
    assert len(convert_and_open(list(tmp_path.iterdir()), tmp_path / "root").experiments) == 3


def test_tau2_counts_only_the_agent_and_only_the_checks_in_the_reward(tmp_path):
    results = convert_and_open(TELECOM, tmp_path)
    passed, out_of_steps, broken = sorted(results.attempts(), key=lambda each: each.attempt)
    assert [each.verdict for each in (passed, out_of_steps, broken)] == ["passed", "failed", "errored"]
    usage = passed.record["usage"]
    assert (usage["inputTokens"], usage["cacheReadTokens"], usage["costUSD"]) == (40, 60, 0.01)
    assert [event["name"] for event in passed.events() if event["type"] == "action.called"] == ["reset_line"]
    assert (assertions_of(passed)["ACTION"]["passed"], assertions_of(passed)["ACTION"]["severity"]) == (False, "soft")
    assert "max_steps" in assertions_of(out_of_steps)["reward"]["detail"]
    assert totals_of(results) == {"pass^1": 0.5, "pass^2": 0, "avg_reward": 0.5}
    assert "made-up-key" not in all_text(tmp_path)


@pytest.mark.parametrize(
    "change",
    [
        ('"max_steps": 200', '"max_steps": 30'),
        ("wren-2", "wren-3"),
        ('"api_key"', '"reasoning_effort": "high", "api_key"'),
    ],
)
def test_tau2_keeps_settings_apart(tmp_path, change):
    (tmp_path / "other.json").write_text(TELECOM.read_text().replace(*change, 1))
    assert len(convert_and_open([TELECOM, tmp_path / "other.json"], tmp_path / "root").experiments) == 2


def test_tau2_reads_simulations_that_lie_beside_the_run(tmp_path):
    document = json.loads(TELECOM.read_bytes())
    (tmp_path / "voice/simulations").mkdir(parents=True)
    for simulation in document.pop("simulations"):
        (tmp_path / f"voice/simulations/{simulation['id']}.json").write_text(json.dumps(simulation))
    (tmp_path / "voice/results.json").write_text(json.dumps(document))
    assert len(list(convert_and_open(tmp_path / "voice", tmp_path / "root").attempts())) == 3


def test_a_renamed_file_is_named_after_its_name(tmp_path):
    file = shutil.copy(TRIALS, tmp_path / "heron-1-retail.json")
    assert list(convert_and_open(file, tmp_path / "root").experiments) == ["tau-bench-retail/heron-1"]


@pytest.mark.parametrize("file", [TRIALS, TELECOM])
def test_a_trial_that_is_there_twice_is_warned_of(file, tmp_path):
    copy = shutil.copytree(FIXTURES / "tau-bench", tmp_path / "input") / file.relative_to(FIXTURES / "tau-bench")
    document = json.loads(copy.read_text())
    others = sorted(copy.parent.glob("simulations/*.json"))
    if file is TRIALS:
        document.append(document[0])
    else:
        document["simulations"] = [*(trials := document.get("simulations") or []), *(trials[:1] or [read(others[0])])]
    copy.write_text(json.dumps(document))
    assert "more than once" in str(warnings_of(convert_and_open(copy, tmp_path / "root")))
