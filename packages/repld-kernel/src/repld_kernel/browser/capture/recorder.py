"""Feeds a tab's events to its traffic, its console and the reporter."""

import time
from collections.abc import Callable

from repld_kernel.browser import limits
from repld_kernel.browser.capture.console import Console, message_of
from repld_kernel.browser.capture.reporter import Reporter
from repld_kernel.browser.capture.traffic import Traffic
from repld_kernel.browser.cdp.connection import Json, Session
from repld_kernel.browser.page import SESSION_ADDED, Page

CONSOLE_ERROR = "repld.consoleError"


class Recorder:
    def __init__(self, page: Page, reporter: Reporter, watched_since: Callable[[Page], float]) -> None:
        self.traffic = Traffic()
        self.console = Console()
        self._page = page
        self._reporter = reporter
        self._watched_since = watched_since
        self._attached = time.time()
        page.subscribe(self._on_event)

    def _on_event(self, session: Session, method: str, params: Json) -> None:
        domain, _, event = method.partition(".")
        if domain == "Network":
            self.traffic.on_event(session, event, params)
        elif method in ("Runtime.consoleAPICalled", "Runtime.exceptionThrown", "Log.entryAdded"):
            self._on_console(session, event, params)
        elif method == "Page.frameNavigated" and params["frame"]["id"] == self._page.target_id:
            self.traffic.leave_document(None, params["frame"]["loaderId"])
        elif method == "Page.frameDetached":
            self.traffic.leave_document(params["frameId"])
        elif method == SESSION_ADDED:
            session.post(
                "Network.enable",
                maxTotalBufferSize=limits.KEPT_BODIES_BYTES,
                maxResourceBufferSize=limits.TRANSFER_BYTES,
                maxPostDataSize=limits.SENT_BODY_CHARS,
                enableDurableMessages=True,
            )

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
