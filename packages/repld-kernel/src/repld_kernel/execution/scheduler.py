"""Hands out the main thread, where sqlite, signals and libraries' thread-locals behave as in a script."""

from __future__ import annotations

import asyncio
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from repld_kernel import clock
from repld_kernel.control.thread import Control, Timer, spawn
from repld_kernel.execution.asyncio_tasks import AsyncioTasks
from repld_kernel.execution.loop import KernelLoop
from repld_kernel.execution.turns import Turns
from repld_kernel.protection import protected
from repld_kernel.tasks.task import Task

# Most jobs end within this time, so the next one waits that long for the main thread before it takes another.
_HELD_SECONDS = 0.02
# Longer, since a busy machine can stall any callback.
_STUCK_SECONDS = 0.2


@dataclass(eq=False, slots=True)
class _Job:
    task: Task
    run: Callable[[], object]
    may_move: Callable[[], bool] | None


@protected
class Scheduler:
    """Needs the kernel's lock, apart from `serve`."""

    def __init__(self, loop: KernelLoop, turns: Turns, control: Control, asyncio_tasks: AsyncioTasks) -> None:
        self._loop = loop
        self._turns = turns
        self._control = control
        self._asyncio_tasks = asyncio_tasks
        self._waiting: deque[_Job | None] = deque()
        self._running: Task | None = None
        self._running_since = 0.0
        self._review_timer: Timer | None = None

    def submit(self, task: Task, run: Callable[[], object], may_move: Callable[[], bool] | None) -> None:
        """Call `run` on the main thread, after the jobs before it.

        If another task holds that thread, `may_move` is asked once, on a new one, whether to run there instead.
        """
        self._waiting.append(_Job(task, run, may_move))
        self._turns.recall_main()
        if may_move is not None and self._review_timer is None:
            self._review_timer = self._control.call_later(_HELD_SECONDS, self._review)

    def holder(self) -> Task | None:
        """The task that keeps the main thread from the others."""
        if self._running is not None:
            return None if self._running.done else self._running
        return self._asyncio_tasks.running()[1] if self._is_stuck_in_callback() else None

    def is_waiting(self, task: Task) -> bool:
        return any(job is not None and job.task is task for job in self._waiting)

    def wake(self) -> None:
        """Have `serve` ask again whether it has finished."""
        self._waiting.append(None)
        self._turns.recall_main()

    def serve(self, finished: Callable[[], bool]) -> None:
        """The main thread's life: jobs, and between them its turns at the loop. A paused job calls it again."""
        paused, self._running = self._running, None
        while not finished():
            self._turns.serve_main(self._waiting)
            with self._control.lock:
                if not self._waiting or (job := self._waiting.popleft()) is None:
                    continue
                self._running, self._running_since = job.task, clock.monotonic()
                if not self._waiting:
                    self._control.cancel(self._review_timer)
                    self._review_timer = None
            try:
                self._offer_loop()
                job.run()
            except BaseException as error:
                self._turns.on_escape(error)
            self._running = job = None
        self._running, self._running_since = paused, clock.monotonic()

    def _offer_loop(self) -> None:
        """Have `get_event_loop` give the kernel's, unless a cell has set one of its own."""
        with suppress(RuntimeError):  # `asyncio.run` leaves none
            if not asyncio.get_event_loop().is_closed():
                return
        asyncio.set_event_loop(self._loop)

    def _is_stuck_in_callback(self) -> bool:
        return self._loop.driver == self._loop.main_thread and self._loop.busy_for() >= _STUCK_SECONDS

    def _review(self) -> None:
        movable = [job for job in self._waiting if job is not None and job.may_move is not None]
        self._review_timer = self._control.call_later(_HELD_SECONDS, self._review) if movable else None
        long_job = self._running and not self._running.done and clock.monotonic() - self._running_since >= _HELD_SECONDS
        if long_job or self._is_stuck_in_callback():
            for job in movable:
                self._try_elsewhere(job)

    def _try_elsewhere(self, job: _Job) -> None:
        may_move, job.may_move = job.may_move, None

        def run_here() -> None:
            if may_move is not None and not job.task.done and may_move():
                with self._control.lock:
                    if job not in self._waiting:
                        return
                    self._waiting.remove(job)
                asyncio.set_event_loop(self._loop)
                job.run()

        with suppress(RuntimeError):  # out of threads, so it waits
            spawn(run_here)
