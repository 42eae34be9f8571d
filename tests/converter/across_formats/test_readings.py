"""Tokens, verdicts and ids mean what their harnesses mean by them."""

import json
import zipfile

import pytest

from tests.converter.across_formats.made_up_runs import (
    inspect_log,
    lm_eval_results,
    promptfoo_output,
    promptfoo_row,
    sample,
    saved,
)
from tests.converter.support import convert_and_open, warnings_of

PICTURE = "iVBORw0KGgo" + "A" * 5000


def outcomes(results):
    return [attempt.row.outcome for attempt in results.attempts()]


@pytest.mark.parametrize(("total", "output"), [(350, 310), (50, 10)])
def test_reasoning_is_added_where_the_total_has_room_for_it(total, output, tmp_path):
    usage = {"input_tokens": 40, "output_tokens": 10, "reasoning_tokens": 300, "total_tokens": total}
    tokens = {"prompt": 40, "completion": 10, "total": total, "completionDetails": {"reasoning": 300}}
    paths = [
        inspect_log(tmp_path / "i.json", [sample(1, "C", model_usage={"m": usage})]),
        promptfoo_output(tmp_path / "p.json", [promptfoo_row(0, {}, "a", tokenUsage=tokens)]),
    ]
    assert [each.row.output_tokens for each in convert_and_open(paths, tmp_path / "root").attempts()] == [output] * 2


def test_harbors_cache_writes_are_not_input(tmp_path):
    result = {
        "task_name": "t",
        "trial_name": "t__1",
        "agent_info": {"name": "bot"},
        "started_at": "2026-03-01T09:00:00Z",
    }
    result["agent_result"] = {"n_input_tokens": 1000, "n_cache_tokens": 600, "n_output_tokens": 50}
    metrics = {
        "prompt_tokens": 1000,
        "cached_tokens": 600,
        "completion_tokens": 50,
        "extra": {"cache_creation_input_tokens": 300},
    }
    saved(
        tmp_path / "t/agent/trajectory.json", {"steps": [{"source": "agent", "message": "Done.", "metrics": metrics}]}
    )
    (attempt,) = convert_and_open(saved(tmp_path / "t/result.json", result), tmp_path / "root").attempts()
    assert [attempt.record["usage"][f"{kind}Tokens"] for kind in ("input", "cacheRead", "cacheWrite")] == [
        100,
        600,
        300,
    ]


@pytest.mark.parametrize(
    ("grades", "expected", "warning"),
    [
        ("ACE", ["ungraded"] * 3, "gives letters other than"),
        ("CciI", ["passed", "ungraded", "ungraded", "failed"], "2 of 4 grades of match were not understood"),
    ],
)
def test_inspects_other_letters_decide_nothing(grades, expected, warning, tmp_path):
    path = inspect_log(tmp_path / "i.json", [sample(*each) for each in enumerate(grades)])
    results = convert_and_open(path, tmp_path / "root")
    assert outcomes(results) == expected
    assert warning in warnings_of(results)[0]


@pytest.mark.parametrize(("score_on_error", "outcome"), [(True, "passed"), (False, "errored")])
def test_inspects_errors_and_invalidations(score_on_error, outcome, tmp_path):
    samples = [sample(1, "C", error={"message": "Oops."}), sample(2, "C", invalidation={"reason": "Leaked."})]
    path = inspect_log(tmp_path / "i.json", samples, config={"score_on_error": score_on_error})
    assert outcomes(convert_and_open(path, tmp_path / "root")) == [outcome, "skipped"]


@pytest.mark.filterwarnings("ignore:Duplicate name")
@pytest.mark.parametrize("is_zip", [False, True])
def test_samples_that_share_an_id_are_all_kept(is_zip, tmp_path):
    samples = [
        sample(1, "C"),
        sample("1", "I"),
        sample(2, "I"),
        sample(2, "C", input="Other?"),
        sample(3, "I"),
        sample(3, "C"),
    ]
    path = inspect_log(tmp_path / "i.json", samples)
    if is_zip:
        header, path = json.loads(path.read_text()), tmp_path / "i.eval"
        with zipfile.ZipFile(path, "w") as archive:
            archive.writestr("header.json", json.dumps(header | {"samples": None}))
            for each in samples:
                archive.writestr(f"samples/{each['id']}_epoch_1.json", json.dumps(each))
    results = convert_and_open(path, tmp_path / "root")
    assert sorted(outcomes(results)) == ["failed"] * 2 + ["passed"] * 3
    assert len({attempt.id for attempt in results.attempts()}) == 5


def lm_eval_run(tmp_path, totals, **fields):
    row = {"doc_id": 0, "doc": {}, "arguments": [["2*3=", {}]], "resps": [["6"]], "filter": "none", **fields}
    saved(tmp_path / "in/samples_birds_2026-03-01T09-00-00.jsonl", row)
    lm_eval_results(tmp_path / "in/results_2026-03-01T09-00-00.json", "model=heron", totals=totals)
    return convert_and_open(tmp_path / "in", tmp_path / "root")


@pytest.mark.parametrize(("first_try", "outcome"), [(0.25, "ungraded"), (0, "failed")])
def test_the_best_of_several_tries_is_no_pass(first_try, outcome, tmp_path):
    assert outcomes(lm_eval_run(tmp_path, {"pass@10,none": 1}, **{"pass@10": 1, "pass@1": first_try})) == [outcome]


def test_a_filter_that_the_results_lack_is_warned_of(tmp_path):
    (warning,) = warnings_of(lm_eval_run(tmp_path, {"em,strict": 1}, em=1, filter="strcit"))
    assert "name the filter strcit, but its results have only strict" in warning


def test_a_completion_and_its_prompt_are_plain_text(tmp_path):
    spec = {"eval_name": "sums", "run_id": "r", "completion_fns": ["heron"]}
    call = {"event_id": 0, "sample_id": "a", "type": "sampling", "created_at": "2026-03-01 09:00:00"}
    lines = [{"spec": spec}, call | {"data": {"prompt": "3*4=", "sampled": ["3*4=12"]}}]
    (tmp_path / "log.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines))
    lm_eval_run(tmp_path, None, acc=1)
    attempts = convert_and_open(tmp_path / "log.jsonl", tmp_path / "root").attempts()
    assert [event["evalpress"]["plain"] for attempt in attempts for event in attempt.events()] == [True] * 4


@pytest.mark.parametrize("has_tests", [True, False])
def test_stripped_variables_do_not_make_questions_repeats(has_tests, tmp_path):
    questions = ["Which bird?", "Which fish?"]
    tests = [{"vars": {"q": each}} for each in questions] if has_tests else "file://tests.csv"
    rows = [promptfoo_row(position, {}, each) for position, each in enumerate(questions)]
    results = convert_and_open(promptfoo_output(tmp_path / "p.json", rows, tests=tests), tmp_path / "root")
    assert [(each.id[:10], each.attempt) for each in results.attempts()] == [("which-bird", 0), ("which-fish", 0)]
    assert all(len(each.aliases) == 1 for each in results.attempts())


def test_a_picture_is_an_image_and_no_part_of_the_id(tmp_path):
    row = promptfoo_row(0, {"picture": PICTURE, "question": "Which bird?"}, f"Which bird? {PICTURE}")
    (attempt,) = convert_and_open(promptfoo_output(tmp_path / "p.json", [row]), tmp_path / "root").attempts()
    assert attempt.id.startswith("which-bird-")
    assert PICTURE not in json.dumps(dict(attempt.record))
    assert attempt.events()[0]["evalpress"]["images"] == [f"data:image/png;base64,{PICTURE}"]


def test_one_conversation_does_not_turn_azures_direction(tmp_path):
    turns = {"coherence": [5, 5, 2], "coherence_result": ["pass", "pass", "fail"]}
    cells = {"coherence": 4, "coherence_threshold": 3, "coherence_result": "fail", "evaluation_per_turn": turns}
    row = {"inputs.query": "Hello", **{f"outputs.coherence.{name}": cell for name, cell in cells.items()}}
    (file := tmp_path / "talks.json").write_text(json.dumps({"rows": [row], "metrics": {"coherence.coherence": 4}}))
    assert convert_and_open(file, tmp_path / "root").snapshots[0].extras["totals"][0]["direction"] == "higher"
