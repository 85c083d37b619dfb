"""Makes threads part of the task that uses them: their output is its output, and its cancel reaches them."""

from __future__ import annotations

import functools
import threading
import time

from repld_kernel.adapters import thread_pools, work_queues
from repld_kernel.control.thread import Control
from repld_kernel.execution.asyncio_tasks import AsyncioTasks
from repld_kernel.execution.interrupts import Interrupts
from repld_kernel.execution.runner import Runner
from repld_kernel.importing.patching import replace
from repld_kernel.tasks.task import Task, current_task

_REMEMBERED_THREADS = 50
# A cancel can wait for a shorter sleep to end.
_LONG_SLEEP_SECONDS = 0.05


def install(control: Control, runner: Runner, interrupts: Interrupts, asyncio_tasks: AsyncioTasks) -> None:
    start_thread, all_threads, plain_sleep = threading.Thread.start, threading.enumerate, time.sleep
    main_thread = threading.get_ident()

    @functools.wraps(start_thread)
    def start(thread: threading.Thread) -> None:
        task = current_task.get()
        if task is not None and thread.ident is None and not _is_ours(thread):
            _inherit(thread, task)
        start_thread(thread)

    def users_threads() -> list[threading.Thread]:
        """A script may wait for every other thread to end, which the kernel's never do."""
        return [each for each in all_threads() if not _is_ours(each) or each.ident == threading.get_ident()]

    def sleep(seconds: float, /) -> None:
        """Only the main thread takes signals, so elsewhere a cancel needs a wait that it can break."""
        is_long = isinstance(seconds, int | float) and seconds > _LONG_SLEEP_SECONDS
        if is_long and threading.get_ident() != main_thread and not control.forked:
            interrupts.latch().wait(seconds)
        else:
            plain_sleep(seconds)

    def on_thread_error(failure: threading.ExceptHookArgs) -> None:
        task = current_task.get()
        if control.forked or failure.exc_type is SystemExit or (task is not None and task.in_foreground):
            threading.__excepthook__(failure)
        else:
            name = failure.thread.name if failure.thread else "?"
            asyncio_tasks.report(f"Thread {name} failed:", failure.exc_value, task)

    threading.Thread.start = start  # type: ignore[assignment, method-assign]
    threading.excepthook = on_thread_error
    replace(threading, "enumerate", users_threads)
    replace(threading, "active_count", lambda: len(users_threads()))
    replace(time, "sleep", sleep)
    thread_pools.install(control, runner)
    work_queues.install()


def _is_ours(thread: threading.Thread) -> bool:
    return thread.name.startswith("repld-")


def _inherit(thread: threading.Thread, task: Task) -> None:
    run, is_assigned = thread.run, "run" in vars(thread)

    def run_for_task() -> None:
        if is_assigned:
            thread.run = run  # type: ignore[method-assign]
        else:
            del thread.run
        current_task.set(task)
        run()

    thread.run = run_for_task  # type: ignore[method-assign]
    if not task.done:
        task.run.threads[:] = [*filter(threading.Thread.is_alive, task.run.threads[-_REMEMBERED_THREADS:]), thread]
