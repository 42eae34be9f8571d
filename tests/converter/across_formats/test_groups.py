"""Each harness's own groups, on made-up runs: our figure for a suite is the harness's."""

import json
import re

import pytest

from converter.search import registry
from evalpress import RecordError, ResultsWriter, open_results
from evalpress.query.suites import Suites
from evalpress.settings import Settings
from tests.converter.support import FIXTURES, convert_and_open, copy_of
from tests.support import day

TASKS = {"a": (0.5, 10), "b": (0.8, 30), "c": (0.1, 60)}


def write(file, content):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(content if isinstance(content, str) else json.dumps(content))
    return file


def experiments(results):
    return Suites(Settings(), results.snapshots).given_to(results.current().experiments.values())


def ours(experiment, name, measure):
    """From the members alone, whatever the harness reports for the whole."""
    members = {each: experiment.measures.total(each, measure) for each in experiment.suite(name).benchmarks}
    shares = experiment.suite(name).shares({each: total.n for each, total in members.items()})
    return sum(shares[each] * total.value for each, total in members.items())


def lm_eval(folder, **groups):
    figures = {name: {"acc,none": value, "acc_stderr,none": 0.1} for name, (value, _) in TASKS.items()}
    results = {
        "results": figures | {name: {"acc,none": value} for name, value in groups.items()},
        "group_subtasks": {"inner": ["a", "b"], "outer": ["inner", "c"], "a": []},
        "n-samples": {name: {"original": n, "effective": n} for name, (_, n) in TASKS.items()},
        "model_name": "heron",
        "date": 1772352000,
    }
    return write(folder / "results_2026-03-01T08-00-00.json", results)


@pytest.mark.parametrize(
    ("totals", "members"),
    [
        ({"inner": 0.725, "outer": 0.35}, ["c", "inner"]),
        ({"inner": 0.65, "outer": 0.35}, ["a", "b", "c"]),
        ({"inner": 0.725, "outer": 1.4 / 3}, ["a", "b", "c"]),
    ],
)
def test_lm_evals_totals_say_how_its_groups_are_weighted(tmp_path, totals, members):
    (found,) = experiments(convert_and_open(lm_eval(tmp_path, **totals), tmp_path / "root"))
    assert {name: ours(found, name, "acc") for name in totals} == pytest.approx(totals)
    assert found.suite("outer").member_names == members
    assert found.measures.find("outer", "acc").stderr > 0


def test_a_group_that_is_no_mean_keeps_only_its_total(tmp_path):
    (found,) = experiments(convert_and_open(lm_eval(tmp_path, inner=0.8), tmp_path / "root"))
    assert (found.suites, found.measures.find("inner", "acc").value) == ({}, 0.8)


def test_a_stored_run_gains_its_suites_once(tmp_path, monkeypatch):
    file, root = lm_eval(tmp_path, inner=0.725), tmp_path / "root"
    with monkeypatch.context() as earlier:
        earlier.setattr(registry, "REVISION", 0)
        earlier.setattr("converter.search.input_search.installed_formats", registry.installed_formats.__wrapped__)
        header = convert_and_open(file, root).snapshots[0].path / "snapshot.json"
    stored = json.loads(header.read_text())
    suites = stored["evalpress"].pop("suites")
    write(header, stored)
    for _ in range(2):
        assert [run.extras["suites"] for run in convert_and_open(file, root).snapshots] == [suites]


def test_lighteval_averages_subsets_equally_and_a_run_of_fewer_gets_no_figure(tmp_path):
    for model, names in (("heron", "abc"), ("wren", "ab")):
        figures = {f"quiz:{name}|0": {"acc": TASKS[name][0], "acc_stderr": 0.1} for name in names}
        figures["quiz:_average|0"] = {"acc": sum(TASKS[name][0] for name in names) / len(names), "acc_stderr": 0.1}
        results = {"config_general": {"model_name": model}, "results": figures, "versions": {}, "config_tasks": {}}
        write(tmp_path / "in" / model / "results_2026-03-01T08-00-30.250000.json", results)
    heron, wren = experiments(convert_and_open(tmp_path / "in", tmp_path / "root"))
    total = heron.measures.find("quiz", "acc")
    assert (ours(heron, "quiz", "acc"), total.value, total.stderr) == pytest.approx((1.4 / 3, 1.4 / 3, 0.1 / 3**0.5))
    assert "quiz" not in wren.measures


def test_an_opencompass_group_has_the_data_sets_that_give_its_total(tmp_path):
    rows = [f"acme_quiz_{name},1a2b3c,accuracy,gen,{value * 100:.2f}" for name, (value, _) in TASKS.items()]
    rows += [f"quiz_pro_{name},1a2b3c,accuracy,gen,20.00" for name in "xy"]
    rows += [f"{name},-,naive_average,gen,{value}" for name, value in {"quiz": 46.67, "quiz_pro": 25}.items()]
    file = write(tmp_path / "summary_20260301_080000.csv", "\n".join(["dataset,version,metric,mode,heron", *rows]))
    (found,) = experiments(convert_and_open(file, tmp_path / "root"))
    assert list(found.suites) == ["quiz"]
    assert found.measures.find("quiz", "accuracy").value == pytest.approx(46.67, abs=0.005)


def test_bfcl_weighs_its_categories_as_its_leaderboard_does(tmp_path):
    passed = {"simple_python": 9, "simple_java": 6, "simple_javascript": 3, "multiple": 2, "live_simple": 8}
    passed |= {"irrelevance": 4, "multi_turn_base": 8, "web_search_base": 4, "memory_kv": 6}
    none = "parallel parallel_multiple live_multiple live_parallel live_parallel_multiple live_irrelevance"
    none += " multi_turn_miss_func multi_turn_miss_param multi_turn_long_context web_search_no_snippet"
    for name in (*passed, *none.split(), "memory_vector", "memory_rec_sum"):
        count, size = passed.get(name, 0), 50 if name == "live_multiple" else 10
        header = {"accuracy": count / size, "correct_count": count, "total_count": size}
        write(tmp_path / "in/score/heron" / f"BFCL_v4_{name}_score.json", header)
    (found,) = experiments(convert_and_open(tmp_path / "in", tmp_path / "root"))
    expected = {"non_live": 0.2, "live": 0.1, "irrelevance_detection": 0.2, "multi_turn": 0.2, "agentic": 0.2}
    expected["bfcl_overall"] = 0.19
    assert {name: found.measures.find(name, "accuracy").value for name in expected} == pytest.approx(expected)


def test_a_helm_group_spans_its_scenarios(tmp_path):
    source = next((FIXTURES / "helm").rglob("run_spec.json")).parent
    for subject in ("law", "art"):
        spec = json.loads((file := copy_of(source, tmp_path / "in" / subject) / "run_spec.json").read_text())
        for each in file.parent.iterdir():
            write(each, re.sub(r'"id(\d+)"', rf'"{subject}\1"', each.read_text()))
        write(file, spec | {"name": f"quiz:subject={subject},model=heron", "groups": ["quiz"]})
        found = experiments(convert_and_open(tmp_path / "in", tmp_path / subject))
        assert ["quiz" in each.measures for each in found] == ([False] if subject == "law" else [True, False])
    whole = next(each for each in found[0].measures["quiz"].values() if each.sample)
    part = found[0].measures.find("quiz:subject=art", whole.name)
    assert (whole.value, whole.n) == pytest.approx((part.value, 2 * part.n))


def test_the_writer_checks_a_suite(tmp_path):
    with ResultsWriter(tmp_path, {"name": "tests"}) as writer:
        run = {"experiment_id": "g/a", "agent": "bot", "started_at": day(1)}
        with pytest.raises(RecordError, match="one number for each"):
            writer.snapshot(**run, suites=[{"name": "s", "benchmarks": ["a", "b"], "weight": [1]}])
        writer.snapshot(**run, suites=[{"name": "s", "benchmarks": ["a", "b"], "weight": [1, 3]}])
    assert open_results(tmp_path).current().experiments["g/a"].suites["s"].weight == (1, 3)
