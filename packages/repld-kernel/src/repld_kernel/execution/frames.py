"""Tells the user's stack frames from repld's."""

from __future__ import annotations

import functools
import gc
import itertools
import linecache
import os
import sys
from collections.abc import Iterator
from types import AsyncGeneratorType, CodeType, FrameType
from typing import Any, NamedTuple

from repld_kernel.internals.logging_locks import LOCKING_FUNCTIONS
from repld_kernel.protection import is_protected
from repld_kernel.records.preview import one_line

_KERNEL = os.path.dirname(os.path.dirname(__file__))
_OURS = (_KERNEL + os.sep, os.path.join(os.path.dirname(_KERNEL), "repld", ""))
STDLIB = os.path.dirname(os.__file__) + os.sep
_ASYNCIO = os.path.join(STDLIB, "asyncio", "")
_LOGGING = os.path.join(STDLIB, "logging", "__init__.py")


class Position(NamedTuple):
    line: int
    end_line: int
    column: int
    end_column: int


def interruptible(frame: FrameType | None, *, on_loop: bool) -> bool:
    """Whether raising in `frame` leaves the kernel, and the loop that all tasks share, intact."""
    if frame is None:
        return False
    code = frame.f_code
    if code.co_filename == _LOGGING and code.co_name in LOCKING_FUNCTIONS:
        return False  # an exception here can leave a lock held that every other task's logging needs
    if on_loop and (code.co_filename.startswith(_ASYNCIO) or code.co_filename == STDLIB + "selectors.py"):
        return False
    return not is_protected(frame)


def is_ours(filename: str) -> bool:
    return filename.startswith(_OURS)


def stack(frame: FrameType | None) -> Iterator[FrameType]:
    """`frame` and its callers."""
    while frame is not None:
        yield frame
        frame = frame.f_back


def awaiting(coroutine: Any) -> list[FrameType]:
    """The frames of a suspended coroutine, innermost first."""
    frames = []
    while coroutine is not None:
        if type(coroutine).__name__ == "async_generator_asend":  # one step of an `async for`
            coroutine = gc.get_referents(coroutine)[0]
        kind = "ag" if type(coroutine) is AsyncGeneratorType else "cr"
        if (frame := getattr(coroutine, f"{kind}_frame", None)) is None:
            break
        frames.append(frame)
        coroutine = getattr(coroutine, f"{kind}_await")
    return frames[::-1]


def describe(frames: list[FrameType]) -> str | None:
    """The innermost line of the user's own code, else of a library."""
    theirs = [frame for frame in frames if not is_ours(frame.f_code.co_filename)]
    if not theirs:
        return None
    frame = next((each for each in theirs if not is_library(each.f_code.co_filename)), theirs[0])
    filename, line = frame.f_code.co_filename, line_of(frame)
    return f"{filename}, line {line}: {one_line(linecache.getline(filename, line), 160)}".rstrip(": ")


def line_of(frame: FrameType) -> int:
    return frame.f_lineno or position_at(frame.f_code, frame.f_lasti).line


def position_at(code: CodeType, offset: int) -> Position:
    """Of the instruction at this offset. A loop's backward jump may have none, and then the last before it serves."""
    placed = [each for each in itertools.islice(code.co_positions(), offset // 2 + 1) if each[0]]
    return Position(*(number or 0 for number in placed[-1])) if placed else Position(1, 1, 0, 0)


@functools.lru_cache(maxsize=4096)
def is_users(filename: str) -> bool:
    return not is_library(filename) and not is_ours(filename)


def is_users_module(module: str) -> bool:
    return (path := file_of(module)) is not None and is_users(path)


def file_of(module: str) -> str | None:
    """Of a loaded module. It runs no `__getattr__` of that module's."""
    path = getattr(sys.modules.get(module), "__dict__", {}).get("__file__")
    return path if type(path) is str else None


def is_library(filename: str) -> bool:
    return filename.startswith((STDLIB, "<frozen")) or "-packages/" in filename or filename.endswith((".pyx", ".pxi"))
