"""A project's numbered history: JSON lines in two segments, the older dropped as the newer fills."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any, cast

from repld_kernel import clock, limits
from repld_kernel.errors import RepldError
from repld_kernel.paths import KernelPaths, open_private
from repld_kernel.protocol import wire
from repld_kernel.protocol.views import Event, Record, TaskSummary
from repld_kernel.records import older

_BLOCK_BYTES = 64 * 1024


class Journal:
    """The writer. Only the holder of the project's lock has one."""

    def __init__(self, paths: KernelPaths, pid: int) -> None:
        self._paths = paths
        self._pid = pid
        self._file = -1
        self._size = 0
        self._torn = False
        self.seq = 0
        self.on_record: Callable[[Record], None] = lambda record: None
        self.on_rotate: Callable[[], None] = lambda: None

    def open(self) -> None:
        """Carry on from the last record."""
        self.seq = next((record["seq"] for record in newest_first(self._paths)), 0)
        self.reopen()

    def reopen(self) -> None:
        file = open_private(self._paths.journal, os.O_WRONLY | os.O_APPEND)
        self.close()
        self._file = file
        self._size = os.fstat(file).st_size
        self._torn = self._size > 0

    def close(self) -> None:
        if self._file >= 0:
            os.close(self._file)
            self._file = -1

    def append(self, type: str, **fields: Any) -> Record:
        self.seq += 1
        record = cast(Record, {"seq": self.seq, "time": clock.now(), "pid": self._pid, "type": type, **fields})
        line = b"\n" * self._torn + wire.encode(record)
        self._torn = True
        # On a full disk the record is lost, but the task or event that it describes must go on.
        with suppress(OSError):
            written = os.write(self._file, line)
            self._size += written
            self._torn = written < len(line)
        self.on_record(record)
        return record

    def restate(self, task: TaskSummary) -> None:
        """Record an unfinished task again, for readers that cannot ask the kernel."""
        self.append("start", task=task, code="", carried=True)

    def append_event(self, event: Event) -> Event:
        """Returns it with its number."""
        event = {**event, "seq": self.seq + 1}
        self.append("event", time=event["time"], event=event)
        return event

    def rotate_if_full(self) -> None:
        if self._size > limits.JOURNAL_SEGMENT_BYTES:
            with suppress(OSError):
                os.replace(*segments(self._paths))
                self.reopen()
                self.on_rotate()


def segments(paths: KernelPaths) -> tuple[str, str]:
    """The newer file and the older."""
    return paths.journal, paths.journal + ".1"


def _lines_backwards(path: str) -> Iterator[bytes]:
    with suppress(FileNotFoundError), open(path, "rb") as file:
        position = file.seek(0, os.SEEK_END)
        partial = b""
        while position:
            length = min(position, max(_BLOCK_BYTES, len(partial)))
            position = file.seek(position - length)
            partial, *lines = (file.read(length) + partial).split(b"\n")
            yield from reversed(lines)
        yield partial


def newest_first(paths: KernelPaths, containing: str = "") -> Iterator[Record]:
    """The records whose line contains the given ASCII text. A line torn by a crash is skipped."""
    paths.check()
    wanted = containing.encode(errors="replace")
    for path in segments(paths):
        for line in _lines_backwards(path):
            if line and wanted in line:
                with suppress(RepldError):
                    yield older.record(wire.decode(line))
