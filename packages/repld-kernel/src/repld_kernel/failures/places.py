"""The frames of a failure or of a running task, and the names that each can see."""

from __future__ import annotations

import traceback
from collections.abc import Iterable
from contextvars import Context, copy_context
from dataclasses import dataclass, field
from types import FrameType, TracebackType
from typing import Any

from repld_kernel.execution import frames
from repld_kernel.failures import comprehensions


@dataclass(frozen=True, eq=False)
class Place:
    frame: FrameType
    line: int
    offset: int
    """Of the instruction that it was at, which a `finally` block may have moved the frame on from."""
    erased: dict[str, Any] = field(default_factory=dict)
    """The variables of a comprehension that it was in, which Python unbinds as the exception leaves."""
    context: Context | None = None
    """The context variables in which a failure was reported."""

    def local_values(self) -> dict[str, Any]:
        local = self.frame.f_locals
        return ({} if local is self.frame.f_globals else dict(local)) | self.erased

    def source(self, lines: list[str], around: int) -> str:
        """Its part of `lines`, numbered."""
        first = max(self.line - around, 1)
        shown = enumerate((each.rstrip()[:160] for each in lines[first - 1 : self.line + around]), first)
        return "\n".join(f"{'>' if n == self.line else ' '} {n:3} {text}" for n, text in shown if text)

    def __str__(self) -> str:
        code = self.frame.f_code
        return f"{code.co_filename}, line {self.line}" + ("" if code.co_name == "<module>" else f", in {code.co_name}")


def of_stack(stack: Iterable[FrameType]) -> list[Place]:
    """From frames that are still running, innermost first."""
    return _users_or_all([Place(frame, frames.line_of(frame), frame.f_lasti) for frame in stack])


def of_error(error: BaseException, start: TracebackType | None = None) -> list[Place]:
    """Innermost first. A group is entered through its first exception."""
    places = []
    entry = start or error.__traceback__
    while entry is not None:
        frame = entry.tb_frame
        line = entry.tb_lineno or next(traceback.walk_stack(frame))[1] or 1
        places.append(Place(frame, line, entry.tb_lasti, comprehensions.erased_from(entry, error), copy_context()))
        entry = entry.tb_next
    inner = of_error(error.exceptions[0]) if isinstance(error, BaseExceptionGroup) else []
    return _users_or_all([*inner, *reversed(places)])


def _users_or_all(places: list[Place]) -> list[Place]:
    theirs = [place for place in places if not frames.is_ours(place.frame.f_code.co_filename)]
    return [place for place in theirs if frames.is_users(place.frame.f_code.co_filename)] or theirs
