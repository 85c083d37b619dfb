"""Tells an agent where it stands: what the kernel holds, what others have changed, and when memory runs short."""

from __future__ import annotations

import sys

from repld_kernel import memory
from repld_kernel.bearings import shortage
from repld_kernel.bearings.notices import Notices
from repld_kernel.handle import Kernel
from repld_kernel.protocol.requests import ListVariables
from repld_kernel.protocol.state import DescribeState, GetHealth, Health
from repld_kernel.protocol.views import Variables
from repld_kernel.records import files
from repld_kernel.tasks.task import Task

_MEMORY_SECONDS = 1.0


def install(kernel: Kernel) -> None:
    namespace, notices = kernel.namespace, Notices(kernel)

    def after_cell(task: Task, succeeded: bool) -> None:
        namespace.tidy()
        error = None if succeeded else sys.exception()
        if type(error) is NameError and (reason := namespace.results.why_gone(error.name or "")):
            error.add_note(f"Hint: {reason}")

    kernel.hooks.before_code.append(lambda task: namespace.tidy())
    kernel.hooks.after_cell.append(after_cell)
    kernel.on_task_change(namespace.authors.follow)
    kernel.on_task_change(notices.follow)
    namespace.authors.on_rebind.append(notices.report_rebinding)
    kernel.repeat(_MEMORY_SECONDS, shortage.Watch(kernel).look)
    kernel.serve(DescribeState, lambda request: state_of(kernel))
    kernel.serve(ListVariables, lambda request: _variables_of(kernel, request))
    kernel.serve(GetHealth, lambda request: _health_of(kernel))


def state_of(kernel: Kernel) -> str:
    from repld_kernel.bearings import overview

    return overview.describe(kernel, _health_of(kernel))


def history_of(kernel: Kernel, text: str, origins: dict[str, float]) -> str:
    from repld_kernel.bearings import past

    return past.describe(kernel, text, origins)


def _variables_of(kernel: Kernel, request: ListVariables) -> Variables:
    from repld_kernel.bearings import variables

    return variables.newest(kernel.namespace, min(max(request.limit, 1), 10_000), request.filter)


def _health_of(kernel: Kernel) -> Health:
    return Health(
        memory=memory.read(), last_save=files.read_json(kernel.paths.last_save), autosave=kernel.settings.autosave
    )
