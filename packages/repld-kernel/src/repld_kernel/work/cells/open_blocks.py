"""Keeps a cell out of a library's `with` block, such as a transaction, that a waiting task has left open."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from threading import get_ident

from repld_kernel.control.thread import Control
from repld_kernel.execution.whereabouts import Whereabouts
from repld_kernel.protection import protected
from repld_kernel.tasks.register import Tasks
from repld_kernel.tasks.task import Task, Wait
from repld_kernel.work.cells.cell import Cell

_RETRY_SECONDS = 0.05


@protected
class OpenBlocks:
    """It looks as the cell is about to start, from the main thread, so no task there can move on meanwhile."""

    def __init__(self, control: Control, tasks: Tasks, whereabouts: Whereabouts) -> None:
        self._control = control
        self._tasks = tasks
        self._whereabouts = whereabouts
        self._held: list[Task] = []

    def hold_back(self, cell: Cell, try_again: Callable[[], object]) -> bool:
        """Whether the cell has to wait. If so, `try_again` is called soon, with the lock."""
        task = cell.task
        wait = self._obstacle(task)
        wait = None if wait is None or cell.is_plain() else wait
        with self._control.lock:
            if wait is None or task.done:
                self._held = [each for each in self._held if each is not task and not each.done]
                return False
            if task not in self._held:
                self._held.append(task)
            self._tasks.hold(task, behind=wait.behind, reason=wait.reason)
            self._control.call_later(_RETRY_SECONDS, try_again)
        return True

    def _obstacle(self, task: Task) -> Wait | None:
        with self._control.lock:
            first = next((each for each in self._held if not each.done), task)
            stacks = {
                each: self._whereabouts.stack(each)
                for each in self._tasks.running.values()
                if each.in_foreground and each.state != "queued" and each.run.thread in (None, get_ident())
            }
        for other, stack in stacks.items():
            with suppress(Exception):  # no descriptors, memory or stack left to read its source with
                from repld_kernel.work.cells.ordering import blocks  # late: most cells overlap no other

                if block := blocks.open_in(stack):
                    return Wait(other, f"is inside {block}")
        return None if first is task else Wait(first, "came first")
