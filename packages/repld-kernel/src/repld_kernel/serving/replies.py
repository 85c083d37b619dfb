"""Answers the requests that cannot be answered at once: those that wait for a task, or need a thread."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

from repld_kernel import clock, limits
from repld_kernel.control.server import Call
from repld_kernel.control.thread import Control, spawn
from repld_kernel.errors import RepldError
from repld_kernel.protection import protected
from repld_kernel.protocol.requests import StartTask
from repld_kernel.protocol.views import TaskView
from repld_kernel.serving.claim import FolderClaim
from repld_kernel.serving.views import TaskViews
from repld_kernel.tasks.register import Tasks
from repld_kernel.tasks.task import Task
from repld_kernel.work.cells.init_file import InitFile


@protected
class Replies:
    """Call these on the control thread."""

    def __init__(self, control: Control, tasks: Tasks, views: TaskViews, init: InitFile, claim: FolderClaim) -> None:
        self._control = control
        self._tasks = tasks
        self._views = views
        self._init = init
        self._claim = claim

    def run_task(
        self, request: StartTask, call: Call[TaskView], open_task: Callable[[], Task], start: Callable[[Task], object]
    ) -> None:
        """Reply when the task ends or pauses, or at the deadline. A result that it cannot carry is announced."""
        if self._tasks.stopping:
            raise RepldError("The kernel is stopping, so this call was not run. Try again.")
        _check_deadline(request.deadline)
        self._claim.repair()
        task = open_task()

        def reply() -> None:
            delivered = call.reply(self._views.of(task))
            # A person's client waits for the end by itself.
            if not delivered if task.done else call.peer.role == "agent":
                self._tasks.announce(task)

        self._when_done_or_due(task, request.deadline, reply)
        self._init.start_after(task, lambda: start(task))

    def await_task(self, task: Task, call: Call[TaskView], deadline: float) -> None:
        _check_deadline(deadline)
        self._when_done_or_due(task, deadline, lambda: call.reply(self._views.of(task)))

    def from_thread(self, call: Call[Any], work: Callable[[], object]) -> None:
        """Serve a request whose `work` may run user code, which the control thread must not."""

        def serve() -> None:
            try:
                result = work()
            except Exception as error:
                reason = str(error) if isinstance(error, RepldError) else repr(error)
                with self._control.lock:
                    call.refuse(reason)
            else:
                with self._control.lock:
                    call.reply(result)

        spawn(serve)

    def _when_done_or_due(self, task: Task, deadline: float, callback: Callable[[], object]) -> None:
        def answer() -> None:
            self._control.cancel(timer)
            task.on_pause.remove(answer)
            if not task.done:
                task.on_done.remove(answer)
            callback()

        timer = self._control.call_at(deadline, answer)
        task.on_done.append(answer)
        task.on_pause.append(answer)


def _check_deadline(deadline: float) -> None:
    if math.isnan(deadline) or deadline > clock.monotonic() + limits.WAIT_SECONDS:
        raise RepldError(f"One request can wait {limits.WAIT_SECONDS} s at most.")
