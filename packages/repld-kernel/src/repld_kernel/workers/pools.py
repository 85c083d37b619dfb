"""Makes multiprocessing's workers part of the task that gives them work: for their output, and for its cancel."""

from __future__ import annotations

import functools
import operator
import os
from collections.abc import Callable
from concurrent.futures import Future
from typing import TYPE_CHECKING, Any

from repld_kernel.importing.lazy import Lazy
from repld_kernel.importing.patching import after_import
from repld_kernel.internals import pools
from repld_kernel.tasks.task import Task
from repld_kernel.workers import breakpoints
from repld_kernel.workers.children import Children

if TYPE_CHECKING:
    from repld_kernel.workers.by_value import Sender


class _PoolJobs:
    def __init__(self, pool: Any, *, is_own: bool) -> None:
        self.jobs: set[int] = set()
        self._pool = pool
        self._is_own = is_own

    def unfinished(self) -> int:
        return len(self.jobs & pools.unfinished_jobs(self._pool))

    def abandon(self) -> None:
        """A pool cannot drop a job, and replaces a killed worker. So only the task that made one can end it."""
        if self._is_own:
            self._pool.terminate()

    def unkillable(self) -> list[int]:
        return pools.pids_of_pool(self._pool)


class _ExecutorJobs:
    def __init__(self) -> None:
        self.futures: set[Future[Any]] = set()

    def unfinished(self) -> int:
        return len(self.futures)

    def abandon(self) -> None:
        for future in self.futures.copy():
            future.cancel()

    def unkillable(self) -> list[int]:
        return []


class _Redirect:
    """Unpickled in a spawned worker, it leads the worker's descriptors into a pipe."""

    def __init__(self, pipe: int, descriptor: int) -> None:
        self._pipe = pipe
        self._descriptor = descriptor

    def __reduce__(self) -> tuple[Any, ...]:
        return os.dup2, (self._pipe, self._descriptor)


class _NoBreakpoints:
    """Unpickled in a spawned worker. With no terminal, pdb would end the worker, and so hang its pool."""

    def __reduce__(self) -> tuple[Any, ...]:
        return breakpoints.install, ()


class _SentDescriptor(int):
    def __reduce_ex__(self, protocol: object) -> tuple[Any, ...]:
        from multiprocessing.reduction import DupFd

        return operator.methodcaller("detach"), (DupFd(int(self)),)


def _make_sender() -> Sender:
    from repld_kernel.workers.by_value import Sender

    return Sender()


class Pools:
    def __init__(self, children: Children) -> None:
        self._children = children
        self._sender = Lazy(_make_sender)

    def install(self) -> None:
        after_import(
            {
                "multiprocessing.process": self._adapt_process,
                "multiprocessing.pool": self._adapt_pool,
                "concurrent.futures.process": self._adapt_executor,
                "joblib.externals.loky.process_executor": self._adapt_executor,
            }
        )

    def on_task_change(self, task: Task) -> None:
        if self._sender.loaded is not None and task.in_foreground:
            self._sender.loaded.refresh()

    def _adapt_process(self, module: Any) -> None:
        start_process = module.BaseProcess.start

        @functools.wraps(start_process)
        def start(process: Any) -> None:
            if pools.forks(process):  # `os.fork` is adapted already
                start_process(process)
                return
            self._sender().refresh()
            if (task := self._children.running_task()) is None:
                start_process(process)
                return
            with self._children.starting_worker(task) as (pipe, descriptors, pids):
                sent = _SentDescriptor(pipe)
                process.repld_set_up = [_NoBreakpoints(), *(_Redirect(sent, descriptor) for descriptor in descriptors)]
                try:
                    start_process(process)
                finally:
                    del process.repld_set_up
                pids.append(process.pid)

        module.BaseProcess.start = start

    def _adapt_pool(self, module: Any) -> None:
        def on_pool(task: Task, pool: Any) -> None:
            task.run.pools[id(pool)] = _PoolJobs(pool, is_own=True)

        def on_job(task: Task, job: Any, pool: Any) -> None:
            work = task.run.pools.setdefault(id(pool), _PoolJobs(pool, is_own=False))
            assert isinstance(work, _PoolJobs)
            work.jobs.add(pools.number_of(job))
            self._print_for(task, pools.pids_of_pool(pool))

        self._after(module.Pool, "__init__", lambda task, result, pool, *_: on_pool(task, pool))
        for job in (module.ApplyResult, module.IMapIterator):
            self._after(job, "__init__", lambda task, result, job, pool, *_: on_job(task, job, pool))

    def _adapt_executor(self, module: Any) -> None:
        def on_submit(task: Task, future: Future[Any], executor: Any, *_: object) -> None:
            work = task.run.pools.setdefault(id(executor), _ExecutorJobs())
            assert isinstance(work, _ExecutorJobs)
            work.futures.add(future)
            future.add_done_callback(work.futures.discard)
            self._print_for(task, pools.pids_of_executor(executor))

        self._after(module.ProcessPoolExecutor, "submit", on_submit)

    def _after(self, owner: type, name: str, hook: Callable[..., None]) -> None:
        method = getattr(owner, name)

        @functools.wraps(method)
        def call(*args: Any, **options: Any) -> Any:
            result = method(*args, **options)
            if (task := self._children.running_task()) and not task.done:
                hook(task, result, *args)
            return result

        setattr(owner, name, call)

    def _print_for(self, task: Task, pids: list[int]) -> None:
        for pid in pids:
            if output := self._children.outputs.get(pid):
                output.task = task
