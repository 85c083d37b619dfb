"""The insides of multiprocessing's `Pool`, and of the executors of concurrent.futures and loky."""

from __future__ import annotations

from typing import Any


def pids_of_pool(pool: Any) -> list[int]:
    """A `ThreadPool` has none."""
    return [pid for worker in list(pool._pool) if (pid := getattr(worker, "pid", None))]


def pids_of_executor(executor: Any) -> list[int]:
    return list(executor._processes or ())


def number_of(job: Any) -> int:
    """For the result of any of a pool's methods."""
    return int(job._job)


def unfinished_jobs(pool: Any) -> set[int]:
    return set() if pool._state == "TERMINATE" else set(pool._cache)


def forks(process: Any) -> bool:
    """Whether starting this `Process` forks, as opposed to spawning a fresh interpreter."""
    import multiprocessing

    return (process._start_method or multiprocessing.get_start_method()) == "fork"
