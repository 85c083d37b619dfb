"""A unit of work: a cell, the init file, a tool call, a deferred job or a ticker."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass, field
from subprocess import Popen
from threading import Thread
from typing import Any

from repld_kernel.protocol.views import FOREGROUND_KINDS, TaskKind, TaskState, TaskSummary
from repld_kernel.runtime.server import Peer
from repld_kernel.runtime.spill import Spill

NOTHING = object()


@dataclass(eq=False, slots=True)
class Task:
    """Guarded by the kernel's lock."""

    id: str
    kind: TaskKind
    label: str
    client: Peer | None
    spill: Spill
    cell: int | None = None
    code: str = ""
    state: TaskState = "queued"
    started: float = field(default_factory=time.time)
    ended: float | None = None
    error: str | None = None
    result_at: int | None = None
    announces: bool = True
    """Its completion becomes an event, since no reply will carry it."""
    on_done: list[Callable[[], object]] = field(default_factory=list)
    undisplayed: object = NOTHING
    """The value last passed to `no_display`."""

    thread: int | None = None
    """The thread that runs it, while it blocks one."""
    future: asyncio.Task[Any] | None = None
    """Its asyncio task, if it runs on the loop."""
    helpers: set[int] = field(default_factory=set)
    """Pool threads that are working for it."""
    threads: list[Thread] = field(default_factory=list)
    children: list[Popen[Any]] = field(default_factory=list)
    servers: list[asyncio.Server] = field(default_factory=list)

    cancels: int = 0
    owes_interrupt: bool = False
    """A cancel has been asked for and not yet raised in it."""
    interrupted: bool = False
    """A cancel has been raised in it."""
    doomed_processes: list[int] = field(default_factory=list)

    @property
    def done(self) -> bool:
        return self.ended is not None

    @property
    def cancelling(self) -> bool:
        return self.cancels > 0

    @property
    def in_foreground(self) -> bool:
        """Someone asked for it and may be waiting, so the watchdog leaves it alone."""
        return self.ended is None and self.kind in FOREGROUND_KINDS

    def summary(self) -> TaskSummary:
        own_output = self.kind != "every"
        return {
            "task_id": self.id,
            "kind": self.kind,
            "label": self.label,
            "state": self.state,
            "done": self.ended is not None,
            "cell": self.cell,
            "client": self.client.name if self.client else "kernel",
            "started": self.started,
            "seconds": round((self.ended or time.time()) - self.started, 3),
            "spill_path": self.spill.path if own_output and self.spill.size else None,
            "size": self.spill.size if own_output else 0,
            "dropped": self.spill.dropped if own_output else 0,
            "result_at": self.result_at,
            "images": list(self.spill.pictures) if own_output else [],
            "error": self.error,
        }

    def __str__(self) -> str:
        return f"{self.id} ({self.label})"


current_task: ContextVar[Task | None] = ContextVar("repld_task", default=None)
