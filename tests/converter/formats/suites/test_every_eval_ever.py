import json

import jsonschema
import pytest
from click.testing import CliRunner

from evalpress.cli import cli
from tests.converter.formats.benchmarks.benchmark_runs import transcript
from tests.converter.formats.suites.suite_runs import changed, flags_by_experiment, totals
from tests.converter.support import (
    FIXTURES,
    attempts_by_id,
    convert_and_open,
    warnings_of,
)
from tests.support import PROJECT

STORE = "every-eval-ever/store"


def test_rows_of_a_sample_and_epoch_are_one_attempt(tmp_path):
    results = convert_and_open(FIXTURES / STORE, tmp_path)
    rows = results.snapshots[0].rows
    assert [(row.id, row.outcome, row.input_tokens) for row in rows] == [
        ("waders/a", "passed", 10),
        ("waders/a", "failed", 10),
        ("waders/b", "passed", 10),
        ("waders/b", "errored", 10),
    ]
    assert totals(results) == {
        ("waders", "match:accuracy"): (0.75, 0.25, 2, "higher"),
        ("waders", "match:accuracy (2)"): (1, 0.25, 2, "higher"),
        ("waders", "words:mean"): (3, 0.25, 2, "lower"),
    }
    _, call, result, _ = attempts_by_id(results)["waders/b"].events()
    assert (call["input"], result["callId"]) == ({"legs": "long"}, "c1")
    assert not warnings_of(results)


def test_another_precision_is_another_experiment(tmp_path):
    flags = flags_by_experiment([FIXTURES / STORE, changed(STORE, tmp_path, ("bfloat16", "4bit"))], tmp_path)
    assert flags.keys() == {"birds/acme-heron-1-precision=bfloat16", "birds/acme-heron-1-precision=4bit"}


def export(root, *arguments):
    return CliRunner().invoke(cli, ["export", str(root), "--format", "every-eval-ever", *map(str, arguments)])


def figures(results):
    return {
        (name, experiment.newest.model, benchmark, measure.name): (
            measure.value,
            measure.stderr,
            measure.n,
            measure.direction,
        )
        for name, experiment in results.current().experiments.items()
        for benchmark, measures in experiment.measures.items()
        for measure in measures.values()
    }


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    folder = tmp_path_factory.mktemp("exported")
    inputs = [
        PROJECT / "sample_results",
        *(FIXTURES / name for name in (STORE, "lighteval", "bfcl", "opencompass", "lm-eval/run")),
    ]
    results = convert_and_open(inputs, folder / "root")
    outcome = export(folder / "root", "-o", folder / "out", "--organization", "Acme")
    assert outcome.exit_code == 0, outcome.output
    return results, folder / "out", outcome.stderr


def test_export_reads_back_to_the_same_figures(exported, tmp_path):
    results, folder, said = exported
    assert "ungraded or skipped attempts" in said
    back = convert_and_open(folder, tmp_path)
    assert figures(back) == figures(results)
    assert not warnings_of(back)
    for name in ("waders/b", "birds/1"):
        assert transcript(attempts_by_id(back)[name]) == transcript(attempts_by_id(results)[name])


def test_export_is_valid_against_the_published_schemas(exported):
    schemas = PROJECT / ".venv-schemas/every_eval_ever/schemas"
    if not schemas.is_dir():
        pytest.skip("no schemas of Every Eval Ever: .ci/run fetches them")
    found = [schemas / name for name in ("eval.schema.json", "instance_level_eval.schema.json")]
    aggregate, row = (jsonschema.Draft7Validator(json.loads(file.read_bytes())) for file in found)
    files = list(exported[1].rglob("*.json"))
    assert files
    for file in files:
        aggregate.validate(json.loads(file.read_bytes()))
    for file in exported[1].rglob("*.jsonl"):
        for line in file.read_bytes().splitlines():
            row.validate(json.loads(line))


@pytest.mark.parametrize(
    ("more", "folder"), [((), "wren"), (("--organization", "Reeds", "--relationship", "first_party"), "Reeds")]
)
def test_a_model_is_filed_under_its_developer(tmp_path, more, folder):
    models = ["gpt-4o", "claude-sonnet-4-5", "hf/acme/heron-1", "wren-2"]
    (tmp_path / "quiz.csv").write_text("id,model,passed\n" + "".join(f"a,{model},true\n" for model in models))
    convert_and_open(tmp_path / "quiz.csv", tmp_path / "root")
    said = export(tmp_path / "root", "-o", tmp_path / "out", *more).stderr
    assert {each.name for each in (tmp_path / "out/data/quiz").iterdir()} == {"openai", "anthropic", "acme", folder}
    assert ("The developer of wren-2 is not known" in said) == (not more)


def test_export_needs_a_folder():
    outcome = export(PROJECT / "sample_results")
    assert (outcome.exit_code, "Give -o FOLDER" in outcome.output) == (2, True)
