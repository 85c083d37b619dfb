"""Keeps `open(1)` from closing a standard descriptor, whose number the next file or socket would then get."""

from __future__ import annotations

import builtins
import io
from typing import Any

from repld_kernel.handle import Kernel
from repld_kernel.importing.patching import replace


def install(kernel: Kernel) -> None:
    open_file: Any = io.open

    def open(
        file: Any,
        mode: str = "r",
        buffering: int = -1,
        encoding: str | None = None,
        errors: str | None = None,
        newline: str | None = None,
        closefd: bool = True,
        opener: Any = None,
    ) -> Any:
        if type(file) is int and file <= 2 and not kernel.forked:
            closefd = False
        return open_file(file, mode, buffering, encoding, errors, newline, closefd, opener)

    replace(io, "open", open)
    builtins.open = io.open
