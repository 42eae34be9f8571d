"""Every table of results sorts by each column that has an order, and keeps the choice in the URL."""

import pytest
from playwright.sync_api import expect

from tests.support import write_run

ORDERLESS = {"Interval", "Pick", "Question", "Answer"}  # The last two are loaded only for rows on screen.
PAGES = {
    "index.html": {"#\nRank"},
    "benchmarks/quiz/index.html": ORDERLESS,
    "experiments/quiz--quokka-3/index.html": ORDERLESS,
    "index.html#/matrix?group=quiz": ORDERLESS,
    "index.html#/compare?base=quiz--numbat-mini&new=quiz--quokka-3": {"Attempts", "Setting", "Base", "New"},
    "index.html#/eval?group=quiz&id=geography/around-lesotho": ORDERLESS,
    "index.html#/search?q=s": ORDERLESS,
}


def column(table, at):
    return table.locator(f"tbody tr > :nth-child({at})")


@pytest.mark.parametrize(("path", "orderless"), PAGES.items())
def test_every_column_sorts(page, sample_site, path, orderless):
    page.goto(f"{sample_site.as_uri()}/{path}")
    expect(page.locator("table:visible").first.get_by_role("button").first).to_be_visible()
    assert set(page.locator("thead th:visible:not(:has(button))").all_inner_texts()) <= orderless
    for table in page.locator("table:visible:has(th button)").all():
        key = table.locator("th[data-sort]").last.get_attribute("data-sort")
        table.locator("th button").last.click()
        page.reload()
        expect(table.locator("th[aria-sort]")).to_have_attribute("data-sort", key)


def test_sorting_one_table_leaves_the_others_as_they_were(page, sample_site):
    page.goto(f"{sample_site.as_uri()}/experiments/quiz--quokka-3/index.html#/?sort=-eval")
    attempts, runs = page.get_by_role("region", name="Attempts"), page.get_by_role("region", name="Runs")
    expect(attempts.locator("th[aria-sort]")).to_have_text("Eval")
    evals, newest_first = column(attempts, 2).all_inner_texts(), column(runs, 1).all_inner_texts()
    assert evals[0] > evals[-1]
    runs.locator("th[data-sort=date] button").click()
    runs.locator("th[data-sort=date] button").click()
    assert column(runs, 1).all_inner_texts() == newest_first[::-1]
    assert column(attempts, 2).all_inner_texts() == evals


def ungraded(**scores):
    return {"verdict": "skipped", "evalpress": {"ungraded": True, "scores": scores}}


def test_an_ungraded_run_shows_and_sorts_by_each_named_score(page, visit, tmp_path):
    evals = {"a": ungraded(bleu=30), "b": ungraded(rouge=0.5), "c": ungraded(bleu=40, rouge=0.25)}
    write_run(tmp_path / "root", "g/one", evals)
    write_run(tmp_path / "root", "g/two", evals | {"c": ungraded(bleu=20)})
    visit("experiments/g--one/index.html#/?sort=-score-bleu")
    expect(page.locator(".tiles")).to_contain_text("bleu35")
    expect(page.locator(".rows th")).to_have_text(["Verdict", "Eval", "Reason", "bleu", "rouge"])
    expect(column(page.locator(".rows"), 4)).to_have_text(["40", "30", "–"])
    visit("#/matrix?group=g&differ=1")
    expect(page.locator(".matrix tbody td[title]")).to_have_text(["○ 40", "○ 20"])


def test_a_comparisons_csv_follows_its_sort(page, visit, tmp_path):
    for name, verdict in [("g/a", "passed"), ("g/b", "failed")]:
        write_run(tmp_path / "root", name, dict.fromkeys(["e2", "e10", "e9"], verdict))
    visit("#/compare?base=g--a&new=g--b&sort=-eval")
    expect(column(page.locator(".rows"), 1)).to_have_text(["e10", "e9", "e2"])
    with page.expect_download() as download:
        page.get_by_role("button", name="Download CSV").click()
    lines = download.value.path().read_text(encoding="utf-8-sig").splitlines()[1:]
    assert [line.split(",")[6] for line in lines] == ["e10", "e10", "e9", "e9", "e2", "e2"]
