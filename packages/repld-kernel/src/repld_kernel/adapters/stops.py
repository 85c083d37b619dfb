"""Notes how far a cell had got when it failed or was cancelled, so that an export can repeat just that much."""

from __future__ import annotations

import sys
import traceback

from repld_kernel import limits
from repld_kernel.execution import frames
from repld_kernel.handle import Kernel
from repld_kernel.protocol.views import Stopped
from repld_kernel.tasks.task import Task
from repld_kernel.work.display import Display

_KEPT_FILES = 10
_PAST_THE_END = frames.Position(limits.CODE_CHARS + 1, limits.CODE_CHARS + 1, 0, 0)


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
    position = frames.position_at(entry.tb_frame.f_code, entry.tb_lasti)
    files = dict.fromkeys(frame.f_code.co_filename for frame, _ in traceback.walk_tb(entry.tb_next))
    return _stopped(error, position, list(filter(frames.is_users, files)))


def _stopped(error: BaseException, position: frames.Position, files: list[str]) -> Stopped:
    return Stopped(
        line=position.line,
        column=position.column,
        end_line=position.end_line,
        end_column=position.end_column,
        error=type(error).__name__,
        external=issubclass(type(error), OSError | ImportError),
        files=files[:_KEPT_FILES],
    )
