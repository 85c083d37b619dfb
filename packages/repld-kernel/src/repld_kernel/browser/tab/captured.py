"""A tab's methods for what it has sent, received and logged."""

from __future__ import annotations

from collections.abc import Awaitable
from pathlib import Path
from typing import Any, TypeVar

from repld_kernel.browser import globs, limits
from repld_kernel.browser.capture.bodies import read_body
from repld_kernel.browser.capture.console import LEVELS, message_line
from repld_kernel.browser.capture.cookies import site_cookies
from repld_kernel.browser.capture.idling import wait_for_idle
from repld_kernel.browser.capture.messages import stream_line
from repld_kernel.browser.capture.traffic import request_line
from repld_kernel.browser.errors import BrowserError
from repld_kernel.browser.page_values import Exchange, Listing, Waited
from repld_kernel.browser.tab.core import TabCore
from repld_kernel.masking import MASK

T = TypeVar("T")

_BODY_SECONDS = 1.0


class Captured(TabCore):
    def network(self, url: str = "", *, method: str | None = None, assets: bool = False, limit: int = 30) -> Listing:
        """The latest requests whose address holds `url`, where `*` is a wildcard."""
        traffic = self._recorder.traffic
        found = [
            each
            for each in traffic.requests(assets=assets)
            if (not url or globs.holds(url, each.url)) and (method or each.method).upper() == each.method
        ]
        origin = globs.origin_of(self.url)
        note = (
            _left_out(len(found), limit, traffic.dropped)
            if traffic.last_id
            else "Capture began when this tab was attached."
        )
        return Listing([each.row() for each in _latest(found, limit)], lambda row: request_line(row, origin), note)

    def request(self, id: int) -> Exchange:
        """A request of `network()`, with its headers both ways and the body that it sent."""
        request = self._recorder.traffic.find(id)
        if request.body_read:
            request.body_read.wait(_BODY_SECONDS)
        return request.details()

    async def body(self, id: int, *, sent: bool = False, timeout: float = limits.ELEMENT_SECONDS) -> Any:
        """The body of a request's reply, or with `sent` its own, as `fetch` would give it."""
        return await self._run(read_body(self._page, self._recorder.traffic.find(id), sent=sent, timeout=timeout))

    def messages(self, id: int | None = None, *, find: str = "", sent: bool | None = None, limit: int = 30) -> Listing:
        """The latest WebSocket messages and server-sent events that hold `find`, of one request or of all."""
        store = self._recorder.traffic.messages
        found = [each for each in store.all() if id in (None, each.request)]
        if id is not None and not found:
            self._recorder.traffic.find(id)
        found = [each for each in found if sent in (None, each.sent) and (not find or each.holds(find))]
        rows = [each.row() for each in _latest(found, limit)]
        return Listing(rows, lambda row: stream_line(row, find), _left_out(len(found), limit, store.dropped))

    async def download(self, action: Awaitable[Any] | None = None, *, timeout: float = limits.LOAD_SECONDS) -> Path:
        """The finished file of the download that `action` sets off, or else of the tab's latest one."""
        downloads = self._recorder.downloads
        earlier = max(downloads.count - 1, 0) if action is None else downloads.count
        if action is not None:
            await action
        return await self._run(downloads.finished(earlier, timeout))

    async def wait_for_idle(self, *, timeout: float = 5.0, quiet: float = 0.5) -> Waited:
        """Wait until no request has been under way for `quiet` seconds. Gives the milliseconds, also if it ran out."""
        return await self._run(wait_for_idle(self._page, self._recorder.traffic, timeout, quiet))

    def console(self, level: str = "debug", *, limit: int = 30) -> Listing:
        """The latest messages at `level` or above."""
        if level not in LEVELS:
            raise BrowserError(f"level must be one of {', '.join(LEVELS)}, not {level!r}.")
        found = [row for row in self._recorder.console.rows() if row["level"] in LEVELS[LEVELS.index(level) :]]
        origin = globs.origin_of(self.url)
        note = _left_out(len(found), limit, self._recorder.console.dropped)
        return Listing(_latest(found, limit), lambda row: message_line(row, origin), note)

    async def cookies(self) -> Listing:
        """The cookies of this page's host on every path, and those of its frames, HttpOnly ones included."""
        cookies = await self._run(site_cookies(self._page))
        return Listing(cookies, lambda cookie: f"{cookie['name']}={MASK} {cookie['domain']}{cookie['path']}")


def _latest(found: list[T], limit: int) -> list[T]:
    return found[max(len(found) - limit, 0) :]


def _left_out(total: int, limit: int, dropped: int) -> str:
    notes = [f"The last {limit} of {total}; pass limit= for more."] * (total > limit)
    return " ".join(notes + [f"The tab's first {dropped:,} are no longer kept."] * (dropped > 0))
