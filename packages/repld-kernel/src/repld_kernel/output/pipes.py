"""Reads what bypasses Python's streams: descriptors 1 and 2, and each child process's own pipe."""

from __future__ import annotations

import os
import select
from collections.abc import Callable
from contextlib import suppress

from repld_kernel import clock
from repld_kernel.control.thread import Control
from repld_kernel.output.author import Source
from repld_kernel.output.rawpipe import DRAINS, KEEPER_READS, RESCUED, RawPipe
from repld_kernel.paths import KernelPaths
from repld_kernel.protection import protected
from repld_kernel.protocol.wire import read_ready

# The most that a pipe can hold, so one read empties it.
_READ_BYTES = 1024 * 1024


@protected
class Pipes:
    """Needs the kernel's lock. `deliver` gets the bytes and their task, which the shared pipe does not know."""

    def __init__(
        self,
        paths: KernelPaths,
        shared: RawPipe,
        control: Control,
        on_readable: Callable[[], None],
        deliver: Callable[[Source | None, bytes], None],
    ) -> None:
        self.shared = shared
        self.unlocked_poller = select.poll()
        """For asking, without the lock, whether any pipe has bytes."""
        self._poller = select.poll()
        self._paths = paths
        self._control = control
        self._on_readable = on_readable
        self._deliver = deliver
        self._owners: dict[int, Source | None] = {}
        self._watch(shared.reader, None)

    def open_for(self, task: Source) -> int:
        """The writing end of a new pipe, whose bytes are the task's. This one does not need the lock."""
        reader, writer = os.pipe()
        os.set_blocking(reader, False)

        def watch() -> None:
            self.read_all()  # what is in the shared pipe came first
            self._watch(reader, task)

        self._control.hand_over(watch)
        return writer

    def read_all(self) -> None:
        if self.shared.flags[RESCUED]:
            self._read_rescued()
        # The shared pipe goes last: it was emptied when each child started.
        for reader, _ in sorted(self._poller.poll(0), key=lambda ready: ready[0] == self.shared.reader):
            self._read(reader)

    def _watch(self, reader: int, owner: Source | None) -> None:
        self._owners[reader] = owner
        for poller in (self._poller, self.unlocked_poller):
            poller.register(reader, select.POLLIN)
        self._control.watch(reader, lambda _: self._on_readable())

    def _read(self, reader: int) -> None:
        if reader == self.shared.reader:
            self._show_progress()
        data = read_ready(reader, _READ_BYTES)
        if data:
            self._deliver(self._owners[reader], data)
        elif data is not None:
            del self._owners[reader]
            for poller in (self._poller, self.unlocked_poller):
                poller.unregister(reader)
            self._control.unwatch(reader)
            with suppress(OSError):
                os.close(reader)

    def _read_rescued(self) -> None:
        self._show_progress()
        give_up = clock.monotonic() + 1
        while self.shared.flags[KEEPER_READS] and clock.monotonic() < give_up:
            select.select([], [], [], 0.001)
        self.shared.flags[RESCUED] = 0
        with suppress(OSError):
            taken = self._paths.rescued_output + ".taken"
            os.replace(self._paths.rescued_output, taken)
            with open(taken, "rb") as file:
                os.unlink(taken)
                # Past its limit the file has a hole, whose zeros are dropped and counted as any excess is.
                while data := file.read(_READ_BYTES):
                    self._deliver(None, data)

    def _show_progress(self) -> None:
        self.shared.flags[DRAINS] = (self.shared.flags[DRAINS] + 1) % 256
