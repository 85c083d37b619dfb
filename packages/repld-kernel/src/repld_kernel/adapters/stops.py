"""Notes how far a cell had got when it failed or was cancelled, so that an export can repeat just that much."""

from __future__ import annotations

import itertools
import sys
from types import TracebackType

from repld_kernel import limits
from repld_kernel.execution import frames
from repld_kernel.handle import Kernel
from repld_kernel.protocol.views import Stopped
from repld_kernel.tasks.task import Task
from repld_kernel.work.display import Display

_KEPT_FILES = 10
_PAST_THE_END = (limits.CODE_CHARS + 1, limits.CODE_CHARS + 1, 0, 0)


def install(kernel: Kernel) -> None:
    def note(task: Task, succeeded: bool) -> None:
        if not succeeded and (error := sys.exception()):
            task.stopped_at = _where(error, kernel.namespace.names)

    kernel.hooks.after_cell.insert(0, note)


def _where(error: BaseException, names: object) -> Stopped | None:
    entry = error.__traceback__
    while entry and entry.tb_frame.f_globals is not names:
        if entry.tb_frame.f_code is Display.render.__code__:
            return _stopped(error, _PAST_THE_END, [])
        entry = entry.tb_next
    if entry is None:
        return None
    # A loop's backward jump may have no position, and then the last one before it stands in.
    positions = itertools.islice(entry.tb_frame.f_code.co_positions(), entry.tb_lasti // 2 + 1)
    position = [(1, 1, 0, 0), *(each for each in positions if each[0])][-1]
    return _stopped(error, position, _own_files(entry.tb_next))


def _stopped(error: BaseException, position: tuple[int | None, ...], files: list[str]) -> Stopped:
    line, end_line, column, end_column = position
    return Stopped(
        line=line or 1,
        column=column or 0,
        end_line=end_line or 1,
        end_column=end_column or 0,
        error=type(error).__name__,
        external=issubclass(type(error), OSError | ImportError),
        files=files[:_KEPT_FILES],
    )


def _own_files(entry: TracebackType | None) -> list[str]:
    files: dict[str, None] = {}
    while entry:
        files[entry.tb_frame.f_code.co_filename] = None
        entry = entry.tb_next
    return [name for name in files if not frames.is_library(name) and not frames.is_ours(name)]
