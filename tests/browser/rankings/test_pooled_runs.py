"""Repeats on the site."""

import pytest
from playwright.sync_api import expect

from tests.support import day, write_run, write_totals


@pytest.fixture
def root(tmp_path):
    return tmp_path / "root"


def test_lists_and_comparisons_take_every_repeat(root, page, visit):
    for number, verdict in enumerate(["passed", "passed", "passed", "failed"], 1):
        source = {"source": {"format": "table", "path": f"seed{number}/out.csv"}}
        write_run(root, "qa/m", {"a": verdict}, started_at=day(number), labels={"repeat": number}, evalpress=source)
    write_run(root, "qa/other", {"a": "passed"})
    visit("experiments/qa--m/index.html")
    expect(page.locator("#labels")).to_contain_text("1, 2, 3, 4")
    expect(page.locator("#attempt-list")).to_contain_text("all 4")
    expect(page.get_by_text("What changed in the last run")).to_have_count(0)
    visit("#/compare?base=qa--other&new=qa--m")
    expect(page.locator("#pick-New-run")).to_contain_text("repeat=4 · 1 eval · 0.0% · seed4/out.csv")
    expect(page.locator("main")).to_contain_text("−25")


def test_totals_are_compared_by_their_means(root, page, visit):
    for name, values in {"m": [0.4, 0.5, 0.6], "other": [0.7, 0.8, 0.9]}.items():
        for number, value in enumerate(values, 1):
            write_totals(root, f"qa/{name}", {"acc": value}, started_at=day(number), labels={"repeat": number})
    visit("#/compare?base=qa--other&new=qa--m")
    expect(page.locator("main")).to_contain_text("−65")  # The interval's low end: 30 points, and 4.303 × √2 × 5.77.


def test_labels_and_paths_are_masked(root, page, visit):
    secret = "ghp_" + "a1B2c3D4e5F6" * 3
    source = {"source": {"format": "table", "path": f"{secret}/out.csv"}}
    write_run(root, "qa/m", {"a": "passed"}, model="m", labels={"engine": secret}, evalpress=source)
    write_run(root, "qa/m-plain", {"a": "passed"}, model="m")
    for path, place in {"experiments/qa--m/index.html": "#labels", "#/compare": ".pickers"}.items():
        visit(path)
        expect(page.locator(place)).to_contain_text("REDACTED")
        assert secret not in page.content()


def test_the_matrix_has_a_mark_for_each_repeat(root, page, visit):
    for number, verdict in enumerate(["passed", "failed"], 1):
        write_run(root, "qa/m", {"a": verdict}, started_at=day(number), labels={"repeat": number})
    visit("#/matrix?group=qa")
    expect(page.locator("main tbody a[href*='#/attempt/']")).to_have_count(2)
