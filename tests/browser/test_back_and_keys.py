"""Back returns to where the reader was, a link holds all that they saw, and the keyboard reaches everything."""

import pytest
from playwright.sync_api import expect

from evalpress import compute_locator
from site_builder import build_site
from tests.support import day, write_run

LISTS = ["experiments/g--a/index.html", "index.html#/matrix?group=g", "index.html#/compare?base=g--a&new=g--b"]
LINK = f"index.html#/attempt/{compute_locator('g/a', day(1), 'case-0', 0)}"


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("back")
    evals = {f"case-{n}": "passed" for n in range(400)}
    told = {"verdict": "passed", "events": [{"type": "message", "role": "user", "text": "**Hello**"}]}
    write_run(folder / "root", "g/a", evals | {"case-0": told})
    write_run(folder / "root", "g/b", dict.fromkeys(evals, "failed"))
    for number in range(8):
        write_run(folder / "root", f"other-{number}/a", {"a": "passed"})
    return build_site(folder / "root", folder / "site").output


@pytest.mark.parametrize("path", [*LISTS, "index.html#/search?q=case"])
def test_back_returns_to_the_row_that_was_followed(page, address_of, site, path):
    page.goto(address_of(site).removesuffix("index.html") + path)
    expect(page.get_by_role("button", name="Skip past the list")).to_be_attached()
    page.locator(".scroller:has(.rows)").evaluate("(list) => list.scrollTo(0, 300 * 33)")
    row = page.get_by_role("link", name="case-303")
    row.press("Enter")
    expect(page.get_by_role("heading", level=1)).to_contain_text("case-303")
    page.go_back()
    expect(row).to_be_in_viewport()
    expect(row).to_be_focused()


def test_back_returns_to_its_height_on_the_overview_and_the_title_to_its_top(page, site):
    page.set_viewport_size({"width": 390, "height": 300})
    page.goto((site / "index.html").as_uri())
    page.evaluate("scrollTo(0, 300)")
    page.get_by_role("link", name="Matrix").dispatch_event("click")
    expect(page.locator(".matrix")).to_be_visible()
    page.go_back()
    expect(page.locator("html")).to_have_js_property("scrollTop", 300)
    page.go_forward()
    page.locator(".brand").click()
    expect(page.get_by_role("heading", name="Models by benchmark")).to_be_in_viewport()


def test_a_copied_link_pasted_into_the_search_opens_the_same_view(page, site):
    page.goto(f"{site.as_uri()}/{LINK}?find=hello")
    page.get_by_label("Raw text").check()
    page.keyboard.press("c")
    expect(page.get_by_role("button", name="Copied")).to_be_visible()
    link = page.evaluate("navigator.clipboard.readText()")
    page.goto((site / LISTS[0]).as_uri())
    page.get_by_role("search").get_by_role("searchbox").fill(link)
    page.keyboard.press("Enter")
    expect(page.locator(".turn pre")).to_have_text("**Hello**")
    expect(page.locator("mark")).to_have_text("Hello")


def test_a_link_in_one_side_keeps_what_was_since_chosen_in_the_other(page, site):
    locator = LINK.rpartition("/")[2]
    page.goto(f"{site.as_uri()}/index.html#/side/{locator}/{locator}")
    page.get_by_label("Raw text").nth(1).check()
    page.get_by_role("link", name="Link to event 1").first.press("Enter")
    expect(page.locator(".is-target")).to_have_count(1)
    expect(page.get_by_label("Raw text").nth(1)).to_be_checked()


def test_the_keyboard_gets_out_of_the_search_and_past_a_long_list(page, site):
    page.goto((site / LISTS[0]).as_uri())
    page.keyboard.press("/")
    page.keyboard.press("Escape")
    expect(page.locator("input:focus")).to_have_count(0)
    page.locator("#attempt-list").get_by_role("button", name="Copy as a block").press("Tab")
    page.keyboard.press("Enter")
    page.keyboard.press("Tab")
    expect(page.locator("#history :focus")).to_have_count(1)
