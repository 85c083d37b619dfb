"""The tabs that the kernel has been asked to attach to, and the watches that attach more."""

from __future__ import annotations

import asyncio
import math
import time
from contextlib import suppress

from repld_kernel.browser import basic_auth, globs, limits, popups
from repld_kernel.browser.acting import navigation
from repld_kernel.browser.acting.actor import Actor
from repld_kernel.browser.attachment import Attachment, page_listing, page_row
from repld_kernel.browser.capture.recorder import Recorder
from repld_kernel.browser.capture.reporter import Reporter
from repld_kernel.browser.cdp.connection import Connection, Json, Session
from repld_kernel.browser.cdp.link import Link
from repld_kernel.browser.cdp.targets import KINDS, Targets, is_tab
from repld_kernel.browser.errors import BrowserError, BrowserTimeout, Refused
from repld_kernel.browser.page import Page
from repld_kernel.browser.page_values import Fields, Listing
from repld_kernel.browser.pill import Pill
from repld_kernel.browser.tab import Tab
from repld_kernel.browser.worker import Worker
from repld_kernel.handle import Kernel

_LISTED_PAGES = 15


class Driver:
    """Its coroutines run on the worker."""

    def __init__(self, kernel: Kernel) -> None:
        self._gates = kernel.gates
        self.reporter = Reporter(kernel)
        self.worker = Worker(self.reporter.bug)
        self.link = Link(self._take_up)
        self.attached: dict[str, Attachment] = {}
        self.watches: dict[str, float] = {}
        """Each glob, and when it was added."""
        self._targets = Targets()
        self._attaching: dict[str, asyncio.Task[Attachment]] = {}

    async def disconnect(self) -> None:
        self.watches.clear()
        await self._hang_up()

    def tabs(self) -> list[Tab]:
        return [self._tab(parts) for parts in list(self.attached.values())]

    async def pages(self) -> Listing:
        await self.link.connect()
        await self.refresh()
        return page_listing(self.known_pages())

    def known_pages(self) -> list[Fields]:
        crashed = self._targets.crashed
        return [page_row(each, self.attached.get(each["targetId"]), crashed) for each in self._targets.pages()]

    async def refresh(self, within: float = limits.CALL_SECONDS) -> None:
        """Chrome sends no event when only a title changes."""
        for info in (await self.link.connected().browser.call("Target.getTargets", within))["targetInfos"]:
            if info["targetId"] in self._targets.known:
                self._note(info)

    async def get(self, glob: str, timeout: float, fresh: bool) -> Tab:
        await self.link.connect()
        old = set(self._targets.matching(glob, ()) if fresh else ())

        def candidates() -> list[str]:
            return [each for each in self._targets.matching(glob, self.attached) if each not in old]

        await self._targets.until(candidates, timeout)
        if not candidates():
            await self.refresh()
        if found := candidates():
            parts = await self._attach(found[0])
            page = parts.page
            await page.arrived()
            if globs.names(glob, page.target_id, page.url):  # it may have been redirected, as to a login
                page.claimed = True
                return self._tab(parts)
            self._release(page, "went elsewhere")
        listed = page_listing(self.known_pages(), _LISTED_PAGES)
        problem = f"No new tab came to match {glob!r} within {timeout:g} s" if fresh else f"No tab matches {glob!r}"
        raise BrowserTimeout(f"{problem}. browser.open(url) opens one. The open pages are:\n{listed!r}")

    async def open(self, url: str, background: bool, auth: tuple[str, str] | None, timeout: float) -> Tab:
        address = navigation.full_address(url)
        browser = (await self.link.connect()).browser
        # Blank at first, so that the capture has the page's first request.
        target_id = (await browser.call("Target.createTarget", url="about:blank", background=background))["targetId"]
        try:
            parts = await self._attach(target_id)
            parts.page.claimed = True
            if auth:
                await basic_auth.load(parts.actor, address, *auth, timeout)
            else:
                await navigation.navigate(parts.actor, address, timeout)
        except BaseException:
            browser.post("Target.closeTarget", targetId=target_id)
            self._targets.forget(target_id)
            if target_id in self.attached:
                self._forget(self.attached[target_id].page, "was closed", expected=True)
            raise
        return self._tab(parts)

    async def close(self, parts: Attachment) -> None:
        page = parts.page
        if page.ended and page.target_id not in self._targets.known and self.link.connection:
            return
        if page.ended:
            raise BrowserError(page.ended)
        if page.is_frame:
            raise BrowserError(f"{page.id} is a frame, which only its page can close.")
        await parts.pill.hide()
        await page.session.connection.browser.call("Target.closeTarget", targetId=page.target_id)
        self._targets.forget(page.target_id)
        self._forget(page, "was closed", expected=True)

    async def watch(self, glob: str) -> list[Tab]:
        if not glob:
            raise BrowserError("Give a glob such as *myapp.com*, or a page's id.")
        await self.link.connect()
        self.watches.setdefault(glob, time.time())
        found = await asyncio.gather(*map(self._attach_watched, self._targets.matching(glob, self.attached)))
        return [self._tab(parts) for parts in found if parts]

    async def unwatch(self, glob: str | None) -> None:
        if glob is not None and glob not in self.watches:
            raise BrowserError(f"{glob!r} is not being watched. The watches are: {list(self.watches)}.")
        self.watches = {each: since for each, since in self.watches.items() if glob not in (None, each)}
        for page in self._attached_pages():
            page.watched_by &= self.watches.keys()
            self._release(page, "is no longer watched")

    def watched_since(self, page: Page) -> float:
        """Infinity if no watch names the page where it is now."""
        return min((self.watches[glob] for glob in self._watches_on(page.target_id, page.url)), default=math.inf)

    async def _take_up(self, connection: Connection) -> None:
        await self._hang_up()
        self.link.connection = connection
        connection.on_lost, connection.browser.on_event = self._on_lost, self._on_event
        connection.browser.post("Browser.setDownloadBehavior", behavior="default", eventsEnabled=True)
        await connection.browser.call("Target.setDiscoverTargets", discover=True, filter=KINDS)

    async def _hang_up(self) -> None:
        await asyncio.gather(*(parts.pill.hide() for parts in self.attached.values()))
        self.link.lost = None
        if connection := self.link.connection:
            self._let_go("was let go when the browser disconnected", expected=True)
            connection.browser.on_event = lambda *event: None
            await connection.close()

    def _on_lost(self) -> None:
        self.link.lost = address = self.link.connected().endpoint.address
        self._let_go("went away with its browser", expected=False)
        self.reporter.emit("browser_disconnect", f"The connection to Chrome at {address} was lost.", reason="lost")

    def _let_go(self, reason: str, *, expected: bool) -> None:
        self.link.connection = None
        for target_id in list(self._targets.known):
            self._targets.forget(target_id)
        for page in self._attached_pages():
            self._forget(page, reason, expected=expected)

    def _release(self, page: Page, reason: str) -> None:
        """Detach from a tab, unless something still holds it."""
        if not (page.ended or page.claimed or page.watched_by or (page.opener and not page.opener.ended)):
            page.session.connection.browser.post("Target.detachFromTarget", sessionId=page.session.id)
            self._forget(page, reason, expected=True)
            for popup in page.popups:
                self._release(popup, "was let go with the tab that opened it")

    def _forget(self, page: Page, reason: str, *, expected: bool) -> None:
        self.attached.pop(page.target_id, None)
        page.end(reason, expected=expected)

    def _on_event(self, session: Session, method: str, params: Json) -> None:
        if method == "Target.targetCreated" or params.get("targetInfo", {}).get("targetId") in self._targets.known:
            info = params["targetInfo"]
            if method == "Target.targetInfoChanged":
                self._targets.revive(info)
            self._note(info)
            if method == "Target.targetCreated" and info["canAccessOpener"] and info.get("openerId") in self.attached:
                self.worker.start(self._attach(info["targetId"]))  # to hear of its dialogs
            if method != "Target.attachedToTarget" and self._watches_on(info["targetId"], info["url"]):
                self.worker.start(self._attach_watched(info["targetId"]))
        elif method == "Target.targetDestroyed":
            self._targets.forget(params["targetId"])
        elif method == "Target.targetCrashed":
            self._targets.crashed.add(params["targetId"])
        elif method == "Target.detachedFromTarget":
            for page in [each for each in self._attached_pages() if each.session.id == params["sessionId"]]:
                self._forget(page, "was closed", expected=False)
        elif method.startswith("Browser.download"):
            # A link with a target downloads in a tab of its own, which closes at once.
            frames = {params.get("frameId"), self._targets.known.get(params.get("frameId", ""), {}).get("openerId")}
            for page in self._attached_pages():
                if method == "Browser.downloadProgress" or frames & page.frame_ids:
                    page.tell(session, method, params)

    def _note(self, info: Json) -> None:
        self._targets.note(info)
        if parts := self.attached.get(info["targetId"]):
            parts.page.title = info["title"]

    def _watches_on(self, target_id: str, url: str) -> list[str]:
        return [glob for glob in self.watches if globs.names(glob, target_id, url)]

    async def _attach_watched(self, target_id: str) -> Attachment | None:
        info = self._targets.known.get(target_id)
        if not info or not is_tab(info) or not (watches := self._watches_on(target_id, info["url"])):
            return None
        with suppress(Refused):  # it closed meanwhile
            parts = await self._attach(target_id)
            parts.page.watched_by.update(watches)
            return parts
        return None

    async def _attach(self, target_id: str) -> Attachment:
        if target_id not in self._attaching:
            if parts := self.attached.get(target_id):
                return parts
            self._attaching[target_id] = task = self.worker.start(self._open_session(target_id))
            task.add_done_callback(lambda _: self._attaching.pop(target_id))
        return await asyncio.shield(self._attaching[target_id])

    async def _open_session(self, target_id: str) -> Attachment:
        connection = self.link.connected()
        reply = await connection.browser.call("Target.attachToTarget", targetId=target_id, flatten=True)
        if not (info := self._targets.known.get(target_id)):
            raise Refused("That tab has just closed.")
        page = Page(info, Session(connection, reply["sessionId"]))
        recorder = Recorder(page, self.worker, self.reporter, self.watched_since)
        pill = Pill(page, self._gates, self.worker, self.reporter)
        self.attached[target_id] = parts = Attachment(page, recorder, pill, Actor(page, recorder.traffic, pill))
        if info["canAccessOpener"] and (opener := self.attached.get(info.get("openerId", ""))):
            popups.relate(opener.page, page, self.worker)
        await page.start()
        return parts

    def _tab(self, parts: Attachment) -> Tab:
        return Tab(parts, self.worker, lambda: self.close(parts))

    def _attached_pages(self) -> list[Page]:
        return [parts.page for parts in self.attached.values()]
