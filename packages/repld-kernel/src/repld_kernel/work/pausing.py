"""What a debugger may do to tasks. Any thread may call these, without the lock."""

from __future__ import annotations

from collections.abc import Callable
from threading import get_ident
from types import FrameType

from repld_kernel.control.events import Events
from repld_kernel.control.thread import Control
from repld_kernel.errors import RepldError
from repld_kernel.execution.pauses import Pauses
from repld_kernel.output.marks import Tag
from repld_kernel.output.router import Output
from repld_kernel.protection import protected
from repld_kernel.protocol.events import kind_of
from repld_kernel.tasks.register import Tasks
from repld_kernel.tasks.task import Task, current_task


@protected
class Pausing:
    def __init__(self, control: Control, tasks: Tasks, pauses: Pauses, output: Output, events: Events) -> None:
        self.lock = control.lock
        self.task_here = pauses.task_here
        self._tasks = tasks
        self._pauses = pauses
        self._output = output
        self._events = events

    def open_stand_in(self, label: str) -> Task:
        """A task to name paused code by, where that has none of its own."""
        parent = current_task.get()
        with self.lock:
            task = self._tasks.open("defer", label, parent.client if parent else None, announces=False)
            self._tasks.begin(task)
            return task

    def close_stand_in(self, task: Task, *, cancelled: bool) -> None:
        with self.lock:
            self._tasks.finish(task, "cancelled" if cancelled else "done")

    def hold(self, task: Task, frame: FrameType, report: str, tell_follower: Callable[[], bool]) -> None:
        """The `report` goes to whoever has just stepped the task, else to a waiting call, else out as an event."""

        def announce() -> None:
            if tell_follower():
                return
            text = f'{report}\nLook with at="{task.id}"; go on with repld.step() or repld.resume().'
            self._output.write_line(text, task, Tag("note"))
            task.last_pause = text + "\n"
            if not task.on_pause:
                client = task.client if task.client and task.client.role == "agent" else None
                self._events.emit("task_paused", f"Task {task}: {text}", {"task_id": task.id}, to=client)

        self._pauses.hold(task, frame, announce)

    def find(self, name: str | None) -> tuple[Task, bool]:
        """A paused task that can go on, by default the latest, and whether the caller is on its thread."""
        with self.lock:
            paused = [task for task, pause in self._pauses.open.items() if not pause.over]
            task = self._tasks.named(name) if name else paused[-1] if paused else None
            if task is None or task not in paused:
                raise RepldError(f"Task {task} is not paused ({task.state})." if task else "No task is paused.")
            thread = self._pauses.open[task].thread
            if (inner := self._pauses.innermost_on(thread).task) is not task:
                raise RepldError(f"Task {inner} paused later on the same thread. Resume or cancel that one first.")
            return task, thread == get_ident()

    def release(self, task: Task) -> None:
        with self.lock:
            self._events.retract(lambda event: kind_of(event) == "task_paused" and event["meta"]["task_id"] == task.id)
            if pause := self._pauses.open.get(task):
                self._pauses.release(pause)
