"""Keeps track of every asyncio task on the user's loop, and reports the failures that nobody catches."""

from __future__ import annotations

import asyncio
import weakref
from contextlib import suppress
from contextvars import Context
from threading import get_ident
from typing import Any

from repld_kernel import limits
from repld_kernel.control.events import Events
from repld_kernel.control.thread import Control
from repld_kernel.execution import tracebacks
from repld_kernel.execution.alarmable import Alarmable
from repld_kernel.execution.loop import KernelLoop
from repld_kernel.internals.event_loop import failure_is_unread, peek_failure
from repld_kernel.output.marks import Tag
from repld_kernel.output.router import Output
from repld_kernel.protection import protected
from repld_kernel.records.preview import one_line, shorten
from repld_kernel.tasks.task import Task, current_task

_UNCLAIMED_SECONDS = 0.2


@protected
class AsyncioTasks:
    def __init__(
        self, loop: KernelLoop, control: Control, output: Output, events: Events, explain: tracebacks.Explain
    ) -> None:
        self._explain = explain
        self._loop = loop
        self._output = output
        self._events = events
        self._lock = control.lock
        # Also the strong reference that asyncio does not keep.
        self._owners: dict[asyncio.Task[Any], Task | None] = {}
        self._families: dict[asyncio.Task[Any] | None, object] = {}
        self._detached = Context()

    def install(self) -> None:
        self._loop.on_task = lambda future: self.adopt(future, current_task.get())
        self._loop.set_exception_handler(self._on_loop_error)

    def running(self) -> tuple[asyncio.Task[Any] | None, Task | None]:
        """The asyncio task that is running on the loop now, and the task that started it."""
        future = self._loop.running_task()
        return future, self._owners.get(future) if future else None

    def started_by(self, task: Task) -> list[str]:
        return [_name(future) for future in self.owned_by(task)]

    def owned_by(self, task: Task) -> list[asyncio.Task[Any]]:
        return [future for future, owner in self._owners.copy().items() if owner is task and not future.done()]

    def awaiting_cells(self) -> list[Task]:
        """Those on the main thread, oldest first."""
        owned = self._owners.copy().items()
        cells = [owner for future, owner in owned if owner and isinstance(future.get_coro(), Alarmable)]
        return [cell for cell in cells if cell.in_foreground and cell.run.paused_at is None]

    def owner_of(self, future: asyncio.Task[Any]) -> Task | None:
        return self._owners.get(future)

    def family_of(self, future: asyncio.Task[Any] | None) -> object:
        """The same for a task and those that it has started. Each of a server's handlers has its own."""
        return self._families.get(future)

    def unfinished(self) -> list[asyncio.Task[Any]]:
        return [future for future in self._owners.copy() if not future.done()]

    def adopt(self, future: asyncio.Task[Any], owner: Task | None) -> None:
        parent = self._loop.running_task() if get_ident() == self._loop.driver else None
        self._owners[future] = owner
        self._families[future] = self._families.get(parent) or object()
        future.add_done_callback(self._on_done, context=self._detached)

    def report(self, what: str, error: BaseException | None, owner: Task | None) -> None:
        """Emit `bg_task_error`. Call it without the lock, since describing an error runs user code."""
        if isinstance(error, tracebacks.Cancelled):
            return
        details = self._explain(error, owner.id if owner else None).text if error else ""
        self._output.write_line(f"{what}\n{details}", owner, Tag("note"))
        meta = {"task_id": owner.id} if owner else {}
        with self._lock:
            where = self._output.spill_of(owner).path
            self._events.emit("bg_task_error", shorten(f"{what}\n{details}", limits.PUSH_CHARS, f"see {where}"), meta)

    def _on_done(self, future: asyncio.Task[Any]) -> None:
        owner = self._owners.pop(future, None)
        self._families.pop(future, None)
        if failure_is_unread(future):
            self._check_later(weakref.ref(future), owner)

    def _check_later(self, reference: weakref.ref[asyncio.Task[Any]], owner: Task | None) -> None:
        self._loop.call_later(_UNCLAIMED_SECONDS, self._check, reference, owner)

    def _check(self, reference: weakref.ref[asyncio.Task[Any]], owner: Task | None) -> None:
        """asyncio reports a failure only when the task is collected, and a variable can put that off forever."""
        future = reference()
        if future is None or not failure_is_unread(future):
            return
        if owner is not None and not owner.done and not owner.endless:
            self._check_later(reference, owner)  # its owner may yet await it
        else:
            self.report(f"Background task {_name(future)} failed:", future.exception(), owner)

    def _on_loop_error(self, loop: asyncio.AbstractEventLoop, context: dict[str, Any]) -> None:
        future, error = context.get("future"), context.get("exception")
        if isinstance(future, asyncio.Task):
            self.report(f"Background task {_name(future)} failed:", error, None)
        elif not isinstance(error, asyncio.CancelledError):
            self.report(one_line(str(context.get("message")), 300), error, None)

    def on_escape(self, error: BaseException) -> None:
        """SystemExit and KeyboardInterrupt leave the loop. A task that raised one is reported as it ends."""
        if not any(future.done() and peek_failure(future) is error for future in list(self._owners)):
            with suppress(Exception):  # or the thread that serves the loop would end
                self.report("A callback or signal handler failed:", error, None)


def _name(future: asyncio.Task[Any]) -> str:
    return f"{future.get_name()} ({getattr(future.get_coro(), '__qualname__', 'a coroutine')})"
