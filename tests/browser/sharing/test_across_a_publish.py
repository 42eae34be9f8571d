"""Links on a host that lets the browser keep every file for ten minutes."""

import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import expect

from tests.site_builder.publishing.remotes import add_run

PASSWORD = "marble otter lantern"


class CachingHost(SimpleHTTPRequestHandler):
    """As GitHub Pages does, it serves the site's own page for a missing file."""

    def end_headers(self):
        self.send_header("Cache-Control", "max-age=600")
        super().end_headers()

    def send_error(self, code, message=None, explain=None):
        self.send_response(code)
        self.send_header("Content-Type", "text/html")
        self.end_headers()
        with open(f"{self.directory}/repo/404.html", "rb") as page:
            self.wfile.write(page.read())

    def log_message(self, *_):
        pass


@pytest.fixture
def address(tmp_path):
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(CachingHost, directory=tmp_path / "host")) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/repo/"
        server.shutdown()


@pytest.fixture(params=["--no-encrypt", "--encrypt"])
def publish(request, run, page, address, monkeypatch, tmp_path):
    """The site has one run, and is open in the tab."""
    monkeypatch.setenv("EVALPRESS_PASSWORD", PASSWORD)
    build = partial(run, "build", "-o", "host/repo", request.param)
    add_run(tmp_path, 1)
    build()
    page.goto(address)
    if request.param == "--encrypt":
        page.locator("[type=password]").fill(PASSWORD)
        page.keyboard.press("Enter")
    expect(page.locator("#page")).to_contain_text("bot")
    yield build
    page.errors[:] = [each for each in page.errors if "404" not in each]


def test_an_open_tab_finds_the_newer_site(page, address, publish, tmp_path):
    add_run(tmp_path, 2, {"newer-eval": "passed"})
    publish()
    page.goto(f"{address}#/matrix")
    expect(page.locator("#view")).to_contain_text("newer-eval")
    assert any("?site=" in url for url in page.requested)
    assert page.url.removeprefix(address).startswith("#/matrix")


def test_a_cached_page_opens_the_run_just_published_and_says_not_found_only_when_sure(page, address, publish, tmp_path):
    page.goto(f"{address}#/attempt/@1aaaaaaa")
    expect(page.locator("#view h1")).to_have_text("Attempt not found")
    locator = add_run(tmp_path, 2, {"newer-eval": "passed"})
    publish()
    page.goto("about:blank")
    page.goto(f"{address}#/attempt/{locator}")
    expect(page.locator("#view h1")).to_contain_text("newer-eval")
    (tmp_path / "host/repo/evalpress-latest.js").unlink()
    page.goto(f"{address}#/attempt/@1aaaaaaa")
    expect(page.get_by_role("alert")).to_contain_text("may be old")


def test_every_view_that_misses_something_finds_the_newer_site(page, address, publish, tmp_path):
    views = {
        "compare?base=quiz--bot&new=new{0}--bot": "different benchmarks",
        "eval?group=new{0}&id=case{0}": "In 1 run",
        "matrix?group=new{0}": "1 of 1 eval",
        "slices?benchmark=new{0}": "1 of 1 attempt",
        "search?q=case{0}": "1 eval",
        "search?q=case{0}&in=all&scope=new{0}": "No hit in 1 attempt",
    }
    for number, (route, shown) in enumerate(views.items(), 2):
        page.goto(f"{address}#/matrix")  # With the old catalogue at hand, no missing file gives the publish away.
        expect(page.locator("#view h1")).to_have_text("Evals by experiment")
        page.goto(f"{address}#/search")
        expect(page.locator("#view [role=status]")).to_contain_text("eval")
        add_run(tmp_path, number, {f"case{number}": "passed"}, f"new{number}/bot")
        publish()
        page.goto(f"{address}#/{route.format(number)}")
        expect(page.locator("#view")).to_contain_text(shown)


def test_a_link_to_an_encrypted_page_outlives_the_password(run, page, address, tmp_path):
    add_run(tmp_path, 1)
    run("build", "-o", "host/repo")
    page.goto(f"{address}?page=experiments/quiz--bot/index.html#/?verdict=passed")
    expect(page).to_have_url(f"{address}experiments/quiz--bot/index.html#/?verdict=passed")
    expect(page.locator("#page h1")).to_contain_text("bot")
    page.goto(f"{address}?page=experiments/../index.html")
    expect(page.locator(".leaderboard")).to_be_visible()


def test_missing_pages_lead_on(page, address, publish, tmp_path):
    locator = add_run(tmp_path, 2, {"newer-eval": "passed"})
    publish()
    page.goto(f"{address}a/{locator}.html?utm_source=chat")
    expect(page.locator("#view h1")).to_contain_text("newer-eval")
    page.goto(f"{address}experiments/quiz--bot/")
    expect(page.locator("#page h1")).to_contain_text("bot")
    page.goto(f"{address}experiments/quiz--gone/index.html")
    page.get_by_role("link", name="Go to the overview").click()
    expect(page.locator("a.brand")).to_be_visible()
