"""How much memory this process uses, and how much the machine or its control group has left."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Iterator
from io import FileIO

from repld_kernel.protocol.state import Memory

# For each version of control groups: its line in /proc/self/cgroup, its folder, and its files' and counters' names.
_GROUPS = (
    (r"^0::(.*)", "", "memory.max", "memory.current", ("active_file", "inactive_file")),
    (
        r"^\d+:[^:]*\bmemory\b[^:]*:(.*)",
        "/memory",
        "memory.limit_in_bytes",
        "memory.usage_in_bytes",
        ("total_active_file", "total_inactive_file"),
    ),
)


def read(root: str = "") -> Memory:
    """`root` is where `/proc` and `/sys` are."""
    status, machine = _text(f"{root}/proc/self/status"), _text(f"{root}/proc/meminfo")
    if not machine:
        import resource  # late: only macOS needs it, and tells just the peak

        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
        return Memory(used=peak, available=None, limit=os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"))
    whole = _field(machine, "MemAvailable:") * 1024, _field(machine, "MemTotal:") * 1024
    available, limit = min([whole, *_groups(root)])
    return Memory(used=_field(status, "VmRSS:") * 1024, available=available, limit=limit)


def _groups(root: str) -> Iterator[tuple[int, int]]:
    """What is left, and the limit, in the process's control group and each one above it."""
    membership = _text(f"{root}/proc/self/cgroup")
    for pattern, mount, limit_file, usage_file, caches in _GROUPS:
        found = re.search(pattern, membership, re.MULTILINE)
        steps = found[1].rstrip("/").split("/") if found else []
        for depth in range(len(steps)):
            folder = f"{root}/sys/fs/cgroup{mount}{'/'.join(steps[: depth + 1])}"
            if (limit := _text(f"{folder}/{limit_file}").strip()).isdigit():
                counters = _text(f"{folder}/memory.stat")
                used = int(_text(f"{folder}/{usage_file}") or 0) - sum(_field(counters, each) for each in caches)
                yield max(int(limit) - used, 0), int(limit)


def _text(path: str) -> str:
    try:
        with FileIO(path) as file:  # not `open`, which a test in a cell may have replaced
            return file.readall().decode(errors="replace")
    except OSError:
        return ""


def _field(text: str, name: str) -> int:
    found = re.search(rf"^{name}\s+(\d+)", text, re.MULTILINE)
    return int(found[1]) if found else 0
