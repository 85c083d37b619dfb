"""Carries context variables, decimal's among them, from cell to cell."""

from __future__ import annotations

from contextvars import Context, ContextVar
from typing import Any

from repld_kernel.protection import protected
from repld_kernel.tasks.task import NOTHING, current_task


@protected
class SharedContext:
    """Needs the kernel's lock.

    Cells on the main thread use the one context, as long as they do not overlap, so a token can be reset
    in a later cell. Any other starts from what the finished cells have left, and so never sees a value
    that a running one has set for the length of a `with` block.
    """

    def __init__(self) -> None:
        self._shared = Context()
        self._in_use = False
        self._finished = Context()
        self._unapplied: dict[ContextVar[Any], Any] = {}
        """What other cells have set, for the shared context to take when it is next free."""
        self._at_start: dict[int, Context] = {}

    def borrow(self, *, on_main: bool) -> Context:
        if on_main and not self._in_use:
            context, self._in_use = self._shared, True
            while self._unapplied:
                context.run(ContextVar.set, *self._unapplied.popitem())
        else:
            context = self._finished.copy()
        self._at_start[id(context)] = context.copy()
        return context

    def overlaid(self, values: Context) -> Context:
        """For a cell in another task's frame. What it sets is not passed on."""
        context = self._finished.copy()
        for variable, value in values.items():
            context.run(variable.set, value)
        return context

    def give_back(self, context: Context) -> None:
        if (before := self._at_start.pop(id(context), None)) is None:
            return
        for variable, value in context.items():
            if variable is not current_task and before.get(variable, NOTHING) is not value:
                self._unapplied.pop(variable, None)
                if context is not self._shared:
                    self._unapplied[variable] = value
        if context is self._shared:
            self._in_use, self._finished = False, context.copy()
        for variable, value in self._unapplied.items():
            self._finished.run(variable.set, value)
