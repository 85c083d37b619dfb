"""A task as a client sees it."""

from __future__ import annotations

from repld_kernel import limits
from repld_kernel.execution.cancelling import Cancelling
from repld_kernel.execution.whereabouts import Whereabouts
from repld_kernel.output.router import Output
from repld_kernel.paths import KernelPaths
from repld_kernel.protection import protected
from repld_kernel.protocol.views import AMBIENT, FOREGROUND_KINDS, TaskView
from repld_kernel.records.history import History
from repld_kernel.records.preview import one_line
from repld_kernel.tasks.register import Tasks
from repld_kernel.tasks.task import Task
from repld_kernel.work.gates import Gates

_LABEL_CHARS = 30
_LOCATED_FOREMOST = 100
_LOCATED_OTHERS = 10


@protected
class TaskViews:
    """Needs the kernel's lock."""

    def __init__(
        self,
        paths: KernelPaths,
        tasks: Tasks,
        output: Output,
        whereabouts: Whereabouts,
        cancelling: Cancelling,
        gates: Gates,
    ) -> None:
        self._history = History(paths)
        self._tasks = tasks
        self._output = output
        self._whereabouts = whereabouts
        self._cancelling = cancelling
        self._gates = gates

    def by_id(self, task_id: str) -> TaskView:
        if task_id == AMBIENT:
            ambient = self._output.ambient
            return self.of(Task(AMBIENT, "defer", AMBIENT, None, ambient, ambient, state="running"))
        task = self._tasks.find(task_id)
        return self.of(task) if task else self._history.finished_task(task_id)

    def of(self, task: Task) -> TaskView:
        if not task.done:
            self._output.flush()
        text, truncated = task.spill.preview(task.error, limits.INLINE_CHARS)
        was_cancelled = task.cancelling and task.done
        wait = None if task.done else self._whereabouts.wait_of(task)
        return {
            **task.summary(),
            "text": text,
            "truncated": truncated,
            "unwritten": task.spill.unwritten().decode(errors="surrogateescape") if task.done else "",
            "where": self._where_with_advice(task) if task.id in self._tasks.running else None,
            "leftovers": self._cancelling.leftovers(task) if was_cancelled else [],
            "interrupted": task.run.interrupted,
            "stopped": task.done and not (was_cancelled and task.run.has_work_in_pools()),
            "waits_for": wait.behind.id if wait else None,
            "also_running": self._other_cells(task) if task.kind == "cell" else [],
        }

    def whereabouts(self) -> dict[str, str]:
        foremost: list[Task] = []
        others: list[Task] = []
        for task in self._tasks.running.values():
            if task.kind in FOREGROUND_KINDS or task.state != "running":
                foremost.append(task)
            elif not task.endless:
                others.append(task)
        return {task.id: self._briefly(task) for task in foremost[:_LOCATED_FOREMOST] + others[:_LOCATED_OTHERS]}

    def _briefly(self, task: Task) -> str:
        """For the pane and the dashboard, which know a cell by its number and show each task's place."""
        wait = self._whereabouts.wait_of(task)
        if wait and task.state == "queued" and wait.behind.kind == "cell":
            return f"waiting for cell {wait.behind.cell}, which {wait.reason}"
        return "waiting for your answer" if self._gates.blocking(task) else self._where(task)

    def _other_cells(self, task: Task) -> list[str]:
        others = (each for each in self._tasks.running.values() if each.kind == "cell" and each is not task)
        return [f"{each.id} ({one_line(each.label, _LABEL_CHARS)})" for each in others]

    def _where(self, task: Task) -> str:
        if gate := self._gates.blocking(task):
            return f"waiting for a human to answer gate {gate.id}"
        return self._whereabouts.describe(task)

    def _where_with_advice(self, task: Task) -> str:
        where, wait = self._where(task), self._whereabouts.wait_of(task)
        can_skip = task.kind == "cell" and task.state == "queued" and wait and wait.behind.kind != "init"
        return f"{where}. It runs by itself then; `now` runs a cell without waiting" if can_skip else where
