"""One WebSocket to Chrome, and the sessions that share it. Every call has a deadline."""

from __future__ import annotations

import asyncio
import itertools
import json
import logging
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

from repld_kernel.browser import limits
from repld_kernel.browser.cdp import discovery
from repld_kernel.browser.errors import BrowserError, BrowserTimeout, Refused
from repld_kernel.importing import bundled

Json = dict[str, Any]

_client = bundled.load("websockets.asyncio.client")
_exceptions = bundled.load("websockets.exceptions")
_to_json = json.JSONEncoder(separators=(",", ":"), allow_nan=False).encode

ENDED_ADVICE = "The connection to Chrome has ended. The next browser call connects again."

_PING_SECONDS = 1.0
_HOW_TO_START = (
    "Run `repld browser` in a terminal. Or, for an everyday Chrome, its user turns on "
    "chrome://inspect/#remote-debugging. For another port, set REPLD_CHROME_PORT or call browser.connect(port)."
)


class Session:
    """A channel to the browser itself, to a tab, or to a frame that runs in a process of its own."""

    def __init__(self, connection: Connection, session_id: str | None) -> None:
        self.id = session_id
        self.on_event: Callable[[Session, str, Json], object] = lambda session, method, params: None
        self.check: Callable[[str], object] = lambda method: None
        """Raises if a command could not be answered now."""
        self.hint: Callable[[], str] = lambda: ""
        """What else a timeout should mention."""
        self.connection = connection
        self._pending: dict[int, asyncio.Future[Json]] = {}
        self._closed: str | None = None
        connection.sessions[session_id] = self

    async def call(self, method: str, within: float = limits.CALL_SECONDS, /, **params: Any) -> Json:
        if self._closed:
            raise Refused(self._closed)
        self.check(method)
        if self.connection.silent and not await self.connection.is_answering():
            raise _silent(self.connection.endpoint)
        deadline = asyncio.get_running_loop().time() + within
        number = self.connection.send(self.id, method, params)
        reply = self._pending[number] = asyncio.Future[Json]()
        try:
            async with asyncio.timeout_at(deadline):
                return await reply
        except TimeoutError:
            pass
        finally:
            del self._pending[number]
        # A ping tells whether Chrome or only the tab is stuck. A short timeout leaves no time for one.
        if within >= _PING_SECONDS and not await self.connection.is_answering():
            raise _silent(self.connection.endpoint, " What was sent may take effect when Chrome goes on.")
        raise BrowserTimeout(f"{unresponsive(within)} {self.hint()}".strip())

    def post(self, method: str, /, **params: Any) -> None:
        """Send a command whose outcome does not matter."""
        if not self._closed:
            self.connection.send(self.id, method, params)

    def fail_pending(self, error: Callable[[], BrowserError]) -> None:
        for reply in self._pending.values():
            if not reply.done():
                reply.set_exception(error())

    def close(self, reason: str) -> None:
        self._closed = reason
        self.connection.sessions.pop(self.id, None)
        self.fail_pending(lambda: Refused(reason))

    def receive(self, message: Json) -> None:
        if "method" in message:
            self.on_event(self, message["method"], message.get("params", {}))
        elif (reply := self._pending.get(message.get("id", 0))) and not reply.done():
            if error := message.get("error"):
                reply.set_exception(Refused(f"Chrome says: {error['message']} {error.get('data', '')}".strip()))
            else:
                reply.set_result(message["result"])


class Connection:
    def __init__(self, endpoint: discovery.Endpoint, socket: Any) -> None:
        self.endpoint = endpoint
        self.sessions: dict[str | None, Session] = {}
        self.browser = Session(self, None)
        self.on_lost: Callable[[], object] = lambda: None
        self._socket = socket
        self._heard = asyncio.Event()
        self.silent = False
        """It did not answer when last asked, and has said nothing since."""
        self._numbers = itertools.count(1)
        self._outbox: asyncio.Queue[str | None] = asyncio.Queue()
        self._writer = asyncio.create_task(self._write())
        self._reader = asyncio.create_task(self._read())

    def send(self, session_id: str | None, method: str, params: Json) -> int:
        number = next(self._numbers)
        message = {"id": number, "method": method, "params": params}
        text = _to_json(message | {"sessionId": session_id} if session_id else message)
        # Chrome drops the whole connection at 100 MB. This leaves room for a full body in base64.
        if len(text) > 2 * limits.TRANSFER_BYTES:
            raise too_large("What this call sends")
        self._outbox.put_nowait(text)
        return number

    async def is_answering(self) -> bool:
        self._heard.clear()
        self.browser.post("Browser.getVersion")
        with suppress(TimeoutError):
            await asyncio.wait_for(self._heard.wait(), _PING_SECONDS)
            return True
        self.silent = True
        return False

    async def close(self) -> None:
        """Hang up, once everything posted has been sent."""
        self.on_lost = lambda: None
        self._outbox.put_nowait(None)
        await asyncio.wait([self._reader], timeout=limits.ATTACH_SECONDS)
        self._socket.transport.abort()

    async def _write(self) -> None:
        with suppress(_exceptions.ConnectionClosed):
            while (text := await self._outbox.get()) is not None:
                await self._socket.send(text)
            await self._socket.close()

    async def _read(self) -> None:
        with suppress(_exceptions.ConnectionClosed):
            async for text in self._socket:
                self.silent = False
                self._heard.set()
                try:
                    message = json.loads(text)
                    if session := self.sessions.get(message.get("sessionId")):
                        session.receive(message)
                except Exception as error:  # one bad event must not end the connection
                    asyncio.get_running_loop().call_exception_handler({"message": "CDP event", "exception": error})
        self._writer.cancel()
        self.on_lost()
        for session in list(self.sessions.values()):
            session.close(ENDED_ADVICE)


async def connect(endpoints: Sequence[discovery.Endpoint]) -> Connection:
    """Connect to the first of `endpoints` that is a live browser."""
    silent = None
    for endpoint in endpoints:
        try:
            # Asked even if the path is known: on the WebSocket, a suspended Chrome looks like one awaiting consent.
            asked = await asyncio.to_thread(discovery.ask_path, endpoint.port)
        except OSError as error:
            silent = silent or (endpoint if isinstance(error, TimeoutError) else None)
            continue
        path = endpoint.path or asked
        with suppress(OSError, _exceptions.WebSocketException):
            return Connection(endpoint._replace(path=path), await _open_socket(endpoint.address, path))
    if silent:
        raise _silent(silent)
    tried = ", ".join(dict.fromkeys(endpoint.address for endpoint in endpoints))
    raise BrowserError(f"No Chrome takes DevTools connections at {tried}. {_HOW_TO_START}")


def unresponsive(seconds: float) -> BrowserTimeout:
    return BrowserTimeout(
        f"The page did not answer within {seconds:g} s, and what it was sent may still take effect. "
        "It is busy, frozen or loading, or shows a dialog from before it was attached, which only your human can close."
    )


def too_large(what: str) -> BrowserError:
    return BrowserError(f"{what} is over the limit of {limits.TRANSFER_BYTES:,} bytes. Move it in parts.")


def _silent(endpoint: discovery.Endpoint, more: str = "") -> BrowserTimeout:
    return BrowserTimeout(f"Chrome at {endpoint.address} is not answering: it is suspended or hung.{more}")


async def _open_socket(address: str, path: str) -> Any:
    # A logger outside the hierarchy: at DEBUG, the project's handlers would get every cookie.
    silent = logging.Logger("repld.browser", logging.CRITICAL + 1)
    try:
        return await _client.connect(
            f"ws://{address}{path}",
            proxy=None,
            compression=None,
            max_size=None,
            ping_interval=None,
            open_timeout=limits.CONSENT_SECONDS,
            logger=silent,
        )
    except _exceptions.InvalidStatus as error:
        if error.response.status_code != 403:
            raise
        problem = "refused the connection"
    except TimeoutError:
        problem = f"did not accept the connection within {limits.CONSENT_SECONDS:g} s"
    raise BrowserError(f"Chrome at {address} {problem}. Chrome asks its user first: try again once they allow it.")
