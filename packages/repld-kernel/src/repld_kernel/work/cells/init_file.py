"""Runs `repld_init.py`, and holds back cells and tools until it has ended."""

from __future__ import annotations

import os
from collections.abc import Callable
from importlib.util import decode_source

from repld_kernel import limits
from repld_kernel.control.events import Events
from repld_kernel.execution.runner import Runner
from repld_kernel.protection import protected
from repld_kernel.tasks.register import Tasks
from repld_kernel.tasks.task import Task
from repld_kernel.work.cells.running import Cells
from repld_kernel.work.namespace import Namespace

INIT_FILE = "repld_init.py"


@protected
class InitFile:
    """Needs the kernel's lock."""

    def __init__(self, tasks: Tasks, runner: Runner, cells: Cells, namespace: Namespace, events: Events) -> None:
        self._tasks = tasks
        self._runner = runner
        self._cells = cells
        self._names = namespace.names
        self._events = events
        self._task: Task | None = None

    def run(self, project: str) -> None:
        path = os.path.join(project, INIT_FILE)
        if not os.path.lexists(path):
            return
        code, problem = "", None
        try:
            with open(path, "rb") as file:
                code = decode_source(file.read())
        except (OSError, SyntaxError, ValueError) as error:
            problem = error.with_traceback(None)
        task = self._task = self._tasks.open("init", INIT_FILE, None, code=code, announces=False)
        task.on_done.append(lambda: self._report(task))
        if problem:
            self._runner.fail(task, problem)
        else:
            self._names["__file__"] = path
            self._cells.start(task, path)

    def start_after(self, task: Task, start: Callable[[], object]) -> None:
        """Call `start` now, or once the file has run, unless `task` has been cancelled by then."""
        if self._task is None or self._task.done:
            start()
        else:
            self._tasks.hold(task, behind=self._task, reason="has to run first")
            self._task.on_done.append(lambda: None if task.done else start())

    def _report(self, task: Task) -> None:
        # Left in place, it would make multiprocessing run the file again in each child.
        self._names.pop("__file__", None)
        text = task.spill.preview(task.error, limits.PUSH_CHARS).text
        if task.state == "done":
            kind, content = "init_loaded", f"{INIT_FILE} ran; its names are in __main__."
        else:
            kind, content = "init_error", f"{INIT_FILE} failed: {task.error}"
        self._events.emit(kind, f"{content}\n{text}".rstrip(), {"task_id": task.id})
