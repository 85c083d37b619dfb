"""Notices when one callback keeps the event loop, says where, and stops it if it is background work."""

from __future__ import annotations

import math
import os

from repld_kernel import clock
from repld_kernel.control.events import Events
from repld_kernel.errors import RepldError
from repld_kernel.execution import frames
from repld_kernel.execution.asyncio_tasks import AsyncioTasks
from repld_kernel.execution.cancelling import Cancelling
from repld_kernel.execution.interrupts import Interrupts
from repld_kernel.execution.loop import KernelLoop
from repld_kernel.internals.interpreter import frames_by_thread


class Watchdog:
    """Runs on the control thread."""

    def __init__(
        self,
        loop: KernelLoop,
        events: Events,
        asyncio_tasks: AsyncioTasks,
        interrupts: Interrupts,
        cancelling: Cancelling,
    ) -> None:
        self._loop = loop
        self._events = events
        self._asyncio_tasks = asyncio_tasks
        self._interrupts = interrupts
        self._cancelling = cancelling
        self._warn_after = _seconds("REPLD_LOOP_BLOCK_THRESHOLD", 5)
        self._kill_after = _seconds("REPLD_LOOP_KILL_THRESHOLD", 30)
        self.period = max(min(1, self._warn_after / 4, self._kill_after / 4), 0.02)
        self._callback: object = None
        """When the callback that was running at the last look had begun."""
        self._looked = 0.0
        self._blocked = 0.0
        self._warned = self._killed = False

    def look(self) -> None:
        now = clock.monotonic()
        callback = self._loop.running and self._loop.running_since
        if not callback or callback != self._callback:
            self._callback, self._blocked = callback, 0.0
            self._warned = self._killed = False
        else:
            # If this thread was frozen too, by a C call that held the GIL, the loop is not to blame.
            self._blocked += min(now - self._looked, 2 * self.period)
        self._looked = now
        if self._blocked < min(self._warn_after, self._kill_after):
            return
        future, owner = self._asyncio_tasks.running()
        killable = owner is None or not owner.in_foreground
        if self._blocked >= self._warn_after and not self._warned:
            self._warned = True
            self._emit("loop_blocked", "is blocking the event loop", "Async tasks and tickers wait meanwhile.")
        if self._blocked >= self._kill_after and killable:
            first, self._killed = not self._killed, True
            if first:
                self._emit("loop_kill", "was cancelled for blocking the event loop", "Use a thread for such work.")
            if owner is None or future is not owner.run.future:
                self._interrupts.interrupt_loop()
            elif first:
                self._cancelling.cancel(owner)

    def _emit(self, kind: str, verb: str, advice: str) -> None:
        future, owner = self._asyncio_tasks.running()
        line = frames.describe(list(frames.stack(frames_by_thread().get(self._loop.driver or 0))))
        if owner is None:
            who, meta = "Background code", {}
        else:
            who = f"Task {owner}" if future is owner.run.future else f"An asyncio task started by {owner}"
            meta = {"task_id": owner.id, "label": owner.label}
        content = f"{who} {verb} ({self._loop.busy_for():.0f} s) at {line}\n{advice}"
        self._events.emit(kind, content, meta)


def _seconds(setting: str, default: float) -> float:
    """A threshold from the environment, where 0 means never."""
    text = os.environ.get(setting) or str(default)
    try:
        if float(text) >= 0:
            return float(text) or math.inf
    except ValueError:
        pass
    raise RepldError(f"{setting} must be a number of seconds, or 0 for never; it is {text!r}.")
