"""Feeds a tab's events to its traffic, its console and the reporter."""

import asyncio
import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress

from repld_kernel.browser import limits, scripts
from repld_kernel.browser.capture import follow_up
from repld_kernel.browser.capture.console import Console, message_of
from repld_kernel.browser.capture.downloads import Downloads
from repld_kernel.browser.capture.reporter import Reporter
from repld_kernel.browser.capture.traffic import Traffic
from repld_kernel.browser.cdp.connection import Json, Session
from repld_kernel.browser.cdp.remote_objects import is_cut_short
from repld_kernel.browser.errors import BrowserError
from repld_kernel.browser.page import SESSION_ADDED, WORKER_ADDED, Page
from repld_kernel.browser.worker import Worker

CONSOLE_ERROR = "repld.consoleError"

_DESCRIBE_SECONDS = 1.0
_DESCRIBED_AT_ONCE = 50


class Recorder:
    def __init__(self, page: Page, worker: Worker, reporter: Reporter, watched_since: Callable[[Page], float]) -> None:
        self.traffic = Traffic()
        self.console = Console()
        self.downloads = Downloads(page)
        self._page = page
        self._worker = worker
        self._reporter = reporter
        self._watched_since = watched_since
        self._attached = time.time()
        self._waiting: deque[tuple[Session, str, Json, asyncio.Task[None] | None]] = deque()
        """Console messages whose objects are being read, and those behind them."""
        page.subscribe(self._on_event)

    def _on_event(self, session: Session, method: str, params: Json) -> None:
        domain, _, event = method.partition(".")
        if domain == "Network":
            self._on_network(session, event, params)
        elif method in ("Runtime.consoleAPICalled", "Runtime.exceptionThrown", "Log.entryAdded"):
            self._queue(session, event, params)
        elif method == "Page.frameNavigated" and params["frame"]["id"] == self._page.target_id:
            self.traffic.leave_document(None, params["frame"]["loaderId"])
        elif method == "Page.frameDetached":
            self.traffic.leave_document(params["frameId"])
        elif method == "Target.detachedFromTarget":
            self.traffic.leave_worker(params["sessionId"])
        elif method in (SESSION_ADDED, WORKER_ADDED):
            session.post(
                "Network.enable",
                maxTotalBufferSize=limits.KEPT_BODIES_BYTES,
                maxResourceBufferSize=limits.TRANSFER_BYTES,
                maxPostDataSize=limits.SENT_BODY_CHARS,
                enableDurableMessages=True,
            )

    def _on_network(self, session: Session, event: str, params: Json) -> None:
        self.traffic.on_event(session, event, params)
        if (request := self.traffic.about(params)) is None:
            return
        if event == "responseReceived" and request.mime == "text/event-stream" and request.type != "eventsource":
            self._worker.start(follow_up.follow_events(self._page, self.traffic, request))
        elif event.startswith("requestWillBeSent") and request.lacks_small_body:
            request.body_read = read = threading.Event()
            self._worker.start(follow_up.read_small_body(request)).add_done_callback(lambda _: read.set())

    def _queue(self, session: Session, event: str, params: Json) -> None:
        thrown = params.get("exceptionDetails", {}).get("exception", {})
        objects = [each for each in params.get("args", [thrown]) if is_cut_short(each)]
        reading = None
        if objects and len(self._waiting) < _DESCRIBED_AT_ONCE:
            reading = self._worker.start(_describe(session, objects))
            reading.add_done_callback(lambda _: self._flush())
        self._waiting.append((session, event, params, reading))
        self._flush()

    def _flush(self) -> None:
        while self._waiting and ((reading := self._waiting[0][3]) is None or reading.done()):
            self._on_console(*self._waiting.popleft()[:3])

    def _on_console(self, session: Session, event: str, params: Json) -> None:
        page, reporter = self._page, self._reporter
        match params:
            case {"type": "debug", "args": [{"value": "__controls__"}, {"value": str(report)}]}:
                # Chrome replays old messages to a new session.
                if params["timestamp"] / 1000 >= min(self._attached, self._watched_since(page)):
                    reporter.control_used(page, report)
                return
        message = message_of(event, params)
        self.console.add(message)
        # The log's own errors are failed requests and the like, which the traffic shows.
        if message["level"] != "error" or event == "entryAdded" or reporter.is_suppressed(message):
            return
        page.tell(session, CONSOLE_ERROR, message)
        if message["time"] >= self._watched_since(page):
            reporter.console_error(page, message)


async def _describe(session: Session, objects: list[Json]) -> None:
    """Put each object's text in the place of Chrome's preview, which stays if the page does not answer."""
    with suppress(BrowserError):
        for each in objects:
            options = {"objectId": each["objectId"], "silent": True}
            each.update(
                await scripts.call(session, "describe.js", [limits.CONSOLE_CHARS], _DESCRIBE_SECONDS, **options)
            )
