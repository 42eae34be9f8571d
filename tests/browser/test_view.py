"""`evalpress view`, as a process."""

import os
import socket
import sys
import threading
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from site_builder.preview import peers
from site_builder.preview.server import PreviewServer
from tests.support import write_run


def test_the_page_reloads_when_the_root_or_the_settings_change(page, view, tmp_path):
    write_run(tmp_path / "root", "first", {"a": "passed"})
    page.goto(view("root"))
    expect(page.locator(".leaderboard tbody th a")).to_have_text(["first"])
    write_run(tmp_path / "root", "second", {"a": "failed"})
    expect(page.locator(".leaderboard tbody th a")).to_have_text(["first", "second"])
    (tmp_path / "evalpress.toml").write_text('title = "Renamed"')
    expect(page).to_have_title("Renamed")
    page.close()


def test_harness_output_is_viewed_directly(page, view, tmp_path):
    (tmp_path / "report.xml").write_text(
        '<testsuite timestamp="2026-03-01T08:00:00"><testcase name="adds"/></testsuite>'
    )
    page.goto(view("report.xml"))
    expect(page.locator(".leaderboard")).to_contain_text("100%")
    assert [path.name for path in tmp_path.iterdir()] == ["report.xml"]
    page.close()


def test_only_the_site_is_served_and_only_under_our_own_name(view, tmp_path):
    write_run(tmp_path / "root", "e", {"a": "passed"})
    address = urlsplit(view("root"))

    def status(path, **headers):
        connection = HTTPConnection(address.hostname, address.port)
        connection.request("GET", path, headers=headers)
        return connection.getresponse().status

    assert address.hostname == "127.0.0.1"
    assert status("/experiments/e/") == 200
    assert status("/" + "%2e%2e/" * 12 + str(next(tmp_path.rglob("snapshot.json")))) == 404
    assert status("/", Host="elsewhere.test") == 403


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux tells whose a connection is")
def test_another_user_of_the_machine_is_refused(monkeypatch, tmp_path):
    def status():
        connection = HTTPConnection("127.0.0.1", server.server_port)
        connection.connect()
        assert real_owner_of(connection.sock.getsockname(), connection.sock.getpeername()) == os.getuid()
        connection.request("GET", "/")
        return connection.getresponse().status

    real_owner_of = peers.owner_of
    with PreviewServer(tmp_path, 0, None) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        assert status() == 200
        monkeypatch.setattr(peers, "owner_of", lambda *ends: real_owner_of(*ends) + 1)
        assert status() == 403
        server.shutdown()


def test_a_taken_port_gets_a_plain_message(run, tmp_path):
    write_run(tmp_path / "root", "e", {"a": "passed"})
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "Give another --port" in run("view", "root", "--port", taken.getsockname()[1], exit_code=1).stderr
