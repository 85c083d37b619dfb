"""Stops a task's code, and nobody else's.

A task that is awaiting gets `Task.cancel()`. One that holds the main thread gets a signal, whose handler
raises only if that task's own frames are running. Other threads take no signals, so an exception is set
for them instead, which arrives when their current C call returns. Each cancel raises once, so `finally`
blocks can finish.
"""

from __future__ import annotations

import _thread
import asyncio
import signal
import sys
import time
from contextlib import suppress
from threading import get_ident
from types import FrameType
from typing import Any

from repld_kernel.control.thread import Control
from repld_kernel.execution import frames
from repld_kernel.execution.asyncio_tasks import AsyncioTasks
from repld_kernel.execution.loop import KernelLoop
from repld_kernel.execution.tracebacks import Cancelled
from repld_kernel.protection import call_user, is_protected, protected, unprotected_caller
from repld_kernel.tasks.task import Task, current_task

# Async code expects to be cancelled at an `await`, so it gets this long to reach one.
_STUCK_SECONDS = 0.05
_FIRST_RETRY_SECONDS = 0.002
_LAST_RETRY_SECONDS = 0.2
_real_sleep = time.sleep


@protected
class Latch:
    """A one-time wait that a cancel can break on any thread."""

    def __init__(self, waiting: dict[int, Latch]) -> None:
        self._waiting = waiting
        self._closed = _thread.allocate_lock()
        self._closed.acquire()

    def open(self) -> None:
        with suppress(RuntimeError):  # already open
            self._closed.release()

    def wait(self, seconds: float = _thread.TIMEOUT_MAX) -> None:
        self._waiting[get_ident()] = self
        try:
            call_user(self._closed.acquire, True, min(seconds, _thread.TIMEOUT_MAX))
        finally:
            self._waiting.pop(get_ident(), None)


@protected
class Interrupts:
    def __init__(self, loop: KernelLoop, control: Control, asyncio_tasks: AsyncioTasks) -> None:
        self.on_thread: dict[int, Task] = {}
        """The blocking task that each thread runs."""
        self._loop = loop
        self._control = control
        self._lock = control.lock
        self._asyncio_tasks = asyncio_tasks
        self._main_thread = get_ident()
        self._waiting: dict[int, Latch] = {}
        self._owed_helpers: set[int] = set()
        self._doomed_round: tuple[float | None, asyncio.Task[Any] | None] | None = None
        self._hit_round: tuple[float | None, asyncio.Task[Any] | None] | None = None
        self._previous_unraisable_hook = sys.unraisablehook

    def install(self) -> None:
        # SIGURG is ignored by default, so one that strays to a reused pid harms nothing.
        signal.signal(signal.SIGURG, self._on_nudge)
        signal.signal(signal.SIGINT, self._on_sigint)
        sys.unraisablehook = self._on_unraisable

    def interrupt(self, task: Task) -> None:
        self._owed_helpers |= task.run.helpers
        if not task.done:
            task.run.interrupt_pending = True
            if task.run.future is not None:
                self._loop.call_soon_threadsafe(self._cancel_on_loop, task)
        self._pursue(task, _FIRST_RETRY_SECONDS)

    def interrupt_loop(self) -> None:
        """Raise in whatever callback is blocking the loop right now."""
        self._doomed_round = self.loop_round()
        if self._loop.driver is not None:
            self._aim(self._loop.driver)

    def loop_round(self) -> tuple[float | None, asyncio.Task[Any] | None]:
        """Stays equal for as long as one callback keeps the loop."""
        return self._loop.timed_selector.busy_since, asyncio.current_task(self._loop)

    def forget_helper(self, thread: int) -> None:
        self._owed_helpers.discard(thread)

    def checkpoint(self) -> None:
        """Deliver a cancel that is owed to the code that called into the runtime."""
        task = current_task.get()
        if task is None or not task.run.interrupt_pending:
            return
        caller = unprotected_caller(sys._getframe())
        with self._lock:
            error = self._claim(get_ident(), caller)
        if error is not None:
            raise error

    def latch(self) -> Latch:
        return Latch(self._waiting)

    def _cancel_on_loop(self, task: Task) -> None:
        with self._lock:
            future = task.run.future if task.run.interrupt_pending else None
            if future is not None:
                task.run.interrupt_pending, task.run.interrupted = False, True
        if future is not None:
            future.cancel()

    def _pursue(self, task: Task, delay: float) -> None:
        for thread in task.run.helpers & self._owed_helpers:
            self._aim(thread)
        if task.run.interrupt_pending:
            if task.run.thread is not None:
                self._aim(task.run.thread)
            elif (driver := self._loop.driver) is not None and self._blocker() is task:
                self._aim(driver)
        if task.run.interrupt_pending or task.run.helpers & self._owed_helpers:
            next_delay = min(delay * 1.3, _LAST_RETRY_SECONDS)
            self._control.call_later(delay, lambda: self._pursue(task, next_delay))

    def _blocker(self) -> Task | None:
        return self._asyncio_tasks.running()[1] if self._loop.busy_for() >= _STUCK_SECONDS else None

    def _aim(self, thread: int) -> None:
        if thread == self._main_thread:
            signal.pthread_kill(thread, signal.SIGURG)
        else:
            self._inject(thread)

    def _due(self, thread: int, frame: FrameType | None) -> tuple[type[BaseException], Task | None] | None:
        """What to raise in `thread`, which is at `frame`, and whose debt that pays."""
        on_loop = thread == self._loop.driver
        found: tuple[type[BaseException], Task | None] | None = None
        if on_loop:
            this_round, blocker = self.loop_round(), self._blocker()
            if blocker is not None and blocker.run.interrupt_pending and this_round != self._hit_round:
                # A hit on a task that it spawned frees the loop, and then `Task.cancel()` gets through.
                found = asyncio.CancelledError, blocker if this_round[1] is blocker.run.future else None
            elif this_round == self._doomed_round:
                found = asyncio.CancelledError, None
        elif thread in self._owed_helpers:
            found = Cancelled, None
        elif (task := self.on_thread.get(thread)) and task.run.interrupt_pending:
            found = Cancelled, task
        return found if found and frames.interruptible(frame, on_loop=on_loop) else None

    def _pay(self, thread: int, task: Task | None) -> None:
        self._owed_helpers.discard(thread)
        if task is not None:
            task.run.interrupt_pending, task.run.interrupted = False, True
        elif thread == self._loop.driver:
            self._hit_round, self._doomed_round = self.loop_round(), None

    def _claim(self, thread: int, frame: FrameType | None) -> type[BaseException] | None:
        due = self._due(thread, frame)
        if due is None:
            return None
        self._pay(thread, due[1])
        return due[0]

    def _inject(self, thread: int) -> None:
        import ctypes  # late: only a cancel off the main thread needs it

        set_exception = ctypes.pythonapi.PyThreadState_SetAsyncExc
        frame = sys._current_frames().get(thread)
        if frame is None:
            return
        position = frame.f_lasti
        due = self._due(thread, frame)
        if due is None:
            return
        target, error = ctypes.c_ulong(thread), ctypes.py_object(due[0])
        # The thread may have run while we decided. No call separates this last look from the shot,
        # so the interpreter has no chance to switch threads between them.
        if sys._current_frames().get(thread) is frame and frame.f_lasti == position:
            set_exception(target, error)
            self._pay(thread, due[1])
            if latch := self._waiting.get(thread):
                latch.open()

    def _on_nudge(self, signum: int, frame: FrameType | None) -> None:
        if is_protected(frame):
            return
        error = self._claim(self._main_thread, frame)
        if error is None:
            # A client signals when a reply is overdue: a C call may be keeping the GIL from the control thread.
            for _ in range(25):
                _real_sleep(0.001)
                if self._control.idle:
                    break
            error = self._claim(self._main_thread, frame)
        if error is not None:
            raise error

    def _on_sigint(self, signum: int, frame: FrameType | None) -> None:
        if self._main_thread in self.on_thread and frames.interruptible(frame, on_loop=False):
            raise KeyboardInterrupt

    def _on_unraisable(self, unraisable: Any) -> None:
        """A cancel that lands in a `__del__` goes nowhere, so it is owed again."""
        task = current_task.get()
        if task and task.cancelling and unraisable.exc_type in (Cancelled, asyncio.CancelledError):
            with self._lock:
                self._control.call_later(_FIRST_RETRY_SECONDS, lambda: self.interrupt(task))
        else:
            self._previous_unraisable_hook(unraisable)
