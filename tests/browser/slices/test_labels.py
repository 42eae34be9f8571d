"""Labels as facets, and the addresses of views after a relabelling."""

import pytest
from playwright.sync_api import expect

from tests.support import day, write_run


@pytest.fixture
def relabelled(run, tmp_path):
    for number, (name, verdict) in enumerate((("quiz/old", "passed"), ("quiz/new", "failed"))):
        write_run(tmp_path / "root", name, {f"q{n}": verdict for n in range(8)}, started_at=day(number + 1))
    for name, engine in (("old", "main"), ("new", "fixes")):
        run("label", f"quiz/{name}", "benchmark=exam", f"engine={engine}", "--root", "root")


def test_a_label_slices_a_leaderboard(page, visit, relabelled):
    visit("#/slices?benchmark=exam&by=engine")
    for value in ("main", "fixes"):
        expect(page.locator("#view table").last).to_contain_text(value)
    page.screenshot(path="/tmp/wt/fields_a.png")
    visit("#/slices?benchmark=exam&where=label.engine=main")
    expect(page.locator("#view table").first).to_contain_text("100")
    expect(page.locator("#view table").first).not_to_contain_text("new")


@pytest.mark.parametrize(
    ("address", "text"),
    [
        ("#/compare?base=quiz--old&new=quiz--new", "Worse"),
        ("#/eval?group=quiz&id=q3", "In 2 runs"),
        ("#/matrix?group=quiz", "q3"),
        ("#/slices?benchmark=quiz&by=engine", "fixes"),
        ("#/search?q=q3&in=all&scope=quiz/old", "Search"),
    ],
)
def test_a_former_name_opens_the_view(page, visit, relabelled, address, text):
    visit(address)
    expect(page.locator("#view")).to_contain_text(text, ignore_case=True)
    assert "exam" in page.url.partition("#")[2] and "quiz" not in page.url.partition("#")[2]
