"""Runs paused code as far as its next line."""

from __future__ import annotations

import dis
import sys
from collections.abc import Callable
from types import FrameType
from typing import Any

from repld_kernel.execution import frames
from repld_kernel.protection import protected
from repld_kernel.tasks.task import Task, current_task

_SUSPENDING = (dis.opmap["YIELD_VALUE"], dis.opmap["RESUME"])


@protected
class Step:
    """Traces the frame and its callers, and with `into` the user's functions that they call.

    Create it on the paused thread. `on_line` is given the frame that gets to a new line first, and `on_end` is
    called if the outermost one returns before that.
    """

    def __init__(
        self,
        task: Task,
        frame: FrameType,
        on_line: Callable[[FrameType], None],
        on_end: Callable[[], None],
        *,
        into: bool,
    ) -> None:
        self._task = task
        self._on_line = on_line
        self._on_end = on_end
        self._into = into
        self._earlier_tracer = sys.gettrace()
        self._traced = [frame]
        for caller in frames.stack(frame.f_back):
            if frames.is_ours(caller.f_code.co_filename) and caller.f_code.co_name in ("call_user", "await_user"):
                break  # whatever lies beyond belongs to another task, or to the kernel
            if frames.is_users(caller.f_code.co_filename):
                self._traced.append(caller)
        self._outermost = self._traced[-1]
        for each in self._traced:
            each.f_trace = self._on_event
        sys.settrace(self._on_call)

    def stop(self) -> None:
        for frame in self._traced:
            frame.f_trace = None
        self._traced = []
        if sys.gettrace() == self._on_call:
            sys.settrace(self._earlier_tracer)

    def _on_call(self, frame: FrameType, event: str, argument: Any) -> Any:
        if self._task.done:
            self.stop()
        elif frame in self._traced:  # a coroutine resumes after an `await`
            return self._on_event
        elif frames.is_users(frame.f_code.co_filename) and (self._is_rest_of_cell(frame) or self._leads_into(frame)):
            self._traced.append(frame)
            return self._on_event
        return None

    def _is_rest_of_cell(self, frame: FrameType) -> bool:
        """A cell's last expression is compiled apart from its statements."""
        is_top_level = frame.f_code.co_name == "<module>" and current_task.get() is self._task
        return is_top_level and frame.f_code.co_filename == self._outermost.f_code.co_filename

    def _leads_into(self, frame: FrameType) -> bool:
        return self._into and any(caller in self._traced for caller in frames.stack(frame.f_back))

    def _on_event(self, frame: FrameType, event: str, argument: Any) -> Any:
        if event == "line":
            self.stop()
            self._on_line(frame)
            return frame.f_trace  # the next step's, if there is one
        if event == "return" and frame is self._outermost and frame.f_code.co_code[frame.f_lasti] not in _SUSPENDING:
            if frame.f_code.co_name != "<module>":
                self.stop()
            self._on_end()
        return frame.f_trace
