"""What must not merge, and which file wins where two are one run."""

from itertools import permutations

import pytest

from tests.converter.across_formats.made_up_runs import (
    inspect_log,
    lm_eval_results,
    promptfoo_output,
    promptfoo_row,
    sample,
)
from tests.converter.support import all_text, convert_and_open


def in_every_order(tmp_path, paths, **options):
    """The root after each order of conversion, in which every link that was ever given out must open."""
    for number, order in enumerate(permutations(paths)):
        links = {}
        for path in order:
            results = convert_and_open(path, tmp_path / f"root-{number}", **options)
            links |= {attempt.locator: attempt.id for attempt in results.attempts()}
        assert {link: results.resolve(link).id for link in links} == links
        again = convert_and_open(order, tmp_path / f"root-{number}", **options)
        assert {each.action for each in again.report.snapshots} == {"unchanged"}
        yield results


def outcomes(results):
    return sorted((attempt.id, attempt.row.outcome) for attempt in results.attempts())


def test_the_setting_that_differs_goes_into_the_id(tmp_path):
    arguments = ["", ",gguf_file=q2.gguf,batch_size=1", ",gguf_file=q8.gguf,batch_size=4"]
    paths = [
        lm_eval_results(tmp_path / f"{day}/r.json", f"pretrained=heron{each}", day)
        for day, each in enumerate(arguments)
    ]
    for results in in_every_order(tmp_path, paths):
        assert list(results.experiments) == [
            f"lm-eval/heron{end}" for end in ("", "-gguf_file=q2.gguf", "-gguf_file=q8.gguf")
        ]


def test_a_renamed_run_is_announced_and_keeps_its_former_id(tmp_path):
    for day, base in enumerate(("acme/7b", "acme/13b")):
        path = lm_eval_results(tmp_path / f"{day}/r.json", f"pretrained={base},peft=tuned", day)
        results = convert_and_open(path, tmp_path / "root")
    assert results.report.renamed == [("lm-eval/tuned", "lm-eval/tuned-pretrained=acme-7b")]
    assert [each.former_ids for each in results.snapshots] == [["lm-eval/tuned"]] * 2


def test_roots_that_are_merged_keep_their_configurations_apart(tmp_path):
    for key in "ab":
        convert_and_open(
            inspect_log(tmp_path / f"{key}.json", [sample(1, "C")], task_args={"answer_key": key}), tmp_path / key
        )
    for results in in_every_order(tmp_path, [tmp_path / "a", tmp_path / "b"]):
        assert list(results.experiments) == ["birds/acme-heron-answer_key=a", "birds/acme-heron-answer_key=b"]


def test_runs_that_name_no_model_go_by_their_paths_without_dates(tmp_path):
    names = [
        "small/results_2026-03-01T09-00-00.123456.json",
        "small/results_2026-03-02T09-00-00.5.json",
        "large/results.json",
    ]
    paths = [lm_eval_results(tmp_path / name, "", day, backend="neox") for day, name in enumerate(names)]
    found = convert_and_open(paths, tmp_path / "root").experiments
    assert {id: len(each.snapshots) for id, each in found.items()} == {
        "lm-eval/small": 2,
        "lm-eval/large": 1,
    }


def test_a_new_prompt_temperature_or_key_is_the_same_experiment(tmp_path):
    paths = []
    for day in (1, 2):
        provider = {"id": "heron", "config": {"model": "heron-1", "temperature": day / 2, "apiKey": f"made-up-{day}"}}
        paths += [
            promptfoo_output(
                tmp_path / f"p{day}.json", [promptfoo_row(0, {"q": "a"}, f"Say {day}")], providers=[provider]
            ),
            lm_eval_results(
                tmp_path / f"runs/{day}/r.json", f"model=heron,temperature={day}", day, system_instruction=f"Be {day}"
            ),
            inspect_log(
                tmp_path / f"i{day}.json",
                [],
                day,
                model_generate_config={"temperature": day},
                task_args={"api_key": f"made-up-{day}"},
            ),
        ]
    assert [len(each.snapshots) for each in convert_and_open(paths, tmp_path / "root").experiments.values()] == [2] * 3
    assert "made-up-" not in all_text(tmp_path / "root")


def test_a_secret_tells_runs_apart_and_is_not_stored(tmp_path):
    words = ("bulrush", "sedge")
    paths = [inspect_log(tmp_path / f"{n}.json", [], task_args={"secret_word": word}) for n, word in enumerate(words)]
    assert len(convert_and_open(paths, tmp_path / "root").experiments) == 2
    assert not any(word in all_text(tmp_path / "root") for word in words)


def test_a_providers_configured_model_tells_runs_apart(tmp_path):
    rows = [promptfoo_row(0, {"q": "a"}, "a")]
    paths = [
        promptfoo_output(tmp_path / f"{m}.json", rows, providers=[{"id": "heron", "config": {"model": m}}])
        for m in "xy"
    ]
    for results in in_every_order(tmp_path, paths):
        assert list(results.experiments) == ["birds/heron-ask-model=x", "birds/heron-ask-model=y"]


def test_tasks_that_are_put_in_one_group_do_not_replace_each_other(tmp_path):
    paths = [inspect_log(tmp_path / f"{task}.json", [sample(1, "C")], task=task) for task in "abc"]
    for results in in_every_order(tmp_path, paths, experiment="product/"):
        assert list(results.experiments) == [f"product/{task}/acme-heron" for task in "abc"]


def test_a_later_grading_stands(tmp_path):
    grades = {"x": sample(1, "I"), "x-scored": sample(1, "C", graded_on=2)}
    paths = [inspect_log(tmp_path / f"{name}.json", [each], eval_id="e", task_id="t") for name, each in grades.items()]
    for results in in_every_order(tmp_path, paths):
        assert outcomes(results) == [("1", "passed")]


@pytest.mark.parametrize("status", ["success", "error"])
def test_a_retry_stands_and_the_log_before_it_fills_its_gaps(status, tmp_path):
    failed = sample(2, None, error={"message": "Timed out."})
    first = inspect_log(tmp_path / "first.json", [sample(1, "I"), failed], status="error", task_id="t")
    retry = inspect_log(tmp_path / "retry.json", [sample(2, "C", graded_on=2)], 2, status, task_id="t")
    for results in in_every_order(tmp_path, [first, retry]):
        assert outcomes(results) == [("1", "failed"), ("2", "passed")]
        assert [each.completed_at is not None for each in results.snapshots] == [status == "success"]
