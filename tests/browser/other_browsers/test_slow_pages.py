"""A page that is left before it has arrived whole."""

import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from tests.browser.other_browsers.conftest import firefox
from tests.browser.other_browsers.test_firefox_and_webkit import click, see

PAGE = "/experiments/quiz--quokka-3/index.html"
LONGEST_WAIT_SECONDS = 60
TIME_TO_GO_WRONG_SECONDS = 2


class Stalling(SimpleHTTPRequestHandler):
    """Never sends the end of PAGE, and is slow to send the overview, to which its links lead.

    Firefox starts the cut page when a link is clicked, and now and then drops its requests. Here they always fail.
    """

    def do_GET(self):
        self.server.asked.append(self.path)
        if self.path == "/index.html":
            self.server.is_over.wait(TIME_TO_GO_WRONG_SECONDS)
            self.server.has_left = True
        scripts = [path for path in self.server.asked if path.startswith("/assets/") and path.endswith(".js")]
        if self.path in scripts and self.path != scripts[0] and not self.server.has_left:
            return self.send_error(503)
        if self.path != PAGE:
            return super().do_GET()
        self.send_response(200)
        self.send_header("Content-Type", "text/html")
        self.end_headers()
        self.wfile.write(Path(self.translate_path(PAGE)).read_bytes().partition(b"<footer")[0])
        self.server.is_over.wait(LONGEST_WAIT_SECONDS)
        return None

    def log_message(self, *_):
        pass


@pytest.fixture
def server(sample_site):
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Stalling, directory=sample_site)) as started:
        started.asked, started.has_left, started.is_over = [], False, threading.Event()
        threading.Thread(target=started.serve_forever, daemon=True).start()
        yield started
        started.is_over.set()
        started.shutdown()


@pytest.mark.parametrize("driver", [firefox], indirect=True)
def test_a_link_that_is_clicked_while_its_page_loads_is_followed(driver, server):
    driver.get(f"http://127.0.0.1:{server.server_port}/404.html")
    driver.execute_script("location.href = arguments[0]", PAGE)
    click(driver, "#page table a[href*='#/attempt/']")
    see(driver, "#view button", "Copy link")
    assert [path for path in server.asked if "?site=" in path] == []
