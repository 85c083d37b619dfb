"""The register of tasks: each is opened once, and finished exactly once."""

from __future__ import annotations

import itertools
from collections.abc import Callable

from repld_kernel import clock, limits
from repld_kernel.control.events import Events
from repld_kernel.control.server import Peer
from repld_kernel.errors import RepldError
from repld_kernel.known_secrets import mask
from repld_kernel.output.router import Output
from repld_kernel.protection import protected
from repld_kernel.protocol.labels import task_named
from repld_kernel.protocol.requests import new_task_id
from repld_kernel.protocol.views import AMBIENT, TaskKind, TaskState
from repld_kernel.records.journal import Journal
from repld_kernel.records.preview import one_line
from repld_kernel.tasks.task import Task, Wait

_LABEL_CHARS = 80
_VERBS = {"done": "finished", "failed": "failed", "cancelled": "was cancelled", "lost": "was lost"}


@protected
class Tasks:
    """Every method needs the kernel's lock."""

    def __init__(self, journal: Journal, events: Events, output: Output) -> None:
        self.running: dict[str, Task] = {}
        self.finished: dict[str, Task] = {}
        self.stopping = False
        """The kernel is on its way out."""
        self.on_change: list[Callable[[Task], object]] = []
        """Called when a task has been opened, and when it has finished."""
        self._journal = journal
        self._events = events
        self._output = output

    def open(
        self,
        kind: TaskKind,
        label: str,
        client: Peer | None,
        *,
        task_id: str | None = None,
        cell: int | None = None,
        code: str = "",
        announces: bool = True,
        endless: bool = False,
        at: str = "",
    ) -> Task:
        task_id = task_id or new_task_id()
        if not (task_id.isascii() and task_id.isalnum() and len(task_id) <= 32) or task_id == AMBIENT:
            raise RepldError("A task id is up to 32 letters and digits.")
        if task_id in self.running or task_id in self.finished:
            raise RepldError(f"Task {task_id} exists already, and is not run again.")
        # A cell is still let in, so that it can clear up.
        if len(self.running) >= limits.RUNNING_TASKS + (100 if kind == "cell" else 0):
            raise RepldError(f"{limits.RUNNING_TASKS:,} tasks are running, which is the limit. Cancel some.")
        spill = self._output.new_spill(task_id)
        sink = self._output.ambient if endless else spill
        task = Task(task_id, kind, one_line(mask(label), _LABEL_CHARS), client, spill, sink, cell, code, endless)
        task.announces, task.at = announces and not endless, at
        self.running[task_id] = task
        self._journal.append("start", task=task.summary(), code=mask(code))
        for callback in self.on_change:
            callback(task)
        return task

    def hold(self, task: Task, *, behind: Task, reason: str) -> None:
        task.wait = Wait(behind, reason)

    def release(self, task: Task) -> None:
        task.wait = None

    def begin(self, task: Task) -> None:
        task.state, task.wait = "running", None
        if task.in_foreground:
            self._output.bring_forward(task.spill)
        self._journal.restate(task.summary())

    def pause(self, task: Task) -> None:
        task.state = "paused"
        self._output.send_back(task.spill)
        self._journal.restate(task.summary())
        for callback in list(task.on_pause):
            callback()

    def resume(self, task: Task) -> None:
        if task.state == "paused":
            self.begin(task)

    def finish(self, task: Task, state: TaskState, error: str | None = None) -> None:
        if task.done:
            return
        if self.stopping and state == "cancelled":
            # The report of the stop names it, so it needs no event of its own.
            state, task.announces, error = "lost", False, "The kernel was stopped before this task finished."
            if not task.endless:
                self._output.write_error(error, task)
        self._output.close(task.spill)
        task.sink = self._output.ambient
        task.state, task.ended, task.error, task.code, task.wait = state, clock.now(), error and mask(error), "", None
        task.run.end()
        self.finished[task.id] = self.running.pop(task.id)
        if len(self.finished) > limits.FINISHED_TASKS:
            del self.finished[next(iter(self.finished))]
        self._journal.append("end", task=task.summary())
        if task.announces:
            self._announce(task)
        callbacks, task.on_done = task.on_done, []
        for callback in callbacks:
            callback()
        # Housekeeping comes after the callbacks, which send the replies.
        for listener in self.on_change:
            listener(task)
        self._output.budget.retire(task.spill)
        self._journal.rotate_if_full()

    def announce(self, task: Task) -> None:
        """No reply will carry this task's result, so an event has to: now, or when it ends."""
        if not task.announces and not task.endless:
            task.announces = True
            if task.done:
                self._announce(task)

    def mark_received(self, task_id: str) -> None:
        if task := self.finished.get(task_id):
            task.received = True

    def announce_those_of(self, client: Peer) -> None:
        """A client has left. An agent may have died with a reply in hand, so only a confirmed one counts."""
        answered = self.finished.values() if client.role == "agent" and not self.stopping else ()
        for task in (*answered, *self.running.values()):
            if task.client is client and not task.received:
                self.announce(task)

    def record_running(self) -> None:
        """Repeat the unfinished tasks in a new journal segment, so that a crash report can name them."""
        for task in self.running.values():
            self._journal.restate(task.summary())

    def find(self, task_id: str) -> Task | None:
        return self.running.get(task_id) or self.finished.get(task_id)

    def named(self, name: str) -> Task:
        """By its id or its label."""
        namesakes = [task for task in self.latest(len(self.finished)) if name in (task.id, task.label)]
        if found := task_named(name, [task.summary() for task in namesakes]):
            return next(task for task in namesakes if task.id == found["task_id"])
        raise RepldError(f"This kernel has no task {name[:80]!r}. `repld tasks` and repld://tasks list their ids.")

    def latest(self, finished: int) -> list[Task]:
        newest = itertools.islice(reversed(self.finished.values()), max(finished, 0))
        return [*reversed(list(newest)), *self.running.values()]

    def _announce(self, task: Task) -> None:
        text = task.spill.preview(task.error, limits.PUSH_CHARS).text.replace(task.last_pause, "")
        content = f"Task {task} {_VERBS[task.state]} after {task.summary()['seconds']:.1f} s.\n{text}".rstrip()
        meta = {"task_id": task.id, "label": task.label, "state": task.state}
        self._events.emit("task_done", content, meta, to=task.client)
