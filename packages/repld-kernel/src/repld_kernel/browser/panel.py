"""Answers the requests of protocol/browser.py."""

from __future__ import annotations

from typing import Any

from repld_kernel.browser.capture.recorder import Recorder
from repld_kernel.browser.driver import Driver
from repld_kernel.browser.errors import BrowserError
from repld_kernel.browser.masking import mask
from repld_kernel.protocol import browser as requests
from repld_kernel.records.preview import one_line


def answer(driver: Driver, request: Any) -> object:
    """This blocks until the worker has the reply."""
    return driver.worker.submit(_answer(driver, request)).result()


async def _answer(driver: Driver, request: Any) -> object:
    emit = driver.reporter.emit
    match request:
        case requests.GetConsole():
            return mask(_recorder(driver, request.target).console.rows()[-max(request.limit, 1) :])
        case requests.GetNetwork():
            latest = _recorder(driver, request.target).traffic.requests(assets=True)[-max(request.limit, 1) :]
            return mask([each.row() for each in latest])
        case requests.ConnectBrowser():
            connection = await driver.connect(request.port)
            emit("browser_connect", f"Your human connected the kernel to Chrome at {connection.endpoint.address}.")
        case requests.DisconnectBrowser() if driver.connection or driver.watches:
            await driver.disconnect()
            emit("browser_disconnect", "Your human disconnected the kernel from Chrome.")
        case requests.WatchTabs():
            tabs = await driver.watch(request.glob.strip())
            attached = ", ".join(tab.id for tab in tabs) or "none yet"
            emit("browser_watch", f"Your human is watching {one_line(request.glob, 200)}. Its tabs: {attached}.")
        case requests.UnwatchTabs():
            await driver.unwatch(request.glob)
            emit("browser_unwatch", f"Your human stopped watching {one_line(request.glob, 200)}.")
    pages = mask(await driver.known_pages())
    address = driver.connection.endpoint.address if driver.connection else None
    return requests.BrowserState(connected=bool(address), address=address, pages=pages, watches=list(driver.watches))


def _recorder(driver: Driver, target: str) -> Recorder:
    recorder = next((each.recorder for each in driver.attached.values() if each.page.id == target), None)
    if recorder is None:
        raise BrowserError(f"No tab {target[:40]!r} is attached. Watch it first.")
    return recorder
