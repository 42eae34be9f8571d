"""For every format: another model, checkpoint or argument is another experiment, in any order of conversion."""

# ruff: noqa: E501
import random
import re
from typing import NamedTuple

import pytest

from evalpress.query.comparison import differing_settings
from tests.converter.support import FIXTURES, convert_and_open, copy_of


class Case(NamedTuple):
    fixture: str
    model: str
    """A text that names the model, in the files or in their names. Without one, the file's name stands for it."""
    argument: tuple[str, str] | None = None
    """A pattern in the files, and what gives the run an argument there, with VALUE for its value."""
    other_ids: str | None = None
    """A pattern for the run's ids, up to a character that may change, where RUN_IDS does not find them."""
    setup: tuple[str, str] | None = None
    """A pattern and its replacement, for a fixture that names no model."""


CASES = {
    "agent-eval": Case("results", "heron", other_ids=r"T08-00-00\.\d\d"),
    "alpaca-eval": Case("annotations.json", "heron-1"),
    "azure-ai-evaluation": Case("capitals.json", "capitals", other_ids="Lim"),
    "bfcl": Case("run-2026-03-01", "heron-1"),
    "deepeval": Case("nightly", "heron-1"),
    "evalplus": Case("acme--heron-1_vllm_temp_0.8.eval_results.json", "heron-1", other_ids="08:0"),
    "evalscope": Case("20260301_080000", "heron-1"),
    "every-eval-ever": Case("store", "heron-1", (r"\{'pretrained'", "{'gguf_file': 'VALUE', 'pretrained'")),
    "garak": Case("scan", "heron-1", other_ids="made-up-ru"),
    "harbor": Case("local-job", "heron-1", (r'"kwargs": \{', '"kwargs": {"effort": "VALUE"}, "other": {')),
    "helm": Case("runs", "model1"),
    "inspect": Case("places.json", "heron", (r'"task_args_passed": \{', '"task_args_passed": {"answer_key": "VALUE"')),
    "junit": Case("pytest.xml", "heron", setup=('"localhost">', '"localhost"><properties><property name="model" value="heron"/></properties>')),
    "langsmith": Case("capitals.csv", "capitals", other_ids="made-up-per"),
    "lighteval": Case("run", "heron-1"),
    "lm-eval": Case("run", "heron-1b", (r'"chat_template": null', '"chat_template": "VALUE"')),
    "lmms-eval": Case("acme__heron-vl", "heron-vl"),
    "mlflow": Case("capitals.jsonl", "capitals", other_ids=r'sourceRun": ?"'),
    "mt-bench": Case("mt_bench", "heron-1"),
    "mteb": Case("acme__embed-1", "embed-1"),
    "niceeval": Case("unversioned", "heron-1"),
    "openai-evals": Case("match.jsonl", "heron", (r'"args": \{', '"args": {"few_shot_jsonl": "VALUE", ')),
    "opencompass": Case("20260301_080000", "heron-1"),
    "promptfoo": Case("v3.json", "heron"),
    "pydantic-evals": Case("report-2026-03-01.json", "heron-1"),
    "ragas": Case("capitals.csv", "capitals", other_ids="geograph"),
    "swebench": Case("run", "heron-1.5"),
    "table": Case("quiz.csv", "heron-1", other_ids="00"),
    "tau-bench": Case("telecom", "heron-1", (r'"llm": "wren-2"', '"llm": "wren-VALUE"')),
    "tau2-submission": Case("submission.json", "heron-1", ('"high"', '"VALUE"')),
    "terminal-bench": Case("run", "heron-1", (r'"agent_kwargs": \{', '"agent_kwargs": {"effort": "VALUE", ')),
    "verifiers": Case("riddles", "wren-2", ('"hard"', '"VALUE"')),
}  # fmt: skip
RUN_IDS = r'(?:"(?:eval_id|task_id|run_id|evalId|uuid|job_id|trace_id)": ?"|"id": "(?=\w{8}-)|"date": (?=\d))\w{7}'


def another_run(name, folder, number, *changes):
    """A copy of the format's fixture with ids of its own, and with each (pattern, replacement) applied."""
    case = CASES[name]
    copy = copy_of(f"{name}/{case.fixture}", folder / f"run-{number}")
    own_ids = (f"({case.other_ids or RUN_IDS})\\w", rf"\g<1>{number}")
    for path in sorted(copy.parent.rglob("*"), reverse=True):
        if path.is_file() and path.suffix != ".parquet":
            content = path.read_bytes()
            for pattern, replacement in filter(None, (own_ids, case.setup, *changes)):
                content = re.sub(pattern.encode(), replacement.encode(), content)
            path.write_bytes(content)
        for pattern, replacement in (own_ids, *changes):
            path = path.rename(path.with_name(re.sub(pattern, replacement, path.name)))
    return copy.parent


def figures(results):
    return {
        name: (
            sorted(
                (row.id, row.attempt, row.outcome) for run in results.experiments[name].snapshots for row in run.rows
            ),
            sorted(map(repr, experiment.measures.all)),
        )
        for name, experiment in results.current().experiments.items()
    }


def test_every_format_takes_part():
    assert CASES.keys() == {folder.name for folder in FIXTURES.iterdir() if folder.is_dir()}


@pytest.mark.parametrize("name", CASES)
def test_each_change_gives_other_experiments_in_any_order(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    case, chance = CASES[name], random.Random(name)
    model, word = re.escape(case.model), "".join(chance.choices("abcdefgh", k=4))
    changes = [[], [(model, f"{case.model}{word}")], [(model, f"{case.model}-step{chance.randrange(1, 9999)}")]]
    if case.argument:
        pattern, replacement = case.argument
        changes += [[(pattern, replacement.replace("VALUE", value))] for value in (word, f"{word}2")]
    inputs = [another_run(name, tmp_path, number, *each) for number, each in enumerate(changes)]

    together = convert_and_open(inputs, tmp_path / "together")
    ids = [
        [
            run.experiment_id
            for each in together.report.inputs
            if each.path.startswith(str(path))
            for run in each.snapshots
        ]
        for path in inputs
    ]
    for own in ids:
        assert set(own).difference(*(other for other in ids if other is not own)), ids
    assert all(len({run.model for run in each.snapshots}) == 1 for each in together.experiments.values())

    links = {}
    for path in [inputs[-1], *chance.sample(inputs[:-1], len(inputs) - 1)]:
        one_by_one = convert_and_open(path, tmp_path / "one-by-one")
        links |= {attempt.locator: (attempt.id, attempt.verdict) for attempt in one_by_one.attempts()}
    assert figures(one_by_one) == figures(together)
    assert {link: (one_by_one.resolve(link).id, one_by_one.resolve(link).verdict) for link in links} == links
    assert {each.action for each in convert_and_open(inputs, tmp_path / "one-by-one").report.snapshots} == {"unchanged"}
    if case.argument:
        first, second = (together.experiments[own[0]] for own in ids[-2:])
        assert any(key.startswith("flags.") for key in differing_settings(first.snapshots[0], second.snapshots[0]))
