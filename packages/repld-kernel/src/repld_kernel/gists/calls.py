"""Runs a gist's tool as a task, in the way that a cell would run."""

from __future__ import annotations

import asyncio
import concurrent.futures
import functools
import importlib
import inspect
import time
from collections.abc import Callable
from contextvars import Context
from threading import get_ident
from types import ModuleType
from typing import Any

from repld_kernel.errors import RepldError
from repld_kernel.gists import values
from repld_kernel.gists.finder import ALIAS, rival_of
from repld_kernel.gists.modules import Modules
from repld_kernel.protocol.gists import CallTool
from repld_kernel.protocol.views import TaskView
from repld_kernel.runtime.deferred import call_and_await
from repld_kernel.runtime.kernel import Kernel
from repld_kernel.runtime.operations import check_startable, reply_when_done
from repld_kernel.runtime.server import Call
from repld_kernel.runtime.task import Task

# Long enough for `time.sleep` to take a cancel on any thread.
_IMPORT_POLL_SECONDS = 0.06


class ToolCalls:
    def __init__(self, kernel: Kernel, modules: Modules, before_each: Callable[[], object]) -> None:
        self._kernel = kernel
        self._modules = modules
        self._before_each = before_each
        kernel.server.route(CallTool, self._serve)

    def _serve(self, request: CallTool, call: Call[TaskView]) -> None:
        kernel = self._kernel
        check_startable(kernel, request)
        task = kernel.tasks.open("tool", request.tool, call.peer, task_id=request.task_id, code=request.spelled_out)
        reply_when_done(kernel, task, call, request.deadline)
        kernel.cells.after_init(lambda: None if task.done else self._start(task, request))

    def _start(self, task: Task, request: CallTool) -> None:
        runner = self._kernel.runner
        if request.is_async:
            runner.start_async(task, lambda: self._run_on_loop(task, request), Context())
        else:
            runner.start_blocking(task, lambda: self._run_blocking(task, request), Context(), on_main=True)

    def _run_blocking(self, task: Task, request: CallTool) -> None:
        self._before_each()
        module = self._ready(request.gist) or self._import(request.gist)
        self._present(task, call_and_await(self._kernel, _bound(module, request)))

    async def _run_on_loop(self, task: Task, request: CallTool) -> None:
        self._before_each()
        module = self._ready(request.gist) or await self._import_off_loop(task, request.gist)
        value = _bound(module, request)()
        if inspect.isasyncgen(value):
            value = [item async for item in value]
        self._present(task, await value if inspect.isawaitable(value) else value)

    def _ready(self, gist: str) -> ModuleType | None:
        return self._modules.ready(gist) or self._modules.ready(ALIAS + gist)

    def _import(self, gist: str) -> ModuleType:
        name = ALIAS + gist if rival_of(gist) else gist
        # Python's own wait for another thread's import can be neither cancelled nor ended by an edit.
        while (version := self._modules.versions.get(name)) and version.loading_on is not None:
            time.sleep(_IMPORT_POLL_SECONDS)
            self._modules.refresh(name)
        return importlib.import_module(name)

    async def _import_off_loop(self, task: Task, gist: str) -> ModuleType:
        """A gist's top level may block, so it runs where a blocking cell would."""
        kernel = self._kernel
        imported: concurrent.futures.Future[ModuleType | BaseException] = concurrent.futures.Future()

        def job() -> None:
            if not imported.set_running_or_notify_cancel():
                return
            outcome: ModuleType | BaseException
            with kernel.lock:
                task.thread = get_ident()  # for `get_task` to name the line
            try:
                outcome = Context().run(kernel.runner.help_task, task, 0, lambda: self._import(gist))
            except BaseException as error:
                outcome = error
            with kernel.lock:
                task.thread = None
                kernel.scheduler.vacate()
            imported.set_result(outcome)

        with kernel.lock:
            kernel.scheduler.submit(job)
        result = await asyncio.wrap_future(imported)
        if isinstance(result, BaseException):
            raise result
        return result

    def _present(self, task: Task, value: object) -> None:
        display = self._kernel.display
        if value is not None and value is not task.undisplayed:
            text = values.result_text(value, display.render)
            display.result(task, display.render(text, as_text=str))


def _bound(module: ModuleType, request: CallTool) -> Callable[[], Any]:
    """The handler, with its arguments."""
    handler = vars(module).get(f"_tool_{request.tool}")
    if not callable(handler):
        raise RepldError(f"Importing the gist {request.gist} did not define _tool_{request.tool}.")
    named = values.Builder(module, request.marker).fields(request.arguments)
    positional = []
    if getattr(getattr(inspect.unwrap(handler), "__code__", None), "co_posonlyargcount", 0):
        parameters = inspect.signature(handler).parameters.values()
        positional = [named.pop(each.name, each.default) for each in parameters if each.kind is each.POSITIONAL_ONLY]
    return functools.partial(handler, *positional, **named)
