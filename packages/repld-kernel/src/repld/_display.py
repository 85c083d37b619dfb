from __future__ import annotations

from typing import TypeVar

from repld_kernel.handle import Kernel
from repld_kernel.tasks.task import current_task

T = TypeVar("T")


def no_display(value: T) -> T:
    """Return `value` itself. As a cell's result it is bound to `_` and `_N`, but not shown."""
    if (task := current_task.get()) and not task.done:
        task.run.undisplayed = value
    return value


def display(*values: object) -> None:
    """Show each value now: as a picture if it has one, else as its repr."""
    for value in values:
        if Kernel.active is None:
            print(repr(value))
        else:
            Kernel.active.display.show(value)
