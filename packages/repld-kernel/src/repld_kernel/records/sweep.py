"""Bounds what dead kernels leave in the runtime folder, which is usually RAM."""

from __future__ import annotations

import os
import time
from collections.abc import Iterator
from contextlib import suppress

from repld_kernel import limits, processes
from repld_kernel.paths import KernelPaths
from repld_kernel.records import files, journal


def sweep(root: str) -> None:
    """Delete their output, journals and held events, oldest first, down to one kernel's allowance."""
    found = []
    with suppress(OSError):
        for path in _left_behind(root):
            with suppress(OSError):
                status = os.stat(path)
                found.append((status.st_mtime, status.st_size, path))
    total = 0
    for count, (modified, size, path) in enumerate(sorted(found, reverse=True)):
        total += size
        too_old = modified < time.time() - limits.DEAD_KERNEL_DAYS * 86400
        if total > limits.SPILL_TOTAL_BYTES or count >= 2 * limits.FINISHED_TASKS or too_old:
            with suppress(OSError):
                os.unlink(path)


def _left_behind(root: str) -> Iterator[str]:
    living = processes.living()
    for name in os.listdir(root):
        pid, dash, _ = name.partition("-")
        if dash and pid.isdigit():
            if int(pid) not in living:
                yield f"{root}/{name}"
        elif os.path.isdir(f"{root}/{name}"):
            paths = KernelPaths(f"{root}/{name}")
            info = files.read_info(paths)
            if info is None or info["pid"] not in living:
                yield from (*journal.segments(paths), paths.held_events, paths.ending)
