"""A pool's threads serve many tasks, so each job and each callback belongs to the task that gave it."""

from __future__ import annotations

import functools
from collections.abc import Callable
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from typing import Any

from repld_kernel.control.thread import Control
from repld_kernel.execution.runner import Runner
from repld_kernel.execution.tracebacks import Cancelled
from repld_kernel.importing.patching import after_import
from repld_kernel.tasks.task import Task, current_task

# `apply` calls `apply_async`.
_POOL_METHODS = ("apply_async", "map", "map_async", "starmap", "starmap_async", "imap", "imap_unordered")


def install(control: Control, runner: Runner) -> None:
    submit_to_pool: Callable[..., Future[Any]] = ThreadPoolExecutor.submit
    add_callback = Future.add_done_callback

    def as_job(function: Callable[..., Any]) -> Callable[..., Any]:
        if (task := current_task.get()) is None or control.forked:
            return function
        cancels = task.run.cancels

        def job(*args: Any, **kwargs: Any) -> Any:
            return runner.help_task(task, cancels, functools.partial(function, *args, **kwargs))

        return job

    @functools.wraps(submit_to_pool)
    def submit(pool: ThreadPoolExecutor, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        if type(pool).__name__ != "InterpreterPoolExecutor":  # that one pickles its jobs
            function = as_job(function)
        return _call_for(None, submit_to_pool, pool, function, *args, **kwargs)  # type: ignore[no-any-return]

    @functools.wraps(add_callback)
    def add_done_callback(future: Future[Any], fn: Callable[..., Any]) -> None:
        add_callback(future, _for_this_task(fn))

    def giving_jobs(method: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(method)
        def give(pool: Any, func: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
            return method(pool, functools.partial(_sparing_worker, as_job(func)), *args, **kwargs)

        return give

    def adapt_multiprocessing(module: Any) -> None:
        start_result = module.ApplyResult.__init__

        def start(result: Any, pool: Any, callback: Any, error_callback: Any) -> None:
            start_result(result, pool, _for_this_task(callback), _for_this_task(error_callback))

        module.ApplyResult.__init__ = start
        for name in _POOL_METHODS:
            setattr(module.ThreadPool, name, giving_jobs(getattr(module.ThreadPool, name)))

    ThreadPoolExecutor.submit = submit  # type: ignore[assignment, method-assign]
    Future.add_done_callback = add_done_callback  # type: ignore[assignment, method-assign]
    after_import({"multiprocessing.pool": adapt_multiprocessing})


def _for_this_task(callback: Any) -> Any:
    return callback and functools.partial(_call_for, current_task.get(), callback)


def _call_for(task: Task | None, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    token = current_task.set(task)
    try:
        return function(*args, **kwargs)
    finally:
        current_task.reset(token)


def _sparing_worker(job: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    """A `ThreadPool`'s worker survives only an `Exception`."""
    try:
        return job(*args, **kwargs)
    except Cancelled:
        raise CancelledError from None
