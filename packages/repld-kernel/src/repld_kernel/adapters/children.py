"""Makes child processes part of the task that starts them: for their output, and for its cancel."""

from __future__ import annotations

import functools
import os
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from repld_kernel.adapters import replaced
from repld_kernel.runtime.kernel import Kernel
from repld_kernel.runtime.task import current_task

# Popen(args, bufsize, executable, stdin, stdout, stderr, ...)
_STREAM_POSITIONS = {"stdout": 4, "stderr": 5}


@contextmanager
def installed(kernel: Kernel) -> Iterator[None]:
    start_process = subprocess.Popen.__init__

    @functools.wraps(start_process)
    def start(process: subprocess.Popen[Any], *args: Any, **options: Any) -> None:
        task = current_task.get()
        if task is None or kernel.forked:
            start_process(process, *args, **options)
            return
        inherited = [
            name
            for name, position in _STREAM_POSITIONS.items()
            if len(args) <= position and options.get(name) in (None, kernel.output.stdout, kernel.output.stderr)
        ]
        pipe = kernel.output.open_child_pipe(task) if inherited else None
        try:
            start_process(process, *args, **options | dict.fromkeys(inherited, pipe))
        finally:
            if pipe is not None:
                os.close(pipe)
            if getattr(process, "pid", None) and not task.done:
                task.children[:] = [*(child for child in task.children if child.returncode is None), process]

    @functools.wraps(os.system)
    def system(command: str) -> int:
        # The C function resumes its wait after a signal, so nothing could cancel it.
        code = subprocess.call(command, shell=True)
        return -code if code < 0 else code << 8

    with replaced(subprocess.Popen, "__init__", start), replaced(os, "system", system):
        yield
