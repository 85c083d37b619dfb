"""One running `@every` function."""

from __future__ import annotations

import asyncio
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from repld_kernel import clock
from repld_kernel.execution import tracebacks
from repld_kernel.protection import await_user, call_user, protected
from repld_kernel.tasks.task import NOTHING, Task, current_task

# A ticker that replaces another lets that one's tick end first, unless it is stuck.
_PREDECESSOR_SECONDS = 5.0
_POLL_SECONDS = 0.01


@dataclass(frozen=True)
class TickerServices:
    """What a ticker needs of the kernel."""

    sleep: Callable[[float], None]
    call_and_await: Callable[[Callable[[], Any]], Any]
    cancel: Callable[[Task], None]
    render: Callable[[object], str]
    push: Callable[[str, dict[str, str]], None]
    explain: tracebacks.Explain
    lock: Any


@protected
class EveryHandle:
    """A running ticker. A blocking function has a thread of its own; an async one runs on the loop."""

    def __init__(self, services: TickerServices, task: Task, function: Callable[[], Any], label: str, seconds: float):
        self.label = label
        self.seconds = seconds
        self.task_id = task.id
        self.ticks = 0
        self.errors = 0
        self._services = services
        self._task = task
        self._function = function
        self._due = 0.0
        self._stopped = self._in_tick = False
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
            self._services.cancel(self._task)

    def retire(self) -> None:
        """Stop ticking, once a tick that is under way has ended."""
        with self._services.lock:
            self._stopped = True
            if not self._in_tick:
                self._services.cancel(self._task)

    def run_blocking(self, delay: float, replaced: list[EveryHandle]) -> None:
        self._due = clock.monotonic() + delay
        while self._awaits_the_end_of(replaced):
            self._services.sleep(_POLL_SECONDS)
        while self.active:
            self._services.sleep(self._pause())
            if self._begin_tick():
                try:
                    self._succeeded(self._services.call_and_await(self._function))
                except BaseException as error:
                    self._failed(error)
                self._end_tick()

    async def run_on_loop(self, delay: float, replaced: list[EveryHandle]) -> None:
        self._due = clock.monotonic() + delay
        while self._awaits_the_end_of(replaced):
            await asyncio.sleep(_POLL_SECONDS)
        while self.active:
            await asyncio.sleep(self._pause())
            if self._begin_tick():
                try:
                    self._succeeded(await await_user(call_user(self._function)))
                except BaseException as error:
                    self._failed(error)
                self._end_tick()

    def _awaits_the_end_of(self, replaced: list[EveryHandle]) -> bool:
        patient = clock.monotonic() < self._due + _PREDECESSOR_SECONDS
        replaced[:] = [each for each in replaced if patient and each._in_tick and not each._task.done]
        return bool(replaced)

    def _pause(self) -> float:
        """Ticks keep to their period, but one that overruns is not made up for."""
        now = clock.monotonic()
        start = max(self._due, now)
        self._due = start + self.seconds
        return start - now

    def _begin_tick(self) -> bool:
        with self._services.lock:
            self._in_tick = self.active
            return self._in_tick

    def _end_tick(self) -> None:
        """What a finished tick has started is meant to go on, whatever becomes of the ticker."""
        with self._services.lock:
            self._in_tick = False
            self._task.run.let_go()

    def _succeeded(self, value: object) -> None:
        self.ticks += 1
        if self._repeats > 1:
            self._push(f"{self.label} recovered after failing {self._repeats:,} times in a row.")
        self._last_error, self._repeats = None, 0
        if value is not None and value is not self._task.run.undisplayed:
            self._push(f"{self.label}: {value if isinstance(value, str) else self._services.render(value)}")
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
            text = self._services.explain(error, self.task_id).text
            self._push(f"{self.label} failed, and keeps ticking:\n{text}", error="true")
        elif self._repeats >= 10 and math.log10(self._repeats).is_integer():
            self._push(f"{self.label} has failed {self._repeats:,} times in a row: {headline}", error="true")

    def _push(self, content: str, **meta: str) -> None:
        self._services.push(content, {"label": self._task.label, **meta})
