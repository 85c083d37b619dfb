"""The user's event loop. It moves between threads, and user code can neither stop nor close it."""

from __future__ import annotations

import asyncio
import os
import selectors
from collections.abc import Callable
from threading import get_ident
from typing import Any

from repld_kernel import clock
from repld_kernel.protection import await_user, callees_interruptible, protected
from repld_kernel.tasks.task import current_task


@protected
class _TimedSelector(selectors.DefaultSelector):
    busy_since: float | None = None
    forked = False

    def select(self, timeout: float | None = None) -> list[tuple[selectors.SelectorKey, int]]:
        if self.forked:
            os._exit(0)  # a child that went on would take the parent's socket events
        self.busy_since = None
        try:
            return super().select(timeout)
        finally:
            self.busy_since = clock.monotonic()


@protected
class KernelLoop(asyncio.SelectorEventLoop):
    """Blocking cells share objects with its tasks, so scheduling from another thread wakes it."""

    # nest_asyncio leaves a loop with this mark alone. Its version would let two threads run this one at once.
    _nest_patched = True

    def __init__(self) -> None:
        self.timed_selector = _TimedSelector()
        self.driver: int | None = None
        self.run_from_outside: Callable[[Any], Any] = super().run_until_complete
        super().__init__(self.timed_selector)

    def mark_forked(self) -> None:
        self.timed_selector.forked = True

    @callees_interruptible
    def drive(self) -> None:
        """Run on this thread until `halt`."""
        self.driver = get_ident()
        try:
            super().run_forever()
        finally:
            self.driver = self.timed_selector.busy_since = None

    def halt(self) -> None:
        """Make `drive` return after the current round of callbacks. Safe from any thread."""
        self.call_soon_threadsafe(super().stop)

    def busy_for(self) -> float:
        """Seconds since the loop last looked for new work, if it is running callbacks."""
        since = self.timed_selector.busy_since
        return 0 if since is None else clock.monotonic() - since

    def call_soon(self, callback: Any, *args: Any, context: Any = None) -> asyncio.Handle:  # type: ignore[override]
        schedule = super().call_soon if get_ident() == self.driver else self.call_soon_threadsafe
        return schedule(callback, *args, context=context)

    def call_at(self, when: float, callback: Any, *args: Any, context: Any = None) -> asyncio.TimerHandle:  # type: ignore[override]
        timer = super().call_at(when, callback, *args, context=context)
        if get_ident() != self.driver:
            self.call_soon_threadsafe(int)
        return timer

    async def create_server(self, *args: Any, **kwargs: Any) -> asyncio.Server:
        server: asyncio.Server = await await_user(super().create_server(*args, **kwargs))
        if (task := current_task.get()) and not task.done:
            task.run.servers[:] = [*filter(asyncio.Server.is_serving, task.run.servers), server]
        return server

    def run_until_complete(self, future: Any) -> Any:
        return self.run_from_outside(future)

    def run_forever(self) -> None:
        raise RuntimeError("The kernel's event loop is already running, so its tasks carry on without this call.")

    def stop(self) -> None:
        pass

    def close(self) -> None:
        pass
