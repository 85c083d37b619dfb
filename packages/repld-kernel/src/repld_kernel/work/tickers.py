"""`@every`: functions that run on a period. Each is a task whose output is ambient."""

from __future__ import annotations

import asyncio
import functools
import inspect
import math
from collections.abc import Callable
from contextvars import copy_context
from typing import Any

from repld_kernel import clock, limits
from repld_kernel.control.events import Events
from repld_kernel.control.thread import Control
from repld_kernel.execution import tracebacks
from repld_kernel.execution.cancelling import Cancelling
from repld_kernel.execution.interrupts import Interrupts
from repld_kernel.execution.runner import Runner
from repld_kernel.output.router import Output
from repld_kernel.protection import await_user, call_user, protected
from repld_kernel.records.preview import shorten
from repld_kernel.tasks.register import Tasks
from repld_kernel.tasks.task import NOTHING, Task, current_task
from repld_kernel.work.display import Display


@protected
class EveryHandle:
    """A running ticker. A blocking function has a thread of its own; an async one runs on the loop."""

    def __init__(self, tickers: Tickers, task: Task, function: Callable[[], Any], label: str, seconds: float) -> None:
        self.label = label
        self.seconds = seconds
        self.task_id = task.id
        self.ticks = 0
        self.errors = 0
        self._tickers = tickers
        self._task = task
        self._function = function
        self._due = 0.0
        self._stopped = False
        self._last_error: str | None = None
        self._repeats = 0

    def __repr__(self) -> str:
        return (
            f"<EveryHandle {self.label!r} every {self.seconds:g} s, "
            f"{self.ticks} ticks, {self.errors} errors, task {self.task_id}>"
        )

    @property
    def active(self) -> bool:
        return not (self._stopped or self._task.cancelling or self._task.done)

    def cancel(self) -> None:
        """Stop ticking. A tick that cancels its own ticker still runs to its end."""
        self._stopped = True
        if current_task.get() is not self._task:
            self._tickers.cancel(self._task)

    def run_blocking(self, delay: float, interrupts: Interrupts, runner: Runner) -> None:
        self._due = clock.monotonic() + delay
        while self.active:
            interrupts.latch().wait(self._pause())
            try:
                self._succeeded(runner.call_and_await(self._function))
            except BaseException as error:
                self._failed(error)

    async def run_on_loop(self, delay: float) -> None:
        self._due = clock.monotonic() + delay
        while self.active:
            await asyncio.sleep(self._pause())
            try:
                self._succeeded(await await_user(call_user(self._function)))
            except BaseException as error:
                self._failed(error)

    def _pause(self) -> float:
        """Ticks keep to their period, but one that overruns is not made up for."""
        now = clock.monotonic()
        start = max(self._due, now)
        self._due = start + self.seconds
        return start - now

    def _succeeded(self, value: object) -> None:
        self.ticks += 1
        if self._repeats > 1:
            self._push(f"{self.label} recovered after failing {self._repeats:,} times in a row.")
        self._last_error, self._repeats = None, 0
        if value is not None and value is not self._task.run.undisplayed:
            self._push(f"{self.label}: {value if isinstance(value, str) else self._tickers.render(value)}")
        self._task.run.undisplayed = NOTHING

    def _failed(self, error: BaseException) -> None:
        if self._task.cancelling:
            raise error
        self.ticks += 1
        self.errors += 1
        text, headline = tracebacks.describe(error)
        # The same error from the same place, though its message may carry a time or an address.
        signature = text[: text.rfind(type(error).__name__)] + type(error).__name__
        self._repeats = self._repeats + 1 if signature == self._last_error else 1
        self._last_error = signature
        if self._repeats == 1:
            self._push(f"{self.label} failed, and keeps ticking:\n{text}", error="true")
        elif self._repeats >= 10 and math.log10(self._repeats).is_integer():
            self._push(f"{self.label} has failed {self._repeats:,} times in a row: {headline}", error="true")

    def _push(self, content: str, **meta: str) -> None:
        self._tickers.push(content, {"label": self._task.label, **meta})


@protected
class Tickers:
    def __init__(
        self,
        control: Control,
        tasks: Tasks,
        runner: Runner,
        cancelling: Cancelling,
        interrupts: Interrupts,
        display: Display,
        output: Output,
        events: Events,
    ) -> None:
        self._lock = control.lock
        self._tasks = tasks
        self._runner = runner
        self._cancelling = cancelling
        self._interrupts = interrupts
        self._display = display
        self._output = output
        self._events = events
        self._by_label: dict[str, EveryHandle] = {}

    def active(self) -> list[EveryHandle]:
        with self._lock:
            return [handle for handle in self._by_label.values() if handle.active]

    def start(self, function: Callable[[], Any], seconds: float, label: str | None, delay: float) -> EveryHandle:
        """Start a ticker, in place of any other with its label."""
        name = str(label or getattr(function, "__name__", None) or type(function).__name__)
        if name == "<lambda>":
            # Two different lambdas must not replace each other, but one that is run again must.
            code = function.__code__
            name = f"<lambda {hash((code.co_code, code.co_names, repr(code.co_consts))) & 0xFFFFFF:06x}>"
        with self._lock:
            task = self._tasks.open("every", name, None, endless=True)
            if name in self._by_label:
                self._by_label[name].cancel()
            handle = self._by_label[name] = EveryHandle(self, task, function, name, seconds)
            task.on_done.append(lambda: self._by_label.get(name) is handle and self._by_label.pop(name))
            if inspect.iscoroutinefunction(function):
                self._runner.start_async(task, lambda: handle.run_on_loop(delay), copy_context())
            else:
                body = functools.partial(handle.run_blocking, delay, self._interrupts, self._runner)
                self._runner.start_blocking(task, body, copy_context())
        return handle

    def cancel(self, task: Task) -> None:
        with self._lock:
            self._cancelling.cancel(task)

    def render(self, value: object) -> str:
        return self._display.render(value)

    def push(self, content: str, meta: dict[str, str]) -> None:
        if len(content) > limits.PUSH_CHARS:
            self._output.write_line(content)
            content = shorten(content, limits.PUSH_CHARS, f"see {self._output.ambient.path}")
        with self._lock:
            self._events.emit("every", content.rstrip(), meta)
