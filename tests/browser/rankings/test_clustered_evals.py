"""The browser and the terminal give clustered evals the same intervals and tests."""

import json
import random
import re

import pytest
from playwright.sync_api import expect

from evalpress import wording
from evalpress.settings import load_settings
from tests.support import write_run

PASSAGES = {"t_a": 9, "t_b": 5}


def write_models(root, tries=1, *, is_named=True, is_shuffled=False):
    """If shuffled, the two models got different questions under one id."""
    chance = random.Random(5)
    for model in ("old", "new"):
        evals = {}
        for task, passage in ((task, at) for task, count in PASSAGES.items() for at in range(count)):
            skill = chance.betavariate(1 + (model == "new"), 1)
            for at in range(4 + passage):
                name = f"{task}/{passage}-{at}"
                own = {"cluster": f"{task} {passage}"} if is_named else {}
                own |= dict.fromkeys(("input", "target"), f"{model} {name}") if is_shuffled else {}
                own["metadata"] = {"kind": "ab"[at % 2]}
                verdicts = chance.choices(["passed", "failed"], [skill, 1 - skill], k=tries)
                evals[name] = [{"verdict": verdict, "evalpress": own} for verdict in verdicts]
        totals = [{"benchmark": task, "measure": "acc", "value": 0.5} for task in PASSAGES]
        write_run(root, f"h/{model}", evals, model=model, totals=totals)


@pytest.mark.parametrize(
    ("benchmark", "tries", "is_shuffled"), [("t_a", 1, False), ("t", 2, False), ("t_a", 2, True), ("t", 1, True)]
)
def test_a_comparison(page, visit, run, tmp_path, benchmark, tries, is_shuffled):
    write_models(tmp_path / "root", tries, is_shuffled=is_shuffled)
    write_models(tmp_path / "unnamed", tries, is_shuffled=is_shuffled, is_named=False)
    (tmp_path / "evalpress.toml").write_text('suites.t = {benchmarks = ["t_*"], weight = "equal"}')
    visit(f"#/compare?base=h--old&new=h--new&benchmark={benchmark}", load_settings(tmp_path))
    ours, unnamed = (
        re.findall(
            r"[+−]\S+ to [+−][\d.]+|p [=<] [\d.]+\d",
            " ".join(run("compare", "h/old", "h/new", "--root", root, "--benchmark", benchmark).stdout.split()),
        )[:2]
        for root in ("root", "unnamed")
    )
    assert len(set(ours) - set(unnamed)) == 2
    for words in ours:
        expect(page.locator(".judgement")).to_contain_text(words)


@pytest.mark.parametrize("tries", [1, 3])
def test_a_breakdown(page, visit, run, tmp_path, tries):
    write_models(tmp_path / "root", tries)
    write_models(tmp_path / "unnamed", tries, is_named=False)
    visit("experiments/h--new/index.html#/?by=kind")
    ours, unnamed = (
        json.loads(run("show", "h/new", "--root", root, "--by", "kind", "--json").stdout)["by"]["slices"]
        for root in ("root", "unnamed")
    )
    assert len(ours) == 4
    assert ours != unnamed
    for each in ours:
        ends = (wording.figure(each["measure"][end], "rate") for end in ("low", "high"))
        expect(page.locator(".sliced")).to_contain_text(" to ".join(ends))
