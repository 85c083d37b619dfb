"""Where features join in the running of a cell or a tool."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field

from repld_kernel.tasks.task import Task


@dataclass(frozen=True)
class Hooks:
    """Each runs on the task's own thread, without the lock, and can be cancelled. One that raises fails the task."""

    before_code: list[Callable[[Task], object]] = field(default_factory=list)
    """Just before a cell or a tool."""
    after_cell: list[Callable[[Task, bool], object]] = field(default_factory=list)
    """Just after a cell, with whether it succeeded. A trailing `;` skips them."""
