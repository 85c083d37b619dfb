"""Drives the user's Chrome over its DevTools protocol. Nothing but this file loads before the first use.

All browser state belongs to one thread, the worker, which runs an event loop of its own. So a cell that
blocks the user's loop delays no pill and no capture, and a `Tab` can be awaited from any loop.
"""

from __future__ import annotations

import threading
from typing import TYPE_CHECKING, Any, ClassVar

from repld_kernel.handle import Kernel
from repld_kernel.importing.shadowing import standard_library_first
from repld_kernel.protocol import browser as requests

if TYPE_CHECKING:
    from repld_kernel.browser.driver import Driver


class LazyDriver:
    """Holds the kernel's one `Driver`, from the first time that it is needed."""

    active: ClassVar[LazyDriver]

    def __init__(self, kernel: Kernel) -> None:
        self.loaded: Driver | None = None
        self._kernel = kernel
        self._loading = threading.Lock()

    def load(self) -> Driver:
        with self._loading:
            if self.loaded is None:
                with standard_library_first(self._kernel.project):
                    from repld_kernel.browser.driver import Driver
                self.loaded = Driver(self._kernel)
            return self.loaded

    def serve(self, request: Any) -> object:
        if self.loaded is None and isinstance(request, requests.GetBrowser):
            return requests.BrowserState(
                connected=False, status="disconnected", address=None, pages=[], watches=[], watch_labels={}
            )
        driver = self.load()
        from repld_kernel.browser import panel

        return panel.answer(driver, request)


def install(kernel: Kernel) -> None:
    LazyDriver.active = driver = LazyDriver(kernel)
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
