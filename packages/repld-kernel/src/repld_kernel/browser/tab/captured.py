"""A tab's methods for what it has sent, received and logged."""

from __future__ import annotations

from typing import Any

from repld_kernel.browser import globs, limits
from repld_kernel.browser.capture.bodies import read_body
from repld_kernel.browser.capture.console import LEVELS, message_line
from repld_kernel.browser.capture.traffic import request_line
from repld_kernel.browser.errors import BrowserError
from repld_kernel.browser.masking import MASK
from repld_kernel.browser.page_values import Exchange, Listing
from repld_kernel.browser.tab.core import TabCore


class Captured(TabCore):
    def network(self, url: str = "", *, method: str | None = None, assets: bool = False, limit: int = 30) -> Listing:
        """The latest requests whose address holds `url`, where `*` is a wildcard."""
        found = [
            each
            for each in self._recorder.traffic.requests(assets=assets)
            if (not url or globs.holds(url, each.url)) and (method or each.method).upper() == each.method
        ]
        origin = globs.origin_of(self.url)
        rows = [each.row() for each in found[max(len(found) - limit, 0) :]]
        note = (
            _left_out(len(found), limit)
            if self._recorder.traffic.last_id
            else "Capture began when this tab was attached."
        )
        return Listing(rows, lambda row: request_line(row, origin), note)

    def request(self, id: int) -> Exchange:
        """A request of `network()`, with its headers both ways and the body that it sent."""
        return self._recorder.traffic.find(id).details()

    async def body(self, id: int, *, sent: bool = False, timeout: float = limits.ELEMENT_SECONDS) -> Any:
        """The body of a request's reply, or with `sent` its own, as `fetch` would give it."""
        return await self._run(read_body(self._page, self._recorder.traffic.find(id), sent=sent, timeout=timeout))

    def console(self, level: str = "debug", *, limit: int = 30) -> Listing:
        """The latest messages at `level` or above."""
        if level not in LEVELS:
            raise BrowserError(f"level must be one of {', '.join(LEVELS)}, not {level!r}.")
        found = [row for row in self._recorder.console.rows() if row["level"] in LEVELS[LEVELS.index(level) :]]
        origin = globs.origin_of(self.url)
        rows = found[max(len(found) - limit, 0) :]
        return Listing(rows, lambda row: message_line(row, origin), _left_out(len(found), limit))

    async def cookies(self) -> Listing:
        """The cookies that this page's requests carry, HttpOnly ones included."""
        cookies = (await self.cdp("Network.getCookies"))["cookies"]
        return Listing(cookies, lambda cookie: f"{cookie['name']}={MASK} {cookie['domain']}{cookie['path']}")


def _left_out(total: int, limit: int) -> str:
    return f"The last {limit} of {total}; pass limit= for more." if total > limit else ""
