"""Follows what an action sets off, until the page is quiet again."""

from __future__ import annotations

import asyncio
import time
from collections.abc import AsyncIterator, Callable, Coroutine
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from typing import Any, TypeVar

from repld_kernel.browser import limits
from repld_kernel.browser.acting.dom import Dom
from repld_kernel.browser.capture.console import Console, message_line
from repld_kernel.browser.capture.recorder import CONSOLE_ERROR
from repld_kernel.browser.capture.traffic import Request, request_line
from repld_kernel.browser.cdp.connection import Json, Session
from repld_kernel.browser.errors import BrowserError, BrowserTimeout, DialogOpen, Refused
from repld_kernel.browser.globs import origin_of
from repld_kernel.browser.page import DIALOG_ADVICE
from repld_kernel.browser.page_values import Address, Fields, marked, masked_line

T = TypeVar("T")

_SHOWN_REQUESTS = 8
_SHOWN_ERRORS = 3
# Chrome never reports the end of a body that the page does not read.
_BODY_SECONDS = 0.1


@dataclass(repr=False)
class Receipt:
    action: str = ""
    """What was done, and to what."""
    url: str | None = None
    """Where the tab went, if it moved."""
    title: str = ""
    requests: list[Fields] = field(default_factory=list)
    errors: list[Fields] = field(default_factory=list)
    dialog: str | None = None
    opened: list[str] = field(default_factory=list)
    """The addresses of new tabs."""
    downloads: list[str] = field(default_factory=list)
    asked_for_files: bool = False
    """The page opened a file chooser, which was not shown."""
    notes: list[str] = field(default_factory=list)
    origin: str = ""

    def __repr__(self) -> str:
        lines = [self.action] if self.action else []
        if self.url is not None:
            lines.append(f"now at {_short(self.url)}" + (f' "{_short(self.title)}"' if self.title else ""))
        # When they do not all fit, the failures are the ones to see.
        shown = sorted(self.requests, key=lambda row: not (row["error"] or (row["status"] or 0) >= 400))
        lines += [request_line(row, self.origin) for row in sorted(shown[:_SHOWN_REQUESTS], key=lambda row: row["id"])]
        lines += [message_line(row, self.origin) for row in self.errors[:_SHOWN_ERRORS]]
        lines += [f"opened a tab at {_short(url)}" for url in self.opened[:3]]
        lines += [f"began to download {_short(name)}" for name in self.downloads[:3]]
        notes = list(self.notes)
        if len(self.requests) > _SHOWN_REQUESTS:
            notes.append(f"tab.network() has {len(self.requests) - _SHOWN_REQUESTS} more requests.")
        if len(self.errors) > _SHOWN_ERRORS:
            notes.append(f"tab.console() has {len(self.errors) - _SHOWN_ERRORS} more errors.")
        if self.asked_for_files:
            notes.append("That opens a file chooser. To give it files, call tab.set_files() on the same element.")
        if self.dialog:
            lines.append(f"dialog {self.dialog}")
            notes.append(f"The dialog is open. {DIALOG_ADVICE}")
        return "\n".join([marked("\n".join(lines)), *notes])


class Aftermath:
    def __init__(self, dom: Dom) -> None:
        self.receipt = Receipt()
        self._dom = dom
        self._page = dom.page
        self._traffic = dom.actor.traffic
        self._last_request = self._traffic.last_id
        self._errors = Console()
        self._moved = False
        self._parsing = False
        """A navigation has begun, and its document is not yet whole."""
        self._loading = False
        self.timers: Callable[[], Coroutine[Any, Any, Json]] | None = None
        """Waits for the short timers that the page has set since the input began."""

    def expect_navigation(self) -> None:
        self._loading = True

    def on_event(self, session: Session, method: str, params: Json) -> None:
        event = method.removeprefix("Page.")
        if method == CONSOLE_ERROR:
            self._errors.add(Fields(params))
        elif event == "windowOpen":
            self.receipt.opened.append(params["url"])
        elif event == "downloadWillBegin":
            self.receipt.downloads.append(params["suggestedFilename"])
        elif event == "fileChooserOpened":
            self.receipt.asked_for_files = True
        elif event == "frameRequestedNavigation" and params["disposition"] in ("newTab", "newWindow"):
            self.receipt.opened.append(params["url"])
        elif event == "domContentEventFired":
            self._parsing = self._parsing and not self._moved
        elif params.get("frameId", params.get("frame", {}).get("id")) != self._page.target_id:
            return
        elif event == "frameRequestedNavigation":
            self._loading = self._loading or params["disposition"] == "currentTab"
        elif event == "frameStartedLoading":
            self._parsing = self._loading = True
        elif event == "frameStoppedLoading":
            self._parsing = self._loading = False
        elif event == "frameNavigated":
            self._moved = True
            if params["type"] == "BackForwardCacheRestore":  # it is whole already, and no loading events follow
                self._parsing = self._loading = False
        elif event == "navigatedWithinDocument":
            self._moved = True
            self._loading = self._parsing

    async def unless_leaving(self, question: Coroutine[Any, Any, T]) -> T | None:
        """Ask something of the document that took the input. One that is on its way out may never answer."""
        asking = asyncio.ensure_future(question)
        leaving = asyncio.ensure_future(self._page.until(lambda: self._parsing or self._stuck(), limits.CALL_SECONDS))
        try:
            await asyncio.wait([asking, leaving], return_when=asyncio.FIRST_COMPLETED)
            with suppress(Refused, BrowserTimeout, DialogOpen):
                return asking.result() if asking.done() and not self._page.ended else None
            return None
        finally:
            for task in (asking, leaving):
                if not task.cancel():
                    task.exception()

    async def wait_until_quiet(self, timeout: float) -> None:
        """Wait for a navigation for up to `timeout`, and for requests only briefly, since some never end."""
        page = self._page
        deadline = time.monotonic() + timeout
        quiet_by = time.monotonic() + limits.QUIET_SECONDS
        while not self._stuck():
            if self._parsing:
                if not await page.until(lambda: not self._parsing or self._stuck(), deadline - time.monotonic()):
                    break
                quiet_by = min(time.monotonic(), deadline) + limits.QUIET_SECONDS
            await page.until(lambda: self._answered() or self._parsing or self._stuck(), quiet_by - time.monotonic())
            await page.until(lambda: all(each.ms is not None for each in self._calls() if each.status), _BODY_SECONDS)
            seen = self._traffic.last_id
            if self._parsing and time.monotonic() < deadline:
                continue
            try:
                await self._dom.redrawn(after_change=False, within=max(deadline - time.monotonic(), 1))
            except BrowserTimeout:
                self.receipt.notes.append("The page is busy, and has not answered since.")
                break
            except BrowserError:
                break
            if timers := self.timers:
                self.timers, began = None, time.monotonic()
                waited = await self.unless_leaving(timers())
                quiet_by += time.monotonic() - began
                if not waited or waited["result"].get("value"):
                    continue  # the events of what they did may still be on their way
            is_quiet = not self._parsing and self._answered() and not self._traffic.calls_after(seen)
            if is_quiet or time.monotonic() >= (deadline if self._parsing else quiet_by):
                break

    def fill_in(self) -> None:
        page, receipt = self._page, self.receipt
        receipt.origin = origin_of(page.url)
        receipt.requests = [each.row() for each in self._calls()]
        receipt.opened = list(map(Address, dict.fromkeys(receipt.opened)))
        receipt.errors = self._errors.rows()
        receipt.dialog = page.dialog_line
        if self._moved:
            receipt.url, receipt.title = Address(page.url), "" if self._parsing or page.dialog else page.title
        if page.ended:
            receipt.notes.append(page.ended)
        elif self._parsing and not page.dialog:
            receipt.notes.append("The page is still loading.")

    def _calls(self) -> list[Request]:
        return self._traffic.calls_after(self._last_request)

    def _answered(self) -> bool:
        return not self._loading and all(each.status or each.ms is not None for each in reversed(self._calls()))

    def _stuck(self) -> bool:
        return bool(self._page.dialog or self._page.ended)


@asynccontextmanager
async def followed(dom: Dom, action: str, timeout: float) -> AsyncIterator[Aftermath]:
    """Wrap the input of an action. A dialog, or the tab's closing, is an outcome of it and no failure."""
    page = dom.page
    aftermath = Aftermath(dom)
    aftermath.receipt.action = action
    with page.listening(aftermath.on_event):
        try:
            with suppress(DialogOpen):
                yield aftermath
        except BrowserError:
            if not page.ended:
                raise
        await aftermath.wait_until_quiet(timeout)
    aftermath.fill_in()


def _short(text: str) -> str:
    return masked_line(text, 160)
