"""The board and the charts in a browser, and the addresses of the first release."""

from xml.etree import ElementTree

import pytest
from playwright.sync_api import expect

from site_builder import build_site
from tests.support import write_run

PREFIX = "codex-gpt-5.6-luna--"
SKILLS = {"small": 0.4, "large": 0.7}


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """The small series leads at step 100 and on task3, and the large one elsewhere."""
    folder = tmp_path_factory.mktemp("board")
    for series, skill in SKILLS.items():
        for step in (0, 100, 10_000):
            totals = [
                {"benchmark": f"task{n}", "measure": "acc", "value": acc, "stderr": 0.02}
                for n in range(10)
                for acc in [(1 - skill if step == 100 or n == 3 else skill) if step else 0.25]
            ]
            totals.append({"benchmark": "task0", "measure": "ppl", "value": 1e6 / (step + 1) / skill})
            write_run(folder / "root", f"suite/{series}-{step}", {}, series=series, step=step, totals=totals)
    for number in range(25):
        evals = {f"e{n}": "passed" if n <= number else "failed" for n in range(4)}
        write_run(folder / "root", f"crowd/{PREFIX}{number}", evals)
    return build_site(folder / "root", folder / "site").output


def names(page):
    return page.locator(".board tbody .title")


def headings(page):
    return page.locator(".board thead a")


def test_the_browser_draws_the_board_that_the_page_came_with(page, site):
    page.goto((site / "benchmarks/suite/index.html").as_uri())
    cells = (
        "(all) => all.map((each) => [each.textContent.trim(), each.className.trim(), each.querySelector('a')?.href])"
    )
    expect(page.locator(".board button").first).to_be_visible()
    came = page.locator(".board :is(th, td)").evaluate_all(cells)
    assert not [url for url in page.requested if "/data/" in url]
    page.get_by_role("button", name="Choose columns").click()
    expect(page.get_by_role("list", name="Columns").get_by_role("listitem")).to_have_count(8)
    assert page.locator(".board :is(th, td)").evaluate_all(cells) == came
    expect(page.locator(".board .mean")).to_have_text(["66.0%", "42.0%"])


def test_the_board_has_the_figures_of_the_command(page, run, site):
    page.goto(f"{(site / 'index.html').as_uri()}#/?column=task3&column=task0:ppl")
    expect(headings(page)).to_have_count(2)
    table = run("board", site.parent / "root", "--format=markdown", "--column=task3", "--column=task0:ppl").stdout
    expect(names(page)).to_have_count(2)
    for row in page.locator(".board tbody tr").all():
        (line,) = (line for line in table.splitlines() if row.locator(".title").inner_text() in line)
        figures = [text.lstrip("★≈") for text in row.locator("td b").all_inner_texts()]
        assert len(figures) == 2
        assert [figure for figure in figures if figure not in line] == []


def test_columns_are_chosen_ordered_and_sorted_in_the_url(page, address_of, site):
    page.goto(f"{address_of(site)}#/?column=task3&column=task9")
    expect(page.locator(".board .mean")).to_have_text(["50.0%", "50.0%"])
    page.get_by_role("button", name="Choose columns").click()
    page.get_by_label("Find a column").fill("ppl")
    page.get_by_role("button", name="+ task0: ppl").click()
    page.get_by_role("button", name="Move task0: ppl left").click()
    page.get_by_role("button", name="Remove task9: acc").click()
    assert page.url.endswith("#/?column=task3&column=task0:ppl")
    page.reload()
    expect(headings(page)).to_have_text(["task3", "task0"])
    expect(page.locator(".board .mean")).to_have_count(0)
    expect(names(page)).to_have_text(["small", "large"])
    page.locator(".board").get_by_role("button", name="ppl").click()
    expect(names(page)).to_have_text(["large", "small"])
    expect(page.locator(".board td.rank")).to_have_text(["1", "2"])
    page.go_back()
    expect(names(page)).to_have_text(["small", "large"])
    page.locator(".board td.best a").first.click()
    expect(page.locator("tr:target")).to_contain_text("task3")


def test_a_step_can_be_chosen_and_a_wrong_column_or_step_is_named(page, site):
    page.goto(f"{(site / 'index.html').as_uri()}#/?column=task1&column=gone&step=7")
    expect(page.locator("#board .notice")).to_contain_text(["No series has step 7", 'no column "gone"'])
    expect(names(page)).to_have_text(["large", "small"])
    page.get_by_label("Checkpoint").select_option("100")
    expect(page.locator(".board tbody th")).to_have_text(["smallstep 100", "largestep 100"])


def test_all_rows_are_a_click_away(page, site):
    page.goto((site / "index.html").as_uri())
    expect(names(page)).to_have_count(20 + 2)
    page.get_by_role("link", name="Show them all").click()
    expect(names(page)).to_have_count(27)


@pytest.mark.parametrize(
    ("old", "title"), [("#group-crowd", "crowd"), ("#group-suite", "suite"), ("#/?crowd.sort=rate", "crowd")]
)
def test_an_address_of_the_first_release_leads_to_its_groups_page(page, site, old, title):
    page.goto((site / "index.html").as_uri() + old)
    expect(page.get_by_role("heading", level=1)).to_have_text(title)
    expect(page.locator("th[aria-sort=ascending]")).to_have_count(old.count("sort"))


def test_on_a_phone_every_row_shows_whole_with_what_tells_it_apart(page, site):
    page.set_viewport_size({"width": 390, "height": 844})
    page.goto((site / "benchmarks/crowd/index.html").as_uri())
    assert set(page.locator(".leaderboard tbody th a").all_inner_texts()) == set(map(str, range(25)))
    assert page.get_by_role("region", name="Leaderboard").evaluate("(box) => box.scrollHeight <= box.clientHeight")


def test_a_chart_shows_values_on_hover_and_focus_and_downloads_with_its_colours(page, site):
    page.goto((site / "benchmarks/task0/index.html").as_uri())
    chart = page.locator(".chart").first
    expect(chart.get_by_role("button", name="Download SVG")).to_be_visible()
    chart.locator('[data-series="small"] circle').last.hover()
    expect(chart.locator(".readout")).to_have_text("small, step 10,000: 40.0% (36.1–43.9)")
    chart.get_by_role("button", name="Download SVG").focus()
    page.keyboard.press("Tab")
    page.keyboard.press("ArrowRight")
    expect(chart.locator(".readout")).to_have_text("small, step 100: 60.0% (56.1–63.9)")
    with page.expect_download() as download:
        chart.get_by_role("button", name="Download SVG").click()
    assert download.value.suggested_filename == "task0-acc-over-steps.svg"
    drawing = ElementTree.parse(download.value.path()).getroot()
    colours = {line.get("data-series"): line.get("color") for line in drawing.iterfind(".//*[@data-series]")}
    assert colours == {"large": "#2453bf", "small": "#d9730d"}
    assert {"task0: acc over steps", "large", "small", "10k"} <= {text.text for text in drawing.iterfind(".//{*}text")}
