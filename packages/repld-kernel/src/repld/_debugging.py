from __future__ import annotations

from repld._kernel import running_kernel
from repld_kernel.debugging import Debugging


def resume(task: str | None = None) -> None:
    """Let a task that is at a breakpoint run on; by default the one that paused last. It prints the next stop."""
    _go_on("resume", task, None)


def step(task: str | None = None, into: bool = False) -> None:
    """Run a paused task to its next line, or with `into` to the first line of a function of yours that it calls."""
    _go_on("step", task, bool(into))


def _go_on(feature: str, task: str | None, into: bool | None) -> None:
    if task is not None and not isinstance(task, str):
        raise TypeError(f"repld.{feature} takes a task's id or label, not {type(task).__name__}.")
    running_kernel(feature).display.note(Debugging.active.debugger().go_on(task, into))
