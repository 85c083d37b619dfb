"""Warns before memory runs out."""

from __future__ import annotations

import heapq

from repld_kernel import memory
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


class Watch:
    def __init__(self, kernel: Kernel) -> None:
        self._kernel = kernel
        self._warned = False

    def look(self) -> None:
        """A chore. It warns once, and again only after memory has recovered."""
        now = memory.read()
        if now["available"] is None:
            return
        share = now["available"] / now["limit"]
        if share > _RECOVERED:
            self._warned = False
        elif share < _SHORT and now["used"] > _SMALL_KERNEL * now["limit"] and not self._warned:
            self._warned = True
            spawn(lambda: self._warn(now))

    def _warn(self, now: Memory) -> None:
        names = {id(value): (name, value) for name, value in self._kernel.namespace.names.copy().items()}
        names |= {id(value): (name, value) for name, value in self._kernel.namespace.variables().items()}
        sizes = ((measure(value, 300).bytes, str(name)) for name, value in names.values() if name != "__builtins__")
        largest = ", ".join(f"{name} ({in_bytes(size)})" for size, name in heapq.nlargest(_LARGEST, sizes))
        self._kernel.emit(
            "memory",
            f"Memory is running out: {in_bytes(now['available'] or 0)} of {in_bytes(now['limit'])} is left, "
            f"and the kernel uses {in_bytes(now['used'])}. Largest: {largest}. "
            "`del` what you can spare, or save with repld.checkpoint(name).",
        )
