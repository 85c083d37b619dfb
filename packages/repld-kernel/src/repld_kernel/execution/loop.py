"""The user's event loop, which knows the thread that each of its tasks belongs on."""

from __future__ import annotations

import asyncio
import concurrent.futures
import functools
import sys
from collections.abc import Callable, Coroutine
from contextlib import suppress
from contextvars import Context
from enum import Enum
from threading import get_ident
from types import FrameType
from typing import Any

from repld_kernel import clock
from repld_kernel.execution import frames
from repld_kernel.internals import event_loop
from repld_kernel.internals.interpreter import frames_by_thread
from repld_kernel.protection import await_user, protected
from repld_kernel.tasks.task import current_task

_PRIMITIVES = (asyncio.locks.__file__, asyncio.queues.__file__)
_RETRY_SECONDS = 0.0005


class Home(Enum):
    """The thread that runs an asyncio task, from its first step to its last."""

    MAIN = "the main thread"
    LOOP = "the loop's own thread"


class _Callback(asyncio.Handle):
    __slots__ = ("home", "task")
    home: Home | None
    """None if either thread may run it."""
    task: asyncio.Task[Any] | None


class _Timer(asyncio.TimerHandle):
    __slots__ = ("home",)
    home: Home | None


@protected
class KernelLoop(event_loop.OpenLoop):
    """User code can neither stop nor close it, and may schedule on it from any thread. `Turns` runs it."""

    def __init__(self) -> None:
        self.main_thread = get_ident()
        self.driver: int | None = None
        """The thread whose turn it is."""
        self.running: asyncio.Handle | None = None
        self.running_since = 0.0
        self.on_task: Callable[[asyncio.Task[Any]], None] = lambda task: None
        self.run_from_outside: Callable[[Any], Any] = super().run_until_complete
        self._awaiting_stop: list[concurrent.futures.Future[None]] = []
        self._stopped_by: str | None = None
        super().__init__()

    def busy_for(self) -> float:
        """Seconds for which one callback has been running."""
        return 0 if self.running is None else clock.monotonic() - self.running_since

    def running_task(self) -> asyncio.Task[Any] | None:
        return getattr(self.running, "task", None)

    def start_task(self, coroutine: Coroutine[Any, Any, Any], home: Home, context: Context) -> asyncio.Task[Any]:
        task: Any = event_loop.Task.__new__(event_loop.Task)
        task.repld_home = home  # before `__init__`, which schedules the first step
        task.__init__(coroutine, loop=self, context=context)
        return task  # type: ignore[no-any-return]

    def create_task(self, coro: Any, **options: Any) -> asyncio.Task[Any]:
        task = super().create_task(coro, **options)
        self.home_of(task)  # an eager task has scheduled nothing yet
        self.on_task(task)
        return task

    def home_of(self, task: Any) -> Home:
        """A task takes the home of the code that creates it. A server's callbacks, and the like, have none."""
        try:
            return task.repld_home  # type: ignore[no-any-return]
        except AttributeError:
            home = task.repld_home = self._home_here() or Home.LOOP
            return home

    def call_soon(self, callback: Any, *args: Any, context: Any = None) -> asyncio.Handle:  # type: ignore[override]
        handle = _Callback(callback, args, self, context)
        if isinstance(task := getattr(callback, "__self__", None), event_loop.TASK_CLASSES):
            handle.home, handle.task = self.home_of(task), task
        else:
            handle.home, handle.task = self._home_for(callback), None
        if get_ident() == self.driver:
            self.ready.append(handle)
        elif (caller := sys._getframe(1)).f_code.co_filename in _PRIMITIVES:
            self.call_soon_threadsafe(self._add_after, get_ident(), caller, handle)
        else:
            self.ready.append(handle)
            self.wake()
        return handle

    def call_soon_at(self, home: Home, callback: Callable[..., object], *args: object) -> None:
        handle = _Callback(callback, args, self, Context())
        handle.home, handle.task = home, None
        self.ready.append(handle)
        self.wake()

    def call_soon_threadsafe(self, callback: Any, *args: Any, context: Any = None) -> asyncio.Handle:  # type: ignore[override]
        # The caller may block until the callback has run, so any thread may run it: it gets no `home`.
        handle = asyncio.Handle(callback, args, self, context)
        self.ready.append(handle)
        self.wake()
        return handle

    def call_at(self, when: float, callback: Any, *args: Any, context: Any = None) -> asyncio.TimerHandle:  # type: ignore[override]
        timer = _Timer(float(when), callback, args, self, context)
        timer.home = self._home_for(callback)
        if get_ident() == self.driver:
            self.add_timer(timer)
        else:
            self.call_soon_threadsafe(self.add_timer, timer)
        return timer

    async def create_server(self, *args: Any, **kwargs: Any) -> asyncio.Server:
        server: asyncio.Server = await await_user(super().create_server(*args, **kwargs))
        if (task := current_task.get()) and not task.done:
            task.run.servers[:] = [*filter(asyncio.Server.is_serving, task.run.servers), server]
        return server

    def is_running(self) -> bool:
        """A blocking cell sees what a script would: a loop that waits for `run_until_complete`."""
        return get_ident() != self.main_thread or self.driver == self.main_thread

    def run_until_complete(self, future: Any) -> Any:
        return self.run_from_outside(future)

    def run_forever(self) -> None:
        """The loop runs in any case, so this only waits for `stop`."""
        if get_ident() == self.driver:
            raise RuntimeError("run_forever() cannot be called from a running event loop")
        self._awaiting_stop.append(stopped := concurrent.futures.Future[None]())
        try:
            # In a script, a `stop` that was scheduled before this call could not have run yet.
            if (task := current_task.get()) is None or task.id != self._stopped_by:
                self.run_from_outside(asyncio.wrap_future(stopped, loop=self))
        finally:
            self._awaiting_stop.remove(stopped)
            self._stopped_by = None

    def stop(self) -> None:
        self._stopped_by = task.id if (task := current_task.get()) else None
        for stopped in list(self._awaiting_stop):
            with suppress(concurrent.futures.InvalidStateError):
                stopped.set_result(None)

    def close(self) -> None:
        pass

    async def shutdown_default_executor(self, timeout: float | None = None) -> None:
        pass  # a script's last steps would spoil the loop for every later cell

    async def shutdown_asyncgens(self) -> None:
        if current_task.get() is None:  # the kernel itself is stopping
            await await_user(super().shutdown_asyncgens())

    def __del__(self, *_: object) -> None:
        pass  # it ends with the process, and asyncio would warn that it was never closed

    def _add_after(self, thread: int, call: FrameType, handle: asyncio.Handle) -> None:
        """A blocking cell's `Event.set` or `put_nowait` has to be over before the task that it woke goes on."""
        if call in frames.stack(frames_by_thread().get(thread)):
            self.call_later(_RETRY_SECONDS, self._add_after, thread, call, handle)
        else:
            self.ready.append(handle)

    def _home_here(self) -> Home | None:
        thread = get_ident()
        if thread == self.driver:
            return getattr(self.running, "home", None)
        return Home.MAIN if thread == self.main_thread else None

    def _home_for(self, callback: Any) -> Home | None:
        """The user's callback stays with the code that schedules it. A library's may serve any task, so cannot wait."""
        if type(callback) is functools.partial:
            callback = callback.func
        if (code := getattr(callback, "__code__", None)) is not None:
            theirs = frames.is_users(code.co_filename)
        else:
            theirs = not isinstance(getattr(callback, "__self__", None), asyncio.Future)
        return self._home_here() if theirs else None
