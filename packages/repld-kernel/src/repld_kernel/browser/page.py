"""One attached tab: its sessions, and its state as Chrome's events tell it."""

from __future__ import annotations

import asyncio
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from repld_kernel.browser import globs, limits
from repld_kernel.browser.cdp.connection import Json, Session
from repld_kernel.browser.errors import BrowserError, DialogOpen
from repld_kernel.browser.page_values import Fields, marked, masked_line, place

Listener = Callable[[Session, str, Json], object]

# Events of our own, which listeners get beside Chrome's.
SESSION_ADDED = "repld.sessionAdded"
WORKER_ADDED = "repld.workerAdded"
ENDED = "repld.ended"

DIALOG_ADVICE = "Leave it to your human, or answer it with `await tab.dialog(True)` or `False`."

_BLANK = ("", ":", "about:blank")
_REVIVING = ("Page.navigate", "Page.reload")


class Page:
    """It knows nothing of the parts that capture it, act on it or draw on it. They subscribe to its events."""

    def __init__(self, info: Json, session: Session) -> None:
        self.target_id: str = info["targetId"]
        """Also the id of its main frame."""
        self.id = globs.short_id(self.target_id)
        self.url: str = info["url"]
        self.title: str = info["title"]
        self.is_frame: bool = info["type"] == "iframe"
        self.frame_ids = {self.target_id}
        self.opener: Page | None = None
        self.popups: list[Page] = []
        self.session = session
        self.sessions: list[Session] = []
        """Its own, and those of its frames from other sites."""
        self._workers: list[Session] = []
        self.world = "repld" + os.urandom(8).hex()
        """The name of our isolated world, which the page's scripts cannot reach."""
        self.dialog: Fields | None = None
        self.dialog_owner = self
        """Where the dialog shows. That of a popup or an opener can freeze this page too."""
        self.crashed = False
        self.claimed = False
        """Code holds it for its own sake, so it stays attached when no watch is left."""
        self.watched_by: set[str] = set()
        self.ended: str | None = None
        self._arriving = self._holds_children = False
        self._listeners: list[Listener] = []

    async def start(self) -> None:
        """Turn events on, and wait until they flow, but not for a tab that is frozen."""
        self._adopt(self.session)
        with suppress(BrowserError):
            tree = (await self.session.call("Page.getFrameTree", limits.ATTACH_SECONDS))["frameTree"]
            self.frame_ids.update(each["id"] for each in frames_in(tree))
            frame = tree["frame"]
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
        for session in self.sessions + self._workers:
            session.fail_pending(lambda: BrowserError(self.ended))
            session.close(self.ended)
        self.tell(self.session, ENDED, {"reason": reason, "expected": expected})

    def check(self, method: str = "") -> None:
        """Raise if the page could not answer now."""
        if self.ended:
            raise BrowserError(self.ended)
        if self.dialog and method != "Page.handleJavaScriptDialog":
            raise self._dialog_error("shows a dialog, and does nothing else until that is answered")
        if self.crashed and method not in _REVIVING:
            raise self._crash_error()

    @property
    def name(self) -> str:
        """How an event refers to it."""
        return f"{self.id} {marked(place(self.url, self.title))}"

    @property
    def dialog_line(self) -> str | None:
        if not self.dialog:
            return None
        where = "" if self.dialog_owner is self else f" in tab {self.dialog_owner.id}"
        return f"{self.dialog['type']}{where}: {masked_line(self.dialog['message'], 500)}"

    def set_dialog(self, dialog: Fields | None, owner: Page) -> None:
        self.dialog, self.dialog_owner = dialog, owner
        for session in self.sessions if dialog else ():
            session.fail_pending(lambda: self._dialog_error("opened a dialog. What was running goes on after it"))

    def hold_children(self, on: bool) -> None:
        """Have new frames and workers wait until the capture is on. Not for long: a busy kernel would hold them up."""
        self._holds_children = on
        for session in self.sessions:
            self._attach_children(session)

    def subscribe(self, listener: Listener) -> None:
        """Hear of every event, after the page's own state has taken it in."""
        self._listeners.append(listener)

    def tell(self, session: Session, method: str, params: Json) -> None:
        for listener in list(self._listeners):
            listener(session, method, params)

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

    def _adopt(self, session: Session) -> None:
        self.sessions.append(session)
        session.on_event, session.check, session.hint = self._on_event, self.check, self._popup_hint
        self.tell(session, SESSION_ADDED, {})
        for domain in ("Page", "Runtime", "Log", "Inspector"):
            session.post(f"{domain}.enable")
        self._attach_children(session)

    def _adopt_child(self, parent: Session, attached: Json) -> None:
        info, child = attached["targetInfo"], Session(parent.connection, attached["sessionId"])
        if info["type"] == "iframe":
            self.frame_ids.add(info["targetId"])
            self._adopt(child)
        elif info["type"] == "worker":
            self._workers.append(child)
            child.on_event = self._on_event
            self.tell(child, WORKER_ADDED, {})
            self._attach_children(child)
        child.post("Runtime.runIfWaitingForDebugger")
        if child not in self.sessions + self._workers:  # a worklet, which only had to be let go
            parent.post("Target.detachFromTarget", sessionId=child.id)
            child.close("")

    def _attach_children(self, session: Session) -> None:
        # A service worker that is held stalls for seconds. Worklets are held whether they are asked for or not.
        kinds = [{"type": "service_worker", "exclude": True}, {}]
        options = {"autoAttach": True, "waitForDebuggerOnStart": self._holds_children, "flatten": True}
        session.post("Target.setAutoAttach", **options, filter=kinds)

    def _on_event(self, session: Session, method: str, params: Json) -> None:
        domain, _, event = method.partition(".")
        if domain == "Page":
            self._on_page_event(event, params)
        elif method == "Target.attachedToTarget":
            self._adopt_child(session, params)
        elif method == "Target.detachedFromTarget":
            for child in [each for each in self.sessions + self._workers if each.id == params["sessionId"]]:
                (self._workers if child in self._workers else self.sessions).remove(child)
                child.close("That frame has gone.")
        elif domain == "Inspector" and session is self.session:
            self.crashed = event == "targetCrashed"
            if self.crashed:
                session.fail_pending(self._crash_error)
        self.tell(session, method, params)

    def _on_page_event(self, event: str, params: Json) -> None:
        if event == "javascriptDialogOpening":
            dialog = Fields(type=params["type"], message=params["message"], default=params.get("defaultPrompt"))
            self.set_dialog(dialog, self)
        elif event == "javascriptDialogClosed":
            self.set_dialog(None, self)
        elif event == "frameAttached":
            self.frame_ids.add(params["frameId"])
        elif event == "frameDetached" and params.get("reason") == "remove":
            self.frame_ids.discard(params["frameId"])
        elif event == "frameNavigated" and params["frame"]["id"] == self.target_id:
            frame = params["frame"]
            self.url, self._arriving = _address_of(frame), False
        elif event == "navigatedWithinDocument" and params["frameId"] == self.target_id:
            self.url = params["url"]
        elif event == "frameStoppedLoading":
            self._arriving = False

    def _dialog_error(self, what: str) -> DialogOpen:
        return DialogOpen(f"Tab {self.id} {what}: {marked(self.dialog_line or '')} {DIALOG_ADVICE}")

    def _popup_hint(self) -> str:
        popup = next((each for each in reversed(self.popups) if not each.ended), None)
        return f"A dialog in its popup {popup.id} would do this too, and closing that tab ends it." if popup else ""

    def _crash_error(self) -> BrowserError:
        return BrowserError(f"Tab {self.id} has crashed. `await tab.reload()` brings it back.")


def frames_in(tree: Json) -> Iterator[Json]:
    yield tree["frame"]
    for child in tree.get("childFrames", ()):
        yield from frames_in(child)


def _address_of(frame: Json) -> str:
    return str(frame.get("unreachableUrl") or frame["url"] + frame.get("urlFragment", ""))
