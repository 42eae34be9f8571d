"""The site pairs, counts and pools as the terminal does."""

import json
import random
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect

from tests.evalpress.commands.test_fair_comparisons import TASKS, answers, labelled, numbered
from tests.support import day, write_run


@pytest.fixture
def root(tmp_path):
    return tmp_path / "root"


def asking(question, verdict="passed"):
    return {
        "verdict": verdict,
        "evalpress": {"input": f"What is {question}?", "target": question, "metadata": {"said": question[1]}},
    }


def test_renumbered_runs_are_judged_and_sliced_as_in_the_terminal(page, visit, run, root):
    chance = random.Random(1)
    write_run(root, "g/a", numbered(answers(chance, 0.5)), **labelled("old"))
    write_run(root, "g/b", numbered(answers(chance, 0.7, 2), chance.sample(range(40), 40)), **labelled("new"))
    for asked in (
        {"by": "level"},
        {"by": "error"},
        {"where": "size>9", "by": "mood"},
        {"where": "error=gap", "by": "level"},
    ):
        flags = ("compare", "g/a", "g/b", "--root", root, *(f"--{name}={value}" for name, value in asked.items()))
        ours, words = json.loads(run(*flags, "--json").stdout), " ".join(run(*flags).stdout.split())
        visit(f"#/compare?base=g--a&new=g--b&{urlencode(asked)}")
        expect(page.locator(".judgement h2")).to_have_text(words.partition(" g/b")[0].rpartition(". ")[2])
        box, by = page.locator(".judgement").inner_text(), ours["by"]
        for start in ("It could have seen", "Paired by", "on 2"):
            assert (start in box) == (start in words)
            assert all(start + each.partition(". ")[0].partition("\n")[0] in words for each in box.split(start)[1:])
        expect(page.locator(".slices tbody th")).to_have_text([each["value"] for each in by["slices"] or by["counts"]])
        if by["counts"]:
            failures = [str(each[side]["failures"]) for each in by["counts"] for side in ("base", "new")]
            expect(page.locator(".slices td b")).to_have_text(failures)
    expect(page.locator("table.settings")).to_contain_text("label.engineoldnew")
    for view in ("slices?benchmark=x&by=error", "slices?benchmark=x&where=error%3Dgap"):
        visit(f"#/{view}")
        expect(page.locator(".sliced")).to_contain_text("no rate")
        expect(page.locator(".sliced")).not_to_contain_text("%")
    expect(page.locator("#view")).not_to_contain_text("%")


def test_other_questions_are_not_paired_and_an_evals_page_follows_the_question(page, visit, root):
    write_run(root, "g/a", {str(n): asking(f"a{n}", ["passed", "failed"][n % 2]) for n in range(9)})
    write_run(root, "g/b", {str(n): asking(f"a{(n + 1) % 9}") for n in range(9)})
    write_run(root, "g/c", {str(n): asking(f"c{n}", "failed") for n in range(9)})
    visit("#/compare?base=g--a&new=g--c&by=said")
    expect(page.locator(".sliced")).to_contain_text("no rate")
    expect(page.locator(".judgement")).to_contain_text("other questions under the same ids")
    expect(page.get_by_role("button", name="Broke")).to_have_count(0)
    visit("#/compare?base=g--a&new=g--b")
    page.get_by_role("link", name="2", exact=True).click()
    expect(page.locator("#view")).to_contain_text("What is a3?")
    expect(page.locator("#view tbody tr")).to_have_count(2)
    expect(page.locator("#view tbody")).to_contain_text("as 3")
    page.get_by_text("another question under this id").get_by_role("link").click()
    expect(page.locator("#view")).to_contain_text("What is c2?")


def test_new_failures_come_first(page, visit, root):
    write_run(root, "g/a", {"flips": "failed", "steady": "passed"})
    write_run(root, "g/a", dict.fromkeys(["flips", "recent", "steady"], "passed"), started_at=day(2))
    write_run(root, "g/a", dict.fromkeys(["flips", "recent", "steady"], "failed"), started_at=day(3))
    visit("#/compare?base=previous&new=g--a")
    chips = ["Always passed before, always fail now 1", "Broke 1", "Broke, but flip anyway 1"]
    expect(page.locator("#view .chips button")).to_have_text(chips)
    expect(page.get_by_role("link", name="steady")).to_be_visible()


def test_links_and_changes_keep_to_their_benchmark(page, visit, root):
    def evals(x, y):
        return {
            f"{task}/{n}": ["passed", "failed"][n < fails] for task, fails in (("x", x), ("y", y)) for n in range(30)
        }

    write_run(root, "g/a", evals(0, 20), evalpress=TASKS)
    write_run(root, "g/b", evals(9, 0), evalpress=TASKS)
    write_run(root, "g/b", evals(10, 2), evalpress=TASKS, started_at=day(2))
    visit("index.html")
    expect(page.locator("#changes li")).to_contain_text("100.0% → 93.3%")
    expect(page.locator("#changes li")).to_contain_text("the clearest of 2 benchmarks · 2 broke")
    visit("benchmarks/x/index.html")
    page.get_by_role("link", name="Compare the top two").click()
    expect(page.locator(".judgement h2")).to_have_text("Better")
