"""One cell, from its arrival to its end."""

from __future__ import annotations

import threading
from collections.abc import Iterable, Mapping
from types import FrameType
from typing import TYPE_CHECKING, Any

from repld_kernel.execution import frames
from repld_kernel.tasks.task import Task, current_task
from repld_kernel.work.cells.compiler import Compiled, Compiler

if TYPE_CHECKING:
    from repld_kernel.work.cells.ordering.footprint import Footprint
    from repld_kernel.work.cells.ordering.reading import Reading
    from repld_kernel.work.cells.scopes import Scope

_COMPILE_ERRORS = (SyntaxError, ValueError, RecursionError, MemoryError, OverflowError)


class Cell:
    """Compiling can warn, which is user code, so it is left to the first thread that needs it without the lock."""

    def __init__(
        self, task: Task, filename: str, compiler: Compiler, names: Mapping[str, Any], *, now: bool, scope: Scope | None
    ) -> None:
        self.task = task
        self.scope = scope
        self.now = now
        """It waits for no other cell."""
        self._source = task.code
        self._filename = filename
        self._compiler = compiler
        self._names = names
        self._compiling = threading.Lock()
        self._compiled: Compiled | Exception | None = None
        self._reading: Reading | None = None
        self._reached = (0, 0)

    def compiled(self) -> Compiled | Exception:
        with self._compiling:
            if self._compiled is None:
                token = current_task.set(self.task)  # the compiler's warnings are this cell's output
                try:
                    self._compiled = self._compiler.compile(self._source, self._filename)
                except _COMPILE_ERRORS as error:
                    self._compiled = error
                finally:
                    current_task.reset(token)
            return self._compiled

    def note_progress(self, stack: list[FrameType]) -> None:
        """The statements that it has got past no longer hold up other cells."""
        if isinstance(self._compiled, Compiled):
            for frame in stack:
                if any(frame.f_code is part for part in self._compiled.parts):
                    position = frames.position_at(frame.f_code, max(frame.f_lasti, 0))
                    self._reached = max(self._reached, (position.line, position.column))

    def footprint(self, coming: Iterable[Footprint] = ()) -> Footprint:
        """What the rest of it will use and change, also through the functions that `coming` cells will define."""
        if self._reading is None:
            from repld_kernel.work.cells.ordering.reading import Reading  # late: most cells overlap no other

            compiled = self.compiled()
            statements = compiled.statements if isinstance(compiled, Compiled) else []
            self._reading = Reading(statements, self.task.cell, self._names)
        return self._reading.footprint(self._reached, coming)

    def is_plain(self) -> bool:
        """Whether any thread will do. Code that cannot be read is not."""
        try:
            return self.footprint().plain
        except Exception:
            return False
