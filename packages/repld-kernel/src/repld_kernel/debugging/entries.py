"""Leads pdb and test runners into the kernel's debugging. pdb's prompt would wait for a terminal that is not there."""

from __future__ import annotations

import sys
from collections.abc import Callable
from types import FrameType, TracebackType
from typing import Any

from repld_kernel.handle import Kernel
from repld_kernel.importing.patching import after_import, replace
from repld_kernel.tasks.task import current_task


def install(kernel: Kernel, pause_at: Callable[[FrameType], None]) -> None:
    def keep(error: BaseException, start: TracebackType | None = None) -> None:
        task = current_task.get()
        kernel.failures.explain(error, task.id if task else None, start=start)

    def post_mortem(failure: BaseException | TracebackType) -> None:
        if isinstance(failure, BaseException):
            keep(failure)
        elif (error := _error_of(failure, kernel)) is not None:
            keep(error, failure)
        if latest := kernel.failures.latest:
            kernel.display.note(f'{latest.headline}, at {latest.places[0]}. Run code there with at="error".')

    def adapt_pdb(pdb: Any) -> None:
        def set_trace(debugger: Any, frame: FrameType | None = None, **options: object) -> None:
            pause_at(frame or sys._getframe(1))

        def interaction(debugger: Any, frame: FrameType | None, failure: BaseException | TracebackType | None) -> None:
            if frame is None and failure is not None:
                post_mortem(failure)
            elif frame is not None:  # `pdb.run` and its kin have traced their way to the first line
                debugger.set_continue()
                pause_at(frame)

        if hasattr(pdb, "Pdb"):
            pdb.Pdb.set_trace, pdb.Pdb.interaction = set_trace, interaction

    class KeepsFailures:
        def pytest_exception_interact(self, call: Any) -> None:
            keep(call.excinfo.value)

        def pytest_unconfigure(self) -> None:
            kernel.failures.show_in_sys()  # pytest clears them before each test

    def adapt_pytest(pytest: Any) -> None:
        main = pytest.main
        replace(pytest, "main", lambda args=None, plugins=None: main(args, [*(plugins or ()), KeepsFailures()]))

    def adapt_unittest(runner: Any) -> None:
        def keeping(add: Callable[..., None]) -> Callable[..., None]:
            def add_and_keep(result: object, *details: Any) -> None:
                if failure := details[-1]:  # None for a subtest that passed
                    keep(failure[1])
                add(result, *details)

            return add_and_keep

        for name in ("addError", "addFailure", "addSubTest"):
            setattr(runner.TextTestResult, name, keeping(getattr(runner.TextTestResult, name)))

    after_import({"pdb": adapt_pdb, "pytest": adapt_pytest, "unittest.runner": adapt_unittest})


def _error_of(traceback: TracebackType, kernel: Kernel) -> BaseException | None:
    """pdb is often given only the traceback."""
    latest = kernel.failures.latest
    for error in (sys.exception(), latest and latest.error):
        entry = error.__traceback__ if isinstance(error, BaseException) else None
        while entry is not None and entry is not traceback:
            entry = entry.tb_next
        if entry is not None and isinstance(error, BaseException):
            return error
    return Exception("An earlier failure").with_traceback(traceback)
