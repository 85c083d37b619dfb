"""Makes child processes part of the task that starts them: for their output, and for its cancel."""

from __future__ import annotations

import functools
import os
import subprocess
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NoReturn

from repld_kernel import processes
from repld_kernel.control.thread import Control
from repld_kernel.importing.patching import replace
from repld_kernel.output.router import Output
from repld_kernel.output.spill import Spill
from repld_kernel.protection import protected
from repld_kernel.tasks.run import BRAND
from repld_kernel.tasks.task import Task, current_task

# Popen(args, bufsize, executable, stdin, stdout, stderr, preexec_fn, close_fds, shell, cwd, env, ...)
_STREAMS = (("stdout", 4, 1), ("stderr", 5, 2))
_ENV_POSITION = 10
_REMEMBERED_WORKERS = 1000


class WorkerOutput:
    """A worker prints for the task that started it, and then for whichever last gave its pool work."""

    def __init__(self, task: Task) -> None:
        self.task = task

    @property
    def sink(self) -> Spill:
        return self.task.sink


class Children:
    def __init__(self, control: Control, output: Output) -> None:
        self.outputs: weakref.WeakValueDictionary[int, WorkerOutput] = weakref.WeakValueDictionary()
        """By pid, for as long as that worker's pipe is open."""
        self._control = control
        self._output = output

    def install(self) -> None:
        start_process, fork = subprocess.Popen.__init__, os.fork

        @functools.wraps(start_process)
        def start(process: subprocess.Popen[Any], *args: Any, **options: Any) -> None:
            if (task := self.running_task()) is None:
                start_process(process, *args, **options)
                return
            ours = (None, 1, 2, self._output.stdout, self._output.stderr)
            inherited = [
                name
                for name, position, descriptor in _STREAMS
                if len(args) <= position and options.get(name) in ours and descriptor not in task.redirected.descriptors
            ]
            if len(args) <= _ENV_POSITION and not task.done:
                options["env"] = _branded(options.get("env"), task)
            pipe = self._output.open_child_pipe(task) if inherited else None
            try:
                start_process(process, *args, **options | dict.fromkeys(inherited, pipe))
            finally:
                if pipe is not None:
                    os.close(pipe)
                if getattr(process, "pid", None) and not task.done:
                    task.run.children[:] = [*(each for each in task.run.children if each.returncode is None), process]

        def system(command: str) -> int:
            # The C function resumes its wait after a signal, so nothing could cancel it.
            code = subprocess.call(command, shell=True)
            return -code if code < 0 else code << 8

        @protected
        def fork_worker() -> int:
            if (task := self.running_task()) is None:
                return fork()
            with self.starting_worker(task) as (pipe, descriptors, pids):
                if pid := fork():
                    pids.append(pid)
                else:
                    for descriptor in descriptors:
                        os.dup2(pipe, descriptor)
            return pid

        subprocess.Popen.__init__ = start  # type: ignore[assignment, method-assign]
        replace(os, "system", system)
        replace(os, "fork", fork_worker)
        for name in ("execv", "execve"):  # the rest of the family calls these
            replace(os, name, self._refusing(getattr(os, name)))

    def running_task(self) -> Task | None:
        return None if self._control.forked else current_task.get()

    @contextmanager
    @protected
    def starting_worker(self, task: Task) -> Iterator[tuple[int, list[int], list[int]]]:
        """Gives a pipe, the worker's descriptors that should lead to it, and a list to put the worker's pid in."""
        output = WorkerOutput(task)
        pipe = self._output.open_child_pipe(output)
        pids: list[int] = []
        try:
            yield pipe, [each for each in (1, 2) if each not in task.redirected.descriptors], pids
        finally:
            os.close(pipe)
            self.outputs.update(dict.fromkeys(pids, output))
            if not task.done:
                task.run.workers[:] = [*task.run.workers[-_REMEMBERED_WORKERS:], *pids]

    def _refusing(self, replace_process: Any) -> Any:
        def refuse(*args: Any, **options: Any) -> NoReturn:
            if self._control.forked:
                replace_process(*args, **options)
            raise RuntimeError("os.exec* would replace the kernel, and lose its variables. Use subprocess.run.")

        return refuse


def _branded(environment: Any, task: Task) -> Any:
    """An environment that the caller has stripped is left as it is."""
    if environment is not None and "PATH" not in list(environment):  # `os.environb` refuses a str
        return environment
    task.run.brand = task.run.brand or os.urandom(6).hex()
    return {**(processes.own_environment() if environment is None else environment), BRAND: task.run.brand}
