"""What a cancel does besides interrupting: asks servers to exit, ends children, and lists what is left."""

from __future__ import annotations

import os
import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

from repld_kernel import processes
from repld_kernel.control.thread import Control, spawn
from repld_kernel.execution import frames
from repld_kernel.execution.asyncio_tasks import AsyncioTasks
from repld_kernel.execution.interrupts import Interrupts
from repld_kernel.internals.interpreter import frames_by_thread
from repld_kernel.protection import protected
from repld_kernel.tasks.register import Tasks
from repld_kernel.tasks.run import BRAND
from repld_kernel.tasks.task import Task

_ORDERLY_EXIT_SECONDS = 0.7
# The interrupt goes first, or the task would take its child's death for a result and carry on.
_CHILD_SIGNALS = ((0.02, signal.SIGTERM), (0.4, signal.SIGKILL))
_LISTED = 10


@protected
class Cancelling:
    """Needs the kernel's lock, apart from `stoppable`."""

    def __init__(self, control: Control, tasks: Tasks, interrupts: Interrupts, asyncio_tasks: AsyncioTasks) -> None:
        self._control = control
        self._tasks = tasks
        self._interrupts = interrupts
        self._asyncio_tasks = asyncio_tasks
        self._lock = control.lock
        self.exits: dict[Callable[[], None], Task | None] = {}

    @contextmanager
    def stoppable(self, task: Task | None, ask_to_exit: Callable[[], None]) -> Iterator[None]:
        """Within this block, a first cancel of `task` or a stop of the kernel calls `ask_to_exit`."""
        with self._lock:
            self.exits[ask_to_exit] = task
        try:
            yield
        finally:
            with self._lock:
                del self.exits[ask_to_exit]

    def cancel(self, task: Task) -> None:
        if task.done and not (task.cancelling and task.run.has_work_in_pools()):
            return
        task.run.cancels += 1
        exits = [ask_to_exit for ask_to_exit, owner in self.exits.items() if owner is task]
        if task.state == "queued" and task.run.future is None:
            self._tasks.finish(task, "cancelled")
        elif exits and task.run.cancels == 1:
            for ask_to_exit in exits:
                ask_to_exit()
            self._control.call_later(_ORDERLY_EXIT_SECONDS, lambda: self._force(task))
        else:
            self._force(task)

    def leftovers(self, task: Task) -> list[str]:
        """What a cancelled task started that still runs."""
        living = processes.living() if task.run.processes_at_cancel else {}
        task.run.processes_at_cancel = [pid for pid in task.run.processes_at_cancel if pid in living]
        stacks = frames_by_thread()
        found = [
            *(f"process {pid} ({living[pid].name})" for pid in task.run.processes_at_cancel),
            *(f"thread {thread.name}" for thread in task.run.threads if thread.is_alive()),
            *(f"a pool thread at {frames.describe(list(frames.stack(stacks.get(each))))}" for each in task.run.helpers),
            *(f"{count:,} jobs in a pool" for work in task.run.pools.values() if (count := work.unfinished())),
            *(f"asyncio task {name}" for name in self._asyncio_tasks.started_by(task)),
            *(f"a server on {each.getsockname()}" for server in task.run.servers for each in server.sockets or ()),
        ]
        return found if len(found) <= _LISTED else [*found[:_LISTED], f"{len(found) - _LISTED:,} more"]

    def _force(self, task: Task) -> None:
        # Before the interrupt, since a child's own children are orphaned once it dies.
        self._end_processes(task)
        if not task.done:
            # And again, for one that was being started at this very moment.
            task.on_done.insert(0, lambda: self._end_processes(task))
        self._interrupts.interrupt(task)

    def _end_processes(self, task: Task) -> None:
        run = task.run
        roots = [*(child.pid for child in run.children if child.returncode is None), *run.workers]
        roots += processes.with_variable(BRAND, run.brand) if run.brand else []
        family = processes.family(roots) if roots else []
        family = [process for process in family if process.pid not in run.processes_at_cancel]
        run.processes_at_cancel += [process.pid for process in family]
        spared = {pid for work in run.pools.values() for pid in work.unkillable()}
        for work in run.pools.values():
            spawn(work.abandon)
        # As with Ctrl-C in a terminal, a child in a session of its own is left alone.
        if attached := [each for each in family if each.session == os.getsid(0) and each.pid not in spared]:
            for delay, signum in _CHILD_SIGNALS:
                self._control.call_later(delay, partial(processes.signal_survivors, attached, signum))
