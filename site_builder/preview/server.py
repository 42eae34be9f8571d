"""Serves a built site on loopback, and has its pages reload after each build."""

import json
import os
import secrets
import shutil
from contextlib import suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote, urlsplit

from evalpress import terminal
from evalpress.errors import EvalpressError
from site_builder.preview.peers import is_another_users
from site_builder.preview.review_desk import ReviewDesk

USUAL_PORT = 8470
_BUILD_PATH = "/_build"
_REVIEW_PATH = "/_review"
_LARGEST_REVIEW = 1_000_000  # Bytes. The longest note fits, however it is escaped.
_WAITING_PAGE = (
    b'<!doctype html><html lang="en"><meta http-equiv="refresh" content="1"><title>No results yet</title>'
    b"<h1>No results yet</h1><p>This page will show the first run that you convert or record.</p></html>"
)
_OWN_HOSTS = ("127.0.0.1", "localhost")
_CONTENT_TYPES = {
    ".html": "text/html", ".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml",
    ".json": "application/json",
}  # fmt: skip


class PreviewServer(ThreadingHTTPServer):
    allow_reuse_address = os.name != "nt"  # There it would let two servers share a port.
    request_queue_size = 64

    def __init__(self, site: Path, port: int | None, desk: ReviewDesk) -> None:
        self.site, self.desk = site.resolve(), desk
        self.earlier = self.site / ".earlier"
        """The packs of every build so far. Without them a reviewer's tab would have to reload, and lose keys."""
        shutil.rmtree(self.earlier, ignore_errors=True)
        self.build_id = b""
        self.token = secrets.token_hex(16).encode()
        """Put into pages as they are served, so that it is in no file."""
        try:
            super().__init__(("127.0.0.1", USUAL_PORT if port is None else port), _Handler)
        except OSError as error:
            if port is not None:
                raise EvalpressError(f"Port {port} cannot be used: {error.strerror}. Give another --port.") from error
            super().__init__(("127.0.0.1", 0), _Handler)

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.server_port}/"

    def announce_build(self) -> None:
        (self.earlier / "data").mkdir(parents=True, exist_ok=True)
        for pack in self.site.glob("data/*.js"):
            with suppress(OSError):  # Most are there already.
                os.link(pack, self.earlier / "data" / pack.name)
        self.build_id = os.urandom(8).hex().encode()

    def server_close(self) -> None:
        super().server_close()
        shutil.rmtree(self.earlier, ignore_errors=True)

    def handle_error(self, request: Any, client_address: Any) -> None:
        """A browser that leaves in the middle of a response is no error."""


class _Handler(BaseHTTPRequestHandler):
    server: PreviewServer

    def parse_request(self) -> bool:
        if not super().parse_request():
            return False
        if is_another_users(self.client_address, self.connection.getsockname()):
            self.send_error(HTTPStatus.FORBIDDEN, "Only the user who started evalpress view can open it")
            return False
        return True

    def do_GET(self) -> None:
        path = unquote(urlsplit(self.path).path)
        file = self._file_at(path) or self._file_at(f"{self.server.earlier.name}{path}")
        # Another site's page could otherwise read the results, by pointing its own name at this address.
        if self.headers.get("Host", "").partition(":")[0] not in _OWN_HOSTS:
            self.send_error(HTTPStatus.FORBIDDEN, f"Open {self.server.url}")
        elif path == _BUILD_PATH:
            self._send(HTTPStatus.OK, "text/plain", self.server.build_id)
        elif not self.server.build_id:
            self._send(HTTPStatus.OK, "text/html", _WAITING_PAGE)
        elif file is None and self._file_at(path + "/"):
            query = urlsplit(self.path).query
            self.send_response(HTTPStatus.FOUND)
            self.send_header("Location", quote(f"/{path.strip('/')}/") + (query and f"?{query}"))
            self.end_headers()
        elif file is None:
            self._send(HTTPStatus.NOT_FOUND, "text/html", (self.server.site / "404.html").read_bytes())
        else:
            body = file.read_bytes()
            content_type = _CONTENT_TYPES.get(file.suffix, "application/octet-stream")
            self._send(HTTPStatus.OK, content_type, self._reloading(body) if file.suffix == ".html" else body)

    def do_HEAD(self) -> None:
        self.do_GET()

    def do_POST(self) -> None:
        length = self.headers.get("Content-Length", "")
        if not (length.isdecimal() and int(length) <= _LARGEST_REVIEW):
            self._refuse(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, f"A review has at most {_LARGEST_REVIEW:,} bytes.")
            return
        body = self.rfile.read(int(length))
        if self.path != _REVIEW_PATH or not self._is_from_own_page():
            self._refuse(HTTPStatus.FORBIDDEN, "This page is not from the running `evalpress view`. Reload it.")
            return
        try:
            answer = self.server.desk.answer(json.loads(body))
        except (ValueError, RecursionError, EvalpressError, OSError) as error:
            is_ours = isinstance(error, EvalpressError | OSError)
            # With the status OK, since a browser reports any other as a fault of the page.
            answer = {"error": terminal.describe_error(error) if is_ours else f"This cannot be read: {error}"}
        self._send(HTTPStatus.OK, "application/json", json.dumps(answer).encode())

    def _is_from_own_page(self) -> bool:
        host, token = self.headers.get("Host", ""), self.headers.get("X-Evalpress-Token", "")
        return (
            host.partition(":")[0] in _OWN_HOSTS
            and self.headers.get("Origin") == f"http://{host}"
            and secrets.compare_digest(token.encode(), self.server.token)
        )

    def _refuse(self, status: HTTPStatus, reason: str) -> None:
        self._send(status, "application/json", json.dumps({"error": reason}).encode())

    def log_message(self, format: str, *args: Any) -> None:
        pass

    def _file_at(self, path: str) -> Path | None:
        if "\0" in path:
            return None
        file = Path(os.path.realpath(self.server.site / (path + "index.html" * path.endswith("/")).lstrip("/")))
        return file if file.is_relative_to(self.server.site) and os.path.isfile(file) else None

    def _reloading(self, page: bytes) -> bytes:
        page = page.replace(b"default-src 'none';", b"default-src 'none'; connect-src 'self';", 1)
        marks = b'<html data-build="%b" data-token="%b" ' % (self.server.build_id, self.server.token)
        return page.replace(b"<html ", marks, 1)

    def _send(self, status: HTTPStatus, content_type: str, body: bytes) -> None:
        self.send_response(status)
        self.send_header("Content-Type", f"{content_type}; charset=utf-8")
        self.send_header("Content-Length", str(len(body)))
        self.send_header("Cache-Control", "no-cache")
        self.send_header("X-Frame-Options", "SAMEORIGIN")  # Or another site could lure clicks onto the form.
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)
