"""Lets in only the dashboard's own page, and tells the browser to trust nothing else."""

from __future__ import annotations

import secrets

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

API = "/api"

_POLICY = (
    "default-src 'none'",
    "script-src 'self'",
    "style-src 'self'",
    "connect-src 'self'",
    "img-src 'self' blob:",
    "frame-src 'self'",
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
    # With no policy allowed, the browser refuses to parse any string as HTML.
    "require-trusted-types-for 'script'",
    "trusted-types 'none'",
)
_FRAME = "/frame.html"
# A value's HTML may do as it likes inside its frame, which has no origin: no storage, and no way into the page.
_FRAME_POLICY = (
    "sandbox allow-scripts",
    "default-src 'unsafe-inline' 'unsafe-eval' data: blob:{web}",
    "form-action 'none'",
    "frame-ancestors 'self'",
)
_HEADERS = {
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cache-Control": "no-store",
}


class Guard:
    """The token comes in a header. A cookie would also be sent to every other port of this machine."""

    def __init__(self, application: ASGIApp, port: int, token: str) -> None:
        self._application = application
        self._hosts = (f"127.0.0.1:{port}", f"localhost:{port}")
        self._authorization = f"Bearer {token}".encode()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS | {"Content-Security-Policy": _policy(scope)})
            await send(message)

        await (self._refusal(scope) or self._application)(scope, receive, send_with_headers)

    def _refusal(self, scope: Scope) -> JSONResponse | None:
        headers = Headers(scope=scope)
        host = headers.get("host")
        if host not in self._hosts:
            return JSONResponse({"error": f"The dashboard answers only as {' or '.join(self._hosts)}."}, 403)
        if headers.get("origin") not in (None, f"http://{host}"):
            return JSONResponse({"error": "The dashboard answers only its own page."}, 403)
        given = headers.get("authorization", "").encode()
        if scope["path"].startswith(f"{API}/") and not secrets.compare_digest(given, self._authorization):
            return JSONResponse({"error": "Open the link that `repld dashboard` printed."}, 401)
        return None


def _policy(scope: Scope) -> str:
    if scope["path"] != _FRAME:
        return "; ".join(_POLICY)
    return "; ".join(_FRAME_POLICY).format(web=" https:" if scope["query_string"] == b"web" else "")
