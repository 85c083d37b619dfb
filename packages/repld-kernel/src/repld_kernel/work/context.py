"""Carries context variables, decimal's among them, from cell to cell."""

from __future__ import annotations

from contextlib import suppress
from contextvars import Context, ContextVar
from threading import get_ident
from typing import Any

from repld_kernel import clock
from repld_kernel.protection import protected
from repld_kernel.tasks.task import NOTHING, current_task


@protected
class SharedContext:
    """Carries context variables, decimal's among them, from cell to cell. Needs the kernel's lock.

    A context can be entered by one thread at a time. So a cell that overlaps another gets a copy,
    and what it changes there is applied to later cells.
    """

    def __init__(self) -> None:
        self._context = Context()
        self._in_use = False
        self._leaver = 0
        self._changes: dict[ContextVar[Any], Any] = {}
        self._originals: dict[int, Context] = {}

    def borrow(self) -> Context:
        shared = not self._in_use and self._wait_until_left()
        context = self._context if shared else self._context.copy()
        for variable, value in self._changes.items():
            context.run(variable.set, value)
        if shared:
            self._in_use = True
            self._changes.clear()
        else:
            self._originals[id(context)] = context.copy()
        return context

    def give_back(self, context: Context) -> None:
        if context is self._context:
            self._in_use, self._leaver = False, get_ident()
            return
        original = self._originals.pop(id(context))
        for variable, value in context.items():
            if variable is not current_task and original.get(variable, NOTHING) is not value:
                self._changes[variable] = value

    def _wait_until_left(self) -> bool:
        """An awaiting cell reports its end from inside the context, a moment before it leaves."""
        for _ in range(200):
            with suppress(RuntimeError):
                return self._context.run(lambda: True)
            if self._leaver == get_ident():
                break
            clock.sleep(0.0005)
        return False
