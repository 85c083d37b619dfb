"""Merges Python's streams, descriptors 1 and 2 and children's pipes into one ordered record a task."""

from __future__ import annotations

import mmap
import os
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from repld_kernel.paths import Home, open_private
from repld_kernel.protocol.views import AMBIENT, OutputGrew
from repld_kernel.records.files import UNFLUSHED_HEADER_BYTES
from repld_kernel.runtime.control import Control, Timer
from repld_kernel.runtime.pipes import Pipes
from repld_kernel.runtime.rawpipe import RESCUED, RawPipe
from repld_kernel.runtime.server import Server
from repld_kernel.runtime.spill import AmbientSpill, Budget, Spill
from repld_kernel.runtime.streams import RoutedBuffer, RoutedStream, pieces, write_text
from repld_kernel.runtime.task import Task, current_task

_BUFFER_BYTES = 64 * 1024
_FLUSH_SECONDS = 0.05
_NOBODY = object()
_HAS_GIL = "t" not in sys.abiflags


class Output:
    """Small writes gather in a mapped file, which costs no system call and still survives a crash."""

    def __init__(self, home: Home, pipe: RawPipe, lock: threading.RLock, control: Control, server: Server) -> None:
        self.budget = Budget()
        self.ambient = AmbientSpill(AMBIENT, home.spill(os.getpid(), AMBIENT), self.budget)
        self.foreground: list[Task] = []
        self.checkpoint: Callable[[], None] = lambda: None
        self._home = home
        self._lock = lock
        self._control = control
        self._server = server
        self._buffer = _map(home.unflushed_output)
        self._buffered: Spill | None = None
        self._grown: set[Spill] = set()
        self._flush_timer: Timer | None = None
        self._pipes = Pipes(home, pipe, control, self.drain, self._append_raw)
        self._writer: object = _NOBODY
        buffers = RoutedBuffer("<stdout>", 1, self.write), RoutedBuffer("<stderr>", 2, self.write)
        self.stdout, self.stderr = (RoutedStream(buffer, self._text_writer(buffer)) for buffer in buffers)
        control.repeat(1.0, self.drain)

    @contextmanager
    def capturing(self) -> Iterator[None]:
        saved = sys.stdout, sys.stderr
        os.dup2(self._pipes.shared.writer, 1)
        os.dup2(self._pipes.shared.writer, 2)
        sys.stdout, sys.stderr = self.stdout, self.stderr
        try:
            yield
        finally:
            sys.stdout, sys.stderr = saved

    def write(self, data: bytes) -> None:
        """Record bytes for whichever task is running here."""
        task = current_task.get()
        if task is not None and task.owes_interrupt:
            self.checkpoint()  # a loop that prints is nearly always paused inside this method
        with self._lock:
            self.drain()  # what a child or C code wrote earlier comes first
            self._append(self.spill_of(task), data)
            if self._buffered is not None and _HAS_GIL:
                self._writer = task

    def _text_writer(self, buffer: RoutedBuffer) -> Callable[[str], int]:
        """`write` for text. While one task keeps printing and the pipes are empty, it only adds to the buffer.

        That needs no lock: whoever else touches the buffer first clears `_writer`, and with no call
        between the last look at it and the copy, the GIL keeps the two together.
        """
        running_task, poll, flags = current_task.get, self._pipes.unlocked_poller.poll, self._pipes.shared.flags

        def write(text: str) -> int:
            try:
                # `print` sends its newline separately, and nothing should come between the two.
                if text == "\n":
                    data, length = b"\n", 1
                elif (length := len(text)) < _BUFFER_BYTES and not (poll(0) or flags[RESCUED]):
                    data = text.encode()
                else:
                    data = b""
                if data and running_task() is self._writer:
                    self._buffer.write(data)
                    return length
            except (ValueError, TypeError, AttributeError, RuntimeError):
                pass  # a full buffer, a lone surrogate, no text at all, or another thread in `poll`
            return write_text(text, buffer.record)

        return write

    def bypass(self) -> None:
        """Keep a forked child off the buffer, which it shares with its parent."""
        self._writer = _NOBODY
        self.stdout.buffer.bypass()
        self.stderr.buffer.bypass()

    def remap(self) -> None:
        """Move the buffer to a new file, after the old one has been deleted."""
        self._flush()
        self._buffer = _map(self._home.unflushed_output)

    def write_line(self, text: str, task: Task | None = None) -> int | None:
        """Record text of ours, on a line of its own. Returns its offset in the spill."""
        with self._lock:
            spill = self.spill_of(task or current_task.get())
            self.settle()
            if spill.mid_line:
                spill.append(b"\n")
            offset = spill.end_offset()
            for piece in pieces(text if text.endswith("\n") else text + "\n"):
                spill.append(piece)
            self._note_growth(spill)
            return offset

    def spill_of(self, task: Task | None) -> Spill:
        return self.ambient if task is None or task.done else task.spill

    def settle(self) -> None:
        """Put everything written so far into the files."""
        self.drain()
        self._flush()

    def open_child_pipe(self, task: Task) -> int:
        """A descriptor to give a child process and then close, so that its output is known to be the task's."""
        with self._lock:
            self.drain()
            return self._pipes.open_for(task)

    def release(self, task: Task) -> None:
        """The task has ended, and later output from its threads and children is ambient."""
        self.settle()
        if task.spill is not self.ambient:
            task.spill.close()
            self._grown.discard(task.spill)

    def drain(self) -> None:
        self._writer = _NOBODY
        self._pipes.read_all()

    def _append(self, spill: Spill, data: bytes) -> None:
        if spill is self._buffered and self._buffer.tell() + len(data) < _BUFFER_BYTES:
            self._buffer.write(data)
            return
        self._flush()
        if len(data) >= _BUFFER_BYTES - UNFLUSHED_HEADER_BYTES:
            spill.append(data)
        else:
            self._buffered = spill
            self._buffer.write(spill.name.encode().ljust(UNFLUSHED_HEADER_BYTES, b"\0") + data)
        self._note_growth(spill)

    def _flush(self) -> None:
        spill, self._buffered, self._writer = self._buffered, None, _NOBODY
        if spill is None:
            return
        # Emptied first, since a `__del__` that prints can run at any point below.
        content = self._buffer[: self._buffer.tell()]
        self._buffer[: len(content)] = bytes(len(content))
        self._buffer.seek(0)
        try:
            spill.append(content[UNFLUSHED_HEADER_BYTES:])
        except RecursionError:  # the writer is at the bottom of its stack
            self._buffered = spill
            self._buffer.write(content)
            raise

    def _note_growth(self, spill: Spill) -> None:
        self._grown.add(spill)
        if self._flush_timer is None:
            self._flush_timer = self._control.call_later(_FLUSH_SECONDS, self._publish)

    def _publish(self) -> None:
        self._flush_timer = None
        self._flush()
        for peer in self._server.peers:
            if peer.follows and not peer.congested:
                for spill in self._grown:
                    peer.send({"output": OutputGrew(task_id=spill.name, spill_path=spill.path, size=spill.size)})
        self._grown.clear()

    def _append_raw(self, owner: Task | None, data: bytes) -> None:
        if owner is None and len(self.foreground) == 1:
            owner = self.foreground[0]
        self._append(self.spill_of(owner), data)


def _map(path: str) -> mmap.mmap:
    with open(open_private(path, os.O_RDWR), "r+b") as file:
        # Real blocks, since a mapped page that the disk cannot back kills the process.
        file.write(bytes(_BUFFER_BYTES))
        file.flush()
        return mmap.mmap(file.fileno(), _BUFFER_BYTES)
