"""Runs cells in the shared `__main__`."""

from __future__ import annotations

import inspect
import re
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from contextvars import Context
from typing import TYPE_CHECKING, Any

from repld_kernel import limits
from repld_kernel.control.server import Peer
from repld_kernel.control.thread import Control, spawn
from repld_kernel.errors import RepldError
from repld_kernel.execution.pauses import Pauses
from repld_kernel.execution.runner import Runner
from repld_kernel.execution.scheduler import Scheduler
from repld_kernel.protection import await_user, call_user, protected
from repld_kernel.tasks.register import Tasks
from repld_kernel.tasks.task import NOTHING, Task
from repld_kernel.work.cells.cell import Cell
from repld_kernel.work.cells.compiler import Compiled, Compiler
from repld_kernel.work.cells.context import SharedContext
from repld_kernel.work.cells.open_blocks import OpenBlocks
from repld_kernel.work.cells.queue import CellQueue
from repld_kernel.work.display import Display
from repld_kernel.work.hooks import Hooks
from repld_kernel.work.namespace import Namespace

if TYPE_CHECKING:
    from repld_kernel.work.cells.scopes import Scope

_STEERS = re.compile(r"\brepld\.(step|resume)\b")


@protected
class Cells:
    """`open` and `start` need the kernel's lock."""

    def __init__(
        self,
        control: Control,
        tasks: Tasks,
        scheduler: Scheduler,
        runner: Runner,
        pauses: Pauses,
        queue: CellQueue,
        open_blocks: OpenBlocks,
        compiler: Compiler,
        namespace: Namespace,
        display: Display,
        hooks: Hooks,
    ) -> None:
        self.count = 0
        self._control = control
        self._tasks = tasks
        self._scheduler = scheduler
        self._runner = runner
        self._pauses = pauses
        self._queue = queue
        self._open_blocks = open_blocks
        self._compiler = compiler
        self._namespace = namespace
        self._display = display
        self._hooks = hooks
        self._context = SharedContext()
        self._main_thread = threading.get_ident()

    def open(self, task_id: str, code: str, client: Peer, at: str = "") -> Task:
        if len(code) > limits.CODE_CHARS:
            raise RepldError(f"The code is over the limit of {limits.CODE_CHARS:,} characters. Put it in a file.")
        task = self._tasks.open(
            "cell", code, client, task_id=task_id, cell=self.count + 1, code=code, announces=False, at=at
        )
        self.count += 1
        return task

    def start(self, task: Task, filename: str | None = None, *, now: bool = False, scope: Scope | None = None) -> None:
        pause = scope and scope.pause
        now = now or bool(scope and (pause or scope.is_running))  # or it would wait for the task that it looks at
        cell = Cell(
            task, filename or f"<cell {task.cell}>", self._compiler, self._namespace.names, now=now, scope=scope
        )

        def submit() -> None:
            if self._pauses.open and _STEERS.search(task.code):
                # The paused thread cannot go on while this cell is running on it.
                spawn(lambda: self._run(cell))
            elif pause and not pause.over:
                self._pauses.submit(pause, task, lambda: self._run(cell))
            else:
                self._scheduler.submit(task, run_unless_held, lambda: now or cell.is_plain())

        def run_unless_held() -> None:
            if now or threading.get_ident() != self._main_thread or not self._open_blocks.hold_back(cell, submit):
                self._run(cell)

        self._queue.admit(cell, submit)

    def _run(self, cell: Cell) -> None:
        task, compiled = cell.task, cell.compiled()
        if isinstance(compiled, Exception):
            self._runner.fail(task, compiled)
            return
        with self._control.lock:
            if task.done:
                return
            if cell.scope and cell.scope.context is not None:
                context = self._context.overlaid(cell.scope.context)
            else:
                context = self._context.borrow(on_main=threading.get_ident() == self._main_thread)
            task.on_done.insert(0, lambda: self._wrap_up(compiled, context))
        if compiled.on_loop:
            self._runner.run_async(task, lambda: self._run_on_loop(cell, compiled), context)
        else:
            self._runner.run_blocking(task, lambda: self._run_blocking(cell, compiled), context)

    def _wrap_up(self, cell: Compiled, context: Context) -> None:
        self._context.give_back(context)
        self._namespace.record_names(name for code in cell.parts for name in code.co_names)

    def _run_blocking(self, cell: Cell, compiled: Compiled) -> None:
        with self._running(cell) as names:
            value = None
            for code in compiled.parts:
                cell.task.run.undisplayed = NOTHING
                value = call_user(eval, code, names)
            self._present(cell.task, compiled, value)

    async def _run_on_loop(self, cell: Cell, compiled: Compiled) -> None:
        with self._running(cell) as names:
            value = None
            for code in compiled.parts:
                cell.task.run.undisplayed = NOTHING
                value = call_user(eval, code, names)
                if code.co_flags & inspect.CO_COROUTINE:
                    value = await await_user(value)
            self._present(cell.task, compiled, value)

    @contextmanager
    def _running(self, cell: Cell) -> Iterator[dict[str, Any]]:
        """Gives the names that the cell runs in."""
        for hook in self._hooks.before_code:
            call_user(hook, cell.task)
        main, handled = self._namespace.names, sys.exception()
        try:
            with cell.scope.names(main) if cell.scope else nullcontext(main) as names:
                yield names
        except BaseException as error:
            _unchain(error, handled)
            self._tidy(cell.task, succeeded=False)
            raise

    def _tidy(self, task: Task, *, succeeded: bool) -> None:
        for hook in self._hooks.after_cell:
            call_user(hook, task, succeeded)

    def _present(self, task: Task, cell: Compiled, value: object) -> None:
        if self._control.forked:
            return
        text = None
        if value is not None and task.cell is not None:
            self._namespace.results.bind(task.cell, value)
            if not cell.quiet and value is not task.run.undisplayed:
                text = self._display.render(value)
        if not cell.quiet:
            self._tidy(task, succeeded=True)
        if text is not None:
            self._display.result(task, text, f"_{task.cell} =")
            if inspect.iscoroutine(value):
                self._display.note("Hint: This coroutine has not run. Use `await _`, or defer(_).")


def _unchain(error: BaseException, handled: BaseException | None) -> None:
    """A task that is paused in an `except` block lies under the cell, but did not lead to its failure."""
    chain = [error]
    for each in chain:
        if each.__context__ is handled:
            each.__context__ = None
        elif each.__context__ is not None and not any(each.__context__ is seen for seen in chain):
            chain.append(each.__context__)
