"""Ends the kernel as Python ends a script: `finally` blocks, exit handlers and finalizers run, on the main thread."""

from __future__ import annotations

import faulthandler
import gc
import io
import os
import signal
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from contextvars import Context
from types import FunctionType, ModuleType
from typing import Any

from repld_kernel import clock, limits
from repld_kernel.control.thread import Control, spawn
from repld_kernel.execution import frames, tracebacks
from repld_kernel.execution.asyncio_tasks import AsyncioTasks
from repld_kernel.execution.cancelling import Cancelling
from repld_kernel.execution.loop import Home, KernelLoop
from repld_kernel.execution.scheduler import Scheduler
from repld_kernel.failures.latest import Failures
from repld_kernel.internals import interpreter
from repld_kernel.output.redirects import Redirects
from repld_kernel.output.router import Output
from repld_kernel.paths import KernelPaths, open_private
from repld_kernel.protection import call_user, protected
from repld_kernel.records import files
from repld_kernel.tasks.register import Tasks
from repld_kernel.work.namespace import Namespace

_TASK_SECONDS = 1.0
_MAIN_THREAD_SECONDS = 0.5
_THREAD_SECONDS = 1.0
_POLL_SECONDS = 0.002
_PLAIN = (str, bytes, int, float, bool, type(None))
_WRITERS = (io.TextIOWrapper, io.BufferedWriter, io.BufferedRandom)


@protected
class Shutdown:
    """What fails or runs out of time is written to the stop marker, from which the report of the stop is made."""

    def __init__(
        self,
        paths: KernelPaths,
        control: Control,
        tasks: Tasks,
        output: Output,
        redirects: Redirects,
        loop: KernelLoop,
        scheduler: Scheduler,
        asyncio_tasks: AsyncioTasks,
        cancelling: Cancelling,
        namespace: Namespace,
        failures: Failures,
    ) -> None:
        self._paths = paths
        self._control = control
        self._tasks = tasks
        self._output = output
        self._redirects = redirects
        self._loop = loop
        self._scheduler = scheduler
        self._asyncio_tasks = asyncio_tasks
        self._cancelling = cancelling
        self._namespace = namespace
        self._failures = failures
        self.wants_main = False
        """The main thread is to stop serving, and call `finish`."""
        self._exiting = threading.Lock()
        """Taken by the thread that runs the exit handlers."""

    def begin(self) -> None:
        """Needs the lock. The process exits soon after."""
        if self._tasks.stopping:
            return
        self._tasks.stopping = True
        self._note("")  # the launcher then allows the time that a clean-up takes
        self._control.call_later(limits.EXIT_SECONDS, self._give_up)
        for task in list(self._tasks.running.values()):
            self._cancelling.cancel(task)
        for ask_to_exit in self._cancelling.exits:
            ask_to_exit()
        spawn(self._wind_down)

    def finish(self) -> None:
        """The main thread's last work. Python's own exit, which finalizes all modules, follows it."""
        if not self._exiting.acquire(blocking=False):
            threading.Event().wait()  # it came too late, and another thread is ending the process
        self._clean_up()
        if _unfinished_threads():  # Python's exit would wait for them
            self._exit_by_hand()
        self._redirects.uninstall()
        # From here on the control thread no longer runs, and there may be no launcher to keep a deadline.
        signal.signal(signal.SIGALRM, signal.SIG_DFL)
        signal.alarm(2 * limits.EXIT_SECONDS)
        faulthandler.disable()

    def _wind_down(self) -> None:
        _wait_until(lambda: not self._tasks.running and not self._cancelling.exits, _TASK_SECONDS)
        for future in self._asyncio_tasks.unfinished():
            self._loop.call_soon_threadsafe(_cancel_once, future)
        _wait_until(lambda: not self._asyncio_tasks.unfinished(), _TASK_SECONDS)
        closing = self._loop.start_task(self._loop.shutdown_asyncgens(), Home.MAIN, Context())
        _wait_until(lambda: closing.done() or bool(self._tasks.running), _TASK_SECONDS)
        with self._control.lock:
            for task in self._tasks.running.values():
                self._note(f"Task {task} did not stop in time, so its `finally` blocks may not have run.")
            self.wants_main = True
            self._scheduler.wake()
        _wait_until(self._exiting.locked, _MAIN_THREAD_SECONDS)
        if self._exiting.acquire(blocking=False):
            self._note("The main thread was still held, so exit handlers and finalizers ran on another.")
            try:
                self._clean_up()
            finally:
                self._exit_by_hand()

    def _exit_by_hand(self) -> None:
        try:
            modules = [vars(each) for each in reversed(list(sys.modules.values())) if type(each) is ModuleType]
            _finalize([each for each in modules if frames.is_users(each.get("__file__") or frames.STDLIB)])
            with self._control.lock:
                self._output.flush()
        finally:
            os._exit(0)

    def _clean_up(self) -> None:
        sys.unraisablehook = self._note_failure
        self._join_threads()
        with self._control.lock:  # in case a handler hangs
            self._control.call_later(limits.EXIT_SECONDS / 2, lambda: spawn(_flush_open_files))
        call_user(interpreter.run_exit_handlers)
        self._failures.forget()
        self._namespace.forget_results()
        _finalize([self._namespace.names])
        with self._control.lock:
            self._output.flush()

    def _join_threads(self) -> None:
        def end_pools() -> None:
            for handler in interpreter.thread_exit_handlers():
                handler()

        pools = threading.Thread(target=end_pools, name="repld-exit", daemon=True)
        pools.start()
        _wait_until(lambda: not pools.is_alive() and not _unfinished_threads(), _THREAD_SECONDS)
        for thread in _unfinished_threads():
            self._note(f"Thread {thread.name} was cut off{_place_of(thread.ident)}.")

    def _give_up(self) -> None:
        self._note(f"Clean-up ran out of time after {limits.EXIT_SECONDS} s{_place_of(self._loop.main_thread)}.")
        self._output.flush()
        os._exit(0)

    def _note_failure(self, unraisable: Any) -> None:
        try:
            source = "An exit handler" if "atexit" in (unraisable.err_msg or "") else "A finalizer"
            self._note(f"{source} failed: {tracebacks.describe(unraisable.exc_value).headline}")
        except Exception:
            pass  # late in Python's exit, the kernel's modules have been emptied

    def _note(self, problem: str) -> None:
        info = files.read_info(self._paths)
        if info is None or info["pid"] != os.getpid():
            return  # a newer kernel has the folder
        with suppress(OSError), open(self._paths.stop_marker, "ab", opener=open_private) as file:
            file.write(problem.encode(errors="replace") + b"\n")


def _unfinished_threads() -> list[threading.Thread]:
    return [each for each in threading.enumerate() if not each.daemon and each is not threading.main_thread()]


def _cancel_once(future: Any) -> None:
    if not future.cancelling():
        future.cancel()


def _wait_until(condition: Callable[[], object], seconds: float) -> None:
    deadline = clock.monotonic() + seconds
    while not condition() and clock.monotonic() < deadline:
        clock.sleep(_POLL_SECONDS)


def _place_of(thread: int | None) -> str:
    line = frames.describe(list(frames.stack(interpreter.frames_by_thread().get(thread or 0))))
    return f" at {line}" if line else ""


def _finalize(namespaces: list[dict[str, Any]]) -> None:
    """Variables go newest first. Classes and closures follow, since the finalizers of the rest may call them."""
    _drop(namespaces, kept=(ModuleType, FunctionType, type))
    gc.collect()
    if _drop(namespaces, kept=(ModuleType,)):
        gc.collect()
    _flush_open_files()  # those that a thread which is still running holds


def _drop(namespaces: list[dict[str, Any]], kept: tuple[type, ...]) -> int:
    """Delete the variables that may hold something with a finalizer. Returns their number."""
    count = 0
    for names in namespaces:
        doomed = [name for name, value in names.copy().items() if _may_hold(value, kept) and name[:2] != "__"]
        for name in reversed(doomed):
            names.pop(name, None)
        count += len(doomed)
    return count


def _may_hold(value: Any, kept: tuple[type, ...]) -> bool:
    kind = type(value)
    if kind in _PLAIN or issubclass(kind, kept):
        return False
    return kind is not FunctionType or bool(
        value.__closure__ or value.__defaults__ or value.__kwdefaults__ or vars(value)
    )


def _flush_open_files() -> None:
    for file in [each for each in gc.get_objects() if type(each) in _WRITERS]:
        with suppress(OSError, ValueError, RuntimeError):  # closed, in use, or its reader has gone
            file.flush()
