"""An orderly stop: `finally` blocks and exit handlers run, and open files are flushed, within a deadline."""

from __future__ import annotations

import atexit
import gc
import io
import os
from contextlib import suppress

from repld_kernel import clock
from repld_kernel.control.thread import Control, spawn
from repld_kernel.execution.cancelling import Cancelling
from repld_kernel.output.router import Output
from repld_kernel.tasks.register import Tasks

_TASK_SECONDS = 1.0
_TOTAL_SECONDS = 2.5
_WRITERS = (io.TextIOWrapper, io.BufferedWriter, io.BufferedRandom)


class Shutdown:
    def __init__(self, control: Control, tasks: Tasks, output: Output, cancelling: Cancelling) -> None:
        self._control = control
        self._tasks = tasks
        self._output = output
        self._cancelling = cancelling

    def begin(self) -> None:
        """Needs the lock. The process exits soon after."""
        if self._tasks.stopping:
            return
        self._tasks.stopping = True
        self._control.call_later(_TOTAL_SECONDS, lambda: os._exit(0))
        for task in list(self._tasks.running.values()):
            self._cancelling.cancel(task)
        for ask_to_exit in self._cancelling.exits:
            ask_to_exit()
        spawn(self._wind_down)

    def _wind_down(self) -> None:
        deadline = clock.monotonic() + _TASK_SECONDS
        while (self._tasks.running or self._cancelling.exits) and clock.monotonic() < deadline:
            clock.sleep(0.002)
        try:
            _flush_open_files()  # also before the handlers, in case one of them hangs
            atexit._run_exitfuncs()
            _flush_open_files()
        finally:
            with self._control.lock:
                self._output.flush()
                os._exit(0)


def _flush_open_files() -> None:
    for file in [each for each in gc.get_objects() if type(each) in _WRITERS]:
        with suppress(OSError, ValueError):  # closed, or its reader has gone
            file.flush()
