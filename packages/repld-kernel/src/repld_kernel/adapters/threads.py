"""Makes threads part of the task that uses them: their output is its output, and its cancel reaches them."""

from __future__ import annotations

import functools
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any

from repld_kernel.adapters import replaced
from repld_kernel.runtime.kernel import Kernel
from repld_kernel.runtime.task import Task, current_task

_REMEMBERED_THREADS = 50


class _Sleep:
    """`time.sleep` that a cancel can break off the main thread too. An object, so that it never binds."""

    def __init__(self, kernel: Kernel) -> None:
        self._kernel = kernel
        self._sleep = time.sleep
        functools.update_wrapper(self, time.sleep)

    def __call__(self, seconds: float, /) -> None:
        kernel = self._kernel
        takes_signals = threading.get_ident() == kernel.scheduler.main_thread
        if takes_signals or kernel.forked or not isinstance(seconds, int | float) or not seconds > 0.05:
            self._sleep(seconds)
        else:
            kernel.interrupts.latch().wait(seconds)

    def __reduce__(self) -> str:
        return "sleep"


@contextmanager
def installed(kernel: Kernel) -> Iterator[None]:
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
        if task is None or kernel.forked or type(pool).__name__ == "InterpreterPoolExecutor":
            return submit_to_pool(pool, function, *args, **kwargs)
        # The pool's threads outlive this task and serve others, so only the work item is its.
        token = current_task.set(None)
        try:
            work = functools.partial(function, *args, **kwargs)
            return submit_to_pool(pool, kernel.runner.help_task, task, task.cancels, work)
        finally:
            current_task.reset(token)

    def on_thread_error(failure: threading.ExceptHookArgs) -> None:
        task = current_task.get()
        if kernel.forked or failure.exc_type is SystemExit or (task is not None and task.in_foreground):
            threading.__excepthook__(failure)
        else:
            name = failure.thread.name if failure.thread else "?"
            kernel.background.report(f"Thread {name} failed:", failure.exc_value, task)

    with (
        replaced(threading.Thread, "start", start),
        replaced(ThreadPoolExecutor, "submit", submit),
        replaced(threading, "excepthook", on_thread_error),
        replaced(time, "sleep", _Sleep(kernel)),
    ):
        yield


def _inherit(thread: threading.Thread, task: Task) -> None:
    run = thread.run

    def run_for_task() -> None:
        del thread.run
        current_task.set(task)
        run()

    thread.run = run_for_task  # type: ignore[method-assign]
    if not task.done:
        task.threads[:] = [*filter(threading.Thread.is_alive, task.threads[-_REMEMBERED_THREADS:]), thread]
