"""The kernel's side of its start. client/spawning.py is the other.

Descriptors 1 and 2 start as a socket to the launcher, which sends a byte once the project's folder is this kernel's.
At a restart that is when the old kernel has exited, so the boot and the imports overlap with its save and its exit.
"""

from __future__ import annotations

import gc
import importlib
import json
import os
import select
from collections.abc import Iterator
from contextlib import contextmanager

from repld_kernel import known_secrets
from repld_kernel.protocol import wire
from repld_kernel.protocol.launch import VARIABLE, Briefing


class Launch:
    def __init__(self) -> None:
        self._line = os.dup(1)
        # A bridge that has been open since before an upgrade may send neither a briefing nor the byte.
        self._is_briefed = VARIABLE in os.environ
        self._briefing: Briefing = json.loads(os.environ.pop(VARIABLE, '{"secrets": [], "imports": []}'))
        known_secrets.remember(*self._briefing["secrets"])

    def import_ahead(self) -> None:
        """Import what the restore is going to, until the launcher's word. After a failure it starts another kernel."""
        gc.disable()  # as the restore does: imports leave little garbage
        try:
            for name in self._briefing["imports"]:
                if select.select([self._line], [], [], 0)[0]:
                    break
                importlib.import_module(name)
        except BaseException:
            os._exit(1)
        gc.enable()

    @contextmanager
    def moving_in(self) -> Iterator[None]:
        """The block runs once the folder is ours, and its end tells the launcher that the kernel is ready."""
        if self._is_briefed and not wire.read_ready(self._line):
            os._exit(0)  # the launcher has gone
        try:
            yield
        except Exception as error:
            os.write(self._line, str(error).encode(errors="replace"))
            os._exit(1)
        os.close(self._line)
