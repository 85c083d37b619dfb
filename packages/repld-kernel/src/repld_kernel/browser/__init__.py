"""Drives the user's Chrome over its DevTools protocol. Nothing but this file loads before the first use.

All browser state belongs to one thread, the worker, which runs an event loop of its own. So a cell that
blocks the user's loop delays no pill and no capture, and a `Tab` can be awaited from any loop.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, ClassVar

from repld_kernel.handle import Kernel
from repld_kernel.importing.lazy import Lazy
from repld_kernel.protocol import browser as requests

if TYPE_CHECKING:
    from repld_kernel.browser.driver import Driver


class LazyDriver(Lazy["Driver"]):
    """Holds the kernel's one `Driver`, from the first time that it is needed."""

    active: ClassVar[LazyDriver]

    def serve(self, request: Any) -> object:
        if self.loaded is None and isinstance(request, requests.GetBrowser):
            return requests.BrowserState(
                connected=False, status="disconnected", address=None, pages=[], watches=[], watch_labels={}
            )
        from repld_kernel.browser import panel

        return panel.answer(self(), request)


def install(kernel: Kernel) -> None:
    def make() -> Driver:
        from repld_kernel.browser.driver import Driver

        return Driver(kernel)

    LazyDriver.active = driver = LazyDriver(make)
    for request in (
        requests.GetBrowser,
        requests.ConnectBrowser,
        requests.DisconnectBrowser,
        requests.WatchTabs,
        requests.UnwatchTabs,
        requests.GetConsole,
        requests.GetNetwork,
    ):
        kernel.serve(request, driver.serve)
