"""How much memory the kernel uses and how much is left, with a warning before it runs out."""

from __future__ import annotations

import heapq
import os
import re
import sys
from collections.abc import Iterator
from io import FileIO

from repld_kernel.control.thread import spawn
from repld_kernel.handle import Kernel
from repld_kernel.protocol.state import Memory
from repld_kernel.wording import in_bytes
from repld_kernel.work.sizes import measure

# As shares of the limit. A kernel that is small is not the cause, and has nothing to free.
_SHORT = 0.15
_RECOVERED = 0.25
_SMALL_KERNEL = 0.05
_LARGEST = 5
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


class Watch:
    def __init__(self, kernel: Kernel) -> None:
        self._kernel = kernel
        self._warned = False

    def look(self) -> None:
        """A chore. It warns once, and again only after memory has recovered."""
        memory = read()
        if memory["available"] is None:
            return
        share = memory["available"] / memory["limit"]
        if share > _RECOVERED:
            self._warned = False
        elif share < _SHORT and memory["used"] > _SMALL_KERNEL * memory["limit"] and not self._warned:
            self._warned = True
            spawn(lambda: self._warn(memory))

    def _warn(self, memory: Memory) -> None:
        names = {id(value): (name, value) for name, value in self._kernel.namespace.names.copy().items()}
        names |= {id(value): (name, value) for name, value in self._kernel.namespace.variables().items()}
        sizes = ((measure(value, 300).bytes, str(name)) for name, value in names.values() if name != "__builtins__")
        largest = ", ".join(f"{name} ({in_bytes(size)})" for size, name in heapq.nlargest(_LARGEST, sizes))
        self._kernel.emit(
            "memory",
            f"Memory is running out: {in_bytes(memory['available'] or 0)} of {in_bytes(memory['limit'])} is left, "
            f"and the kernel uses {in_bytes(memory['used'])}. Largest: {largest}. "
            "`del` what you can spare, or save with repld.checkpoint(name).",
        )
