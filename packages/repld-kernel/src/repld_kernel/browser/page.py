"""One attached tab: its sessions, and its state as Chrome's events tell it."""

from __future__ import annotations

import asyncio
import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

from repld_kernel.browser import globs, limits
from repld_kernel.browser.acting.refs import Refs
from repld_kernel.browser.capture.console import Console, message_of
from repld_kernel.browser.capture.traffic import Traffic
from repld_kernel.browser.cdp.connection import Json, Session
from repld_kernel.browser.errors import BrowserError, DialogOpen
from repld_kernel.browser.pill import Pill
from repld_kernel.browser.shown.content import Fields, marked
from repld_kernel.browser.shown.masking import mask_text
from repld_kernel.records.preview import one_line

if TYPE_CHECKING:
    from repld_kernel.browser.driver import Driver

Listener = Callable[[str, Json], object]

CONSOLE_ERROR = "repld.consoleError"
DIALOG_ADVICE = "Leave it to your human, or answer it with `await tab.dialog(True)` or `False`."

_BLANK = ("", ":", "about:blank")
_REVIVING = ("Page.navigate", "Page.reload")


class Page:
    def __init__(self, driver: Driver, info: Json, session: Session) -> None:
        self.target_id: str = info["targetId"]
        """Also the id of its main frame."""
        self.id = globs.short_id(self.target_id)
        self.url: str = info["url"]
        self.title: str = info["title"]
        self.session = session
        self.sessions: list[Session] = []
        self.world = "repld" + os.urandom(8).hex()
        """The name of our isolated world, which the page's scripts cannot reach."""
        self.traffic = Traffic()
        self.console = Console()
        self.refs = Refs()
        self.pill = Pill(driver, self)
        self.input_lock = asyncio.Lock()
        self.dialog: Fields | None = None
        self.claimed = False
        """Code holds it for its own sake, so it stays attached when no watch is left."""
        self.watched_by: set[str] = set()
        self.ended: str | None = None
        self._driver = driver
        self._attached = time.time()
        self._arriving = False
        self._crashed = False
        self._listeners: list[Listener] = []
        self._awake_users = 0
        self._doze: asyncio.TimerHandle | None = None
        self._adopt(session)

    async def ready(self) -> None:
        """Wait until events flow, but not for a tab that is frozen."""
        with suppress(BrowserError):
            frame = (await self.session.call("Page.getFrameTree", limits.ATTACH_SECONDS))["frameTree"]["frame"]
            self._arriving = self.url not in _BLANK and frame["url"] in _BLANK
            if frame["url"] not in _BLANK:
                self.url = _address_of(frame)

    async def arrived(self) -> None:
        """Chrome lists a new tab under its address while it still holds a blank document."""
        await self.until(lambda: not self._arriving or self.ended, limits.LOAD_SECONDS)

    def end(self, reason: str, *, expected: bool) -> None:
        if self.ended:
            return
        self.ended = f"Tab {self.id} {reason}. Get a tab again with browser.get() or browser.open()."
        self.pill.drop(None if expected else reason)
        for session in self.sessions:
            session.fail_pending(lambda: BrowserError(self.ended))
            session.close(self.ended)
        self._tell("repld.ended", {})

    def check(self, method: str = "") -> None:
        """Raise if the page could not answer now."""
        if self.ended:
            raise BrowserError(self.ended)
        if self.dialog and method != "Page.handleJavaScriptDialog":
            raise self._dialog_error("shows a dialog, and does nothing else until that is answered")
        if self._crashed and method not in _REVIVING:
            raise self._crash_error()

    @property
    def dialog_line(self) -> str | None:
        return f"{self.dialog['type']}: {one_line(mask_text(self.dialog['message']), 500)}" if self.dialog else None

    @contextmanager
    def listening(self, listener: Listener) -> Iterator[None]:
        self._listeners.append(listener)
        try:
            yield
        finally:
            self._listeners.remove(listener)

    async def until(self, condition: Callable[[], object], within: float) -> bool:
        """Wait for an event after which `condition` holds. False if none came in time."""
        met = asyncio.Event()
        if not condition():
            with self.listening(lambda *_: met.set() if condition() else None), suppress(TimeoutError):
                await asyncio.wait_for(met.wait(), within)
        return bool(condition())

    @contextmanager
    def awake(self) -> Iterator[None]:
        """A background tab draws nothing and takes no input, so have it behave as though it were in front.

        That lingers, since a blur between two actions would close the menu that the first one opened.
        """
        if self._doze:
            self._doze.cancel()
        elif not self._awake_users:
            self._set_awake(True)
        self._doze = None
        self._awake_users += 1
        try:
            yield
        finally:
            self._awake_users -= 1
            if not self._awake_users:
                self._doze = asyncio.get_running_loop().call_later(limits.AWAKE_SECONDS, self._set_awake, False)

    def _set_awake(self, awake: bool) -> None:
        self._doze = None
        for session in self.sessions:
            _set_session_awake(session, awake)
        # Chrome slows a tab whose frames nobody looks at to one a second. This looks, and sends us next to nothing.
        if awake:
            self.session.post("Page.startScreencast", maxWidth=8, maxHeight=8, everyNthFrame=1_000_000)
        else:
            self.session.post("Page.stopScreencast")

    def _adopt(self, session: Session) -> None:
        self.sessions.append(session)
        session.on_event, session.check = self._on_event, self.check
        session.post(
            "Network.enable",
            maxTotalBufferSize=limits.KEPT_BODIES_BYTES,
            maxResourceBufferSize=limits.TRANSFER_BYTES,
            maxPostDataSize=limits.SENT_BODY_CHARS,
            enableDurableMessages=True,
        )
        for domain in ("Page", "Runtime", "Log", "Inspector"):
            session.post(f"{domain}.enable")
        # Frames are not paused for us: a busy kernel must not hold up the person's page.
        options = {"autoAttach": True, "waitForDebuggerOnStart": False, "flatten": True}
        session.post("Target.setAutoAttach", **options, filter=[{"type": "iframe"}])
        if self._awake_users or self._doze:
            _set_session_awake(session, True)

    def _on_event(self, session: Session, method: str, params: Json) -> None:
        domain, _, event = method.partition(".")
        if domain == "Network":
            self.traffic.on_event(session, event, params)
        elif method in ("Runtime.consoleAPICalled", "Runtime.exceptionThrown", "Log.entryAdded"):
            self._on_console(event, params)
        elif method == "Runtime.bindingCalled":
            self.pill.on_binding(params)
        elif domain == "Page":
            self._on_page_event(event, params)
        elif method == "Target.attachedToTarget":
            self._adopt(Session(session.connection, params["sessionId"]))
        elif method == "Target.detachedFromTarget":
            for child in [each for each in self.sessions if each.id == params["sessionId"]]:
                self.sessions.remove(child)
                child.close("That frame has gone.")
        elif domain == "Inspector" and session is self.session:
            self._crashed = event == "targetCrashed"
            if self._crashed:
                self.pill.drop("crashed")
                session.fail_pending(self._crash_error)
        self._tell(method, params)

    def _on_page_event(self, event: str, params: Json) -> None:
        if event == "javascriptDialogOpening":
            self.dialog = Fields(type=params["type"], message=params["message"], default=params.get("defaultPrompt"))
            for session in self.sessions:
                session.fail_pending(lambda: self._dialog_error("opened a dialog. What was running goes on after it"))
        elif event == "javascriptDialogClosed":
            self.dialog = None
        elif event == "frameNavigated" and params["frame"]["id"] == self.target_id:
            frame = params["frame"]
            self.url, self._arriving = _address_of(frame), False
            self.traffic.leave_document(None, frame["loaderId"])
            self.pill.on_navigation(self.url)
        elif event == "navigatedWithinDocument" and params["frameId"] == self.target_id:
            self.url = params["url"]
        elif event == "frameStoppedLoading":
            self._arriving = False
        elif event == "frameDetached":
            self.traffic.leave_document(params["frameId"])

    def _on_console(self, event: str, params: Json) -> None:
        reporter = self._driver.reporter
        match params:
            case {"type": "debug", "args": [{"value": "__controls__"}, {"value": str(report)}]}:
                # Chrome replays old messages to a new session.
                if params["timestamp"] / 1000 >= min(self._attached, self._driver.watched_since(self)):
                    reporter.control_used(self, report)
                return
        message = message_of(event, params)
        self.console.add(message)
        # The log's own errors are failed requests and the like, which the traffic shows.
        if message["level"] != "error" or event == "entryAdded" or reporter.is_suppressed(message):
            return
        self._tell(CONSOLE_ERROR, message)
        if message["time"] >= self._driver.watched_since(self):
            reporter.console_error(self, message)

    def _tell(self, method: str, params: Json) -> None:
        for listener in self._listeners:
            listener(method, params)

    def _dialog_error(self, what: str) -> DialogOpen:
        return DialogOpen(f"Tab {self.id} {what}: {marked(self.dialog_line or '')} {DIALOG_ADVICE}")

    def _crash_error(self) -> BrowserError:
        return BrowserError(f"Tab {self.id} has crashed. `await tab.reload()` brings it back.")


def _address_of(frame: Json) -> str:
    return str(frame.get("unreachableUrl") or frame["url"] + frame.get("urlFragment", ""))


def _set_session_awake(session: Session, awake: bool) -> None:
    session.post("Emulation.setFocusEmulationEnabled", enabled=awake)
    session.post("Accessibility.enable" if awake else "Accessibility.disable")
