"""Merges Python's streams, descriptors 1 and 2 and children's pipes into one ordered record a task."""

from __future__ import annotations

import mmap
import os
import sys
from collections.abc import Callable

from repld_kernel.control.server import Server
from repld_kernel.control.thread import Control, Timer
from repld_kernel.known_secrets import begins_in, spoils
from repld_kernel.output.author import Author, Redirected, Source
from repld_kernel.output.marks import Tag
from repld_kernel.output.pipes import Pipes
from repld_kernel.output.rawpipe import RESCUED, RawPipe
from repld_kernel.output.spill import AmbientSpill, Budget, Spill
from repld_kernel.output.streams import RoutedBuffer, RoutedStream, pieces, write_text
from repld_kernel.paths import KernelPaths, open_private
from repld_kernel.protection import call_user, protected
from repld_kernel.protocol.views import AMBIENT, OutputGrew
from repld_kernel.records.files import UNFLUSHED_HEADER_BYTES

_BUFFER_BYTES = 64 * 1024
_FLUSH_SECONDS = 0.05
_NOBODY = object()
_HAS_GIL = "t" not in sys.abiflags


@protected
class Output:
    """Small writes gather in a mapped file, which costs no system call and still survives a crash."""

    def __init__(
        self,
        paths: KernelPaths,
        pipe: RawPipe,
        control: Control,
        server: Server,
        running_task: Callable[[], Author | None],
    ) -> None:
        self.budget = Budget()
        self.ambient = AmbientSpill(AMBIENT, paths.spill(os.getpid(), AMBIENT), self.budget)
        self._foreground: list[Spill] = []
        self.checkpoints: list[Callable[[], None]] = []
        """Called before a write, to raise what is pending for the code that prints."""
        self._unowned_redirects = Redirected()
        self._paths = paths
        self._lock = control.lock
        self._running_task = running_task
        self._control = control
        self._server = server
        self._buffer = mmap.mmap(-1, _BUFFER_BYTES)
        """It gets its file from `remap`, once the kernel's folder is this kernel's."""
        self._buffered: Spill | None = None
        self._grown: set[Spill] = set()
        self._flush_timer: Timer | None = None
        self._pipes = Pipes(paths, pipe, control, self.drain, self._append)
        self._writer: object = _NOBODY
        self._mid_line = False
        self.stdout, self.stderr = self._stream("<stdout>", 1), self._stream("<stderr>", 2)

    def new_spill(self, task_id: str) -> Spill:
        return Spill(task_id, self._paths.spill(os.getpid(), task_id), self.budget)

    def bring_forward(self, spill: Spill) -> None:
        """Until it is closed, and while it is the only one, it gets what C code and threads of no task write."""
        self.drain()  # what is already in the pipe was written before this task
        self._foreground.append(spill)

    def send_back(self, spill: Spill) -> None:
        if spill in self._foreground:
            self._foreground.remove(spill)
            self._writer = _NOBODY

    def redirected(self) -> Redirected:
        """What the task that is running here has redirected."""
        task = self._running_task()
        return self._unowned_redirects if task is None else task.redirected

    def close_fast_path(self) -> None:
        self._writer = _NOBODY

    def with_fast_path(
        self, write_slowly: Callable[[str], int], skipped: RoutedStream | None = None
    ) -> Callable[[str], int]:
        """While one task keeps printing and the pipes are empty, a write only adds to the buffer.

        That needs no lock: whoever else touches the buffer first clears `_writer`, and with no call
        between the last look at it and the copy, the GIL keeps the two together. If `write_slowly`
        would go through a stream, that is `skipped` only while nobody has patched its `write`.
        """
        running_task, poll, flags = self._running_task, self._pipes.unlocked_poller.poll, self._pipes.shared.flags

        unpatched = skipped and skipped.write

        def write(text: str) -> int:
            try:
                # `print` sends its newline separately, and nothing should come between the two.
                if self._mid_line and text == "\n":
                    data, length, self._mid_line = b"\n", 1, False
                elif (length := len(text)) < _BUFFER_BYTES and not (poll(0) or flags[RESCUED]):
                    data, self._mid_line = text.encode(), text != "\n"
                    if begins_in(self._buffer, data):
                        data = b""
                else:
                    data = b""
                if data and (skipped and skipped.write) is unpatched and running_task() is self._writer:
                    self._buffer.write(data)
                    return length
            except (ValueError, TypeError, AttributeError, RuntimeError):
                pass  # a full buffer, a lone surrogate, no text at all, or another thread in `poll`
            return write_slowly(text)

        return write

    def bypass(self) -> None:
        """Keep a forked child off the buffer, which it shares with its parent."""
        self._writer = _NOBODY
        self.stdout.buffer.bypass()
        self.stderr.buffer.bypass()

    def remap(self) -> None:
        """Move the buffer to a new file."""
        self._empty_buffer()
        self._buffer = _map(self._paths.unflushed_output)

    def write_line(self, text: str, task: Author | None = None, tag: Tag | None = None) -> None:
        """Record text of ours, on a line of its own."""
        with self._lock:
            spill = self.spill_of(task or self._running_task())
            self.flush()
            spill.append_line(pieces(text if text.endswith("\n") else text + "\n"), tag)
            self._note_growth(spill)

    def write_error(self, text: str, task: Author) -> None:
        self.write_line(text, task, Tag("error"))

    def spill_of(self, task: Author | None) -> Spill:
        return self.ambient if task is None else task.sink

    def flush(self) -> None:
        """Put everything written so far into the files."""
        self.drain()
        self._empty_buffer()

    def open_child_pipe(self, task: Source) -> int:
        """A descriptor to give a child process and then close, so that its output is known to be the task's."""
        self._writer = _NOBODY
        return self._pipes.open_for(task)

    def close(self, spill: Spill) -> None:
        self.flush()
        spill.close()
        self._grown.discard(spill)
        self.send_back(spill)

    def drain(self) -> None:
        self._writer = _NOBODY
        self._control.catch_up()
        self._pipes.read_all()

    def _stream(self, name: str, descriptor: int) -> RoutedStream:
        buffer = RoutedBuffer(name, descriptor, lambda data: self._write(buffer, data))
        return RoutedStream(buffer, self.with_fast_path(lambda text: write_text(text, buffer.record)))

    def _write(self, buffer: RoutedBuffer, data: bytes) -> None:
        """Record bytes for whichever task is running here. It never depends on getting the lock."""
        for checkpoint in self.checkpoints:
            checkpoint()  # a loop that prints is nearly always paused inside this class
        task, redirected = self._running_task(), self.redirected()
        if buffer.fileno() in redirected.descriptors:
            call_user(buffer.write_to_descriptor, data)
            return

        def record() -> None:
            self._writer = _NOBODY
            self._pipes.read_all()  # what a child or C code wrote earlier comes first
            self._append(task, data)
            is_plain = self._buffered is not None and not redirected.streams and not redirected.descriptors
            if is_plain and _HAS_GIL and not self._control.backlog:
                self._writer = task

        if not self._control.hand_over(record):
            self._writer = _NOBODY

    def _append(self, source: Source | None, data: bytes) -> None:
        unowned = self._foreground[0] if len(self._foreground) == 1 else self.ambient
        spill = unowned if source is None else source.sink
        # After a crash the buffer is copied out as it is, so no telling part of a secret may enter it.
        if spill is not self._buffered:
            self._empty_buffer()
        fits = len(data) < _BUFFER_BYTES - UNFLUSHED_HEADER_BYTES
        may_wait = fits and not spill.is_holding_back and not spoils(self._buffer, data)
        if may_wait and spill is self._buffered and self._buffer.tell() + len(data) < _BUFFER_BYTES:
            self._buffer.write(data)
            return
        self._empty_buffer()
        if may_wait and not spill.is_holding_back:
            self._buffered = spill
            self._buffer.write(spill.name.encode().ljust(UNFLUSHED_HEADER_BYTES, b"\0") + data)
        else:
            spill.append(data)
        self._note_growth(spill)

    def _empty_buffer(self) -> None:
        spill, self._buffered, self._writer = self._buffered, None, _NOBODY
        if spill is None:
            return
        # Emptied first, since a `__del__` that prints can run at any point below.
        content = self._buffer[: self._buffer.tell()]
        self._buffer[: len(content)] = bytes(len(content))
        self._buffer.seek(0)
        try:
            spill.append(content[UNFLUSHED_HEADER_BYTES:])
        except RecursionError:  # the code that prints has run out of stack, so keep the bytes for later
            self._buffered = spill
            self._buffer.write(content)
            raise

    def _note_growth(self, spill: Spill) -> None:
        self._grown.add(spill)
        if self._flush_timer is None:
            self._flush_timer = self._control.call_later(_FLUSH_SECONDS, self._publish)

    def _publish(self) -> None:
        self._flush_timer = None
        self._empty_buffer()
        for spill in self._grown:
            self._server.tell_followers(
                {"output": OutputGrew(task_id=spill.name, spill_path=spill.path, size=spill.size)}
            )
        self._grown.clear()


def _map(path: str) -> mmap.mmap:
    with open(open_private(path, os.O_RDWR), "r+b") as file:
        # Real blocks, since a mapped page that the disk cannot back kills the process.
        file.write(bytes(_BUFFER_BYTES))
        file.flush()
        return mmap.mmap(file.fileno(), _BUFFER_BYTES)
