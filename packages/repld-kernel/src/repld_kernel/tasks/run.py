"""Where a task's code runs, what it has started, and how far a cancel has got. `execution` keeps it."""

from __future__ import annotations

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, field
from subprocess import Popen
from threading import Thread
from types import FrameType
from typing import Any, Protocol

NOTHING = object()
# The environment variable that holds `Run.brand`.
BRAND = "REPLD_TASK"


class PoolWork(Protocol):
    """What one task has given to one pool of worker processes."""

    def unfinished(self) -> int: ...

    def abandon(self) -> None:
        """Stop as much as can be stopped without harm to other tasks. It may block."""

    def unkillable(self) -> list[int]:
        """The workers whose death by a signal would wedge the pool."""


@dataclass(eq=False, slots=True)
class Run:
    thread: int | None = None
    """The thread that runs it, while it blocks one."""
    future: asyncio.Task[Any] | None = None
    """Its asyncio task, if it runs on the loop."""
    helpers: set[int] = field(default_factory=set)
    """Pool threads that are working for it."""
    undisplayed: object = NOTHING
    """The value last passed to `no_display`."""

    threads: list[Thread] = field(default_factory=list)
    children: list[Popen[Any]] = field(default_factory=list)
    workers: list[int] = field(default_factory=list)
    """The processes that it has forked, or started through multiprocessing."""
    brand: str = ""
    """Its children inherit this, which identifies a shell's `&` job after the shell has gone."""
    pools: dict[int, PoolWork] = field(default_factory=dict)
    servers: list[asyncio.Server] = field(default_factory=list)

    paused_at: FrameType | None = None
    end_pause: Callable[[], None] | None = None

    cancels: int = 0
    interrupt_pending: bool = False
    """A cancel has been asked for and not yet raised in it."""
    interrupted: bool = False
    """A cancel has been raised in it."""
    processes_at_cancel: list[int] = field(default_factory=list)

    def let_go(self) -> None:
        """What it has started so far is no longer ended by its cancel."""
        if not self.cancels:
            self.threads, self.children, self.workers, self.servers = [], [], [], []
            self.brand, self.pools = "", {}

    def end(self) -> None:
        self.thread = self.future = None
        self.interrupt_pending, self.undisplayed = False, NOTHING
        self.let_go()

    def has_work_in_pools(self) -> bool:
        return bool(self.helpers) or any(work.unfinished() for work in self.pools.values())
