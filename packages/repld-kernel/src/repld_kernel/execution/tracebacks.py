"""An exception as the user should see it: their frames and source, none of ours, and a hint if one helps."""

from __future__ import annotations

import asyncio
import itertools
import traceback
from typing import Any, NamedTuple, Protocol

from repld_kernel.execution import frames
from repld_kernel.protection import call_user, protected
from repld_kernel.records.preview import one_line

_HEADLINE_CHARS = 400


class Cancelled(KeyboardInterrupt):
    """Raised in blocking code by `cancel`. Code that handles Ctrl-C handles this too."""

    __module__ = "builtins"


class Failure(NamedTuple):
    text: str
    headline: str
    """The exception's type and the start of its message."""


class Explain(Protocol):
    """Describes a failure for its reader. With `keep`, it becomes the latest one, whose frames can be entered."""

    def __call__(self, error: BaseException, task_id: str | None, *, keep: bool = True) -> Failure: ...


class _FoldedStack(traceback.StackSummary):
    """Shows the user's frames and the innermost one. A run of library frames becomes one line.

    Only the user's innermost line has its failing part marked.
    """

    def format(self, **options: Any) -> list[str]:
        marked = next((frame for frame in reversed(self) if not frames.is_library(frame.filename)), None)
        for frame in self:
            if frame is not marked:  # Python's marks under a line are as long as the line
                frame.colno = frame.end_colno = None
        lines = []
        for in_library, group in itertools.groupby(self[:-1], lambda frame: frames.is_library(frame.filename)):
            run = traceback.StackSummary(group)
            if in_library and len(run) > 1:
                packages = dict.fromkeys(_package_of(frame.filename) for frame in run)
                lines.append(f"  [… {len(run)} frames in {', '.join(packages)} …]\n")
            else:
                lines += run.format(**options)
        return lines + traceback.StackSummary(self[-1:]).format(**options)


def _package_of(filename: str) -> str:
    inside = filename.rpartition("-packages/")[2].removeprefix(frames.STDLIB)
    return inside.partition("/")[0].removesuffix(".py")


@protected
def describe(error: BaseException) -> Failure:
    """This calls the exception's `__str__`, which is user code."""
    name = type(error).__name__
    try:
        message = error.msg if isinstance(error, SyntaxError) else call_user(str, error)
    except BaseException as second:
        message = f"<its text raised {type(second).__name__}>"
    try:
        report = call_user(traceback.TracebackException.from_exception, error, compact=True)
        _hide_our_frames(report)
        text = "".join(report.format())
    except BaseException:  # no descriptors, memory or stack left to format it with
        text = f"{name}: {message}\n"
    first_line = one_line(str(message).strip().partition("\n")[0], _HEADLINE_CHARS)
    return Failure(text, f"{name}: {first_line}" if first_line else name)


def is_cancellation(error: BaseException) -> bool:
    return isinstance(error, Cancelled | asyncio.CancelledError)


def _hide_our_frames(root: traceback.TracebackException) -> None:
    reports = [root]
    for report in reports:
        report.stack = _FoldedStack(frame for frame in report.stack if not _is_hidden(frame.filename))
        reports += filter(None, [report.__cause__, report.__context__, *(report.exceptions or ())])


def _is_hidden(filename: str) -> bool:
    return frames.is_ours(filename) or filename.startswith("<frozen importlib")
