"""Turns the way in which a task's code ended into its state and its last output."""

from __future__ import annotations

import io
import os
import sys
from contextlib import suppress
from threading import get_ident
from typing import NamedTuple

from repld_kernel.control.thread import Control
from repld_kernel.execution import hints, tracebacks
from repld_kernel.output.marks import Tag
from repld_kernel.output.redirects import Redirects
from repld_kernel.output.router import Output
from repld_kernel.protection import protected
from repld_kernel.protocol.views import TaskState
from repld_kernel.tasks.register import Tasks
from repld_kernel.tasks.task import Task


class Outcome(NamedTuple):
    state: TaskState
    error: str | None = None


@protected
class Outcomes:
    """Describing an error runs user code, so call these on the task's thread, without the lock."""

    def __init__(
        self, control: Control, tasks: Tasks, output: Output, redirects: Redirects, explain: tracebacks.Explain
    ) -> None:
        self._explain = explain
        self._control = control
        self._tasks = tasks
        self._output = output
        self._redirects = redirects
        self._main_thread = get_ident()

    def conclude(self, task: Task, error: BaseException | None) -> Outcome:
        self._redirects.end(task)
        if self._control.forked:
            _end_forked_child(error)
        return Outcome("done") if error is None else self.of_error(task, error)

    def of_error(self, task: Task, error: BaseException) -> Outcome:
        if isinstance(error, SystemExit) and error.code in (0, None) and not task.cancelling:
            self._output.write_line("[SystemExit ended this task; the kernel keeps running.]", task, Tag("note"))
            return Outcome("done")
        cancelled = task.cancelling or tracebacks.is_cancellation(error)
        if cancelled and (task.endless or self._tasks.stopping):
            return Outcome("cancelled")
        # An error in a cell that runs with `at=` must not replace the failure that it is inspecting.
        keep = not cancelled and not task.at and not isinstance(error, SystemExit)
        text, headline = self._explain(error, task.id, keep=keep)
        displaced = task.in_foreground and get_ident() != self._main_thread
        if hint := hints.hint_for(error, headline, displaced=displaced, on_loop=task.run.future is not None):
            text += f"Hint: {hint}\n"
        self._output.write_error(text, task)
        return Outcome("cancelled" if cancelled else "failed", headline)


def _end_forked_child(error: BaseException | None) -> None:
    """The child of `os.fork()` has reached the end of the cell, which for it is the end of the script."""
    status: object = 0 if error is None else tracebacks.describe(error).text.rstrip()
    if isinstance(error, SystemExit):
        status = 0 if error.code is None else error.code
    try:
        if not isinstance(status, int):
            print(status, file=sys.stderr)
        # Not every file of the process, since some may be the kernel's.
        for value in vars(sys.modules["__main__"]).values():
            if type(value) in (io.TextIOWrapper, io.BufferedWriter, io.BufferedRandom):
                with suppress(OSError, ValueError):
                    value.flush()
    finally:
        os._exit(status if isinstance(status, int) else 1)
