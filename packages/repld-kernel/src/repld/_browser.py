from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any

from repld._kernel import check_seconds, running_kernel
from repld._portable import by_name
from repld_kernel.browser import LazyDriver, errors
from repld_kernel.handle import Kernel

if TYPE_CHECKING:
    from repld_kernel.browser.driver import Driver
    from repld_kernel.browser.page_values import Listing
    from repld_kernel.browser.tab import Tab


class Browser:
    """The user's Chrome. It connects on first use; `repld help browser` is the guide."""

    Error = errors.BrowserError
    DialogOpen = errors.DialogOpen
    ActionFailed = errors.ActionFailed

    async def get(self, glob_or_id: str, timeout: float | None = None, *, fresh: bool = False) -> Tab:
        """The tab whose address fits a glob such as "*myapp.com*", or that has this id.

        With `fresh`, it passes over the tabs that fit now, and waits for another.
        """
        usual = 10.0 if fresh else 1.0
        seconds = usual if timeout is None else check_seconds("timeout", timeout, allow_zero=True)
        driver = _driver()
        return await driver.worker.run(driver.get(_text("get", glob_or_id), seconds, fresh))

    async def open(
        self, url: str, *, background: bool = False, auth: tuple[str, str] | None = None, timeout: float = 30.0
    ) -> Tab:
        """Load `url` in a new tab. `auth` is a user name and a password, for an HTTP Basic or Digest login."""
        if auth is not None and not (isinstance(auth, tuple | list) and len(auth) == 2):
            raise TypeError("auth= needs a pair: (user, password).")
        seconds = check_seconds("timeout", timeout, allow_zero=False)
        driver = _driver()
        return await driver.worker.run(driver.open(_text("open", url), background, auth, seconds))

    async def watch(self, glob: str) -> list[Tab]:
        """Attach to every tab that fits, now and later, and push its console errors. Gives the present ones."""
        driver = _driver()
        return await driver.worker.run(driver.watch(_text("watch", glob)))

    async def unwatch(self, glob: str | None = None) -> None:
        """End one watch, or all of them."""
        driver = _driver()
        await driver.worker.run(driver.unwatch(glob))

    @property
    def tabs(self) -> list[Tab]:
        """The attached tabs."""
        driver = _loaded()
        return driver.tabs() if driver else []

    async def pages(self) -> Listing:
        """Every open page, attached or not."""
        driver = _driver()
        return await driver.worker.run(driver.pages())

    async def connect(self, port: int | None = None, *, profile: str | os.PathLike[str] | None = None) -> str:
        """Use the browser on a port, or the one that runs a profile folder. Gives its address."""
        driver = _driver()
        return (await driver.worker.run(driver.link.connect(port, profile))).endpoint.address

    async def disconnect(self) -> None:
        """Let go of every tab and watch. The browser and its tabs stay open."""
        if driver := _loaded():
            await driver.worker.run(driver.disconnect())

    def suppress(self, text: str) -> None:
        """Keep console errors that hold `text` out of events and receipts. `tab.console()` still has them."""
        _driver().reporter.suppressed.append(_text("suppress", text))

    def __reduce__(self) -> tuple[Any, ...]:
        return by_name("browser")

    def __repr__(self) -> str:
        driver = _loaded()
        if driver is None or (connection := driver.link.connection) is None:
            return "<browser, not connected>"
        return (
            f"<browser at {connection.endpoint.address}, {len(driver.attached)} tabs, watches {list(driver.watches)}>"
        )


def _driver() -> Driver:
    running_kernel("browser")
    return LazyDriver.active()


def _loaded() -> Driver | None:
    return LazyDriver.active.loaded if Kernel.active else None


def _text(method: str, value: object) -> str:
    if not isinstance(value, str) or not value.strip():
        raise TypeError(f"browser.{method}() needs some text, not {value!r}.")
    return value


browser = Browser()
