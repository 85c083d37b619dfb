"""Holds a task at a breakpoint, while its thread goes on serving everything else.

The pause is a loop inside the paused call. On the main thread it runs cells, and on either of the loop's
threads it takes turns at the loop. So pauses on one thread stack up, and end in reverse order.
"""

from __future__ import annotations

import asyncio
import sys
from collections import deque
from collections.abc import Callable
from contextlib import ExitStack
from contextvars import Context, copy_context
from dataclasses import dataclass, field
from threading import get_ident
from types import FrameType

from repld_kernel.control.thread import Control
from repld_kernel.execution.asyncio_tasks import AsyncioTasks
from repld_kernel.execution.interrupts import Interrupts, Latch
from repld_kernel.execution.loop import KernelLoop
from repld_kernel.execution.scheduler import Scheduler
from repld_kernel.execution.tracebacks import Cancelled
from repld_kernel.execution.turns import Turns
from repld_kernel.internals.event_loop import outside_asyncio
from repld_kernel.protection import protected
from repld_kernel.tasks.register import Tasks
from repld_kernel.tasks.task import Task, current_task

_POLL_SECONDS = 0.02


@dataclass(eq=False)
class Pause:
    task: Task
    frame: FrameType
    owner: Task | None
    """The task that started the code. It is `task`, unless that is a stand-in."""
    family: object
    """For a stand-in, which of the owner's asyncio tasks pause with it."""
    thread: int = field(default_factory=get_ident)
    context: Context = field(default_factory=copy_context)
    jobs: deque[Callable[[], object]] = field(default_factory=deque)
    """The pauses on one thread share these."""
    over: bool = False
    latch: Latch | None = None
    held_back: list[asyncio.Handle] = field(default_factory=list)


@protected
class Pauses:
    def __init__(
        self,
        loop: KernelLoop,
        turns: Turns,
        control: Control,
        scheduler: Scheduler,
        tasks: Tasks,
        interrupts: Interrupts,
        asyncio_tasks: AsyncioTasks,
    ) -> None:
        self.open: dict[Task, Pause] = {}
        """Oldest first."""
        self._loop = loop
        self._turns = turns
        self._lock = control.lock
        self._scheduler = scheduler
        self._tasks = tasks
        self._interrupts = interrupts
        self._asyncio_tasks = asyncio_tasks

    def task_here(self) -> Task | None:
        """The task that a pause of the running code would be a pause of. A server's handler has none."""
        task = current_task.get()
        if task is None or task.done:
            return None
        if (pause := self.open.get(task)) and get_ident() in (pause.thread, self._loop.driver):
            return None  # the open pause needs this thread, so waiting for its end would deadlock
        return task if task.in_foreground or self._is_own_code(task) else None

    def hold(self, task: Task, frame: FrameType, announce: Callable[[], object]) -> None:
        """Return once the task is told to go on, or raise if it is cancelled. `announce` is called with the lock."""
        in_callback, is_own = get_ident() == self._loop.driver, self._is_own_code(task)
        family = self._asyncio_tasks.family_of(self._loop.running_task() if in_callback else None)
        pause = Pause(task, frame, current_task.get(), family)
        while not self._begin(pause, announce):  # another of its threads is paused
            self._interrupts.latch().wait(_POLL_SECONDS)
        with ExitStack() as stack:
            stack.callback(self._end, pause)
            stack.enter_context(self._interrupts.suspended())
            # In this order, so that the task is entered again only once the turn is back.
            stack.enter_context(outside_asyncio())
            if in_callback:
                stack.enter_context(self._turns.callback_suspended())
            # A step pauses inside a trace function, where nothing would be traced.
            _outside_greenlet(sys.call_tracing, self._serve, (pause, in_callback))
        if task.cancelling and task.run.interrupt_pending:
            with self._lock:
                if is_own or task is not pause.owner:
                    task.run.interrupt_pending, task.run.interrupted = False, True
                else:
                    self._interrupts.interrupt(task)
            raise asyncio.CancelledError if in_callback else Cancelled

    def submit(self, pause: Pause, task: Task, run: Callable[[], object]) -> None:
        """Have the paused thread call `run` for `task`. Needs the lock."""
        if pause.thread == self._loop.main_thread:
            self._scheduler.submit(task, run, None)
        else:
            pause.jobs.append(run)
            self._wake(self.innermost_on(pause.thread))

    def release(self, pause: Pause) -> None:
        """Needs the lock."""
        pause.over = True
        pause.jobs.append(lambda: None)
        self._tasks.resume(pause.task)
        inner = self.innermost_on(pause.thread)
        above = self._interrupts.on_thread.get(pause.thread) if inner is pause else inner.task
        if above is not None and above is not pause.task:
            self._tasks.hold(pause.task, behind=above, reason="is using its thread")
        self._wake(pause)

    def innermost_on(self, thread: int) -> Pause:
        return [pause for pause in self.open.values() if pause.thread == thread][-1]

    def _is_own_code(self, task: Task) -> bool:
        if get_ident() == self._loop.driver:
            return self._loop.running_task() is task.run.future
        return task.run.thread == get_ident()

    def _begin(self, pause: Pause, announce: Callable[[], object]) -> bool:
        task = pause.task
        with self._lock:
            if task in self.open:
                return False
            pause.jobs = next((each.jobs for each in self.open.values() if each.thread == pause.thread), pause.jobs)
            self.open[task] = pause
            self._turns.holds_back = self._holds_back
            task.run.paused_at, task.run.end_pause = pause.frame, lambda: self.release(pause)
            if task.run.interrupt_pending or self._tasks.stopping:
                self.release(pause)
            else:
                announce()
                self._tasks.pause(task)
            return True

    def _end(self, pause: Pause) -> None:
        with self._lock:
            del self.open[pause.task]
            self._tasks.release(pause.task)
            pause.task.run.paused_at = pause.task.run.end_pause = None
            if not self.open:
                self._turns.holds_back = None
        self._loop.ready.extend(pause.held_back)
        self._loop.wake()

    def _holds_back(self, callback: asyncio.Handle) -> bool:
        """Or each branch of a `gather` would run into the same breakpoint."""
        future = getattr(callback, "task", None)
        owner = self._asyncio_tasks.owner_of(future) if future else None
        for pause in list(self.open.values()):
            is_kin = pause.task is owner or pause.family is self._asyncio_tasks.family_of(future)
            if owner is not None and pause.owner is owner and is_kin:
                pause.held_back.append(callback)
                return True
        return False

    def _serve(self, pause: Pause, in_callback: bool) -> None:
        if pause.thread == self._loop.main_thread:
            self._scheduler.serve(lambda: pause.over)
            return
        while not pause.over or pause.jobs:
            pause.latch = self._interrupts.latch()
            if pause.jobs:
                pause.jobs.popleft()()
            elif in_callback:
                self._turns.serve_loop_thread(pause.jobs)
            else:
                pause.latch.wait()

    def _wake(self, pause: Pause) -> None:
        if pause.thread == self._loop.main_thread:
            self._scheduler.wake()
            return
        self._turns.recall_loop_thread()
        if pause.latch is not None:
            pause.latch.open()


def _outside_greenlet(function: Callable[..., object], *args: object) -> None:
    """SQLAlchemy's async API runs code in a greenlet, from which a query would switch into the paused task."""
    greenlet = sys.modules.get("greenlet")
    if greenlet is not None and greenlet.getcurrent().parent is not None:
        greenlet.greenlet(function).switch(*args)
    else:
        function(*args)
