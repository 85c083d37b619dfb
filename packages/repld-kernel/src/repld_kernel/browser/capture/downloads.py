"""The files that a tab downloads. Chrome saves them where it would without us."""

from __future__ import annotations

from collections import OrderedDict
from dataclasses import dataclass
from pathlib import Path

from repld_kernel.browser.cdp.connection import Json, Session
from repld_kernel.browser.errors import BrowserError, BrowserTimeout
from repld_kernel.browser.page import Page
from repld_kernel.browser.page_values import marked
from repld_kernel.records.preview import one_line

_KEPT = 100


@dataclass(slots=True)
class _Download:
    number: int
    name: str
    state: str = "inProgress"
    received: int = 0
    path: str | None = None


class Downloads:
    def __init__(self, page: Page) -> None:
        self.count = 0
        self._page = page
        self._downloads: OrderedDict[str, _Download] = OrderedDict()
        page.subscribe(self._on_event)

    async def finished(self, after: int, timeout: float) -> Path:
        """Where the download that follows the first `after` was saved."""

        def wanted() -> _Download | None:
            return next((each for each in self._downloads.values() if each.number > after), None)

        page = self._page
        await page.until(lambda: page.ended or ((it := wanted()) and it.state != "inProgress"), timeout)
        download = wanted()
        if download and download.path:
            return Path(download.path)
        if page.ended:
            raise BrowserError(page.ended)
        if download is None:
            raise BrowserTimeout(f"Tab {page.id} began no download within {timeout:g} s.")
        what = f"The download of {marked(one_line(download.name, 120))}"
        if download.state == "inProgress":
            raise BrowserTimeout(
                f"{what} has {download.received:,} bytes after {timeout:g} s. It is slow, or Chrome is asking your "
                "human where to save it, or whether to keep it. `await tab.download()` waits again."
            )
        if download.state == "canceled":
            raise BrowserError(f"{what} failed, or was cancelled.")
        raise BrowserError(f"{what} is complete, but this Chrome does not say where it is.")

    def _on_event(self, session: Session, method: str, params: Json) -> None:
        if method == "Browser.downloadWillBegin":
            self.count += 1
            self._downloads[params["guid"]] = _Download(self.count, params["suggestedFilename"])
            if len(self._downloads) > _KEPT:
                self._downloads.popitem(last=False)
        elif method == "Browser.downloadProgress" and (download := self._downloads.get(params["guid"])):
            download.state, download.received = params["state"], int(params["receivedBytes"])
            download.path = params.get("filePath") if download.state == "completed" else None
