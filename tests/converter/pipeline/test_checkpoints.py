# ruff: noqa: E501
import json
import shutil
from itertools import permutations

import pytest

from converter.search import registry
from evalpress import ResultsWriter, Total, compute_locator, open_results
from evalpress.query.measures.reported_totals import totals_in_reported
from evalpress.query.targets import Targets
from evalpress.settings import Settings
from site_builder import build_site
from tests.converter.support import FIXTURES, convert_and_open

ANSWERS = "id,model,passed\na,heron,true\nb,heron,false\n"


def saved(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content)
    return path


def lm_eval_totals(folder, revision, shots):
    results = {
        "results": {"piqa": {"acc,none": 0.6, "acc_stderr,none": 0.01}},
        "versions": {},
        "higher_is_better": {"piqa": {"acc": True}},
        "n-samples": {"piqa": {"original": 9, "effective": 8}},
        "config": {"model_args": f"pretrained=acme/heron,revision={revision}", "num_fewshot": shots},
    }
    return saved(folder / f"{revision}-{shots}" / "results.json", json.dumps(results))


def checkpoints(results):
    return {each.experiment_id: each.checkpoint for each in results.snapshots}


@pytest.mark.parametrize("order", list(permutations([("step0", 0), ("step500", 0), ("step500", 5)])))
def test_shots_and_steps_give_the_same_experiments_in_any_order(tmp_path, order):
    results = convert_and_open([lm_eval_totals(tmp_path, *each) for each in order], tmp_path / "root")
    assert checkpoints(results) == {
        "lm-eval/acme-heron-step0": ("acme-heron", 0),
        "lm-eval/acme-heron-step500": ("acme-heron", 500),
        "lm-eval/acme-heron-5shot-step500": ("acme-heron-5shot", 500),
    }
    total = {"benchmark": "piqa", "measure": "acc", "value": 0.6, "stderr": 0.01, "n": 8, "direction": "higher"}
    assert results.snapshots[0].extras["totals"] == [total]


def test_checkpoints_with_the_same_answers_are_told_apart_by_their_paths(tmp_path):
    for folder in ("checkpoint-500", "global_step_200", "iter_0001000", "max_iter=5"):
        saved(tmp_path / "in" / folder / "quiz.csv", ANSWERS + "c,heron,true\n" * folder.startswith("max"))
    for _ in range(2):
        assert checkpoints(convert_and_open(tmp_path / "in", tmp_path / "root")) == {
            **{f"quiz/heron-step{step}": ("heron", step) for step in (200, 500, 1000)},
            "quiz/heron-max_iter=5": None,
        }
    assert len(open_results(tmp_path / "root").snapshots) == 4


def test_flags_name_a_checkpoint_and_the_old_id_and_its_addresses_last(tmp_path):
    file, root = saved(tmp_path / "quiz.csv", ANSWERS), tmp_path / "root"
    locators = [each.locator for each in convert_and_open(file, root).attempts()]
    before = build_site(root, tmp_path / "site", Settings()).files
    results = convert_and_open(file, root, series="warm", step=30)
    assert checkpoints(results) == {"quiz/heron-warm-step30": ("warm", 30)}
    assert [results.resolve(locator).id for locator in locators] == ["a", "b"]
    for name in ("quiz/heron", "quiz/heron~0"):
        assert list(Targets(root).find(name).results.experiments) == ["quiz/heron-warm-step30"]
    after = build_site(root, tmp_path / "site", Settings()).files
    assert {name for name in before if name.startswith("experiments/")} <= after
    old, new = (tmp_path / "site/experiments" / name for name in ("quiz--heron", "quiz--heron-warm-step30"))
    assert 'href="../../experiments/quiz--heron-warm-step30/index.html"' in (old / "index.html").read_text()
    assert (old / "badge.svg").read_text() == (new / "badge.svg").read_text()


def test_a_run_that_an_earlier_revision_joined_is_split_and_keeps_its_links(tmp_path, monkeypatch):
    file = saved(tmp_path / "quiz.csv", "id,model,shots,passed\na,heron,0,false\na,heron,5,true\n")
    with monkeypatch.context() as earlier:
        earlier.setattr("converter.authoring.column_names.SHOTS", "unknown")
        earlier.setattr(registry, "REVISION", 0)
        earlier.setattr("converter.search.input_search.installed_formats", registry.installed_formats.__wrapped__)
        locators = [each.locator for each in convert_and_open(file, tmp_path / "root").attempts()]
    results = convert_and_open(file, tmp_path / "root")
    assert len(results.snapshots) == 2
    found = [results.resolve(locator) for locator in locators]
    assert [(each.snapshot.experiment_id, each.verdict) for each in found] == [
        ("quiz/heron", "failed"),
        ("quiz/heron-5shot", "passed"),
    ]


def test_a_link_made_without_the_step_opens_in_a_root_that_never_had_it(tmp_path):
    results = convert_and_open(shutil.copytree(FIXTURES / "lm-eval/run", tmp_path / "step7"), tmp_path / "root")
    attempt = next(iter(results.attempts()))
    (former,) = attempt.snapshot.former_ids
    assert results.resolve(compute_locator(former, attempt.snapshot.started_at, attempt.id, 0)).id == attempt.id


def test_the_writer_takes_totals_and_a_checkpoint(tmp_path):
    with ResultsWriter(tmp_path, {"name": "test"}) as writer:
        run = writer.snapshot(experiment_id="qa/a", agent="a", started_at="2026-03-01", series="heron", step=0)
        run.declare(totals=[Total(measure="loss", value=2.5, n=10)])
    results = open_results(tmp_path)
    assert checkpoints(results) == {"qa/a": ("heron", 0)}
    assert results.current().experiments["qa/a"].measures["qa"]["loss"][2:6] == (2.5, None, 10, "lower")


@pytest.mark.parametrize(
    ("format", "reported", "totals"),
    [
        ("lm-eval", {"a/em,strict": 0.5, "a/em_stderr,strict": 0.1}, [("a", "em,strict", 0.5, 0.1, None)]),
        ("inspect", {"match/accuracy": 0.5, "match/stderr": 0.1, "match/std": 0.4, "total_tokens": 9}, [(None, "match/accuracy", 0.5, 0.1, None)]),
        ("helm", {"em/test": 0.5, "num_instances/test": 4, "em/valid": 1}, [(None, "em", 0.5, None, 4), (None, "em/valid", 1, None, None)]),
        ("harbor", {"mean": 0.5, "n_trials": 4, "n_errors": 1, "cost_usd": 2}, [(None, "reward", 0.5, None, None)]),
        ("terminal-bench", {"accuracy": 0.25, "n_resolved": 1, "n_unresolved": 3}, [(None, "accuracy", 0.25, None, 4)]),
        ("swebench", {"resolved_rate": 0.2, "resolved_instances": 60, "no_logs": 2}, [(None, "resolved_rate", 0.2, None, 300)]),
        ("promptfoo", {"passRate": 0.5, "score": 7, "testPassCount": 2, "testFailCount": 2}, [(None, "pass_rate", 0.5, None, 4)]),
        ("deepeval", {"pass rate": 0.5, "judge cost (USD)": 1}, [(None, "pass_rate", 0.5, None, None)]),
        ("agent-eval", {"passRate": 0.5, "passedRuns": 1, "totalRuns": 2}, [(None, "pass_rate", 0.5, None, 2)]),
        ("openai-evals", {"accuracy": 0.5, "boostrap_std": 0.1, "usage_total_tokens": 9, "counts/Y": 3}, [(None, "accuracy", 0.5, 0.1, None)]),
    ],
)  # fmt: skip
def test_stored_names_give_measures_and_counts_do_not(format, reported, totals):
    keys = ("benchmark", "measure", "value", "stderr", "n")
    assert [tuple(map(total.get, keys)) for total in totals_in_reported(reported, format)] == totals
