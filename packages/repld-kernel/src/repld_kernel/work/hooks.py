"""Where features join in the running of a cell or a tool, and in saves."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from types import FunctionType

from repld_kernel.tasks.task import Task


@dataclass(frozen=True)
class Hooks:
    """Each runs on the task's own thread, without the lock, and can be cancelled. One that raises fails the task."""

    before_code: list[Callable[[Task], object]] = field(default_factory=list)
    """Just before a cell or a tool."""
    after_cell: list[Callable[[Task, bool], object]] = field(default_factory=list)
    """Just after a cell, with whether it succeeded. A trailing `;` skips them."""
    import_restored: list[Callable[[str, str, str], object]] = field(default_factory=list)
    """A restore has bound a variable as `from module import name` would. With the variable, the module and the name."""
    function_restored: list[Callable[[FunctionType], object]] = field(default_factory=list)
    """A restore has made a copy of a function, such as a closure, that cannot be imported by its name."""
    set_in_modules: list[Callable[[], list[str]]] = field(default_factory=list)
    """A save asks which of the modules' variables, by their full names, a fresh import would lose."""
    before_last_save: list[Callable[[float], str]] = field(default_factory=list)
    """The kernel is about to save and end. Outside any task, and within these seconds. It returns what is amiss."""
