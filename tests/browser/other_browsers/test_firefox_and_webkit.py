"""One walk through each form of the site. Chromium's tests cover the details."""

import pytest
from click.testing import CliRunner
from selenium.common import ElementNotInteractableException, StaleElementReferenceException, TimeoutException
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.wait import WebDriverWait

from evalpress import compute_locator
from evalpress.cli import cli
from site_builder import build_site
from tests.browser.conftest import SAMPLES
from tests.browser.reading.test_maths_and_find import IS_IN_SIGHT, WORKING
from tests.support import day, write_run

PASSWORD = "made-up otter lantern"
PATIENCE_SECONDS = 60
SHOWN = """return [...document.querySelectorAll(arguments[0])].find(
    (each) => each.getClientRects().length && each.textContent.includes(arguments[1]))"""


@pytest.fixture(scope="session")
def attempt(samples):
    return next(each for each in samples.attempts() if each.trace() and each.diff() and each.sources())


def built(output, *flags):
    words = ["build", str(SAMPLES), "-o", str(output), *flags]
    result = CliRunner().invoke(cli, words, env={"EVALPRESS_PASSWORD": PASSWORD}, catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return output


@pytest.fixture(scope="session")
def encrypted_site(tmp_path_factory):
    return built(tmp_path_factory.mktemp("encrypted") / "site", "--encrypt")


@pytest.fixture(scope="session")
def one_file(tmp_path_factory):
    return built(tmp_path_factory.mktemp("mail") / "report.html", "--single-file")


def see(driver, selector, text="", then=lambda element: None):
    """Waits for the element. A view may draw itself again, so `then` is tried until it takes."""

    def is_done(_):
        if element := driver.execute_script(SHOWN, selector, text):
            then(element)
        return element

    passing = [StaleElementReferenceException, ElementNotInteractableException]
    try:
        WebDriverWait(driver, PATIENCE_SECONDS, 0.05, passing).until(is_done)
    except TimeoutException:
        shown = driver.find_element(By.TAG_NAME, "body").text
        pytest.fail(f"No {selector} with {text!r} at {driver.current_url}, which shows:\n{shown[:2000]}")


def click(driver, selector, text=""):
    see(driver, selector, text, lambda element: driver.execute_script("arguments[0].click()", element))


def enter(driver, selector, text):
    see(driver, selector, then=lambda field: (field.clear(), field.send_keys(text + Keys.ENTER)))


def look_around(driver, attempt):
    see(driver, "#view h1", attempt.id)
    assert driver.execute_script("return getComputedStyle(document.documentElement).getPropertyValue('--gutter')")
    click(driver, "#view a, #view button", "Trace")
    see(driver, "#view", attempt.trace()[0]["name"])
    click(driver, "#view a[href*='experiments/'][href*='/index.html']")
    click(driver, "#page table a[href*='#/attempt/']")
    see(driver, "#view button", "Copy link")
    click(driver, "a", "Matrix")
    click(driver, "#view table a[href*='#/eval?']")
    see(driver, "#view a[href*='#/attempt/']")
    enter(driver, "#search input", "pytest")
    see(driver, "#view mark")
    click(driver, "a.brand")
    see(driver, "#page table")
    click(driver, "#page a[href*='#/compare?']")
    see(driver, "#view table")


def test_a_link_and_the_main_views_open_from_disk(driver, sample_site, attempt):
    driver.get(f"{(sample_site / 'index.html').as_uri()}#/attempt/{attempt.locator}")
    look_around(driver, attempt)


def test_a_link_to_an_encrypted_site_opens_with_the_password_alone(driver, serve, encrypted_site, attempt):
    driver.get(f"{serve(encrypted_site)}#/attempt/{attempt.locator}")
    enter(driver, "[type=password]", "not the password")
    see(driver, "[role=alert]", "That password is wrong.")
    enter(driver, "[type=password]", PASSWORD)
    look_around(driver, attempt)
    click(driver, "button", "Lock")
    see(driver, "[type=password]")


def test_maths_is_typeset_found_and_searched_from_disk(driver, tmp_path):
    events = [{"type": "message", "role": "assistant", "text": WORKING}]
    write_run(tmp_path / "root", "e", {"a": {"verdict": "failed", "answer": WORKING, "events": events}})
    site = build_site(tmp_path / "root", tmp_path / "site").output
    driver.get(f"{site.as_uri()}/index.html#/attempt/{compute_locator('e', day(1), 'a', 0)}")
    see(driver, ".case .clipped math")
    see(driver, ".event mfrac")
    assert driver.execute_script("return document.documentElement.scrollWidth <= innerWidth")
    for term in ("938.272", "\\boxed"):
        enter(driver, ".finder input", term)
        see(driver, "mark.current math", "938.272" if term[0] == "9" else "14")
        assert driver.execute_script(f"return ({IS_IN_SIGHT})(document.querySelector('mark.current'))")
    enter(driver, "#search input", "the proton")
    click(driver, ".hit a", "answer 1")
    see(driver, "mark.current", "the proton")


def test_one_file_holds_the_whole_site(driver, one_file, attempt):
    driver.get(f"{one_file.as_uri()}#/attempt/{attempt.locator}")
    look_around(driver, attempt)
