"""Runs a task's body, on a thread or on the loop, and turns however it ends into the task's outcome."""

from __future__ import annotations

import asyncio
import concurrent.futures
import os
import sys
from collections.abc import Awaitable, Callable
from contextvars import Context
from threading import get_ident
from typing import TYPE_CHECKING, Any, TypeVar

from repld_kernel.protocol.views import TaskState
from repld_kernel.runtime import hints, tracebacks
from repld_kernel.runtime.frames import await_user, call_user
from repld_kernel.runtime.task import Task, current_task

if TYPE_CHECKING:
    from repld_kernel.runtime.kernel import Kernel

T = TypeVar("T")


class Runner:
    """A body may raise anything. It is interruptible throughout, apart from its calls into the runtime."""

    def __init__(self, kernel: Kernel) -> None:
        self.on_thread: dict[int, Task] = {}
        self._kernel = kernel
        self._pid = os.getpid()
        kernel.loop.run_from_outside = self.run_on_loop

    def start_blocking(
        self, task: Task, body: Callable[[], object], context: Context, *, on_main: bool = False
    ) -> None:
        """Run `body` on a new thread, or with `on_main` on the main thread if that is free."""
        scheduler = self._kernel.scheduler
        try:
            (scheduler.submit if on_main else scheduler.spawn)(lambda: self._run_blocking(task, body, context))
        except RuntimeError as error:  # out of threads
            self.fail(task, error)

    def start_async(self, task: Task, body: Callable[[], Awaitable[object]], context: Context) -> None:
        """Run `body` as a task on the user's loop."""
        future = task.future = asyncio.Task(self._run_async(task, body), loop=self._kernel.loop, context=context)
        self._kernel.background.adopt(future, task)
        future.add_done_callback(lambda _: self._finish_unstarted(task), context=Context())

    def fail(self, task: Task, error: BaseException) -> None:
        """End a task that never ran."""
        self._kernel.tasks.finish(task, self._record(task, error))

    def run_on_loop(self, awaitable: Awaitable[T]) -> T:
        """Block this thread, interruptibly, while the user's loop runs `awaitable`."""
        loop = self._kernel.loop
        if get_ident() == loop.driver:
            raise RuntimeError("run_until_complete() cannot be called from a running event loop")
        with self._kernel.lock:
            self._kernel.scheduler.lend_loop()
        return self.wait_for(asyncio.run_coroutine_threadsafe(await_user(awaitable), loop))

    def wait_for(self, future: concurrent.futures.Future[T]) -> T:
        """Block this thread, interruptibly, for `future`. An interrupt cancels it."""
        finished = self._kernel.interrupts.latch()
        future.add_done_callback(lambda _: finished.open())
        try:
            finished.wait()
        finally:
            future.cancel()
        return future.result()

    def help_task(self, task: Task, cancels_before: int, work: Callable[[], T]) -> T:
        """Run a pool's work item on behalf of `task`."""
        with self._kernel.lock:
            # What was queued before a cancel is dropped; what its clean-up submits later still runs.
            if task.cancels > cancels_before:
                raise tracebacks.Cancelled
            task.helpers.add(get_ident())
        token = current_task.set(task)
        try:
            return call_user(work)
        finally:
            current_task.reset(token)
            with self._kernel.lock:
                task.helpers.discard(get_ident())
                self._kernel.interrupts.forget_helper(get_ident())

    def _run_blocking(self, task: Task, body: Callable[[], object], context: Context) -> None:
        kernel = self._kernel
        with kernel.lock:
            if task.done:
                return
            task.thread = get_ident()
            self.on_thread[task.thread] = task
            kernel.tasks.begin(task)
        state: TaskState = "failed"
        try:
            state = context.run(self._attempt, task, body)
        finally:
            with kernel.lock:
                del self.on_thread[get_ident()]
                kernel.scheduler.vacate()
                kernel.tasks.finish(task, state)

    def _attempt(self, task: Task, body: Callable[[], object]) -> TaskState:
        current_task.set(task)
        streams = sys.stdout, sys.stderr
        try:
            call_user(body)
        except BaseException as error:
            return self._conclude(task, streams, error)
        return self._conclude(task, streams, None)

    async def _run_async(self, task: Task, body: Callable[[], Awaitable[object]]) -> None:
        current_task.set(task)
        streams = sys.stdout, sys.stderr
        with self._kernel.lock:
            self._kernel.tasks.begin(task)
        try:
            await await_user(body())
        except BaseException as error:
            state = self._conclude(task, streams, error)
        else:
            state = self._conclude(task, streams, None)
        # Not left to a callback, which would queue behind whatever the body has just started.
        with self._kernel.lock:
            self._kernel.tasks.finish(task, state)

    def _finish_unstarted(self, task: Task) -> None:
        """An asyncio task that is cancelled before its first step never runs its coroutine."""
        if not task.done:
            with self._kernel.lock:
                self._kernel.tasks.finish(task, "cancelled")

    def _conclude(self, task: Task, streams: tuple[Any, Any], error: BaseException | None) -> TaskState:
        if os.getpid() != self._pid:
            _end_forked_child(error)
        self._restore_streams(task, streams)
        return "done" if error is None else self._record(task, error)

    def _restore_streams(self, task: Task, at_start: tuple[Any, Any]) -> None:
        """Undo a replacement of `sys.stdout` or `sys.stderr`, unless it may be another task's redirect."""
        output = self._kernel.output
        for name, before, ours in zip(("stdout", "stderr"), at_start, (output.stdout, output.stderr), strict=True):
            if getattr(sys, name, None) is not ours:
                with self._kernel.lock:
                    others = [each for each in self._kernel.tasks.running.values() if each.kind != "every"]
                    if others == [task] or (before is ours and others[-1:] == [task]):
                        setattr(sys, name, ours)

    def _record(self, task: Task, error: BaseException) -> TaskState:
        if isinstance(error, SystemExit) and error.code in (0, None) and not task.cancelling:
            self._kernel.output.write_line("[SystemExit ended this task; the kernel keeps running.]", task)
            return "done"
        cancelled = task.cancelling or tracebacks.is_cancellation(error)
        if cancelled and (task.kind == "every" or self._kernel.stopping):
            return "cancelled"
        text, task.error = tracebacks.describe(error)
        displaced = task.kind == "cell" and get_ident() != self._kernel.scheduler.main_thread
        if task.kind == "cell":
            sys.last_value = error
        if hint := hints.hint_for(error, task.error, displaced=displaced, on_loop=task.future is not None):
            text += f"Hint: {hint}\n"
        with self._kernel.lock:
            task.result_at = self._kernel.output.write_line(text, task)
        return "cancelled" if cancelled else "failed"


def _end_forked_child(error: BaseException | None) -> None:
    """The child of `os.fork()` has reached the end of the cell, which for it is the end of the script."""
    if isinstance(error, SystemExit):
        os._exit(error.code if isinstance(error.code, int) else error.code is not None)
    if error is not None:
        sys.stderr.write(tracebacks.describe(error).text)
    os._exit(error is not None)
