"""Says what an unfinished task is doing."""

from __future__ import annotations

import itertools
from types import FrameType

from repld_kernel.execution import frames
from repld_kernel.execution.asyncio_tasks import AsyncioTasks
from repld_kernel.execution.loop import Home, KernelLoop
from repld_kernel.execution.runner import Runner
from repld_kernel.execution.scheduler import Scheduler
from repld_kernel.internals.interpreter import frames_by_thread
from repld_kernel.protection import protected
from repld_kernel.tasks.task import Task, Wait

_BLOCKED_SECONDS = 0.5
_BRANCHES = 100
_RUN_UNTIL_COMPLETE = Runner.run_until_complete.__code__


@protected
class Whereabouts:
    """Needs the kernel's lock."""

    def __init__(self, loop: KernelLoop, scheduler: Scheduler, asyncio_tasks: AsyncioTasks) -> None:
        self._scheduler = scheduler
        self._loop = loop
        self._asyncio_tasks = asyncio_tasks

    def stack(self, task: Task) -> list[FrameType]:
        """Its frames, innermost first."""
        if task.run.paused_at is not None:
            return list(frames.stack(task.run.paused_at))
        if (thread := self._thread_of(task)) is not None:
            return list(frames.stack(frames_by_thread().get(thread)))
        awaiting = frames.awaiting(task.run.future and task.run.future.get_coro())
        if self._scheduler.holder() is not task:
            return awaiting
        main = frames.stack(frames_by_thread().get(self._loop.main_thread))
        return [*awaiting, *itertools.dropwhile(lambda frame: frame.f_code is not _RUN_UNTIL_COMPLETE, main)]

    def branches(self, task: Task) -> list[FrameType]:
        """The frames of the asyncio tasks that it has started, as with `gather` or `wait_for`."""
        started = [each for each in self._asyncio_tasks.owned_by(task) if each is not task.run.future]
        return [frame for each in started[:_BRANCHES] for frame in frames.awaiting(each.get_coro())]

    def wait_of(self, task: Task) -> Wait | None:
        """The other task that keeps this one from starting, or from going on."""
        holder = self._scheduler.holder()
        if task.wait is not None or holder is None or holder is task or task.state == "paused":
            return task.wait
        needs_main = task.run.future is not None and self._loop.home_of(task.run.future) is Home.MAIN
        return Wait(holder, "holds the main thread") if needs_main or self._scheduler.is_waiting(task) else None

    def describe(self, task: Task) -> str:
        if wait := self.wait_of(task):
            waiting = f"waiting for task {wait.behind}, which {wait.reason}"
            if wait.behind.state != "queued":
                waiting += f" and is {'paused ' * (wait.behind.state == 'paused')}at {self._line(wait.behind)}"
            return waiting if task.state == "queued" else f"{self._line(task)}; {waiting}"
        if task.state == "queued":
            return self._loop_holder() or "about to start"
        holder = self._loop_holder() if self._thread_of(task) is None else None
        return f"{self._line(task)}; {holder}" if holder else self._line(task)

    def _line(self, task: Task) -> str:
        return frames.describe(self.stack(task)) or ("awaiting" if self._thread_of(task) is None else "running")

    def _thread_of(self, task: Task) -> int | None:
        if task.run.thread is None and self._asyncio_tasks.running()[1] is task:
            return self._loop.driver
        return task.run.thread

    def _loop_holder(self) -> str | None:
        if self._loop.busy_for() < _BLOCKED_SECONDS:
            return None
        owner = self._asyncio_tasks.running()[1]
        return f"the event loop is blocked by {f'task {owner}' if owner else 'a background callback'}"
