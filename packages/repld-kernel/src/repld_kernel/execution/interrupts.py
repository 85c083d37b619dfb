"""Stops a task's code, and nobody else's. docs/architecture.md explains the whole scheme.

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
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from threading import get_ident
from types import FrameType
from typing import Any, NamedTuple

from repld_kernel.control.thread import Control
from repld_kernel.execution import frames
from repld_kernel.execution.asyncio_tasks import AsyncioTasks
from repld_kernel.execution.loop import KernelLoop
from repld_kernel.execution.tracebacks import Cancelled
from repld_kernel.internals.interpreter import frames_by_thread, is_held_here, raise_in_thread
from repld_kernel.protection import call_user, protected, unprotected_caller
from repld_kernel.tasks.task import Task, current_task

# Async code expects to be cancelled at an `await`, so it gets this long to reach one.
_STUCK_SECONDS = 0.05
_FIRST_RETRY_SECONDS = 0.002
_LAST_RETRY_SECONDS = 0.2


class _Interrupt(NamedTuple):
    error: type[BaseException]
    task: Task | None
    """The task whose cancel is then delivered. None if this only frees the loop, or stops a pool's thread."""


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
    """Needs the kernel's lock, unless a method says otherwise."""

    def __init__(self, loop: KernelLoop, control: Control, asyncio_tasks: AsyncioTasks) -> None:
        self.on_thread: dict[int, Task] = {}
        """The blocking task that each thread runs."""
        self._loop = loop
        self._control = control
        self._lock = control.lock
        self._asyncio_tasks = asyncio_tasks
        self._waiting: dict[int, Latch] = {}
        self._helpers_to_stop: set[int] = set()
        self._callback_to_stop: asyncio.Handle | None = None
        self._callback_stopped: asyncio.Handle | None = None
        self._previous_unraisable_hook = sys.unraisablehook

    def install(self) -> None:
        sys.unraisablehook = self._on_unraisable

    def enter(self, task: Task) -> None:
        """This thread is about to run the blocking code of `task`."""
        task.run.thread = get_ident()
        self.on_thread[get_ident()] = task

    def leave(self, task: Task) -> None:
        task.run.thread = None
        del self.on_thread[get_ident()]

    @contextmanager
    def awaiting(self, task: Task, future: asyncio.Task[Any]) -> Iterator[None]:
        """Within this block a blocking task is cancelled as an async one is. It takes the lock itself."""
        with self._lock:
            self.leave(task)
            task.run.future = future
            if task.run.interrupt_pending:
                self._loop.call_soon_threadsafe(self._cancel_on_loop, task)
        try:
            yield
        finally:
            with self._lock:
                task.run.future = None
                self.enter(task)

    @contextmanager
    def suspended(self) -> Iterator[None]:
        """Within this block, other tasks' code runs on this thread. It takes the lock itself."""
        with self._lock:
            task = self.on_thread.pop(get_ident(), None)
        try:
            yield
        finally:
            with self._lock:
                if task is not None:
                    self.on_thread[get_ident()] = task

    def interrupt(self, task: Task) -> None:
        if task.run.end_pause is not None:  # it is at a breakpoint, which raises the cancel as it ends
            task.run.interrupt_pending = True
            task.run.end_pause()
            return
        self._helpers_to_stop |= task.run.helpers
        if not task.done:
            task.run.interrupt_pending = True
            if task.run.future is not None:
                self._loop.call_soon_threadsafe(self._cancel_on_loop, task)
        self._keep_trying(task, _FIRST_RETRY_SECONDS)

    def interrupt_loop(self) -> None:
        """Raise in whatever callback is blocking the loop right now."""
        self._callback_to_stop = self._loop.running
        if (driver := self._loop.driver) is not None:
            self._try(driver)

    def raise_in_awaiting_cell(self, error: BaseException, preferred: Task | None) -> bool:
        """In the newest, unless `preferred` is one. False if there is none. It needs no lock."""
        if not (cells := self._asyncio_tasks.awaiting_cells()):
            return False
        future: Any = (preferred if preferred in cells else cells[-1]).run.future
        self._loop.call_soon_threadsafe(future.get_coro().raise_in, future, error)
        return True

    def forget_helper(self, thread: int) -> None:
        self._helpers_to_stop.discard(thread)

    def checkpoint(self) -> None:
        """Raise a pending cancel in the code that called into protected code. It never waits for the lock."""
        task = current_task.get()
        if task is None or not task.run.interrupt_pending or is_held_here(self._lock):
            return
        caller = unprotected_caller(sys._getframe())
        if self._lock.acquire(timeout=_FIRST_RETRY_SECONDS):
            try:
                error = self.take(get_ident(), caller)
            finally:
                self._lock.release()
            if error is not None:
                raise error

    def take(self, thread: int, frame: FrameType | None) -> type[BaseException] | None:
        """What `thread`, at `frame`, has to raise now. A signal handler calls this without the lock."""
        interrupt = self._pending_for(thread, frame)
        if interrupt is None:
            return None
        self._mark_delivered(thread, interrupt.task)
        return interrupt.error

    def latch(self) -> Latch:
        return Latch(self._waiting)

    def _cancel_on_loop(self, task: Task) -> None:
        with self._lock:
            future = task.run.future
            if future is None or future.done() or not task.run.interrupt_pending:
                return
            task.run.interrupt_pending, task.run.interrupted = False, True
        future.cancel()

    def _keep_trying(self, task: Task, delay: float) -> None:
        for thread in task.run.helpers & self._helpers_to_stop:
            self._try(thread)
        if task.run.interrupt_pending:
            if task.run.thread is not None:
                self._try(task.run.thread)
            elif (driver := self._loop.driver) is not None and self._blocker() is task:
                self._try(driver)
        if task.run.interrupt_pending or task.run.helpers & self._helpers_to_stop:
            next_delay = min(delay * 1.3, _LAST_RETRY_SECONDS)
            self._control.call_later(delay, lambda: self._keep_trying(task, next_delay))

    def _blocker(self) -> Task | None:
        """The task whose async code has kept the loop for too long to be on its way to an `await`."""
        return self._asyncio_tasks.running()[1] if self._loop.busy_for() >= _STUCK_SECONDS else None

    def _try(self, thread: int) -> None:
        if thread == self._loop.main_thread:
            signal.pthread_kill(thread, signal.SIGURG)
        elif (frame := frames_by_thread().get(thread)) is not None:
            position = frame.f_lasti
            interrupt = self._pending_for(thread, frame)
            if interrupt is not None and raise_in_thread(thread, interrupt.error, frame, position):
                self._mark_delivered(thread, interrupt.task)
                if latch := self._waiting.get(thread):
                    latch.open()

    def _pending_for(self, thread: int, frame: FrameType | None) -> _Interrupt | None:
        on_loop = thread == self._loop.driver
        found = None
        if on_loop:
            callback, blocker = self._loop.running, self._blocker()
            if blocker is not None and blocker.run.interrupt_pending and callback is not self._callback_stopped:
                # Stopping an asyncio task that it spawned frees the loop, and then `Task.cancel()` gets through.
                is_own = self._loop.running_task() is blocker.run.future
                found = _Interrupt(asyncio.CancelledError, blocker if is_own else None)
            elif callback is not None and callback is self._callback_to_stop:
                found = _Interrupt(asyncio.CancelledError, None)
        elif thread in self._helpers_to_stop:
            found = _Interrupt(Cancelled, None)
        elif (task := self.on_thread.get(thread)) and task.run.interrupt_pending:
            found = _Interrupt(Cancelled, task)
        return found if found and frames.interruptible(frame, on_loop=on_loop) else None

    def _mark_delivered(self, thread: int, task: Task | None) -> None:
        self._helpers_to_stop.discard(thread)
        if task is not None:
            task.run.interrupt_pending, task.run.interrupted = False, True
        elif thread == self._loop.driver:
            self._callback_stopped, self._callback_to_stop = self._loop.running, None

    def _on_unraisable(self, unraisable: Any) -> None:
        """A cancel that lands in a `__del__` goes nowhere, so it is sent again."""
        task = current_task.get()
        if task and task.cancelling and unraisable.exc_type in (Cancelled, asyncio.CancelledError):
            self._control.hand_over(
                lambda: self._control.call_later(_FIRST_RETRY_SECONDS, lambda: self.interrupt(task))
            )
        else:
            self._previous_unraisable_hook(unraisable)
