"""Formulas, finding in a transcript, and the way to and from a hit of the site's search."""

import pytest
from playwright.sync_api import expect

from tests.support import write_run

PHONE = {"width": 375, "height": 700}
WIDE = " + ".join(f"x_{{{n}}}" for n in range(120))
WORKING = (
    "Then \\[ \\frac{a}{b} = c \\]\n" * 60
    + f"So $y = {WIDE}$ and \\[ z = {WIDE} \\]\nFor the proton $m = 938.272$ holds.\n"
    + "Then \\[ \\frac{a}{b} = c \\]\n" * 30
    + "\\[ \\boxed{14} \\]"
)
IS_IN_SIGHT = """(mark) => {
    const box = mark.getClientRects()[0];
    return mark.contains(document.elementFromPoint(box.left + box.width / 2, box.top + box.height / 2));
}"""


def said(*texts):
    return [{"type": "message", "role": "assistant", "text": text} for text in texts]


def test_a_long_answer_with_maths_is_folded_and_never_widens_a_phones_page(page, show):
    page.set_viewport_size(PHONE)
    show(answer=WORKING, events=said(WORKING))
    expect(page.locator(".event math").first).to_be_attached()
    assert page.locator(".case").bounding_box()["height"] < 200
    for place in (".case", ".event"):
        page.locator(place).get_by_role("button", name="Show all").click()
    assert page.locator(".case").bounding_box()["height"] > 2000
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    formula = page.locator(".case .maths[title^='z =']")
    assert formula.locator("mi").first.bounding_box()["x"] >= formula.bounding_box()["x"]


@pytest.mark.parametrize(("term", "whole"), [("938", "m=938.272"), ("\\boxed", "14"), ("\\boxed{14}", "14")])
def test_a_formula_is_found_by_its_source_and_marked_whole(page, show, term, whole):
    show(events=said(WORKING))
    page.get_by_label("Find in the transcript").fill(term)
    expect(page.locator("mark.current math")).to_have_text(whole)
    expect(page.locator("math mark")).to_have_count(0)
    assert page.locator("mark.current").evaluate(IS_IN_SIGHT)


def test_a_match_that_runs_into_a_formula_is_shown_as_written(page, show):
    show("find=proton $m", events=said(WORKING))
    expect(page.locator("mark.current")).to_have_text("proton $m")


def test_no_match_lands_under_the_toolbar_or_off_screen(page, show):
    page.set_viewport_size(PHONE)
    show("find=needle", events=said(*[("A needle.\n" + "$x^2$\n" * 45) * 2] * 3))
    for step in (6, 5, 4, 3, 2, 1):
        page.get_by_label("Previous match").click()
        expect(page.locator(".finder [role=status]")).to_have_text(f"{step} of 6")
        assert page.locator("mark.current").evaluate(IS_IN_SIGHT)


def test_an_event_has_a_visible_link_on_a_phone(page, show):
    page.set_viewport_size(PHONE)
    show(events=said("Hello"))
    expect(page.get_by_label("Link to event 1")).to_have_css("opacity", "1")


def test_the_headers_box_searches_the_text_if_no_id_matches_and_back_returns_to_the_hit(page, visit, tmp_path):
    evals = {f"q{n}": {"verdict": "failed", "events": said(f"KeyError: 'pond' at {n}")} for n in range(60)}
    write_run(tmp_path / "root", "e", evals)
    visit("#/")
    box = page.locator("#search input")
    box.fill("q59")
    box.press("Enter")
    expect(page.locator("#view tbody tr")).to_have_count(1)
    box.fill("KeyError: 'pond'")
    box.press("Enter")
    page.get_by_role("button", name="Show more").click()
    expect(page.get_by_text("Nothing matches")).to_have_count(0)
    expect(page.locator(".hit a")).to_have_count(40)
    hit = page.locator(".hit a").nth(33)
    hit.scroll_into_view_if_needed()
    top = hit.bounding_box()["y"]
    hit.click()
    expect(page.locator("mark.current")).to_be_visible()
    page.go_back()
    expect(hit).to_be_focused()
    page.wait_for_function("() => !document.querySelector('[aria-busy]')")
    page.evaluate("() => new Promise(requestAnimationFrame)")
    assert hit.bounding_box()["y"] == pytest.approx(top, abs=2)
