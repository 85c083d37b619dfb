"""Runs a task's body, on a thread or on the loop, and turns however it ends into the task's outcome."""

from __future__ import annotations

import asyncio
import concurrent.futures
import inspect
from collections.abc import Awaitable, Callable, Coroutine
from contextvars import Context
from threading import get_ident
from typing import Any, TypeVar, cast

from repld_kernel.control.thread import Control, spawn
from repld_kernel.execution import tracebacks
from repld_kernel.execution.alarmable import Alarmable
from repld_kernel.execution.asyncio_tasks import AsyncioTasks
from repld_kernel.execution.interrupts import Interrupts
from repld_kernel.execution.loop import Home, KernelLoop
from repld_kernel.execution.outcomes import Outcome, Outcomes
from repld_kernel.execution.scheduler import Scheduler
from repld_kernel.execution.turns import Turns
from repld_kernel.protection import await_user, call_user, protected
from repld_kernel.tasks.register import Tasks
from repld_kernel.tasks.task import Task, current_task

T = TypeVar("T")

# Past this, something else is blocking the loop, and the jobs that follow need not wait for it.
_FIRST_STEP_SECONDS = 0.2


@protected
class Runner:
    """A body may raise anything. It is interruptible throughout, apart from its calls of protected code."""

    def __init__(
        self,
        loop: KernelLoop,
        turns: Turns,
        control: Control,
        scheduler: Scheduler,
        tasks: Tasks,
        interrupts: Interrupts,
        asyncio_tasks: AsyncioTasks,
        outcomes: Outcomes,
    ) -> None:
        self._loop = loop
        self._turns = turns
        self._control = control
        self._lock = control.lock
        self._scheduler = scheduler
        self._tasks = tasks
        self._interrupts = interrupts
        self._asyncio_tasks = asyncio_tasks
        self._outcomes = outcomes

    def start_on_thread(self, task: Task, body: Callable[[], object], context: Context) -> None:
        """Run `body` on a new thread. Needs the lock."""
        try:
            spawn(lambda: self.run_blocking(task, body, context))
        except RuntimeError as error:  # out of threads
            self.fail(task, error)

    def start_on_loop(
        self, task: Task, body: Callable[[], Awaitable[object]], context: Context, home: Home = Home.LOOP
    ) -> None:
        """Run `body` as an asyncio task. Needs the lock."""
        coroutine: Coroutine[Any, Any, None] = self._attempt_async(task, body)
        if home is Home.MAIN:
            coroutine = Alarmable(coroutine)
        future = task.run.future = self._loop.start_task(coroutine, home, context)
        self._asyncio_tasks.adopt(future, task)
        future.add_done_callback(lambda _: self._finish_unstarted(task), context=Context())

    def run_blocking(self, task: Task, body: Callable[[], object], context: Context) -> None:
        """Run `body` on this thread."""
        with self._lock:
            if task.done:
                return
            self._interrupts.enter(task)
            self._tasks.begin(task)
        outcome = Outcome("failed")
        try:
            outcome = context.run(self._attempt, task, body)
        finally:
            with self._lock:
                self._interrupts.leave(task)
                self._tasks.finish(task, *outcome)

    def run_async(self, task: Task, body: Callable[[], Awaitable[object]], context: Context) -> None:
        """From a job of the scheduler: start `body` on the main thread if this is it, else on the loop's."""
        on_main = get_ident() == self._loop.main_thread
        with self._lock:
            if task.done:
                return
            self.start_on_loop(task, body, context, Home.MAIN if on_main else Home.LOOP)
        if on_main:
            # Its first step comes before the next job, as a blocking cell's would.
            stepped: list[bool] = []
            self._loop.call_soon_threadsafe(self._release_main, stepped)
            with self._lock:
                timer = self._control.call_later(_FIRST_STEP_SECONDS, lambda: self._release_main(stepped))
            self._turns.serve_main(stepped)
            with self._lock:
                self._control.cancel(timer)

    def fail(self, task: Task, error: BaseException) -> None:
        """End a task that never ran."""
        outcome = self._outcomes.of_error(task, error)
        with self._lock:
            self._tasks.finish(task, *outcome)

    def run_until_complete(self, awaitable: Awaitable[T]) -> T:
        """From blocking code. On the main thread, that is where `awaitable` runs, as it would in a script."""
        if get_ident() == self._loop.driver:
            raise RuntimeError("run_until_complete() cannot be called from a running event loop")
        task = self._interrupts.on_thread.get(get_ident())
        if task is None or get_ident() != self._loop.main_thread:
            return self.wait_for(asyncio.run_coroutine_threadsafe(await_user(awaitable), self._loop))
        future: asyncio.Task[T] = self._loop.create_task(Alarmable(await_user(awaitable)))
        finished: list[bool] = []
        future.add_done_callback(lambda _: self._release_main(finished))
        with self._interrupts.awaiting(task, future):
            self._turns.serve_main(finished)
        return future.result()

    def call_and_await(self, function: Callable[[], Any]) -> Any:
        """Call `function` on this thread; if it hands back an awaitable, as a lambda may, run that on the loop."""
        value = call_user(function)
        return self.run_until_complete(value) if inspect.isawaitable(value) else value

    async def off_loop(self, task: Task, work: Callable[[], T]) -> T:
        """Run `work` for an async task, where a blocking cell would run."""
        finished: concurrent.futures.Future[tuple[Any, BaseException | None]] = concurrent.futures.Future()

        def job() -> None:
            if not finished.set_running_or_notify_cancel():
                return
            value, failure = None, None
            task.run.thread = get_ident()  # for `get_task` to name the line
            try:
                value = Context().run(self.help_task, task, 0, work)
            except BaseException as error:
                failure = error
            task.run.thread = None
            finished.set_result((value, failure))

        with self._lock:
            self._scheduler.submit(task, job, lambda: True)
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

    def _release_main(self, until: list[bool]) -> None:
        until.append(True)
        self._turns.recall_main()

    def _attempt(self, task: Task, body: Callable[[], object]) -> Outcome:
        current_task.set(task)
        try:
            call_user(body)
        except BaseException as error:
            return self._outcomes.conclude(task, error)
        return self._outcomes.conclude(task, None)

    async def _attempt_async(self, task: Task, body: Callable[[], Awaitable[object]]) -> None:
        current_task.set(task)
        with self._lock:
            self._tasks.begin(task)
        try:
            await await_user(body())
        except BaseException as error:
            outcome = self._outcomes.conclude(task, error)
        else:
            outcome = self._outcomes.conclude(task, None)
        # Not left to a callback, which would queue behind whatever the body has just started.
        with self._lock:
            self._tasks.finish(task, *outcome)

    def _finish_unstarted(self, task: Task) -> None:
        """An asyncio task that is cancelled before its first step never runs its coroutine."""
        if not task.done:
            with self._lock:
                self._tasks.finish(task, "cancelled")
