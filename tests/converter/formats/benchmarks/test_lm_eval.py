import json
import math
import shutil

import pytest

from tests.converter.formats.benchmarks.benchmark_runs import editing, outcomes, read, reason, transcript, write
from tests.converter.support import (
    FIXTURES,
    all_text,
    assertions_of,
    attempts_by_id,
    convert_and_open,
    copy_of,
    warnings_of,
)

RUN = FIXTURES / "lm-eval/run/acme__heron-1b"


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    return convert_and_open(RUN, tmp_path_factory.mktemp("root"))


@pytest.fixture
def folder(tmp_path):
    return copy_of(RUN, tmp_path)


def results_file(folder):
    return next(folder.glob("results_*"))


def samples_file(folder, task):
    return next(folder.glob(f"samples_{task}_2*"))


def test_tasks_of_a_run_make_one_snapshot(whole):
    (snapshot,) = whole.snapshots
    assert (snapshot.experiment_id, snapshot.record["model"]) == ("lm-eval/acme-heron-1b", "acme/heron-1b")
    assert snapshot.start.timestamp() == pytest.approx(read(results_file(RUN))["date"], abs=0.001)
    assert {name: outcome for (name, _), outcome in outcomes(whole).items()} == {
        **dict.fromkeys(["places/0", "places_gap/0", "sums/0", "last_word/0"], "passed"),
        **dict.fromkeys(["places/1", "sums/1", "sums/2"], "failed"),
        **dict.fromkeys(["prose/0", "translate/0"], "ungraded"),
    }
    assert set(snapshot.known_eval_ids) - set(attempts_by_id(whole)) == {"sums/3"}
    assert not warnings_of(whole)


def test_totals_hold_metrics_only(whole):
    reported = whole.snapshots[0].reported
    assert reported["sums/exact_match,strict"] == pytest.approx(1 / 3)
    assert reported["translate/bleu,none"] == pytest.approx(59.46, abs=0.01)
    assert all("," in name and "stderr" not in name for name in reported)


def test_filters_are_scores_of_one_attempt(whole, tmp_path):
    attempt = attempts_by_id(whole)["sums/1"]
    assert {name: each["detail"] for name, each in assertions_of(attempt).items()} == {
        "exact_match,strict": 'No answer was found; expected "8".',
        "exact_match,loose": 'Answered "8"; expected "8".',
    }
    assert transcript(attempt) == [("user", "Q: What is 4 + 4?\nA:"), ("assistant", "I make it 8")]
    assert outcomes(convert_and_open(RUN, tmp_path, metric="exact_match,loose"))["sums/1", 0] == "passed"


def test_multiple_choice_shows_each_metrics_pick(whole):
    attempt = attempts_by_id(whole)["places/0"]
    assert transcript(attempt)[1] == ("log-likelihoods", "-2  Orra  ← likeliest\n-3  the Binn river")
    assert reason(attempt) == 'Answered "Orra"; expected "Orra".'
    assert assertions_of(attempt)["acc_norm"]["detail"] == 'Answered "the Binn river"; expected "Orra".'
    assert attempt.extras["input"] == "Which river runs through Veldmark?"


def test_choices_in_the_context_show_as_a_gap(whole):
    attempt = attempts_by_id(whole)["places_gap/0"]
    assert transcript(attempt)[0] == ("user", "They took the ___ across the lake.")
    assert reason(attempt) == 'Answered "boat"; expected "boat".'


def test_perplexity_of_a_lone_document_is_the_harnesss_own(whole):
    scores, reported = attempts_by_id(whole)["prose/0"].extras["scores"], whole.snapshots[0].reported
    assert scores["word_perplexity"] == {"value": pytest.approx(math.exp(2)), "direction": "lower"}
    assert scores["bits_per_byte"]["value"] == pytest.approx(reported["prose/bits_per_byte,none"])


def test_keys_stay_out(tmp_path):
    convert_and_open(RUN, tmp_path)
    assert "made-up-password" in results_file(RUN).read_text()
    assert "made-up-password" not in all_text(tmp_path)


def test_naming_one_samples_file_converts_its_run(whole, tmp_path):
    assert outcomes(convert_and_open(samples_file(RUN, "sums"), tmp_path)) == outcomes(whole)


def test_runs_in_one_folder_keep_their_own_samples(folder, whole, tmp_path):
    later = "2027-01-05T09-00-00.000001"
    shutil.copy(samples_file(folder, "places"), folder / f"samples_places_{later}.jsonl")
    write(
        folder / f"results_{later}.json", read(results_file(folder)) | {"date": 1799139600, "model_name": "acme/wren"}
    )
    results = convert_and_open(folder, tmp_path / "root")
    assert {each.record["model"]: len(each.attempts) for each in results.snapshots} == {
        "acme/heron-1b": len(outcomes(whole)),
        "acme/wren": 2,
    }


def test_rows_that_name_no_filter_follow_the_configuration(folder, whole, tmp_path):
    with editing(samples_file(folder, "sums")) as rows:
        for row in rows:
            del row["filter"], row["metrics"]
    attempt = attempts_by_id(convert_and_open(folder, tmp_path / "root"))["sums/1"]
    assert attempt.record == attempts_by_id(whole)["sums/1"].record


@pytest.mark.parametrize("value", [None, math.nan])
def test_first_filter_decides_even_if_the_first_document_has_no_value(folder, tmp_path, value):
    with editing(samples_file(folder, "sums")) as rows:
        rows[0]["exact_match"] = value
    found = outcomes(convert_and_open(folder, tmp_path / "root"))
    assert [found[f"sums/{at}", 0] for at in range(3)] == ["ungraded", "failed", "failed"]


def test_numbers_saved_as_text_or_floats_are_numbers(folder, whole, tmp_path):
    with editing(samples_file(folder, "sums")) as rows:
        for row in rows:
            row |= {"exact_match": str(bool(row["exact_match"])), "doc_id": float(row["doc_id"])}
    with editing(results_file(folder)) as content:
        content["results"]["places"]["acc,none"] = "0.5"
    results = convert_and_open(folder, tmp_path / "root")
    assert (outcomes(results), results.snapshots[0].reported) == (outcomes(whole), whole.snapshots[0].reported)


def test_choices_keep_their_order_when_keys_are_sorted(folder, tmp_path):
    file = samples_file(folder, "places_gap")
    (row,) = read(file)
    row["arguments"] = {f"gen_args_{at}": {"arg_0": "Pick:", "arg_1": f" no. {at}"} for at in range(12)}
    row |= {"resps": [[["-1" if at == 3 else "-9", "False"]] for at in range(12)], "target": "3"}
    file.write_text(json.dumps(row, sort_keys=True) + "\n")
    attempt = attempts_by_id(convert_and_open(folder, tmp_path / "root"))["places_gap/0"]
    assert reason(attempt) == 'Answered "no. 3"; expected "no. 3".'


def test_layout_without_stamps(tmp_path):
    (folder := tmp_path / "input").mkdir()
    own = read(results_file(RUN))
    write(folder / "results.json", {name: own[name] for name in ("results", "configs", "versions", "config")})
    for task in ("places", "places_gap"):
        rows = read(samples_file(RUN, task))
        for row in rows:
            row["arguments"] = [list(request.values()) for request in row["arguments"].values()]
        (folder / f"pretrained__acme__heron-1b_{task}.jsonl").write_text(json.dumps(rows, indent=2))
    results = convert_and_open(folder, tmp_path / "root", started_at="2024-03-01")
    assert [each.experiment_id for each in results.snapshots] == ["lm-eval/acme-heron-1b"]
    assert outcomes(results) == {("places/0", 0): "passed", ("places/1", 0): "failed", ("places_gap/0", 0): "passed"}


def test_results_alone_give_a_snapshot_of_totals(whole, tmp_path):
    (snapshot,) = convert_and_open(shutil.copy(results_file(RUN), tmp_path), tmp_path / "root").snapshots
    assert (snapshot.attempts, snapshot.reported) == ([], whole.snapshots[0].reported)


def test_missing_files_and_rows_are_told(folder, tmp_path):
    samples_file(folder, "prose").unlink()
    with editing(samples_file(folder, "places")) as rows:
        rows.pop()
    assert warnings_of(convert_and_open(folder, tmp_path / "root")) == [
        "there is no samples file for prose, so only the totals are kept for that.",
        "its own totals count 8 attempts of lm-eval/acme-heron-1b, but it holds 7.",
    ]


def test_samples_without_results_are_one_run(folder, whole, tmp_path):
    results_file(folder).unlink()
    results = convert_and_open(folder.rename(tmp_path / RUN.name), tmp_path / "root")
    assert [each.experiment_id for each in results.snapshots] == ["lm-eval/acme-heron-1b"]
    assert outcomes(results) == outcomes(whole)


def test_groups_lead_the_totals(folder, tmp_path):
    with editing(results_file(folder)) as content:
        content["results"]["quiz"] = {"alias": "quiz", "acc,none": 0.75}
        content["group_subtasks"] = {"quiz": list(content["configs"])}
    assert next(iter(convert_and_open(folder, tmp_path / "root").snapshots[0].reported)) == "quiz/acc,none"


@pytest.mark.parametrize(
    ("name", "arguments", "experiment", "warnings"),
    [
        ("k3x9q0ab", "base_url=local", "mock", 1),
        ("heron1b7", {"model": "heron1b7"}, "heron1b7", 0),
        (None, "pretrained=acme/heron,revision=step9", "acme-heron-step9", 0),
    ],
)
def test_model_is_never_a_random_name(folder, tmp_path, name, arguments, experiment, warnings):
    with editing(results_file(folder)) as content:
        content["model_name"], content["config"]["model_args"] = name, arguments
    results = convert_and_open(folder, tmp_path / "root")
    assert (results.snapshots[0].experiment_id, len(warnings_of(results))) == (f"lm-eval/{experiment}", warnings)


def test_huge_split_is_counted_not_listed(folder, tmp_path):
    with editing(results_file(folder)) as content:
        content["n-samples"]["sums"]["original"] = 10**10
    assert convert_and_open(folder, tmp_path / "root").snapshots[0].known_eval_count == 10**10 + 6


def test_chat_prompt_repeats_and_a_worked_solution(folder, tmp_path):
    messages = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "2 + 3?"}]
    with editing(samples_file(folder, "sums")) as rows:
        rows[0]["arguments"]["gen_args_0"]["arg_0"] = [json.dumps(messages)]
        rows[0] |= {"resps": [["#### 5", "five"]], "target": "Count on. " * 30 + "\n#### 5"}
    attempt = attempts_by_id(convert_and_open(folder, tmp_path / "root"))["sums/0"]
    said = [("system", "Be brief."), ("user", "2 + 3?"), ("assistant", "#### 5"), ("assistant", "five")]
    assert transcript(attempt) == said
    assert reason(attempt) == 'Answered "5"; expected "… #### 5".'


def test_results_saved_from_python_hold_their_own_samples(tmp_path):
    (file,) = RUN.glob("results_*.json")
    stamp = file.stem.removeprefix("results")
    samples = {each.stem.removeprefix("samples_").removesuffix(stamp): read(each) for each in RUN.glob("samples_*")}
    saved = write(tmp_path / "mine.json", read(file) | {"samples": samples})
    results, usual = convert_and_open(saved, tmp_path / "root"), convert_and_open(RUN, tmp_path / "usual")
    assert outcomes(results) == outcomes(usual) != {}
    assert list(map(transcript, results.attempts())) == list(map(transcript, usual.attempts()))
    assert not warnings_of(results)


def test_rows_written_out_before_0_4(tmp_path):
    choices = {"prompt_0": "Q: Sky?\nA: red", "prompt_1": "Q: Sky?\nA: pale blue", "logit_0": -1.0, "logit_1": -2.0}
    word = {"prompt_0": "Up and down", "prompt_1": "Up and down", "logit_0": -1.0, "logit_1": True, "truth": " down"}
    tasks = {
        "sky": {**choices, "truth": 1, "acc": "0.0", "acc_norm": "1.0", "f1": "(1, 0)"},
        "sums": {"prompt_0": "2+2=", "logit_0": "4", "truth": "4", "acc": "True"},
        "words": {**word, "ppl": "-1.0", "acc": "1"},
    }
    (folder := tmp_path / "input").mkdir()
    for task, row in tasks.items():
        write(folder / f"{task}_write_out_info.json", [{"doc_id": 0, **row}])
    totals = {"results": {task: {"acc": 1} for task in tasks}, "versions": {}, "config": {"model_args": "model=heron"}}
    write(folder / "out.json", totals)
    results = convert_and_open(folder, tmp_path / "root", started_at="2023-07-01")
    assert [snapshot.model for snapshot in results.snapshots] == ["heron"]
    assert outcomes(results) == {("sky/0", 0): "failed", ("sums/0", 0): "passed", ("words/0", 0): "passed"}
    attempts = attempts_by_id(results)
    assert reason(attempts["sky/0"]) == 'Answered "red"; expected "pale blue".'
    assert list(assertions_of(attempts["sky/0"])) == ["acc", "acc_norm"]
    assert transcript(attempts["sums/0"]) == [("user", "2+2="), ("assistant", "4")]
    assert attempts["words/0"].extras["scores"]["ppl"]["value"] == pytest.approx(math.e)
