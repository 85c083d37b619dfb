"""Runs a task's body, on a thread or on the loop, and turns however it ends into the task's outcome."""

from __future__ import annotations

import asyncio
import concurrent.futures
import inspect
import os
import sys
from collections.abc import Awaitable, Callable
from contextvars import Context
from threading import get_ident
from typing import Any, NamedTuple, TypeVar, cast

from repld_kernel.control.thread import Control, spawn
from repld_kernel.execution import hints, tracebacks
from repld_kernel.execution.asyncio_tasks import AsyncioTasks
from repld_kernel.execution.interrupts import Interrupts
from repld_kernel.execution.loop import KernelLoop
from repld_kernel.execution.scheduler import Scheduler
from repld_kernel.output.router import Output
from repld_kernel.protection import await_user, call_user, protected
from repld_kernel.protocol.views import TaskState
from repld_kernel.tasks.register import Tasks
from repld_kernel.tasks.task import Task, current_task

T = TypeVar("T")


class Outcome(NamedTuple):
    state: TaskState
    error: str | None = None


@protected
class Runner:
    """A body may raise anything. It is interruptible throughout, apart from its calls of protected code."""

    def __init__(
        self,
        loop: KernelLoop,
        control: Control,
        scheduler: Scheduler,
        tasks: Tasks,
        output: Output,
        interrupts: Interrupts,
        asyncio_tasks: AsyncioTasks,
    ) -> None:
        self._loop = loop
        self._control = control
        self._scheduler = scheduler
        self._tasks = tasks
        self._output = output
        self._interrupts = interrupts
        self._asyncio_tasks = asyncio_tasks
        self._lock = control.lock

    def start_blocking(
        self, task: Task, body: Callable[[], object], context: Context, *, on_main: bool = False
    ) -> None:
        """Run `body` on a new thread, or with `on_main` on the main thread if that is free."""
        try:
            (self._scheduler.submit if on_main else spawn)(lambda: self._run_blocking(task, body, context))
        except RuntimeError as error:  # out of threads
            self.fail(task, error)

    def start_async(self, task: Task, body: Callable[[], Awaitable[object]], context: Context) -> None:
        """Run `body` as a task on the user's loop."""
        future = task.run.future = asyncio.Task(self._run_async(task, body), loop=self._loop, context=context)
        self._asyncio_tasks.adopt(future, task)
        future.add_done_callback(lambda _: self._finish_unstarted(task), context=Context())

    def fail(self, task: Task, error: BaseException) -> None:
        """End a task that never ran."""
        self._tasks.finish(task, *self._record(task, error))

    def run_on_loop(self, awaitable: Awaitable[T]) -> T:
        """Block this thread, interruptibly, while the user's loop runs `awaitable`."""
        loop = self._loop
        if get_ident() == loop.driver:
            raise RuntimeError("run_until_complete() cannot be called from a running event loop")
        with self._lock:
            self._scheduler.lend_loop()
        return self.wait_for(asyncio.run_coroutine_threadsafe(await_user(awaitable), loop))

    def call_and_await(self, function: Callable[[], Any]) -> Any:
        """Call `function` on this thread; if it hands back an awaitable, as a lambda may, run that on the loop."""
        value = call_user(function)
        return self.run_on_loop(value) if inspect.isawaitable(value) else value

    async def off_loop(self, task: Task, work: Callable[[], T]) -> T:
        """Run `work` for an async task, where a blocking cell would run."""
        finished: concurrent.futures.Future[tuple[Any, BaseException | None]] = concurrent.futures.Future()

        def job() -> None:
            if not finished.set_running_or_notify_cancel():
                return
            value, failure = None, None
            with self._lock:
                task.run.thread = get_ident()  # for `get_task` to name the line
            try:
                value = Context().run(self.help_task, task, 0, work)
            except BaseException as error:
                failure = error
            with self._lock:
                task.run.thread = None
                self._scheduler.vacate()
            finished.set_result((value, failure))

        with self._lock:
            self._scheduler.submit(job)
        result, error = await await_user(asyncio.wrap_future(finished))
        if error is not None:
            raise error
        return cast(T, result)

    def wait_for(self, future: concurrent.futures.Future[T]) -> T:
        """Block this thread, interruptibly, for `future`. An interrupt cancels it."""
        finished = self._interrupts.latch()
        future.add_done_callback(lambda _: finished.open())
        try:
            finished.wait()
        finally:
            future.cancel()
        return future.result()

    def help_task(self, task: Task, cancels_before: int, work: Callable[[], T]) -> T:
        """Run a pool's work item on behalf of `task`."""
        with self._lock:
            # What was queued before a cancel is dropped; what its clean-up submits later still runs.
            if task.run.cancels > cancels_before:
                raise tracebacks.Cancelled
            task.run.helpers.add(get_ident())
        token = current_task.set(task)
        try:
            return call_user(work)
        finally:
            current_task.reset(token)
            with self._lock:
                task.run.helpers.discard(get_ident())
                self._interrupts.forget_helper(get_ident())

    def _run_blocking(self, task: Task, body: Callable[[], object], context: Context) -> None:
        with self._lock:
            if task.done:
                return
            task.run.thread = get_ident()
            self._interrupts.on_thread[task.run.thread] = task
            self._tasks.begin(task)
        outcome = Outcome("failed")
        try:
            outcome = context.run(self._attempt, task, body)
        finally:
            with self._lock:
                del self._interrupts.on_thread[get_ident()]
                self._scheduler.vacate()
                self._tasks.finish(task, *outcome)

    def _attempt(self, task: Task, body: Callable[[], object]) -> Outcome:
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
        with self._lock:
            self._tasks.begin(task)
        try:
            await await_user(body())
        except BaseException as error:
            outcome = self._conclude(task, streams, error)
        else:
            outcome = self._conclude(task, streams, None)
        # Not left to a callback, which would queue behind whatever the body has just started.
        with self._lock:
            self._tasks.finish(task, *outcome)

    def _finish_unstarted(self, task: Task) -> None:
        """An asyncio task that is cancelled before its first step never runs its coroutine."""
        if not task.done:
            with self._lock:
                self._tasks.finish(task, "cancelled")

    def _conclude(self, task: Task, streams: tuple[Any, Any], error: BaseException | None) -> Outcome:
        if self._control.forked:
            _end_forked_child(error)
        self._restore_streams(task, streams)
        return Outcome("done") if error is None else self._record(task, error)

    def _restore_streams(self, task: Task, at_start: tuple[Any, Any]) -> None:
        """Undo a replacement of `sys.stdout` or `sys.stderr`, unless it may be another task's redirect."""
        output = self._output
        for name, before, ours in zip(("stdout", "stderr"), at_start, (output.stdout, output.stderr), strict=True):
            if getattr(sys, name, None) is not ours:
                with self._lock:
                    others = [each for each in self._tasks.running.values() if not each.endless]
                    if others == [task] or (before is ours and others[-1:] == [task]):
                        setattr(sys, name, ours)

    def _record(self, task: Task, error: BaseException) -> Outcome:
        if isinstance(error, SystemExit) and error.code in (0, None) and not task.cancelling:
            self._output.write_line("[SystemExit ended this task; the kernel keeps running.]", task)
            return Outcome("done")
        cancelled = task.cancelling or tracebacks.is_cancellation(error)
        if cancelled and (task.endless or self._tasks.stopping):
            return Outcome("cancelled")
        text, headline = tracebacks.describe(error)
        displaced = task.kind == "cell" and get_ident() != self._scheduler.main_thread
        if task.kind == "cell":
            sys.last_value = error
        if hint := hints.hint_for(error, headline, displaced=displaced, on_loop=task.run.future is not None):
            text += f"Hint: {hint}\n"
        self._output.write_result(text, task)
        return Outcome("cancelled" if cancelled else "failed", headline)


def _end_forked_child(error: BaseException | None) -> None:
    """The child of `os.fork()` has reached the end of the cell, which for it is the end of the script."""
    if isinstance(error, SystemExit):
        os._exit(error.code if isinstance(error.code, int) else error.code is not None)
    if error is not None:
        sys.stderr.write(tracebacks.describe(error).text)
    os._exit(error is not None)
