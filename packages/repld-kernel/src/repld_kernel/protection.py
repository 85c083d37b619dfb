"""Marks the code in which a cancel may not raise.

An interrupt looks at the stack from the innermost frame outward, and the first mark that it meets
decides. So what a protected function calls is protected too, until it goes through `call_user`.
A stack with no mark, such as a greenlet's, is the user's.
"""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Iterator
from enum import Enum
from types import CodeType, FrameType
from typing import Any, ParamSpec, TypeVar

P = ParamSpec("P")
T = TypeVar("T")


class _Mark(Enum):
    PROTECTED = "neither this frame nor what it calls"
    CALLEES = "only what this frame calls"
    OPEN = "this frame and what it calls"


# By id, since hashing a code object is slow. The entry keeps the object, and so its id, alive.
_marks: dict[int, tuple[_Mark, CodeType]] = {}


def protected(target: T) -> T:
    """Keep interrupts out of a function, or out of every method of a class that has no mark of its own."""
    return _marked(target, _Mark.PROTECTED)


def callees_interruptible(target: T) -> T:
    """For a function that must itself stay whole, but calls the user's code directly."""
    return _marked(target, _Mark.CALLEES)


def _marked(target: T, mark: _Mark) -> T:
    members: list[Any] = list(vars(target).values()) if isinstance(target, type) else [target]
    for member in members:
        function = getattr(member, "fget", None) or getattr(member, "__wrapped__", member)
        if code := getattr(function, "__code__", None):
            for each in nested_code(code):
                _marks.setdefault(id(each), (mark, each))
    return target


def nested_code(code: CodeType) -> Iterator[CodeType]:
    """`code`, and that of the functions and classes inside it."""
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from nested_code(constant)


def call_user(function: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T:
    """Call code that a cancel may interrupt."""
    try:
        return function(*args, **kwargs)
    finally:
        _take_pending_exception()


async def await_user(awaitable: Awaitable[T]) -> T:
    """Await code that a cancel may interrupt."""
    try:
        return await awaitable
    finally:
        _take_pending_exception()


_marked(call_user, _Mark.OPEN)
_marked(await_user, _Mark.OPEN)


def _take_pending_exception() -> None:
    """Entering any function delivers an exception that another thread has set for this one."""


def is_protected(frame: FrameType | None) -> bool:
    innermost = frame
    while frame is not None:
        if found := _marks.get(id(frame.f_code)):
            return found[0] is _Mark.PROTECTED or (found[0] is _Mark.CALLEES and frame is innermost)
        frame = frame.f_back
    return False


def unprotected_caller(frame: FrameType | None) -> FrameType | None:
    """The nearest frame, from `frame` outward, that has no protecting mark of its own."""
    while frame is not None and (found := _marks.get(id(frame.f_code))) and found[0] is _Mark.PROTECTED:
        frame = frame.f_back
    return frame
