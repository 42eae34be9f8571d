"""A failure's reason gives its cause. All inputs are made up."""

import pytest

from converter.authoring import answer_reason, excerpt, failed_tests_in, instructions_reason
from tests.converter.formats.benchmarks.benchmark_runs import editing, reason
from tests.converter.formats.benchmarks.test_helm import with_stats
from tests.converter.support import FIXTURES, attempts_by_id, convert_and_open, copy_of

WORKING = "Let me think this through. " * 20


def compared(attempt):
    sides = attempt.record["assertions"][0]["evalpress"]["compared"]
    return sides["expected"], sides["actual"]


@pytest.mark.parametrize(
    ("answer", "target", "said"),
    [
        ("26", ["25", "XXV"], 'Answered "26"; expected "25" or "XXV".'),
        (f"{WORKING}\n###B###", "B", 'The response ends with "###B###"; expected "B".'),
        (" ", "B", 'No answer was found; expected "B".'),
        ({"n": 1}, {"n": 2}, 'Answered {"n":1}; expected {"n":2}.'),
        (0, None, 'Answered "0".'),
        (None, None, None),
    ],
)
def test_only_what_was_graded_is_called_the_answer(answer, target, said):
    assert answer_reason(answer, target) == said


@pytest.mark.parametrize(
    ("followed", "said"),
    [
        ([True, False], 'Not followed: "no_comma".'),
        (0, 'Not followed: "lowercase", "no_comma".'),
        (0.5, 'Not all of these instructions were followed: "lowercase", "no_comma".'),
        ([True, True], None),
    ],
)
def test_the_instructions_that_were_not_followed_are_named(followed, said):
    assert instructions_reason({"instruction_id_list": ["lowercase", "no_comma"]}, followed) == said


@pytest.mark.parametrize(
    ("report", "name"),
    [
        ("=== FAILURES ===\nE   assert 1 == 2\nFAILED t.py::test_sum - assert 1 == 2", "t.py::test_sum"),
        ("\x1b[41m FAIL \x1b[0m EVAL.ts > has a title\nAssertionError: no title", "EVAL.ts > has a title"),
        ("--- FAIL: TestSum (0.01s)\n    sum_test.go:9: got 3", "TestSum"),
        ("FAIL: test_sum (t.Sums)\nAssertionError", "test_sum (t.Sums)"),
        ("not ok 7 - adds up", "adds up"),
        ("test sums::adds ... FAILED", "sums::adds"),
    ],
)
def test_a_logs_excerpt_starts_at_its_failing_test(report, name):
    passing = "PASSED t.py::test_other\n" * 500
    log = f"{passing}{report}\n{passing}FAILED (failures=1)\n"
    assert failed_tests_in(log) == [name]
    assert name in excerpt(log)[:150]
    assert excerpt(log).endswith("FAILED (failures=1)")
    assert failed_tests_in(passing) == []


def bfcl_failure(tmp_path, **fields):
    run = copy_of("bfcl/run-2026-03-01", tmp_path)
    (file,) = run.rglob("*simple_python_score.json")
    with editing(file.rename(file.with_suffix(".jsonl"))) as lines:
        lines[1] |= fields
    file.with_suffix(".jsonl").rename(file)
    return attempts_by_id(convert_and_open(run, tmp_path / "root"))["simple_python/simple_python_1"]


def test_bfcl_keeps_the_states_that_differ(tmp_path):
    differences = {"tweets": {"model": ["hi"], "ground_truth": ["hello"]}}
    attempt = bfcl_failure(tmp_path, error={"error_message": "No match.", "details": {"differences": differences}})
    assert reason(attempt) == 'No match.\nIt differs in "tweets".'
    assert compared(attempt) == ({"tweets": ["hello"]}, {"tweets": ["hi"]})


def test_bfcl_expects_what_is_allowed_and_nearest_to_the_calls_made(tmp_path):
    allowed = [{"pond.count": {"pond": [pond, "any"], "kind": ["", "heron"]}} for pond in ("West End", "east", "north")]
    made = [{"pond_count": {"pond": "east", "kind": "wren"}}, {"pond_count": {"pond": "west-end"}}]
    attempt = bfcl_failure(
        tmp_path, error_type="parallel:wrong_count", possible_answer=allowed, model_result_decoded=made
    )
    assert reason(attempt).endswith("It made 2 calls; expected 3.")
    expected = [{"pond_count": {"pond": "east", "kind": "heron"}}, made[1], {"pond.count": {"pond": "north"}}]
    assert compared(attempt) == (expected, made)


def test_bfcl_compares_the_turn_that_failed(tmp_path):
    attempt = bfcl_failure(
        tmp_path,
        error={"error_message": "Model response list is empty for turn 1"},
        error_type="multi_turn:empty_turn_model_response",
        possible_answer=[["ls()"], ["cd(folder='a')"]],
        model_result_decoded=[[["ls()"]], []],
    )
    assert compared(attempt) == ({"turn 1": ["cd(folder='a')"]}, {"turn 1": []})


def test_tau_bench_sets_the_changes_made_against_those_expected(tmp_path):
    (file,) = copy_of("tau-bench", tmp_path).glob("*.json")
    with editing(file) as trials:
        failure = next(each for each in trials if each["task_id"] == 1 and "error" not in each["info"])
        failure["traj"] = []
        for name, result in ("get_order", "{}"), ("refund", "Error: too late"), ("cancel", "ok"), ("book", "ok"):
            call = {
                "id": "same",
                "function": {"name": name, "arguments": "{'order': 2}" if name == "book" else '{"order": 2}'},
            }
            failure["traj"] += [
                {"role": "assistant", "tool_calls": [call]},
                {"role": "tool", "tool_call_id": "same", "content": result},
            ]
    (attempt,) = (each for each in convert_and_open(file, tmp_path / "root").attempts() if each.verdict == "failed")
    assert reason(attempt).endswith('Called with other arguments: "cancel". Not expected: "book".')
    assert compared(attempt) == ([{"cancel": {"order": 1}}], [{"cancel": {"order": 2}}, {"book": {"order": 2}}])


def test_tau2_names_the_failed_check_though_the_reward_is_not_broken_down(tmp_path):
    file = copy_of("tau-bench/telecom/results.json", tmp_path)
    with editing(file) as document:
        checks = [{"info": "$40", "met": False}]
        document["simulations"] = [
            document["simulations"][0]
            | {"termination_reason": "user_stop", "reward_info": {"reward": 0, "communicate_checks": checks}}
        ]
    (attempt,) = convert_and_open(file, tmp_path / "root").attempts()
    assert reason(attempt) == "The agent did not tell the customer: $40"


@pytest.mark.parametrize(
    ("metric", "text", "answer"),
    [
        ("final_number_exact_match", "It is 1,200 eggs.\nThat is all.", "1200"),
        ("math_equiv_chain_of_thought", "\\boxed{1} or \\boxed{\\frac{1}{2}}.\nDone.", "\\frac{1}{2}"),
    ],
)
def test_helm_gives_what_its_metric_takes_from_the_completion(metric, text, answer, tmp_path):
    run = with_stats(copy_of("helm/runs/free-text", tmp_path), "gsm", **{metric: (0, 0)})
    with editing(run / "scenario_state.json") as scenario:
        for state in scenario["request_states"]:
            state["result"]["completions"][0]["text"] = WORKING + text
            state["instance"]["references"] = [{"output": {"text": "So \\boxed{7}"}, "tags": ["correct"]}]
    attempt = attempts_by_id(convert_and_open(run, tmp_path / "root"))["id1"]
    assert reason(attempt) == f'Answered "{answer}"; expected "7".'


@pytest.mark.parametrize(("folder", "test"), [("harbor", "test_greeting"), ("terminal-bench", "test_")])
def test_an_agents_failure_names_its_failing_test(folder, test, tmp_path):
    failures = [each for each in convert_and_open(FIXTURES / folder, tmp_path).attempts() if each.verdict == "failed"]
    assert any(f'Failed: "{test}' in each.row.reason for each in failures)
