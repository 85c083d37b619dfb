"""`defer`: work that carries on after its cell, and reports when it ends."""

from __future__ import annotations

import inspect
from collections.abc import Awaitable, Callable
from contextvars import copy_context
from typing import TYPE_CHECKING, Any

from repld_kernel.errors import RepldError
from repld_kernel.runtime.frames import await_user, call_user
from repld_kernel.runtime.task import Task, current_task

if TYPE_CHECKING:
    from repld_kernel.runtime.kernel import Kernel


def defer(kernel: Kernel, work: Awaitable[Any] | Callable[[], Any], label: str | None) -> str:
    if inspect.iscoroutinefunction(work):
        work = work()
    if not inspect.isawaitable(work) and not callable(work):
        raise TypeError(
            f"defer needs an awaitable or a callable, not {type(work).__name__}. "
            "For a blocking function, write defer(lambda: f(x)) in place of defer(f(x))."
        )
    label = str(label or getattr(work, "__qualname__", None) or type(work).__name__)
    parent = current_task.get()
    with kernel.lock:
        try:
            task = kernel.tasks.open("defer", label, parent.client if parent else None)
        except RepldError:
            _discard(work)
            raise
        if inspect.isawaitable(work):
            task.on_done.append(lambda: _discard(work))
            kernel.runner.start_async(task, lambda: _await(kernel, task, work), copy_context())
        else:
            kernel.runner.start_blocking(task, lambda: _call(kernel, task, work), copy_context())
    return task.id


def call_and_await(kernel: Kernel, function: Callable[[], Any]) -> Any:
    """Call `function` on this thread; if it hands back an awaitable, as a lambda may, run that on the loop."""
    value = call_user(function)
    return kernel.runner.run_on_loop(value) if inspect.isawaitable(value) else value


async def _await(kernel: Kernel, task: Task, work: Awaitable[Any]) -> None:
    _present(kernel, task, await await_user(work))


def _call(kernel: Kernel, task: Task, work: Callable[[], Any]) -> None:
    _present(kernel, task, call_and_await(kernel, work))


def _present(kernel: Kernel, task: Task, value: object) -> None:
    """The value is bound under the task's id, since no cell is there to receive it."""
    if value is not None:
        kernel.namespace.remember(f"_{task.id}", value)
        if value is not task.undisplayed:
            kernel.display.result(task, kernel.display.render(value), f"_{task.id} =")


def _discard(work: object) -> None:
    """Close a coroutine that never started, so that Python does not warn of it."""
    if inspect.iscoroutine(work) and inspect.getcoroutinestate(work) == inspect.CORO_CREATED:
        work.close()
