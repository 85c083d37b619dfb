"""Pauses a task at a breakpoint, says where, and takes the order to go on."""

from __future__ import annotations

import linecache
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from types import CodeType, FrameType
from typing import NamedTuple
from weakref import WeakKeyDictionary

from repld_kernel import clock
from repld_kernel.debugging.stepping import Step
from repld_kernel.execution import frames
from repld_kernel.failures import places, values
from repld_kernel.handle import Kernel
from repld_kernel.protection import call_user, protected
from repld_kernel.tasks.task import Task

# Shorter than a call's default timeout. Past it, the next stop comes as an event.
_FOLLOW_SECONDS = 1.5
_POLL_SECONDS = 0.002
_SOURCE_LINES = 2


@dataclass
class _Order:
    """What a paused task was last told."""

    into: bool | None
    """None to run on, and otherwise whether to step into a call."""
    is_followed: bool
    """The caller is waiting to be told of the next stop."""
    reports: list[str] = field(default_factory=list)


class _Stepping(NamedTuple):
    step: Step
    task: Task
    is_stand_in: bool


@protected
class Debugger:
    def __init__(self, kernel: Kernel) -> None:
        self._kernel = kernel
        self._pausing = kernel.pausing
        self._orders: dict[Task, _Order] = {}
        self._steps: dict[int, _Stepping] = {}
        """By thread."""
        self._lines: WeakKeyDictionary[CodeType, dict[str, list[str]]] = WeakKeyDictionary()
        """By file too, since code objects of two files can be equal."""

    def pause_at(self, frame: FrameType) -> None:
        task = self._pausing.task_here()
        if stepping := self._steps.pop(threading.get_ident(), None):  # a step has run into a breakpoint
            stepping.step.stop()
            if stepping.is_stand_in and task is None and not stepping.task.done:
                self._pause(stepping.task, frame, is_stand_in=True)
                return
        self._pause(task or self._pausing.open_stand_in(f"breakpoint in {frame.f_code.co_name}"), frame, task is None)

    def go_on(self, name: str | None, into: bool | None) -> str:
        """Returns what became of the task, or that it is still running."""
        task, on_this_thread = self._pausing.find(name)
        order = self._orders[task] = _Order(into, is_followed=not on_this_thread)
        self._pausing.release(task)
        if on_this_thread:
            return f"Task {task} goes on when this cell ends."
        deadline = clock.monotonic() + (0 if task.endless and into is None else _FOLLOW_SECONDS)
        try:
            while not order.reports and not task.done and clock.monotonic() < deadline:
                call_user(clock.sleep, _POLL_SECONDS)
        finally:
            with self._pausing.lock:
                order.is_followed = False
        if order.reports:
            return order.reports[0]
        if wait := task.wait:
            return f"Task {task} goes on after task {wait.behind}, which {wait.reason}."
        return f"Task {task} has ended ({task.state})." if task.done else f"Task {task} is running."

    def _pause(self, task: Task, frame: FrameType, is_stand_in: bool) -> None:
        place = places.Place(frame, frame.f_lineno or 1, frame.f_lasti)
        details = self._source(place)
        with suppress(Exception):
            details += values.of_locals(place)
        report = f"Paused at {str(place).removeprefix(self._kernel.project + '/')}\n{details}".rstrip()
        order = self._orders.pop(task, None)

        def announce() -> bool:
            if order is not None and order.is_followed:
                order.reports.append(report)
            return bool(order and order.reports)

        try:
            self._pausing.hold(task, frame, report, announce)
        except BaseException:
            self._finish(task, is_stand_in, "cancelled")
            raise
        order = self._orders.get(task)
        if order is None or order.into is None:
            self._finish(task, is_stand_in, "done")
            return

        def on_line(next_frame: FrameType) -> None:
            self._steps.pop(threading.get_ident(), None)
            self._pause(task, next_frame, is_stand_in)

        step = Step(task, frame, on_line, lambda: self._finish(task, is_stand_in, "done"), into=order.into)
        self._steps[threading.get_ident()] = _Stepping(step, task, is_stand_in)

    def _source(self, place: places.Place) -> str:
        """A call that is under way keeps the lines that it began with, whatever becomes of the file."""
        for frame in frames.stack(place.frame):
            if (name := frame.f_code.co_filename)[:1] != "<" and (frame is place.frame or frames.is_users(name)):
                self._lines.setdefault(frame.f_code, {}).setdefault(name, linecache.getlines(name))
        code = place.frame.f_code
        current = linecache.getlines(code.co_filename)
        lines = self._lines.get(code, {}).get(code.co_filename, current)
        span = slice(code.co_firstlineno - 1, max(line or 0 for *_, line in code.co_lines()))
        if lines[span] == current[span]:
            return place.source(current, _SOURCE_LINES) + "\n"
        return place.source(lines, _SOURCE_LINES) + "\nThe file has been edited, but this call runs these old lines.\n"

    def _finish(self, task: Task, is_stand_in: bool, state: str) -> None:
        if is_stand_in:
            self._pausing.close_stand_in(task, cancelled=state == "cancelled")
        self._orders = {each: order for each, order in self._orders.items() if not each.done}
        self._steps = {thread: each for thread, each in self._steps.items() if not each.task.done}
