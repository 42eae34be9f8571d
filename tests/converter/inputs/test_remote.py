"""Inputs from an S3 server and a web server, both started here on loopback."""

import json
import os
import socket
import sys
import threading
from functools import partial
from http.server import BaseHTTPRequestHandler, SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from evalpress import open_results
from evalpress.files import cache_folder
from tests.converter.support import FIXTURES
from tests.support import digests

LOGS = FIXTURES / "lm-eval/run"


def locators(root):
    return sorted(attempt.locator for attempt in open_results(root).attempts())


@pytest.fixture
def bucket(monkeypatch):
    import boto3
    import s3fs
    from moto.server import ThreadedMotoServer

    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    settings = {"ENDPOINT_URL": f"http://127.0.0.1:{server.get_host_and_port()[1]}", "EC2_METADATA_DISABLED": "true"}
    settings |= {"ACCESS_KEY_ID": "made-up", "SECRET_ACCESS_KEY": "made-up", "DEFAULT_REGION": "us-east-1"}
    for name, value in (settings | {"CONFIG_FILE": os.devnull, "SHARED_CREDENTIALS_FILE": os.devnull}).items():
        monkeypatch.setenv(f"AWS_{name}", value)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    s3fs.S3FileSystem.clear_instance_cache()
    client = boto3.client("s3")
    client.create_bucket(Bucket="evals")
    for file in (file for file in LOGS.rglob("*") if file.is_file()):
        client.upload_file(str(file), "evals", f"logs/{file.relative_to(LOGS).as_posix()}")
    yield client
    server.stop()


@pytest.fixture
def web(monkeypatch):
    monkeypatch.setattr(SimpleHTTPRequestHandler, "log_message", lambda *_: None)
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=FIXTURES)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"127.0.0.1:{server.server_port}"
        server.shutdown()


def test_a_bucket_converts_and_builds_as_its_files_do_and_follows_its_changes(bucket, run, tmp_path):
    run("convert", LOGS, "-o", "local")
    run("convert", "s3://evals/logs", "-o", "remote")
    assert locators("remote") == locators("local") != []
    assert "unchanged" in run("convert", "s3://evals/logs/", "-o", "remote").stdout

    bucket.put_object(Bucket="evals", Key="logs/../../../out.xml", Body=next(FIXTURES.glob("junit/*.xml")).read_bytes())
    assert json.loads(run("build", "s3://evals/logs", "--json").stdout)["attempts"] > len(locators("local"))
    assert "s3://evals/nothing: there is no such" in run("convert", "s3://evals/nothing", exit_code=1).stderr


def test_a_file_or_a_page_of_links_on_the_web(web, run, tmp_path):
    log = next(FIXTURES.glob("inspect/*.eval"))
    run("convert", log, LOGS, "-o", "local")
    result = run(
        "convert", f"http://me:swordfish@{web}/inspect/{log.name}?signature=sig7Qx9zz", f"http://{web}/lm-eval/run/"
    )
    assert locators("eval-results") == locators("local")
    stored = b"".join((tmp_path / "eval-results" / name).read_bytes() for name in digests(tmp_path / "eval-results"))
    assert not [secret for secret in ("swordfish", "sig7Qx9zz") if secret in result.output or secret.encode() in stored]
    assert "no such file" in run("convert", f"http://{web}/nothing.json", exit_code=1).stderr


def test_a_missing_package_is_named(run, monkeypatch):
    monkeypatch.setitem(sys.modules, "fsspec", None)
    for command in ("convert", "build"):
        assert "`pip install gcsfs`" in run(command, "gs://evals/logs", exit_code=1).stderr


class Exports(BaseHTTPRequestHandler):
    """Made-up tables, chosen by the query. A path that starts with a number is answered with that status."""

    def do_GET(self):
        first, model = self.path.split("/")[1], self.path.partition("model=")[2].partition("&")[0]
        links = {"/": ["export.csv?model=alpha", "export.csv?model=gamma"], "/some/": ["a.csv?model=alpha", "shut/"]}
        page = "".join(f'<a href="{self.path}{link}">x</a>' for link in links.get(self.path, ()))
        body = (page or f"id,model,date,passed\nq1,{model},2026-03-01,true\n").encode()
        self.send_response(int(first) if first.isdigit() else 403 if "shut" in self.path else 200)
        self.send_header("Content-Length", str(len(body)))
        self.send_header("Last-Modified", "Sun, 01 Mar 2026 10:00:00 GMT")
        self.end_headers()
        self.wfile.write(body * (self.command == "GET"))

    def do_HEAD(self):
        self.do_GET()

    def log_message(self, *_):
        pass


@pytest.fixture
def exports():
    with ThreadingHTTPServer(("127.0.0.1", 0), Exports) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"127.0.0.1:{server.server_port}"
        server.shutdown()


def test_addresses_that_differ_in_their_query_are_two_inputs_and_leave_no_secret_in_the_cache(
    exports, run, tmp_path, monkeypatch
):
    monkeypatch.setenv("EVALPRESS_CACHE_DIR", str(tmp_path / "own-cache"))
    urls = [f"http://me:swordfish@{exports}/export.csv?model={model}&sig=sig7Qx9zz" for model in ("alpha", "gamma")]
    for root, inputs in {"named": urls, "again": urls, "linked": [f"http://{exports}/"]}.items():
        run("convert", *inputs, "-o", root)
        assert sorted(each.model for each in open_results(root).snapshots) == ["alpha", "gamma"]
    cached = b"".join(bytes(file) + file.read_bytes() for file in cache_folder().rglob("*") if file.is_file())
    assert b"versions.json" in cached and b"swordfish" not in cached and b"sig7Qx9zz" not in cached


@pytest.mark.parametrize(
    ("path", "message"),
    [
        ("403/a.csv?sig=sig7Qx9zz", "403 Forbidden. Check your credentials"),
        ("503/a.csv?sig=sig7Qx9zz", "503 Service Unavailable. Try again later"),
        ("404/a.csv?sig=sig7Qx9zz", "no such file"),
        ("403/", "403 Forbidden"),
        ("503/*.csv", "503 Service Unavailable"),
        ("some/", "403 Forbidden"),
    ],
)
def test_a_refusal_is_told_as_the_server_gave_it(exports, run, path, message):
    said = run("convert", f"http://me:swordfish@{exports}/{path}", exit_code=1).stderr
    assert message in said and "swordfish" not in said and "sig7Qx9zz" not in said


def test_a_server_that_has_stopped_is_not_a_missing_file(run):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        said = run("convert", f"http://127.0.0.1:{unheard.getsockname()[1]}/a.csv", exit_code=1).stderr
    assert "it cannot be read (Cannot connect" in said


@pytest.mark.parametrize("pattern", ["", "**/*.csv"])
def test_a_listing_with_sort_links_is_read_once_with_its_files_times(run, tmp_path, pattern):
    asked = []

    class Listings(SimpleHTTPRequestHandler):
        def log_request(self, *_):
            asked.append(f"{self.command} {self.path}")

    others = ["?C=N;O=D", "?C=M;O=A", "/", "../", "./", "#top", "mailto:admin@example.com"]
    for folder, links in {"www/runs": ["./heron.csv", "old/"], "www/runs/old": ["wren.csv", "/runs/"]}.items():
        (tmp_path / folder).mkdir(parents=True)
        (tmp_path / folder / "index.html").write_text("".join(f'<a href="{link}">x</a>' for link in others + links))
    for name, modified in {"heron.csv": 1772352000, "old/wren.csv": 1772438400}.items():
        (tmp_path / "www/runs" / name).write_text(f"id,model,passed\nq1,{name},true\n")
        os.utime(tmp_path / "www/runs" / name, (modified, modified))
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Listings, directory=tmp_path / "www")) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        for root in ("first", "second"):
            run("convert", f"http://127.0.0.1:{server.server_port}/runs/{pattern}", "-o", root)
        server.shutdown()
    starts = sorted(each.started_at for each in open_results("second").snapshots)
    assert starts == ["2026-03-01T08:00:00.000Z", "2026-03-02T08:00:00.000Z"]
    assert (asked.count("GET /runs/heron.csv"), asked.count("GET /runs/old/wren.csv")) == (1, 1)
