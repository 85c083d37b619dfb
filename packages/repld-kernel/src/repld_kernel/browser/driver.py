"""The kernel's connection to Chrome, and the tabs that it has been asked to attach to."""

from __future__ import annotations

import asyncio
import math
import os
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from repld_kernel.browser import globs
from repld_kernel.browser.acting import navigation
from repld_kernel.browser.acting.actor import Actor
from repld_kernel.browser.attachment import Attachment
from repld_kernel.browser.capture.recorder import Recorder
from repld_kernel.browser.capture.reporter import Reporter
from repld_kernel.browser.cdp import discovery
from repld_kernel.browser.cdp.connection import Connection, Json, Session, connect
from repld_kernel.browser.errors import BrowserError, BrowserTimeout, Refused
from repld_kernel.browser.masking import mask_text
from repld_kernel.browser.page import Page
from repld_kernel.browser.page_values import Fields, Listing
from repld_kernel.browser.pill import Pill
from repld_kernel.browser.tab import Tab
from repld_kernel.browser.worker import Worker
from repld_kernel.handle import Kernel
from repld_kernel.records.preview import one_line

_LISTED_PAGES = 15


class Driver:
    """Its coroutines run on the worker."""

    def __init__(self, kernel: Kernel) -> None:
        self._gates = kernel.gates
        self.reporter = Reporter(kernel)
        self.worker = Worker(self.reporter.bug)
        self.connection: Connection | None = None
        self.attached: dict[str, Attachment] = {}
        self.watches: dict[str, float] = {}
        """Each glob, and when it was added."""
        self._chosen: Callable[[], list[discovery.Endpoint]] = lambda: discovery.candidates(os.environ)
        self._connecting = asyncio.Lock()
        self._targets: dict[str, Json] = {}
        self._targets_changed = asyncio.Event()
        self._attaching: dict[str, asyncio.Task[Attachment]] = {}

    async def connect(self, port: int | None = None, profile: str | os.PathLike[str] | None = None) -> Connection:
        """A browser that was named stays the choice, so that no later call strays into another one."""
        if port is not None and profile is not None:
            raise BrowserError("Give connect() a port or a profile, not both.")
        async with self._connecting:
            if port is not None:
                endpoint = discovery.on_port(port, "The port")
                await self._switch_to(lambda: [endpoint])
            elif profile is not None:
                folder = Path(profile).expanduser().absolute()
                await self._switch_to(lambda: [_announced(folder)])
            return self.connection or await self._switch_to(self._chosen)

    async def disconnect(self) -> None:
        self.watches.clear()
        await self._hang_up()

    def tabs(self) -> list[Tab]:
        return [self._tab(parts) for parts in list(self.attached.values())]

    async def pages(self) -> Listing:
        await self.connect()
        return await self.known_pages()

    async def known_pages(self) -> Listing:
        if self.connection:
            # Chrome sends no event when only a title changes.
            for info in (await self.connection.browser.call("Target.getTargets"))["targetInfos"]:
                if info["targetId"] in self._targets:
                    self._note(info)
        return Listing(map(self._row, self._listed()), _page_line)

    async def get(self, glob: str, timeout: float) -> Tab:
        await self.connect()
        with suppress(TimeoutError):
            async with asyncio.timeout(timeout):
                while not self._matching(glob):
                    self._targets_changed.clear()
                    await self._targets_changed.wait()
        if found := self._matching(glob):
            parts = await self._attach(found[0])
            page = parts.page
            await page.arrived()
            if globs.names(glob, page.target_id, page.url):  # it may have been redirected, as to a login
                page.claimed = True
                return self._tab(parts)
            self._release(page, "went elsewhere")
        pages = await self.known_pages()
        rest = f"browser.pages() has {len(pages) - _LISTED_PAGES} more." if len(pages) > _LISTED_PAGES else ""
        listed = Listing(pages[:_LISTED_PAGES], _page_line, rest)
        raise BrowserTimeout(f"No tab matches {glob!r}. browser.open(url) opens one. The open pages are:\n{listed!r}")

    async def open(self, url: str, background: bool, timeout: float) -> Tab:
        address = navigation.full_address(url)
        browser = (await self.connect()).browser
        # Blank at first, so that the capture has the page's first request.
        target_id = (await browser.call("Target.createTarget", url="about:blank", background=background))["targetId"]
        try:
            parts = await self._attach(target_id)
            parts.page.claimed = True
            await navigation.navigate(parts.actor, address, timeout)
        except BaseException:
            browser.post("Target.closeTarget", targetId=target_id)
            self._targets.pop(target_id, None)
            if target_id in self.attached:
                self._forget(self.attached[target_id].page, "was closed", expected=True)
            raise
        return self._tab(parts)

    async def close(self, parts: Attachment) -> None:
        page = parts.page
        if page.ended and page.target_id not in self._targets and self.connection:
            return
        if page.ended:
            raise BrowserError(page.ended)
        await parts.pill.hide()
        await page.session.connection.browser.call("Target.closeTarget", targetId=page.target_id)
        self._targets.pop(page.target_id, None)
        self._forget(page, "was closed", expected=True)

    async def watch(self, glob: str) -> list[Tab]:
        if not glob:
            raise BrowserError("Give a glob such as *myapp.com*, or a page's id.")
        await self.connect()
        self.watches.setdefault(glob, time.time())
        found = await asyncio.gather(*(self._attach_watched(each) for each in self._matching(glob)))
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

    async def _switch_to(self, chosen: Callable[[], list[discovery.Endpoint]]) -> Connection:
        endpoints = chosen()
        if self.connection is None or self.connection.endpoint.port != endpoints[0].port:
            connection = await connect(endpoints)
            await self._hang_up()
            self.connection = connection
            connection.on_lost, connection.browser.on_event = self._on_lost, self._on_event
            await connection.browser.call("Target.setDiscoverTargets", discover=True, filter=[{"type": "page"}])
        self._chosen = chosen
        return self._connected()

    def _connected(self) -> Connection:
        if self.connection is None:
            raise BrowserError("The connection to Chrome has ended. The next browser call connects again.")
        return self.connection

    async def _hang_up(self) -> None:
        await asyncio.gather(*(parts.pill.hide() for parts in self.attached.values()))
        if connection := self.connection:
            self._let_go("was let go when the browser disconnected", expected=True)
            connection.browser.on_event = lambda *event: None
            await connection.close()

    def _on_lost(self) -> None:
        address = self._connected().endpoint.address
        self._let_go("went away with its browser", expected=False)
        self.reporter.emit("browser_disconnect", f"The connection to Chrome at {address} was lost.")

    def _let_go(self, reason: str, *, expected: bool) -> None:
        self.connection = None
        self._targets.clear()
        for page in self._attached_pages():
            self._forget(page, reason, expected=expected)

    def _release(self, page: Page, reason: str) -> None:
        """Detach from a tab, unless something still holds it."""
        if not page.claimed and not page.watched_by:
            page.session.connection.browser.post("Target.detachFromTarget", sessionId=page.session.id)
            self._forget(page, reason, expected=True)

    def _forget(self, page: Page, reason: str, *, expected: bool) -> None:
        self.attached.pop(page.target_id, None)
        page.end(reason, expected=expected)

    def _on_event(self, session: Session, method: str, params: Json) -> None:
        if method == "Target.targetCreated" or params.get("targetInfo", {}).get("targetId") in self._targets:
            info = params["targetInfo"]
            self._note(info)
            if method != "Target.attachedToTarget" and self._watches_on(info["targetId"], info["url"]):
                self.worker.start(self._attach_watched(info["targetId"]))
        elif method == "Target.targetDestroyed":
            self._targets.pop(params["targetId"], None)
        elif method == "Target.detachedFromTarget":
            for page in [each for each in self._attached_pages() if each.session.id == params["sessionId"]]:
                self._forget(page, "was closed", expected=False)

    def _note(self, info: Json) -> None:
        self._targets[info["targetId"]] = info
        self._targets_changed.set()
        if parts := self.attached.get(info["targetId"]):
            parts.page.title = info["title"]

    def _listed(self) -> list[Json]:
        """A page that Chrome prerenders, or its own DevTools window, is nobody's tab."""
        return [
            each
            for each in self._targets.values()
            if not each.get("subtype") and not each["url"].startswith("devtools:")
        ]

    def _matching(self, glob: str) -> list[str]:
        """The best first: a match in the site's name beats one in a path, and then an attached tab wins."""
        found = [each for each in self._listed() if globs.names(glob, each["targetId"], each["url"])]
        found.sort(
            key=lambda each: (
                not globs.matches(glob, globs.origin_of(each["url"]) + "/"),
                each["targetId"] not in self.attached,
            )
        )
        return [each["targetId"] for each in found]

    def _watches_on(self, target_id: str, url: str) -> list[str]:
        return [glob for glob in self.watches if globs.names(glob, target_id, url)]

    async def _attach_watched(self, target_id: str) -> Attachment | None:
        info = self._targets.get(target_id)
        if info not in self._listed() or not info or not (watches := self._watches_on(target_id, info["url"])):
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
        connection = self._connected()
        reply = await connection.browser.call("Target.attachToTarget", targetId=target_id, flatten=True)
        if target_id not in self._targets:
            raise Refused("That tab has just closed.")
        page = Page(self._targets[target_id], Session(connection, reply["sessionId"]))
        recorder = Recorder(page, self.reporter, self.watched_since)
        pill = Pill(page, self._gates, self.worker, self.reporter)
        self.attached[target_id] = parts = Attachment(page, recorder, pill, Actor(page, recorder.traffic, pill))
        await page.start()
        return parts

    def _tab(self, parts: Attachment) -> Tab:
        return Tab(parts, self.worker, lambda: self.close(parts))

    def _attached_pages(self) -> list[Page]:
        return [parts.page for parts in self.attached.values()]

    def _row(self, info: Json) -> Fields:
        parts = self.attached.get(info["targetId"])
        return Fields(
            target=globs.short_id(info["targetId"]),
            url=info["url"],
            title=info["title"],
            attached=parts is not None,
            pinned=bool(parts and parts.pill.pin),
            dialog=parts.page.dialog_line if parts else None,
        )


def _announced(profile: Path) -> discovery.Endpoint:
    endpoint = discovery.announced(profile)
    if endpoint is None:
        raise BrowserError(
            f"{profile} has no readable {discovery.ANNOUNCEMENT}. Give the folder of --user-data-dir, "
            "and start its browser with --remote-debugging-port=0."
        )
    return endpoint


def _page_line(row: Json) -> str:
    flags = "".join(f" ({flag})" for flag in ("attached", "pinned", "dialog") if row[flag])
    return f'{row["target"]} {one_line(mask_text(row["url"]), 100)} "{one_line(mask_text(row["title"]), 60)}"{flags}'
