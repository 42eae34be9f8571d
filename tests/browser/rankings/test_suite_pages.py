"""A suite's page, and the browser's comparison of one against the terminal's."""

import random
import re

import pytest
from playwright.sync_api import expect

from evalpress.settings import load_settings
from tests.support import day, write_run

SIZES = {"t_a": 40, "t_b": 12, "other": 9}


def write_models(root, layout):
    chance = random.Random(5)
    for model, skill in (("old", 0.4), ("new", 0.65)):
        tasks = {
            task: {
                f"e{at}": [chance.choices(["passed", "failed"], [skill, 1 - skill])[0] for _ in "12"] for at in range(n)
            }
            for task, n in SIZES.items()
        }
        totals = [
            {"benchmark": task, "measure": "acc", "value": chance.random(), "stderr": 1 / n**0.5, "n": n}
            for task, n in SIZES.items()
        ]
        evals = {f"{task}/{name}": tries for task, own in tasks.items() for name, tries in own.items()}
        for task, own in tasks.items() if layout == "groups" else ():
            write_run(root, f"{task}/{model}", own, model=model)
        if layout != "groups":
            write_run(root, f"h/{model}", evals if layout == "tasks" else {}, model=model, totals=totals)


@pytest.mark.parametrize(
    ("layout", "weight"), [("tasks", "evals"), ("tasks", "equal"), ("totals", "evals"), ("groups", "equal")]
)
def test_the_browser_judges_a_suite_as_the_terminal_does(page, visit, run, tmp_path, layout, weight):
    write_models(tmp_path / "root", layout)
    (tmp_path / "evalpress.toml").write_text(f'root = "root"\nsuites.t = {{benchmarks = ["t_*"], weight = "{weight}"}}')
    group = "t_a" if layout == "groups" else "h"
    visit(f"#/compare?base={group}--old&new={group}--new&benchmark=t", load_settings(tmp_path))
    said = run("compare", "model=old", "model=new", "--benchmark", "t").stdout
    figures = re.search(r"([\d.]+% → [\d.]+%).*?(p [=<] 0\.\d+)", said, re.DOTALL).groups()
    for words in figures:
        expect(page.locator(".judgement")).to_contain_text(words)


def test_a_suite_has_a_page_and_stands_for_its_members(page, visit, tmp_path):
    write_models(tmp_path / "root", "tasks")
    write_run(tmp_path / "root", "h/new", {"t_b/e0": "passed"}, model="new", started_at=day(2))
    write_run(tmp_path / "root", "t_a/part", {"e0": "passed"}, model="part")
    (tmp_path / "evalpress.toml").write_text('suites.t.benchmarks = ["t_*"]')
    visit("#/compare?base=h--old&new=h--new", load_settings(tmp_path))
    expect(page.locator("table.differences tbody th")).to_have_text(["t", "other"])
    visit("benchmarks/t/index.html", load_settings(tmp_path))
    expect(page.locator(".members")).to_contain_text("A suite of 2 benchmarks, weighted by their evals: t_a, t_b.")
    expect(page.locator(".members")).to_contain_text("Left out for lack of one: part.")
    expect(page.locator("table.leaderboard tbody tr")).to_have_count(2)
    page.locator(".members").get_by_role("link", name="t_b").click()
    expect(page.locator("h1")).to_have_text("t_b")
