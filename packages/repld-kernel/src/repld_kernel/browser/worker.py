"""The thread that owns the browser's state."""

from __future__ import annotations

import asyncio
import threading
import traceback
from collections.abc import Callable, Coroutine
from concurrent.futures import Future
from contextvars import Context
from typing import Any, TypeVar

from repld_kernel.browser.errors import BrowserError

T = TypeVar("T")


class Worker:
    """Work enters in an empty context, so that it belongs to no cell and outlives the one that began it."""

    def __init__(self, on_bug: Callable[[str], object]) -> None:
        self._on_bug = on_bug
        self._chores: set[asyncio.Task[Any]] = set()
        # Not by way of the policy, which the project may have replaced.
        self._loop = asyncio.SelectorEventLoop()
        self._loop.set_exception_handler(self._on_loop_error)
        self._thread = threading.Thread(target=self._loop.run_forever, name="repld-browser", daemon=True)
        Context().run(self._thread.start)

    def submit(self, work: Coroutine[Any, Any, T]) -> Future[T]:
        if not self._thread.is_alive():
            work.close()
            raise BrowserError("A tab works only in the kernel's own process, not in a child.")
        return Context().run(asyncio.run_coroutine_threadsafe, work, self._loop)

    async def run(self, work: Coroutine[Any, Any, T]) -> T:
        """Await `work` from any other loop. Cancelling this cancels it."""
        return await asyncio.wrap_future(self.submit(work))

    def soon(self, callback: Callable[[], object]) -> None:
        self._loop.call_soon_threadsafe(callback, context=Context())

    def start(self, chore: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        """Run something that nobody need await. Call it on the worker."""
        task = self._loop.create_task(chore)
        self._chores.add(task)
        task.add_done_callback(self._chores.discard)
        return task

    def _on_loop_error(self, loop: asyncio.AbstractEventLoop, context: dict[str, Any]) -> None:
        error = context.get("exception")
        # A tab may close under any chore, and a lost connection is reported where it is read.
        if error is not None and not isinstance(error, BrowserError | ConnectionError):
            self._on_bug("".join(traceback.format_exception(error)))
