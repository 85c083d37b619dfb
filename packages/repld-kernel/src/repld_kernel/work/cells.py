"""Runs cells in the shared `__main__`."""

from __future__ import annotations

import inspect
from contextvars import Context

from repld_kernel import limits
from repld_kernel.control.server import Peer
from repld_kernel.control.thread import Control
from repld_kernel.errors import RepldError
from repld_kernel.execution.runner import Runner
from repld_kernel.protection import await_user, call_user, protected
from repld_kernel.tasks.register import Tasks
from repld_kernel.tasks.task import NOTHING, Task, current_task
from repld_kernel.work.compiler import Cell, Compiler
from repld_kernel.work.context import SharedContext
from repld_kernel.work.display import Display
from repld_kernel.work.hooks import Hooks
from repld_kernel.work.namespace import Namespace


@protected
class Cells:
    def __init__(
        self, control: Control, tasks: Tasks, runner: Runner, namespace: Namespace, display: Display, hooks: Hooks
    ) -> None:
        self._control = control
        self._tasks = tasks
        self._runner = runner
        self._namespace = namespace
        self._display = display
        self._hooks = hooks
        self.count = 0
        self._compiler = Compiler(namespace.names)
        self._context = SharedContext()

    def open(self, task_id: str, code: str, client: Peer) -> Task:
        if len(code) > limits.CODE_CHARS:
            raise RepldError(f"The code is over the limit of {limits.CODE_CHARS:,} characters. Put it in a file.")
        task = self._tasks.open("cell", code, client, task_id=task_id, cell=self.count + 1, code=code, announces=False)
        self.count += 1
        return task

    def start(self, task: Task, filename: str | None = None) -> None:
        filename = filename or f"<cell {task.cell}>"
        runner = self._runner
        token = current_task.set(task)  # the compiler's warnings are this cell's output
        try:
            cell = self._compiler.compile(task.code, filename)
        except (SyntaxError, ValueError, RecursionError, MemoryError, OverflowError) as error:
            runner.fail(task, error)
            return
        finally:
            current_task.reset(token)
        context = self._context.borrow()
        task.on_done.insert(0, lambda: self._wrap_up(cell, context))
        if cell.on_loop:
            runner.start_async(task, lambda: self._run_on_loop(task, cell), context)
        else:
            runner.start_blocking(task, lambda: self._run_blocking(task, cell), context, on_main=True)

    def _wrap_up(self, cell: Cell, context: Context) -> None:
        self._context.give_back(context)
        self._namespace.record_names(name for code in cell.parts for name in code.co_names)

    def _run_blocking(self, task: Task, cell: Cell) -> None:
        self._prepare(task)
        value = None
        try:
            for code in cell.parts:
                task.run.undisplayed = NOTHING
                value = call_user(eval, code, self._namespace.names)
        except BaseException:
            self._tidy(task, succeeded=False)
            raise
        self._present(task, cell, value)

    async def _run_on_loop(self, task: Task, cell: Cell) -> None:
        self._prepare(task)
        value = None
        try:
            for code in cell.parts:
                task.run.undisplayed = NOTHING
                value = call_user(eval, code, self._namespace.names)
                if code.co_flags & inspect.CO_COROUTINE:
                    value = await await_user(value)
        except BaseException:
            self._tidy(task, succeeded=False)
            raise
        self._present(task, cell, value)

    def _prepare(self, task: Task) -> None:
        for hook in self._hooks.before_code:
            call_user(hook, task)

    def _tidy(self, task: Task, *, succeeded: bool) -> None:
        for hook in self._hooks.after_cell:
            call_user(hook, task, succeeded)

    def _present(self, task: Task, cell: Cell, value: object) -> None:
        if self._control.forked:
            return
        text = None
        if value is not None and task.cell is not None:
            self._namespace.bind_result(task.cell, value)
            if not cell.quiet and value is not task.run.undisplayed:
                text = self._display.render(value)
        if not cell.quiet:
            self._tidy(task, succeeded=True)
        if text is not None:
            if inspect.iscoroutine(value):
                text += "\nHint: This coroutine has not run. Use `await _`, or defer(_)."
            self._display.result(task, text, f"_{task.cell} =")
