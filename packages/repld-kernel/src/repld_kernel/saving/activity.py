"""What the kernel has been doing, as far as that decides when to save it."""

from __future__ import annotations

import os
import sys

from repld_kernel import clock
from repld_kernel.protocol.views import FOREGROUND_KINDS
from repld_kernel.tasks.task import Task, current_task


class Activity:
    """`follow` writes it, with the kernel's lock. Any thread may read it."""

    def __init__(self) -> None:
        self.started = float("inf")
        """When its first task came. The process is older: a restart boots it while the kernel before it still saves."""
        self.first_path: list[str] = []
        self.first_environment: dict[str, str] = {}
        """`sys.path` and `os.environ` before any of the user's code ran."""
        self.origins: dict[str, float] = {}
        """The kernels whose state a restore has brought here, by name, each with the time of its save."""
        self._last_cell = 0
        self.last_change = clock.monotonic()
        """When a task last started or ended."""
        self.work_seconds = 0.0
        self.quiet_since = clock.monotonic()
        """When a cell or a tool last ended."""
        self.running: dict[Task, int | None] = {}
        """Each unfinished task, with the cell that it is or that started it."""
        self._in_foreground: set[Task] = set()

    @property
    def busy(self) -> bool:
        """A cell that is paused, or waits its turn, can stay so for hours."""
        return bool(self._in_foreground) and any(
            task.state != "paused" and not (task.state == "queued" and task.wait) for task in self._in_foreground.copy()
        )

    @property
    def cell(self) -> int:
        """The last cell that has run, or the one that asks."""
        task = current_task.get()
        return max(self._last_cell, (task.cell or 0) if task else 0)

    def follow(self, task: Task) -> None:
        self.last_change = clock.monotonic()
        if task.ended is None:
            if not self.first_path:
                self.started = clock.now()
                self.first_path, self.first_environment = list(sys.path), os.environ.copy()
            parent = current_task.get()
            self.running[task] = task.cell or (parent.cell or self.running.get(parent) if parent else None)
            if task.in_foreground:
                self._in_foreground.add(task)
            return
        self.running.pop(task, None)
        if not task.endless and task.kind != "init":
            self.work_seconds += task.ended - task.started
        if task.cell and task.state != "cancelled":
            self._last_cell = max(self._last_cell, task.cell)
        if task.kind in FOREGROUND_KINDS:
            # A cell that later ones have passed, such as a server's, counts as a job from now on.
            passed = {each for each in self._in_foreground if each.state == "running" and each.started < task.started}
            self._in_foreground -= {task, *passed}
            self.quiet_since = clock.monotonic()
