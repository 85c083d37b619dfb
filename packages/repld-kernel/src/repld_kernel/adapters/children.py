"""Makes child processes part of the task that starts them: for their output, and for its cancel."""

from __future__ import annotations

import functools
import os
import subprocess
from typing import Any

from repld_kernel.control.thread import Control
from repld_kernel.output.router import Output
from repld_kernel.tasks.task import current_task

# Popen(args, bufsize, executable, stdin, stdout, stderr, ...)
_STREAM_POSITIONS = {"stdout": 4, "stderr": 5}


def install(control: Control, output: Output) -> None:
    start_process = subprocess.Popen.__init__

    @functools.wraps(start_process)
    def start(process: subprocess.Popen[Any], *args: Any, **options: Any) -> None:
        task = current_task.get()
        if task is None or control.forked:
            start_process(process, *args, **options)
            return
        inherited = [
            name
            for name, position in _STREAM_POSITIONS.items()
            if len(args) <= position and options.get(name) in (None, output.stdout, output.stderr)
        ]
        pipe = output.open_child_pipe(task) if inherited else None
        try:
            start_process(process, *args, **options | dict.fromkeys(inherited, pipe))
        finally:
            if pipe is not None:
                os.close(pipe)
            if getattr(process, "pid", None) and not task.done:
                task.run.children[:] = [*(child for child in task.run.children if child.returncode is None), process]

    @functools.wraps(os.system)
    def system(command: str) -> int:
        # The C function resumes its wait after a signal, so nothing could cancel it.
        code = subprocess.call(command, shell=True)
        return -code if code < 0 else code << 8

    subprocess.Popen.__init__ = start  # type: ignore[assignment, method-assign]
    os.system = system  # type: ignore[assignment]
