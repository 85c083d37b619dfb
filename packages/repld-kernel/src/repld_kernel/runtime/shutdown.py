"""An orderly stop: `finally` blocks and exit handlers run, and open files are flushed, within a deadline."""

from __future__ import annotations

import atexit
import gc
import io
import os
import time
from contextlib import suppress
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from repld_kernel.runtime.kernel import Kernel

_TASK_SECONDS = 1.0
_TOTAL_SECONDS = 2.5
_WRITERS = (io.TextIOWrapper, io.BufferedWriter, io.BufferedRandom)


def stop(kernel: Kernel) -> None:
    """Needs the lock. The process exits soon after."""
    if kernel.stopping:
        return
    kernel.stopping = True
    kernel.control.call_later(_TOTAL_SECONDS, lambda: os._exit(0))
    for task in list(kernel.tasks.running.values()):
        kernel.cancelling.cancel(task)
    for ask_to_exit in kernel.cancelling.exits:
        ask_to_exit()
    kernel.scheduler.spawn(lambda: _wind_down(kernel))


def _wind_down(kernel: Kernel) -> None:
    deadline = time.monotonic() + _TASK_SECONDS
    while (kernel.tasks.running or kernel.cancelling.exits) and time.monotonic() < deadline:
        time.sleep(0.002)
    try:
        _flush_open_files()  # also before the handlers, in case one of them hangs
        atexit._run_exitfuncs()
        _flush_open_files()
    finally:
        with kernel.lock:
            kernel.output.settle()
            os._exit(0)


def _flush_open_files() -> None:
    for file in [each for each in gc.get_objects() if type(each) in _WRITERS]:
        with suppress(OSError, ValueError):  # closed, or its reader has gone
            file.flush()
