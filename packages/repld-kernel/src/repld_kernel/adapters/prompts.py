"""The kernel has no terminal, so the built-ins that would wait on one ask a gate."""

from __future__ import annotations

import builtins
import functools
import sys
from typing import Any

from repld_kernel.handle import Kernel


def install(kernel: Kernel) -> None:
    read_line, stdin = builtins.input, sys.stdin

    def input(prompt: object = "", /) -> str:
        """Ask the human for a line of text, through a gate."""
        if sys.stdin is not stdin or kernel.forked:
            return read_line(prompt)
        return kernel.gates.ask_blocking(str(prompt) or "input()")

    builtins.input = input


def adapt_getpass(kernel: Kernel, module: Any) -> None:
    if (read_secret := getattr(module, "getpass", None)) is None:
        return  # the project has a module of that name

    @functools.wraps(read_secret)
    def getpass(prompt: str = "Password: ", *args: Any, **options: Any) -> str:
        if kernel.forked:
            return str(read_secret(prompt, *args, **options))
        return kernel.gates.ask_blocking(str(prompt) or "getpass()", secret=True)

    module.getpass = getpass
