"""A small app with a login, on loopback. Its pages are the files under site/."""

import base64
import json
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

SESSION = "s3ss10n-value"
PASSWORD = "hunter2-pw"
TOKEN = "t0ken-value"
BINARY = bytes(range(256)) * 4
ACCOUNTS = [{"id": 9007199254740993, "name": "Café"}, {"id": 2, "name": "Savings"}]

_SITE = Path(__file__).parent / "site"


class WebApp(ThreadingHTTPServer):
    request_queue_size = 64

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.orders = []
        self.closing = threading.Event()
        self.gate = threading.Event()
        self.url = f"http://myapp.com.test:{self.server_port}"
        self.other_site = f"http://other.test:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def close(self):
        self.closing.set()
        self.gate.set()
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        path = urlsplit(self.path).path
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        logged_in = f"sid={SESSION}" in self.headers.get("cookie", "")
        if path == "/session" and parse_qs(body.decode()).get("password") == [PASSWORD]:
            self._reply(303, b"", location="/hop", set_cookie=f"sid={SESSION}; HttpOnly; Path=/")
        elif path == "/hop":
            self._reply(302, b"", location="/home", x_hop="second")
        elif path in ("/api/accounts", "/api/orders") and not logged_in:
            self._json(401, {"error": "log in"})
        elif path == "/api/accounts":
            self._json(200, ACCOUNTS)
        elif path == "/api/orders":
            self.server.orders.append(json.loads(body))
            self._json(201, {"order": len(self.server.orders)})
        elif path == "/api/token":
            self._json(200, {"user": "ada", "auth": {"accessToken": TOKEN}})
        elif path == "/echo":
            self._reply(200, body, content_type=self.headers.get("x-reply-as", self.headers.get("content-type")))
        elif path == "/binary":
            self._reply(200, BINARY, content_type="application/octet-stream")
        elif path == "/worker.js":
            self._reply(200, b"", content_type="text/javascript")
        elif path == "/empty":
            self._reply(204, b"")
        elif path == "/gated":
            self.server.gate.wait()
            self._json(200, {})
        elif path.startswith("/staff/"):
            if self.headers.get("authorization") == "Basic " + base64.b64encode(f"ada:{PASSWORD}".encode()).decode():
                self._json(200, {"staff": "ada"})
            else:
                self._reply(401, b"Who are you?", www_authenticate='Basic realm="staff"', content_type="text/plain")
        elif path == "/elsewhere":
            self._reply(302, b"", location=self.server.other_site + "/staff/")
        elif path == "/report":
            self._reply(200, b"id,total\n", content_disposition="attachment; filename=report.csv")
        elif path == "/events":
            self._events()
        elif path == "/hang":
            self.server.closing.wait()
        elif (page := _SITE / f"{path[1:]}.html").is_file():
            html = page.read_text(encoding="utf-8").replace("OTHER_SITE", self.server.other_site)
            strict = "default-src 'self'; require-trusted-types-for 'script'"
            policy = {"content_security_policy": strict} if path == "/strict" else {}
            self._reply(200, html.encode(), content_type="text/html; charset=utf-8", **policy)
        else:
            self._json(404, {"error": "not found"})

    do_POST = do_PUT = do_PATCH = do_GET

    def log_message(self, *arguments):
        pass

    def _events(self):
        """One event at once, and the next when the gate opens."""
        with suppress(ConnectionError):
            self.send_response(200)
            self.send_header("content-type", "text/event-stream")
            self.end_headers()
            self.wfile.write(b'event: price\ndata: {"eur": 3}\n\ndata: caf')
            self.server.gate.wait()
            self.wfile.write("é\n\n".encode())
            self.server.closing.wait()

    def _json(self, status, value):
        self._reply(status, json.dumps(value).encode(), content_type="application/json")

    def _reply(self, status, body, **headers):
        with suppress(ConnectionError):
            self.send_response(status)
            for name, value in (headers | {"content_length": len(body)}).items():
                self.send_header(name.replace("_", "-"), str(value))
            self.end_headers()
            self.wfile.write(body)
