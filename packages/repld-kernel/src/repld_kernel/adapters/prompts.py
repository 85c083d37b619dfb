"""The kernel has no terminal, so the built-ins that would wait on one ask a gate or say why they cannot."""

from __future__ import annotations

import builtins
import sys

from repld_kernel.handle import Kernel


def install(kernel: Kernel) -> None:
    read_line, stdin = builtins.input, sys.stdin

    def input(prompt: object = "", /) -> str:
        """Ask the human for a line of text, through a gate."""
        if sys.stdin is not stdin or kernel.forked:
            return read_line(prompt)
        return kernel.gates.ask_blocking(str(prompt) or "input()")

    def breakpoint(*args: object, **kwargs: object) -> None:
        raise RuntimeError("breakpoint() needs a terminal, and the kernel has none. Inspect values in a cell.")

    builtins.input = input
    sys.breakpointhook = breakpoint
