import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from repld_gist.fetching.transport import send


class MockGitHub(ThreadingHTTPServer):
    """Serves canned replies on loopback. Its transport sends every URL here, whatever the host."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.replies = {}
        self.requests = {}
        self.token_status = None

    def transport(self, url, headers, most_bytes):
        return send(f"http://127.0.0.1:{self.server_port}/{url}", headers, most_bytes)

    def reply(self, url, body=b"", status=200, **headers):
        self.replies[url] = (status, {name.replace("_", "-"): value for name, value in headers.items()}, body)

    def gist(self, files, url="https://api.github.com/gists/abc123", **more):
        files = {name: {"content": file} if isinstance(file, str) else file for name, file in files.items()}
        self.reply(url, json.dumps({"files": files} | more).encode())


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests[self.path[1:]] = self.headers
        status, headers, body = self.server.replies.get(self.path[1:], (404, {}, b""))
        if self.server.token_status and "Authorization" in self.headers:
            status, headers, body = self.server.token_status, {}, b""
        self.send_response(status)
        for name, value in ({"Content-Length": len(body)} | headers).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        """Keeps the tests' output clean."""


@pytest.fixture
def github(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setenv("no_proxy", "*")
    with MockGitHub() as server:
        threading.Thread(target=server.serve_forever, args=(0.005,)).start()
        yield server
        server.shutdown()
