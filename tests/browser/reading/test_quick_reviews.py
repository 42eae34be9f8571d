"""A reviewer who types faster than `evalpress view` answers."""

import pytest
from playwright.sync_api import expect

from evalpress import compute_locator, open_results
from tests.support import day, write_run

LOCATORS = [compute_locator("e", day(1), f"q{number}", 0) for number in range(10)]
VERDICTS = {"p": "passed", "f": "failed", "e": "errored", "s": "skipped"}


@pytest.fixture
def reviews(view, page, tmp_path):
    """Opens the first of ten failures, on a slow line. Gives what reads their notes, tags and verdicts."""
    write_run(tmp_path / "root", "e", {f"q{number}": "failed" for number in range(10)})
    page.goto(f"{view('root')}#/attempt/{LOCATORS[0]}?list=e&verdict=failures")
    expect(page.get_by_text("1 of 10")).to_be_visible()
    line = page.context.new_cdp_session(page)
    line.send("Network.enable")
    speeds = {"downloadThroughput": -1, "uploadThroughput": -1}
    line.send("Network.emulateNetworkConditions", {"offline": False, "latency": 200, **speeds})

    def read():
        found = [open_results(tmp_path / "root").resolve(each).review for each in LOCATORS]
        return [([entry["note"] for entry in each.notes], each.tags, each.verdict) for each in found]

    return read


def type_keys(page, text):
    """Other keys than letters are named between bars."""
    for at, part in enumerate(text.split("|")):
        (page.keyboard.press if at % 2 else page.keyboard.type)(part)


def test_ten_reviews_with_no_pause_are_saved_as_typed(page, reviews):
    expected, typed = [], []
    for number in range(10):
        key, note, tag = "pfes"[number % 4], f"jk {number}: see, up next", f"step-{number}"
        keys, notes, tags = [
            (f"n{note}|Tab|{tag}|Enter|{key}", [note], [tag]),
            (f"t{tag}|Enter|tspec|Enter|{key}", [], ["spec", tag]),
            (f"{key}n{note}x|Backspace||Enter|nsecond|Shift+Enter|line|Enter|", [note, "second\nline"], []),
        ][number % 3]
        typed.append(keys)
        expected.append((notes, tags, VERDICTS[key]))
    type_keys(page, "j".join(typed))
    expect(page.get_by_text("q9: Saved as failed.")).to_be_visible(timeout=90_000)
    assert reviews() == expected


def test_undo_after_a_step_takes_back_the_last_save_and_shows_wherever_the_page_is(page, reviews):
    page.set_viewport_size({"width": 700, "height": 200})
    type_keys(page, "pjsju")
    expect(page.get_by_text("q1: Its last save was taken back.")).to_be_in_viewport()
    assert [verdict for *_, verdict in reviews()[:3]] == ["passed", None, None]
    page.evaluate("scrollTo(0, 9999)")
    expect(page.locator(".review-form")).not_to_be_in_viewport()
    type_keys(page, "e")
    expect(page.get_by_text("q2: Saved as errored.")).to_be_in_viewport()


def test_an_old_draft_keeps_a_tag_that_came_meanwhile(page, reviews, run):
    type_keys(page, "tkept, gone|Enter|t|ControlOrMeta+a|kept, mine|Escape|")
    expect(page.get_by_text("q0: Saved. What you typed is still a draft.")).to_be_visible()
    run("annotate", LOCATORS[0], "--root", "root", "--tag", "theirs")
    type_keys(page, "jkt|Enter|")
    expect(page.locator(".review .tag")).to_have_text(["kept", "mine", "theirs"])
    type_keys(page, "nWhy|Tab|last|Enter|")
    expect(page.locator(".note")).to_be_visible()
    assert reviews()[0] == (["Why"], ["kept", "last", "mine", "theirs"], None)


def test_keys_for_an_attempt_that_has_no_form_reach_no_other(page, reviews, tmp_path):
    (open_results(tmp_path / "root").resolve(LOCATORS[1]).path / "review.json").write_text("{")
    type_keys(page, "jnkeep|Enter|")
    expect(page.get_by_role("alert")).to_contain_text("could not take these keys: nkeep")
    assert not open_results(tmp_path / "root").resolve(LOCATORS[0]).review


def test_a_rebuild_takes_no_pack_from_under_a_reviewer(page, reviews):
    address = page.url.partition("#")[0]
    first_build = page.request.get(f"{address}_build").text()
    type_keys(page, "p")
    while page.request.get(f"{address}_build").text() == first_build:
        page.wait_for_timeout(100)
    assert {page.request.get(url).status for url in page.requested if "/data/" in url} == {200}
