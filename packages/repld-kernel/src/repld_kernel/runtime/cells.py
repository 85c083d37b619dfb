"""Runs cells, and `repld_init.py` before any of them, in the shared `__main__`."""

from __future__ import annotations

import inspect
import os
import sys
from collections.abc import Callable
from contextvars import Context
from importlib.util import decode_source
from typing import TYPE_CHECKING

from repld_kernel import limits
from repld_kernel.errors import RepldError
from repld_kernel.runtime.compiler import Cell, Compiler
from repld_kernel.runtime.frames import await_user, call_user
from repld_kernel.runtime.namespace import SharedContext
from repld_kernel.runtime.server import Peer
from repld_kernel.runtime.task import NOTHING, Task, current_task

if TYPE_CHECKING:
    from repld_kernel.runtime.kernel import Kernel

INIT_FILE = "repld_init.py"


class Cells:
    def __init__(self, kernel: Kernel) -> None:
        self.count = 0
        self.before_each: list[Callable[[], object]] = []
        """Run in each cell's own thread, without the lock, just before its code."""
        self.after_each: list[Callable[[Task, bool], object]] = []
        """Run likewise after its code, with whether that succeeded. A trailing `;` skips them."""
        self._kernel = kernel
        self._namespace = kernel.namespace
        self._compiler = Compiler(kernel.namespace.names)
        self._context = SharedContext()
        self._init: Task | None = None

    def populate(self, names: dict[str, object]) -> None:
        sys.modules["__main__"] = self._namespace.module
        self._namespace.provide(names)

    def open(self, task_id: str, code: str, client: Peer) -> Task:
        if len(code) > limits.CODE_CHARS:
            raise RepldError(f"The code is over the limit of {limits.CODE_CHARS:,} characters. Put it in a file.")
        task = self._kernel.tasks.open("cell", code, client, task_id=task_id, cell=self.count + 1, code=code)
        self.count += 1
        return task

    def start(self, task: Task) -> None:
        self.after_init(lambda: None if task.done else self._start(task, f"<cell {task.cell}>"))

    def after_init(self, start: Callable[[], object]) -> None:
        """Call `start` now, or once the init file has run."""
        if self._init is None or self._init.done:
            start()
        else:
            self._init.on_done.append(start)

    def why_queued(self, task: Task) -> str | None:
        if self._init is None or self._init.done or task is self._init:
            return None
        return f"waiting for {INIT_FILE} (task {self._init.id}), which is at {self._kernel.tasks.where(self._init)}"

    def run_init(self) -> None:
        path = os.path.join(self._kernel.project, INIT_FILE)
        if not os.path.lexists(path):
            return
        code, problem = "", None
        try:
            with open(path, "rb") as file:
                code = decode_source(file.read())
        except (OSError, SyntaxError, ValueError) as error:
            problem = error.with_traceback(None)
        task = self._init = self._kernel.tasks.open("init", INIT_FILE, None, code=code)
        task.announces = False
        task.on_done.append(lambda: self._report_init(task))
        if problem:
            self._kernel.runner.fail(task, problem)
        else:
            self._namespace.names["__file__"] = path
            self._start(task, path)

    def _report_init(self, task: Task) -> None:
        # Left in place, it would make multiprocessing run the file again in each child.
        self._namespace.names.pop("__file__", None)
        text = task.spill.preview(task.error, limits.PUSH_CHARS).text
        if task.state == "done":
            kind, content = "init_loaded", f"{INIT_FILE} ran; its names are in __main__."
        else:
            kind, content = "init_error", f"{INIT_FILE} failed: {task.error}"
        self._kernel.events.emit(f"{content}\n{text}".rstrip(), {"kind": kind, "task_id": task.id}, rank="essential")

    def _start(self, task: Task, filename: str) -> None:
        runner = self._kernel.runner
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
        self._prepare()
        value = None
        try:
            for code in cell.parts:
                task.undisplayed = NOTHING
                value = call_user(eval, code, self._namespace.names)
        except BaseException:
            self._tidy(task, succeeded=False)
            raise
        self._present(task, cell, value)

    async def _run_on_loop(self, task: Task, cell: Cell) -> None:
        self._prepare()
        value = None
        try:
            for code in cell.parts:
                task.undisplayed = NOTHING
                value = call_user(eval, code, self._namespace.names)
                if code.co_flags & inspect.CO_COROUTINE:
                    value = await await_user(value)
        except BaseException:
            self._tidy(task, succeeded=False)
            raise
        self._present(task, cell, value)

    def _prepare(self) -> None:
        for hook in self.before_each:
            hook()

    def _tidy(self, task: Task, *, succeeded: bool) -> None:
        for hook in self.after_each:
            call_user(hook, task, succeeded)

    def _present(self, task: Task, cell: Cell, value: object) -> None:
        if self._kernel.forked:
            return
        text = None
        if value is not None and task.cell is not None:
            self._namespace.bind_result(task.cell, value)
            if not cell.quiet and value is not task.undisplayed:
                text = self._kernel.display.render(value)
        if not cell.quiet:
            self._tidy(task, succeeded=True)
        if text is not None:
            if inspect.iscoroutine(value):
                text += "\nHint: This coroutine has not run. Use `await _`, or defer(_)."
            self._kernel.display.result(task, text, f"_{task.cell} =")
