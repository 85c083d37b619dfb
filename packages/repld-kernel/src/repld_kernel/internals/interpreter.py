"""The interpreter's own steps: who holds a lock, raising in another thread, and the start of its exit."""

from __future__ import annotations

import atexit
import sys
import threading
from collections.abc import Callable
from types import FrameType
from typing import Any

frames_by_thread: Callable[[], dict[int, FrameType]] = sys._current_frames
run_exit_handlers: Callable[[], None] = atexit._run_exitfuncs


def is_held_here(lock: threading.RLock) -> bool:
    return bool(lock._is_owned())  # type: ignore[attr-defined]


def raise_in_thread(thread: int, error: type[BaseException], frame: FrameType, position: int) -> bool:
    """Have `thread` raise `error` as it next runs Python, unless it has left this position in this frame."""
    import ctypes  # late: only a cancel off the main thread needs it

    set_exception = ctypes.pythonapi.PyThreadState_SetAsyncExc
    target, exception = ctypes.c_ulong(thread), ctypes.py_object(error)
    # Python switches threads only at calls and loops. There is none between the end of this test and the
    # next line, so the thread is still where the test saw it.
    if frames_by_thread().get(thread) is frame and frame.f_lasti == position:
        set_exception(target, exception)
        return True
    return False


def thread_exit_handlers() -> list[Callable[[], Any]]:
    """The handlers with which pools end their threads, before Python waits for those."""
    return threading._threading_atexits[::-1]  # type: ignore[attr-defined, no-any-return]


def set_locals(frame: FrameType, values: dict[str, Any]) -> None:
    """Before Python 3.13, `f_locals` is a copy, which has to be written back."""
    frame.f_locals.update(values)
    if sys.version_info < (3, 13):
        import ctypes

        ctypes.pythonapi.PyFrame_LocalsToFast(ctypes.py_object(frame), 0)
