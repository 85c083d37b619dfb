"""Breakpoints and steps, and the failures that test runners and servers would keep to themselves."""

from __future__ import annotations

import os
import sys
from types import FrameType
from typing import TYPE_CHECKING, ClassVar

from repld_kernel.debugging import entries, servers
from repld_kernel.handle import Kernel
from repld_kernel.importing.lazy import Lazy
from repld_kernel.workers import breakpoints

if TYPE_CHECKING:
    from repld_kernel.debugging.debugger import Debugger


class Debugging:
    """Holds the kernel's one `Debugger`, from the first time that it is needed."""

    active: ClassVar[Debugging]

    def __init__(self, kernel: Kernel) -> None:
        self._kernel = kernel
        self.debugger = Lazy(self._load)

    def _load(self) -> Debugger:
        from repld_kernel.debugging.debugger import Debugger

        return Debugger(self._kernel)

    def pause_at(self, frame: FrameType) -> None:
        if self._kernel.forked:
            breakpoints.refuse()
        self.debugger().pause_at(frame)


def install(kernel: Kernel) -> None:
    debugging = Debugging.active = Debugging(kernel)

    def breakpoint(*args: object, **options: object) -> None:
        if os.environ.get("PYTHONBREAKPOINT") != "0":
            debugging.pause_at(sys._getframe(1))

    sys.breakpointhook = breakpoint
    entries.install(kernel, debugging.pause_at)
    servers.install(kernel)
