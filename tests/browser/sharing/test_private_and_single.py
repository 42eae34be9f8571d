"""An encrypted site and a single file, as a visitor meets them."""

import re

import pytest
from playwright.sync_api import expect

from site_builder.page_addresses import experiment_file
from site_builder.publishing import single_file
from tests.browser.conftest import SAMPLES
from tests.site_builder.publishing.remotes import add_run

PASSWORD = "café otter lantern"


@pytest.fixture(autouse=True)
def password(monkeypatch):
    monkeypatch.setenv("EVALPRESS_PASSWORD", PASSWORD)


@pytest.fixture
def attempt(samples):
    return next(each for each in samples.attempts() if each.trace() and each.diff() and each.sources())


def unlock(page, password=PASSWORD):
    page.get_by_label("Password", exact=True).fill(password)
    page.keyboard.press("Enter")


def look_around(page, attempt):
    """From an attempt through its tabs, its experiment's page, a list and the views, and back."""
    expect(page.locator("#view h1")).to_contain_text(attempt.id)
    assert page.evaluate("getComputedStyle(document.documentElement).getPropertyValue('--gutter')")
    page.locator("#view").get_by_text("Trace", exact=False).first.click()
    expect(page.locator("#view")).to_contain_text(attempt.trace()[0]["name"])
    page.locator("#view a[href*='experiments/'][href*='/index.html']").first.click()
    expect(page.locator("#page table a[href*='#/attempt/']").first).to_be_visible()
    page.locator("#page table a[href*='#/attempt/']").first.click()
    expect(page.get_by_role("button", name="Copy link")).to_be_visible()
    page.get_by_role("link", name="Matrix").click()
    expect(page.locator("#view table a[href*='#/eval?']").first).to_be_visible()
    page.locator("#search input").fill(attempt.id.rpartition("/")[2])
    page.locator("#search input").press("Enter")
    expect(page.locator("#view")).to_contain_text(attempt.id)
    page.locator("a.brand").click()
    page.locator("#page table a[href*='?page=']").first.click()
    expect(page.locator("#page h1")).to_be_visible()


def test_a_link_opens_with_the_password_and_not_without(run, page, address_of, attempt, tmp_path):
    run("build", SAMPLES, "--encrypt")
    page.goto(f"{address_of(tmp_path / 'eval-site')}#/attempt/{attempt.locator}")
    unlock(page, "not the password")
    expect(page.get_by_role("alert")).to_have_text("That password is wrong.")
    unlock(page, "cafe\u0301 otter lantern ")
    look_around(page, attempt)
    page.get_by_role("button", name="Lock", exact=True).click()
    expect(page.get_by_label("Password", exact=True)).to_be_focused()


@pytest.mark.parametrize("on_device", [False, True])
def test_another_tab_asks_again_unless_the_device_remembers(run, page, serve, tmp_path, on_device):
    add_run(tmp_path, 1)
    run("build", "--encrypt")
    page.goto(address := serve(tmp_path / "eval-site"))
    page.get_by_label("Remember it on this device").set_checked(on_device)
    unlock(page)
    expect(page.locator("#page")).to_contain_text("bot")
    (other := page.context.new_page()).goto(address)
    expect(other.locator("#page" if on_device else "#unlock")).to_be_visible()


@pytest.mark.parametrize("on_device", [False, True])
def test_lock_closes_every_tab(run, page, address_of, tmp_path, on_device):
    add_run(tmp_path, 1)
    run("build", "--encrypt")
    address, other, away = address_of(tmp_path / "eval-site"), page.context.new_page(), page.context.new_page()
    for tab in (other, away, page):
        tab.goto(address)
        tab.get_by_label("Remember it on this device").set_checked(on_device and tab is page)
        unlock(tab)
        expect(tab.locator("#page")).to_contain_text("bot")
    away.goto("about:blank")
    page.get_by_role("button", name="Lock", exact=True).click()
    expect(other.locator("#unlock")).to_be_visible()
    away.go_back()
    expect(away.locator("#unlock")).to_be_visible()
    unlock(other)
    expect(other.locator("#page")).to_contain_text("bot")
    other.reload()
    expect(other.locator("#page")).to_contain_text("bot")


def test_a_cut_off_file_says_so(run, page, tmp_path):
    add_run(tmp_path, 1)
    run("build", "--single-file", "--no-encrypt")
    whole = (file := tmp_path / "report.html").read_bytes()
    for length in (whole.index(b"<body>"), len(whole) // 2, len(whole) - 100):
        file.write_bytes(whole[:length])
        page.goto(file.as_uri())
        expect(page.get_by_role("alert")).to_contain_text("This file is cut off")


def test_a_changed_byte_in_any_pack_gives_a_clear_error(run, page, tmp_path):
    locator = add_run(tmp_path, 1)
    run("build", "--encrypt")
    page.goto(f"{(tmp_path / 'eval-site/index.html').as_uri()}#/attempt/{locator}")
    unlock(page)
    expect(page.locator("#view h1")).to_contain_text("Passed", ignore_case=True)
    packs = [tmp_path / "eval-site/data" / url.rpartition("/")[2] for url in page.requested if "/data/" in url]
    assert len(packs) >= 4
    for pack in packs:
        whole = pack.read_bytes()
        pack.write_bytes(whole[:40] + (b"B" if whole[40:41] == b"A" else b"A") + whole[41:])
        page.reload()
        expect(page.get_by_role("alert").first).to_contain_text("was changed or damaged")
        pack.write_bytes(whole)


@pytest.mark.parametrize("flag", ["--encrypt", "--no-encrypt"])
def test_one_file_holds_the_whole_site(run, page, attempt, tmp_path, flag):
    run("build", SAMPLES, "--single-file", flag, "-o", "mail/my report.html")
    (file,) = (tmp_path / "mail").iterdir()
    page.goto(f"{file.as_uri()}#/attempt/{attempt.locator}")
    if flag == "--encrypt":
        unlock(page)
    look_around(page, attempt)
    assert {url.partition("?")[0].partition("#")[0] for url in page.requested if url[:5] == "file:"} == {file.as_uri()}


def test_a_file_of_one_attempt_opens_on_it_and_holds_no_other(run, page, samples, attempt, tmp_path):
    result = run("build", SAMPLES, "--attempt", attempt.locator[1:])
    assert "1 run and 1 attempt" in result.stdout and not result.stderr
    page.goto((tmp_path / "report.html").as_uri())
    expect(page.locator("#view h1")).to_contain_text(attempt.id)
    expect(page.locator("#view a[href*='page='], #view a[href*='#/eval'], .top nav a")).to_have_count(0)
    for elsewhere in ("#/", "#/matrix", f"?page={experiment_file(attempt.experiment_id)}"):
        page.goto((tmp_path / "report.html").as_uri() + elsewhere)
        expect(page).to_have_url(re.compile(f"#/attempt/{attempt.locator}$"))
        expect(page.locator("#view h1")).to_contain_text(attempt.id)
        assert "pass rate" not in page.locator("main").text_content().lower()
    other = next(each for each in attempt.snapshot.attempts if each.locator != attempt.locator)
    page.goto(f"{(tmp_path / 'report.html').as_uri()}#/attempt/{other.locator}")
    expect(page.locator("#view h1")).to_have_text("Attempt not found")


def test_a_file_that_is_too_large_names_what_to_leave_out_and_others_files_are_kept(run, monkeypatch, tmp_path):
    monkeypatch.setattr(single_file, "MOST_FOR_MAIL", 1000)
    assert "too large to mail. Before packing, artifacts weigh most in" in run("build", SAMPLES, "--single-file").stderr
    monkeypatch.setattr(single_file, "MOST_FOR_A_BROWSER", 1000)
    assert "--artifacts" in run("build", SAMPLES, "--single-file", exit_code=1).stderr
    (tmp_path / "report.html").write_text("mine")
    assert "is in the way" in run("build", SAMPLES, "--single-file", exit_code=1).stderr
