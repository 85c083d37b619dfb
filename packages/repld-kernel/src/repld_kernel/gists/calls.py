"""Runs a gist's tool as a task, in the way that a cell would run."""

from __future__ import annotations

import functools
import importlib
import inspect
import time
from collections.abc import Callable
from types import ModuleType
from typing import Any

from repld_kernel.gists.finder import ALIAS, rival_of
from repld_kernel.gists.modules import Modules
from repld_kernel.gists.tools import Tools
from repld_kernel.handle import Job, Kernel
from repld_kernel.protocol.gists import CallTool
from repld_kernel.tasks.task import Task

# Long enough for `time.sleep` to take a cancel on any thread.
_IMPORT_POLL_SECONDS = 0.06


class ToolCalls:
    def __init__(self, kernel: Kernel, modules: Modules, tools: Tools) -> None:
        self._kernel = kernel
        self._modules = modules
        self._tools = tools

    def plan(self, request: CallTool) -> Job:
        body = functools.partial(self._run_on_loop if request.is_async else self._run_blocking, request)
        return Job("tool", request.tool, request.spelled_out, body, lambda: self._may_move(request.gist))

    def _may_move(self, gist: str) -> bool:
        from repld_kernel.gists.threads import suits_any_thread  # late: most calls find the main thread free

        return suits_any_thread(self._kernel.project, gist)

    def _run_blocking(self, request: CallTool, task: Task) -> None:
        module = self._ready(request.gist) or self._import(request.gist)
        self._present(task, self._kernel.call_and_await(self._bound(module, request)))

    async def _run_on_loop(self, request: CallTool, task: Task) -> None:
        # A gist's top level may block.
        module = self._ready(request.gist) or await self._kernel.off_loop(task, lambda: self._import(request.gist))
        value = self._bound(module, request)()
        if inspect.isasyncgen(value):
            value = [item async for item in value]
        self._present(task, await value if inspect.isawaitable(value) else value)

    def _bound(self, module: ModuleType, request: CallTool) -> Callable[[], Any]:
        return self._tools.signature(module, request.tool).bind(request.arguments)

    def _ready(self, gist: str) -> ModuleType | None:
        return self._modules.ready(gist) or self._modules.ready(ALIAS + gist)

    def _import(self, gist: str) -> ModuleType:
        name = ALIAS + gist if rival_of(gist) else gist
        # Python's own wait for another thread's import can be neither cancelled nor ended by an edit.
        while (version := self._modules.versions.get(name)) and version.loading_on is not None:
            time.sleep(_IMPORT_POLL_SECONDS)
            self._modules.abandon_if_edited(name)
        return importlib.import_module(name)

    def _present(self, task: Task, value: object) -> None:
        display = self._kernel.display
        if value is not None and value is not task.run.undisplayed:
            from repld_kernel.gists.values import result_text  # late: most kernels run no tool

            text = result_text(value, display.render)
            display.result(task, display.render(text, as_text=str))
