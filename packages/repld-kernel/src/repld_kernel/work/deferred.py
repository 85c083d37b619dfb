"""`defer`: work that carries on after its cell, and reports when it ends."""

from __future__ import annotations

import inspect
from collections.abc import Awaitable, Callable
from contextvars import copy_context
from typing import Any

from repld_kernel.control.thread import Control
from repld_kernel.errors import RepldError
from repld_kernel.execution.runner import Runner
from repld_kernel.protection import await_user, protected
from repld_kernel.tasks.register import Tasks
from repld_kernel.tasks.task import Task, current_task
from repld_kernel.work.display import Display
from repld_kernel.work.namespace import Namespace


@protected
class Deferred:
    def __init__(self, control: Control, tasks: Tasks, runner: Runner, namespace: Namespace, display: Display) -> None:
        self._lock = control.lock
        self._tasks = tasks
        self._runner = runner
        self._namespace = namespace
        self._display = display

    def start(self, work: Awaitable[Any] | Callable[[], Any], label: str | None) -> str:
        if inspect.iscoroutinefunction(work):
            work = work()
        if not inspect.isawaitable(work) and not callable(work):
            raise TypeError(
                f"defer needs an awaitable or a callable, not {type(work).__name__}. "
                "For a blocking function, write defer(lambda: f(x)) in place of defer(f(x))."
            )
        label = str(label or getattr(work, "__qualname__", None) or type(work).__name__)
        parent = current_task.get()
        with self._lock:
            try:
                task = self._tasks.open("defer", label, parent.client if parent else None)
            except RepldError:
                _discard(work)
                raise
            if inspect.isawaitable(work):
                task.on_done.append(lambda: _discard(work))
                self._runner.start_on_loop(task, lambda: self._await(task, work), copy_context())
            else:
                self._runner.start_on_thread(task, lambda: self._call(task, work), copy_context())
        return task.id

    async def _await(self, task: Task, work: Awaitable[Any]) -> None:
        self._present(task, await await_user(work))

    def _call(self, task: Task, work: Callable[[], Any]) -> None:
        self._present(task, self._runner.call_and_await(work))

    def _present(self, task: Task, value: object) -> None:
        """The value is bound under the task's id, since no cell is there to receive it."""
        if value is not None:
            self._namespace.results.remember(f"_{task.id}", value)
            if value is not task.run.undisplayed:
                self._display.result(task, self._display.render(value), f"_{task.id} =")


def _discard(work: object) -> None:
    """Close a coroutine that never started, so that Python does not warn of it."""
    if inspect.iscoroutine(work) and inspect.getcoroutinestate(work) == inspect.CORO_CREATED:
        work.close()
