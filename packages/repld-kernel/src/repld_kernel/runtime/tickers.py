"""`@every`: functions that run on a period. Each is a task whose output is ambient."""

from __future__ import annotations

import asyncio
import inspect
import math
import time
from collections.abc import Callable
from contextvars import copy_context
from typing import TYPE_CHECKING, Any

from repld_kernel import limits
from repld_kernel.records.preview import shorten
from repld_kernel.runtime import tracebacks
from repld_kernel.runtime.deferred import call_and_await
from repld_kernel.runtime.frames import await_user, call_user
from repld_kernel.runtime.task import NOTHING, Task, current_task

if TYPE_CHECKING:
    from repld_kernel.runtime.kernel import Kernel


class EveryHandle:
    """A running ticker. A blocking function has a thread of its own; an async one runs on the loop."""

    def __init__(self, kernel: Kernel, task: Task, function: Callable[[], Any], label: str, seconds: float) -> None:
        self.label = label
        self.seconds = seconds
        self.task_id = task.id
        self.ticks = 0
        self.errors = 0
        self._kernel = kernel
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
        with self._kernel.lock:
            self._stopped = True
            if current_task.get() is not self._task:
                self._kernel.cancelling.cancel(self._task)

    def start(self, delay: float) -> None:
        self._due = time.monotonic() + delay
        if inspect.iscoroutinefunction(self._function):
            self._kernel.runner.start_async(self._task, self._tick_on_loop, copy_context())
        else:
            self._kernel.runner.start_blocking(self._task, self._tick_on_thread, copy_context())

    def _tick_on_thread(self) -> None:
        while self.active:
            self._kernel.interrupts.latch().wait(self._pause())
            try:
                self._succeeded(call_and_await(self._kernel, self._function))
            except BaseException as error:
                self._failed(error)

    async def _tick_on_loop(self) -> None:
        while self.active:
            await asyncio.sleep(self._pause())
            try:
                self._succeeded(await await_user(call_user(self._function)))
            except BaseException as error:
                self._failed(error)

    def _pause(self) -> float:
        """Ticks keep to their period, but one that overruns is not made up for."""
        now = time.monotonic()
        start = max(self._due, now)
        self._due = start + self.seconds
        return start - now

    def _succeeded(self, value: object) -> None:
        self.ticks += 1
        if self._repeats > 1:
            self._push(f"{self.label} recovered after failing {self._repeats:,} times in a row.")
        self._last_error, self._repeats = None, 0
        if value is not None and value is not self._task.undisplayed:
            self._push(f"{self.label}: {value if isinstance(value, str) else self._kernel.display.render(value)}")
        self._task.undisplayed = NOTHING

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
        if len(content) > limits.PUSH_CHARS:
            self._kernel.output.write_line(content)
            content = shorten(content, limits.PUSH_CHARS, f"see {self._kernel.output.ambient.path}")
        with self._kernel.lock:
            self._kernel.events.emit(content.rstrip(), {"kind": "every", "label": self._task.label, **meta})


class Tickers:
    def __init__(self, kernel: Kernel) -> None:
        self._kernel = kernel
        self._by_label: dict[str, EveryHandle] = {}

    def active(self) -> list[EveryHandle]:
        with self._kernel.lock:
            return [handle for handle in self._by_label.values() if handle.active]

    def start(self, function: Callable[[], Any], seconds: float, label: str | None, delay: float) -> EveryHandle:
        """Start a ticker, in place of any other with its label."""
        name = str(label or getattr(function, "__name__", None) or type(function).__name__)
        if name == "<lambda>":
            # Two different lambdas must not replace each other, but one that is run again must.
            code = function.__code__
            name = f"<lambda {hash((code.co_code, code.co_names, repr(code.co_consts))) & 0xFFFFFF:06x}>"
        with self._kernel.lock:
            task = self._kernel.tasks.open("every", name, None)
            task.announces = False
            if name in self._by_label:
                self._by_label[name].cancel()
            handle = self._by_label[name] = EveryHandle(self._kernel, task, function, name, seconds)
            task.on_done.append(lambda: self._by_label.get(name) is handle and self._by_label.pop(name))
            handle.start(delay)
        return handle
