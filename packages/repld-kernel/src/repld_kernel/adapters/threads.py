"""Makes threads part of the task that uses them: their output is its output, and its cancel reaches them."""

from __future__ import annotations

import functools
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

from repld_kernel.control.thread import Control
from repld_kernel.execution.asyncio_tasks import AsyncioTasks
from repld_kernel.execution.interrupts import Interrupts
from repld_kernel.execution.runner import Runner
from repld_kernel.tasks.task import Task, current_task

_REMEMBERED_THREADS = 50


class _Sleep:
    """`time.sleep` that a cancel can break off the main thread too. An object, so that it never binds."""

    def __init__(self, control: Control, interrupts: Interrupts) -> None:
        self._control = control
        self._interrupts = interrupts
        self._main_thread = threading.get_ident()
        self._sleep = time.sleep
        functools.update_wrapper(self, time.sleep)

    def __call__(self, seconds: float, /) -> None:
        takes_signals = threading.get_ident() == self._main_thread
        if takes_signals or self._control.forked or not isinstance(seconds, int | float) or not seconds > 0.05:
            self._sleep(seconds)
        else:
            self._interrupts.latch().wait(seconds)

    def __reduce__(self) -> str:
        return "sleep"


def install(control: Control, runner: Runner, interrupts: Interrupts, asyncio_tasks: AsyncioTasks) -> None:
    start_thread = threading.Thread.start
    submit_to_pool: Callable[..., Future[Any]] = ThreadPoolExecutor.submit

    @functools.wraps(start_thread)
    def start(thread: threading.Thread) -> None:
        task = current_task.get()
        if task is not None and thread.ident is None and not thread.name.startswith("repld-"):
            _inherit(thread, task)
        start_thread(thread)

    @functools.wraps(submit_to_pool)
    def submit(pool: ThreadPoolExecutor, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        task = current_task.get()
        if task is None or control.forked or type(pool).__name__ == "InterpreterPoolExecutor":
            return submit_to_pool(pool, function, *args, **kwargs)
        # The pool's threads outlive this task and serve others, so only the work item belongs to the task.
        token = current_task.set(None)
        try:
            work = functools.partial(function, *args, **kwargs)
            return submit_to_pool(pool, runner.help_task, task, task.run.cancels, work)
        finally:
            current_task.reset(token)

    def on_thread_error(failure: threading.ExceptHookArgs) -> None:
        task = current_task.get()
        if control.forked or failure.exc_type is SystemExit or (task is not None and task.in_foreground):
            threading.__excepthook__(failure)
        else:
            name = failure.thread.name if failure.thread else "?"
            asyncio_tasks.report(f"Thread {name} failed:", failure.exc_value, task)

    threading.Thread.start = start  # type: ignore[assignment, method-assign]
    ThreadPoolExecutor.submit = submit  # type: ignore[assignment, method-assign]
    threading.excepthook = on_thread_error
    time.sleep = _Sleep(control, interrupts)  # type: ignore[assignment]


def _inherit(thread: threading.Thread, task: Task) -> None:
    run = thread.run

    def run_for_task() -> None:
        del thread.run
        current_task.set(task)
        run()

    thread.run = run_for_task  # type: ignore[method-assign]
    if not task.done:
        task.run.threads[:] = [*filter(threading.Thread.is_alive, task.run.threads[-_REMEMBERED_THREADS:]), thread]
