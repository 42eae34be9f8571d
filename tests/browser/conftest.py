import os
import signal
import subprocess
import sys
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect

from benchmarks.chromium import find_chromium, launch_chromium, serving
from evalpress import compute_locator, open_results
from evalpress.settings import load_settings
from site_builder import build_site
from tests.support import PROJECT, day, write_run

SAMPLES = PROJECT / "sample_results"
expect.set_options(timeout=15_000)


@pytest.fixture(scope="module")  # Playwright holds the thread's event loop, which other tests need.
def browser():
    if not find_chromium():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("no Chromium on PATH or in $CHROMIUM")
    with launch_chromium() as launched:
        yield launched


@pytest.fixture
def page(browser, serve):  # So that the servers outlast the page, which may still be loading.
    """Fails its test on any error in the console and any request to another host, unless the test clears them."""
    context = browser.new_context(
        viewport={"width": 1360, "height": 900}, permissions=["clipboard-read", "clipboard-write"]
    )
    opened = context.new_page()
    opened.errors, opened.requested = [], []
    opened.on("pageerror", lambda error: opened.errors.append(str(error)))
    opened.on("console", lambda message: message.type == "error" and opened.errors.append(message.text))
    opened.on("request", lambda request: opened.requested.append(request.url))
    yield opened
    context.close()
    assert opened.errors == []
    assert [
        url for url in opened.requested if not url.startswith(("file:", "data:", "blob:", "http://127.0.0.1:"))
    ] == []


@pytest.fixture
def serve():
    with ExitStack() as servers:
        yield lambda folder: servers.enter_context(serving(folder))


@pytest.fixture(params=["file", "http"])
def address_of(request, serve):
    """The address of a site's overview: from disk, and under a sub-path of a server."""
    return serve if request.param == "http" else lambda site: (site / "index.html").as_uri()


@pytest.fixture(scope="session")
def samples():
    return open_results(SAMPLES)


@pytest.fixture(scope="session")
def sample_site(tmp_path_factory):
    return build_site(SAMPLES, tmp_path_factory.mktemp("samples") / "site", load_settings(SAMPLES)).output


@pytest.fixture
def visit(page, tmp_path):
    """Builds the test's `root` folder, and opens a path in the site."""

    def build_and_open(path, settings=None):
        site = build_site(tmp_path / "root", tmp_path / "site", settings).output
        page.goto(f"{site.as_uri()}/{'index.html' if path.startswith('#') else ''}{path}")
        return site

    return build_and_open


@pytest.fixture
def show(visit, tmp_path):
    """Writes one failed attempt with these fields, and opens it."""

    def write_and_open(query="", **fields):
        write_run(tmp_path / "root", "e", {"a": {"verdict": "failed", **fields}})
        visit(f"#/attempt/{compute_locator('e', day(1), 'a', 0)}?{query}")

    return write_and_open


@pytest.fixture
def view(tmp_path, request):
    processes = []

    def start(*paths):
        command = [sys.executable, "-m", "evalpress", "view", *paths, "--no-open", "--port", "0"]
        processes.append(subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, text=True))
        return processes[-1].stdout.readline().split()[1]

    page = request.getfixturevalue("page") if "page" in request.fixturenames else None
    yield start
    if page and not page.is_closed():
        page.goto("about:blank")  # Or a request that is under way would fail, and count as the page's error.
    for process in processes:
        with process:
            process.terminate()
        assert process.returncode == (1 if sys.platform == "win32" else -signal.SIGTERM)
