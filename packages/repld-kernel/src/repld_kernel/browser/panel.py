"""Answers the requests of protocol/browser.py."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from repld_kernel.browser import globs
from repld_kernel.browser.capture.recorder import Recorder
from repld_kernel.browser.cdp.connection import Json
from repld_kernel.browser.driver import Driver
from repld_kernel.browser.errors import BrowserError
from repld_kernel.browser.page_values import marked, place
from repld_kernel.masking import mask
from repld_kernel.protocol import browser as requests
from repld_kernel.records.preview import one_line

_PATIENCE_SECONDS = 1.0
_NAMED_TABS = 5


def answer(driver: Driver, request: Any) -> object:
    """This blocks until the worker has the reply."""
    return driver.worker.submit(_answer(driver, request)).result()


async def _answer(driver: Driver, request: Any) -> object:
    emit = driver.reporter.emit
    match request:
        case requests.GetConsole():
            console = _recorder(driver, request.target).console
            return _log(console.rows(), console.dropped, request)
        case requests.GetNetwork():
            traffic = _recorder(driver, request.target).traffic
            rows = [each.row() for each in traffic.requests(assets=True)]
            return _log(rows, traffic.last_id - len(rows), request)
        case requests.ConnectBrowser():
            await _connect(driver, request.port)
        case requests.DisconnectBrowser():
            had_anything = driver.link.connection or driver.watches
            await driver.disconnect()
            if had_anything:
                emit("browser_disconnect", "The dashboard disconnected the kernel from Chrome.")
        case requests.WatchTabs():
            glob = request.glob.strip()
            if glob and not driver.link.connection:
                await _connect(driver, None)
            tabs = await driver.watch(glob)
            names = [f"{tab.id} {marked(place(tab.url, tab.title))}" for tab in tabs[:_NAMED_TABS]]
            names += [f"{len(tabs) - _NAMED_TABS} more"] * (len(tabs) > _NAMED_TABS)
            attached = ", ".join(names) or "none yet"
            emit("browser_watch", f"Watching {one_line(glob, 200)}, as asked in the dashboard. Its tabs: {attached}.")
        case requests.UnwatchTabs():
            tab = _tab_named(driver, request.glob)
            await driver.unwatch(request.glob)
            which = f" {marked(tab)}" if tab else ""
            emit(
                "browser_unwatch",
                f"No longer watching {one_line(request.glob, 200)}{which}, as asked in the dashboard.",
            )
    return await _state(driver)


async def _connect(driver: Driver, port: int | None) -> None:
    address = (await driver.link.connect(port)).endpoint.address
    driver.reporter.emit("browser_connect", f"The dashboard connected the kernel to Chrome at {address}.")


async def _state(driver: Driver) -> requests.BrowserState:
    link = driver.link
    if link.connection and not link.connection.silent:
        with suppress(BrowserError):  # the status says what went wrong
            await driver.refresh(_PATIENCE_SECONDS)
    status: requests.Status = "lost" if link.lost else "disconnected"
    if link.connection:
        status = "unresponsive" if link.connection.silent else "connected"
    return requests.BrowserState(
        connected=link.connection is not None,
        status=status,
        address=link.connection.endpoint.address if link.connection else link.lost,
        pages=mask(driver.known_pages()),
        watches=list(driver.watches),
        watch_labels={glob: _tab_named(driver, glob) or _label(glob) for glob in driver.watches},
    )


def _tab_named(driver: Driver, glob: str) -> str | None:
    """The title and address of the page whose id a watch is."""
    rows = driver.known_pages()
    return next((place(row["url"], row["title"]) for row in rows if row["target"] == globs.short_id(glob)), None)


def _label(glob: str) -> str:
    return f"a closed tab ({glob})" if globs.is_id(glob) else glob


def _log(rows: Sequence[Json], dropped: int, request: requests.GetConsole | requests.GetNetwork) -> Json:
    words = request.filter.lower().split()
    # Masking is the slow part, so it is done to the rows that matched, and they must match again.
    found = [row for row in rows if _holds(row, words)]
    if words:
        found = [row for row in mask(found) if _holds(row, words)]
    latest = found[-max(request.limit, 1) :]
    return {"rows": mask(latest), "left_out": len(found) - len(latest), "held": len(rows), "dropped": dropped}


def _holds(row: Json, words: list[str]) -> bool:
    if not words:
        return True
    facts = [str(value) for name, value in row.items() if value and name in requests.SEARCHED]
    facts += ["failed"] * bool(row.get("error") or (row.get("status") or 0) >= 400)
    text = " ".join(facts).lower()
    return all(word in text for word in words)


def _recorder(driver: Driver, target: str) -> Recorder:
    recorder = next((each.recorder for each in driver.attached.values() if each.page.id == target), None)
    if recorder is None:
        raise BrowserError(f"No tab {target[:40]!r} is attached. Watch it first.")
    return recorder
