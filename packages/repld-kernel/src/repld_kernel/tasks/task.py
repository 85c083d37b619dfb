"""A unit of work: a cell, the init file, a tool call, a deferred job or a ticker."""

from __future__ import annotations

from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import NamedTuple

from repld_kernel import clock
from repld_kernel.control.server import Peer
from repld_kernel.output.author import Redirected
from repld_kernel.output.spill import Spill
from repld_kernel.protocol.views import FOREGROUND_KINDS, Stopped, TaskKind, TaskState, TaskSummary
from repld_kernel.tasks.run import NOTHING as NOTHING
from repld_kernel.tasks.run import Run


class Wait(NamedTuple):
    """Why a task is queued."""

    behind: Task
    reason: str
    """Completes "waiting for task X, which …"."""


@dataclass(eq=False, slots=True)
class Task:
    """Guarded by the kernel's lock. Only `Tasks` assigns to its fields."""

    id: str
    kind: TaskKind
    label: str
    client: Peer | None
    spill: Spill
    """Its own output file."""
    sink: Spill
    """Where its output goes now: to `spill`, or with the ambient output if it has ended or is endless."""
    cell: int | None = None
    code: str = ""
    endless: bool = False
    """It runs until it is cancelled, as a ticker does, and so has no result to wait for or report."""
    state: TaskState = "queued"
    wait: Wait | None = None
    started: float = field(default_factory=clock.now)
    ended: float | None = None
    error: str | None = None
    stopped_at: Stopped | None = None
    """A cell's own thread sets this, before it ends."""
    announces: bool = True
    """Its completion becomes an event, since no reply will carry it."""
    received: bool = False
    """The agent that started it has confirmed that the reply got through."""
    on_done: list[Callable[[], object]] = field(default_factory=list)
    redirected: Redirected = field(default_factory=Redirected)
    on_pause: list[Callable[[], object]] = field(default_factory=list)
    """The calls that are waiting for its end, and are answered as well if it reaches a breakpoint."""
    last_pause: str = ""
    """The report of a breakpoint in its output, which the news of its end need not repeat."""
    at: str = ""
    """The frame that a cell runs in, if it is not `__main__`."""
    run: Run = field(default_factory=Run)

    @property
    def done(self) -> bool:
        return self.ended is not None

    @property
    def cancelling(self) -> bool:
        return self.run.cancels > 0

    @property
    def in_foreground(self) -> bool:
        """Someone asked for it and may be waiting, so the watchdog leaves it alone."""
        return self.ended is None and self.kind in FOREGROUND_KINDS

    def summary(self) -> TaskSummary:
        summary: TaskSummary = {
            "task_id": self.id,
            "kind": self.kind,
            "label": self.label,
            "state": self.state,
            "done": self.ended is not None,
            "cell": self.cell,
            "client": self.client.name if self.client else "kernel",
            "started": self.started,
            "seconds": round((self.ended or clock.now()) - self.started, 3),
            "spill_path": self.spill.path if self.spill.size else None,
            "size": self.spill.size,
            "dropped": self.spill.dropped,
            "marks": self.spill.marks(),
            "images": list(self.spill.pictures),
            "error": self.error,
        }
        if self.at:
            summary["at"] = self.at
        if self.stopped_at:
            summary["stopped_at"] = self.stopped_at
        return summary

    def __str__(self) -> str:
        return f"{self.id} ({self.label})"


current_task: ContextVar[Task | None] = ContextVar("repld_task", default=None)
