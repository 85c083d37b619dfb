"""Spreads many files over the machine's cores."""

from __future__ import annotations

import os
import sys
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import TypeVar

T = TypeVar("T")

_FILES_PER_WORKER = 12


def map_files(work: Callable[[str], T], paths: Sequence[str]) -> list[T]:
    # Only a fork starts quickly enough, and that is safe only on Linux and with no other thread running.
    if sys.platform == "linux" and threading.active_count() == 1:
        workers = min(len(os.sched_getaffinity(0)), len(paths) // _FILES_PER_WORKER)
        if workers > 1:
            import multiprocessing
            from concurrent.futures import ProcessPoolExecutor

            # A daemon may have no children, and a sandbox may lack the semaphores that a pool needs.
            with suppress(OSError, NotImplementedError):
                if not multiprocessing.current_process().daemon:
                    with ProcessPoolExecutor(workers, multiprocessing.get_context("fork")) as pool:
                        return list(pool.map(work, paths, chunksize=4))
    return [work(path) for path in paths]
