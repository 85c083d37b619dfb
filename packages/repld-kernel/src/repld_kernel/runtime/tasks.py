"""The register of tasks: each is opened once, and finished exactly once."""

from __future__ import annotations

import itertools
import os
import sys
import time
from typing import TYPE_CHECKING

from repld_kernel import limits
from repld_kernel.errors import RepldError
from repld_kernel.protocol.requests import new_task_id
from repld_kernel.protocol.views import AMBIENT, TaskKind, TaskState, TaskView
from repld_kernel.records import journal
from repld_kernel.records.preview import one_line
from repld_kernel.runtime import frames
from repld_kernel.runtime.server import Peer
from repld_kernel.runtime.spill import Spill
from repld_kernel.runtime.task import NOTHING, Task

if TYPE_CHECKING:
    from repld_kernel.runtime.kernel import Kernel

_LABEL_CHARS = 80
_VERBS = {"done": "finished", "failed": "failed", "cancelled": "was cancelled", "lost": "was lost"}


class Tasks:
    """Every method needs the kernel's lock."""

    def __init__(self, kernel: Kernel) -> None:
        self.running: dict[str, Task] = {}
        self.finished: dict[str, Task] = {}
        self._kernel = kernel
        self._pid = os.getpid()
        kernel.journal.on_rotate = self.record_running

    def open(
        self,
        kind: TaskKind,
        label: str,
        client: Peer | None,
        *,
        task_id: str | None = None,
        cell: int | None = None,
        code: str = "",
    ) -> Task:
        task_id = task_id or new_task_id()
        if not (task_id.isascii() and task_id.isalnum() and len(task_id) <= 32) or task_id == AMBIENT:
            raise RepldError("A task id is up to 32 letters and digits.")
        if task_id in self.running or task_id in self.finished:
            raise RepldError(f"Task {task_id} exists already, and is not run again.")
        # A cell is still let in, so that it can clear up.
        if len(self.running) >= limits.RUNNING_TASKS + (100 if kind == "cell" else 0):
            raise RepldError(f"{limits.RUNNING_TASKS:,} tasks are running, which is the limit. Cancel some.")
        output = self._kernel.output
        if kind == "every":
            spill: Spill = output.ambient
        else:
            spill = Spill(task_id, self._kernel.home.spill(self._pid, task_id), output.budget)
        task = Task(task_id, kind, one_line(label, _LABEL_CHARS), client, spill, cell, code)
        self.running[task_id] = task
        self._kernel.journal.append("start", task=task.summary(), code=code)
        return task

    def begin(self, task: Task) -> None:
        task.state = "running"
        if task.in_foreground:
            self._kernel.output.drain()  # what is already in the pipe is not this task's
            self._kernel.output.foreground.append(task)

    def finish(self, task: Task, state: TaskState) -> None:
        if task.done:
            return
        output = self._kernel.output
        if self._kernel.stopping and state == "cancelled":
            # The report of the stop names it, so it needs no event of its own.
            state, task.announces, task.error = "lost", False, "The kernel was stopped before this task finished."
            if task.kind != "every":
                task.result_at = output.write_line(task.error, task)
        output.release(task)
        if task in output.foreground:
            output.foreground.remove(task)
        task.state, task.ended = state, time.time()
        task.thread = task.future = None
        task.owes_interrupt = False
        task.undisplayed, task.code = NOTHING, ""
        if not task.cancelling:
            task.children.clear()
            task.threads.clear()
            task.servers.clear()
        self.finished[task.id] = self.running.pop(task.id)
        if len(self.finished) > limits.FINISHED_TASKS:
            del self.finished[next(iter(self.finished))]
        self._kernel.journal.append("end", task=task.summary())
        if task.announces:
            self.announce(task)
        callbacks, task.on_done = task.on_done, []
        for callback in callbacks:
            callback()
        # Housekeeping comes after the callbacks, which send the replies.
        if task.spill is not output.ambient:
            output.budget.retire(task.spill)
        self._kernel.journal.rotate_if_full()

    def announce(self, task: Task) -> None:
        text = task.spill.preview(task.error, limits.PUSH_CHARS).text
        content = f"Task {task} {_VERBS[task.state]} after {task.summary()['seconds']:.1f} s.\n{text}".rstrip()
        meta = {"kind": "task_done", "task_id": task.id, "label": task.label, "state": task.state}
        self._kernel.events.emit(content, meta, to=task.client, rank="essential")

    def record_running(self) -> None:
        """Repeat the unfinished tasks in a new journal segment, so that a crash report can name them."""
        for task in self.running.values():
            self._kernel.journal.append("start", task=task.summary(), code="", carried=True)

    def find(self, task_id: str) -> Task | None:
        return self.running.get(task_id) or self.finished.get(task_id)

    def latest(self, finished: int) -> list[Task]:
        newest = itertools.islice(reversed(self.finished.values()), max(finished, 0))
        return [*reversed(list(newest)), *self.running.values()]

    def view_by_id(self, task_id: str) -> TaskView:
        if task_id == AMBIENT:
            return self.view(Task(AMBIENT, "defer", AMBIENT, None, self._kernel.output.ambient, state="running"))
        task = self.find(task_id)
        return self.view(task) if task else journal.finished_task(self._kernel.home, task_id)

    def view(self, task: Task) -> TaskView:
        if not task.done:
            self._kernel.output.settle()
        text, truncated = ("", False) if task.kind == "every" else task.spill.preview(task.error, limits.INLINE_CHARS)
        where = self.where(task) if task.id in self.running else None
        was_cancelled = task.cancelling and task.done
        return {
            **task.summary(),
            "text": text,
            "truncated": truncated,
            "unwritten": task.spill.unwritten().decode(errors="backslashreplace") if task.done else "",
            "where": where,
            "leftovers": self._kernel.cancelling.leftovers(task) if was_cancelled else [],
            "interrupted": task.interrupted,
            "stopped": task.done and not (was_cancelled and task.helpers),
        }

    def where(self, task: Task) -> str:
        kernel = self._kernel
        if gate := kernel.gates.blocking(task):
            return f"waiting for a human to answer gate {gate.id}"
        if task.state == "queued":
            return kernel.cells.why_queued(task) or self._loop_holder() or "about to start"
        thread = task.thread
        if thread is None and kernel.background.running()[1] is task:
            thread = kernel.loop.driver
        if thread is not None:
            return frames.describe(list(frames.stack(sys._current_frames().get(thread)))) or "running"
        line = frames.describe(frames.awaiting(task.future and task.future.get_coro())) or "awaiting"
        return f"{line}; {holder}" if (holder := self._loop_holder()) else line

    def _loop_holder(self) -> str | None:
        if self._kernel.loop.busy_for() < 0.5:
            return None
        owner = self._kernel.background.running()[1]
        return f"the event loop is blocked by {f'task {owner}' if owner else 'a background callback'}"
