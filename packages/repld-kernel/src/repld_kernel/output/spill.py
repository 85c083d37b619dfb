"""One task's output file, and the budget that all of them share."""

from __future__ import annotations

import os
from collections import deque
from collections.abc import Iterable
from contextlib import suppress

from repld_kernel import known_secrets, limits
from repld_kernel.output.marks import Marks, Tag
from repld_kernel.paths import open_private
from repld_kernel.protocol.views import Mark
from repld_kernel.records.preview import Preview, preview

_KEPT_IN_MEMORY_BYTES = 4 * limits.INLINE_CHARS


class Budget:
    """Bounds the bytes on disk by deleting the oldest finished tasks' files."""

    def __init__(self) -> None:
        self.used = 0
        self.finished: deque[Spill] = deque()

    def reserve(self, size: int) -> bool:
        while self.used + size > limits.SPILL_TOTAL_BYTES:
            if not self.finished:
                return False
            self.finished.popleft().delete()
        self.used += size
        return True

    def retire(self, spill: Spill) -> None:
        self.finished.append(spill)
        if len(self.finished) > limits.FINISHED_TASKS:
            self.finished.popleft().delete()


class Spill:
    """Written from the first byte. Once the file can take no more, only a tail is kept, until `close`."""

    def __init__(self, name: str, path: str, budget: Budget) -> None:
        self.name = name
        self.path = path
        self.size = 0
        self.pictures: list[str] = []
        self._bundles: list[str] = []
        self._mid_line = False
        self._held = b""
        """The last bytes, while they may be the start of a secret."""
        self._marks = Marks()
        self._kept: tuple[int, int] | None = None
        """Once bytes have been dropped: how many were kept before the gap, and how many after it."""
        self._budget = budget
        self._charged = 0
        self._full: str | None = None
        self._tail = bytearray()
        self.dropped = 0

    def append(self, data: bytes) -> None:
        if data:
            self._mid_line = not data.endswith(b"\n")
            masked, self._held = known_secrets.mask_stream(self._held + data)
            self._keep(masked)

    @property
    def is_holding_back(self) -> bool:
        """Whether the next bytes may complete a secret."""
        return bool(self._held)

    def _release(self) -> None:
        held, self._held = self._held, b""
        self._keep(held)

    def _keep(self, data: bytes) -> None:
        if not data:
            return
        self._marks.written += len(data)
        if self._full is None:
            room = limits.SPILL_HEAD_BYTES - self.size
            data = data[self._write(data[:room]) :]
            if data and self._full is None:
                self._full = f"a task keeps its first {limits.SPILL_HEAD_BYTES >> 20} MB and its tail"
        if data:
            self._tail += data
            excess = max(len(self._tail) - limits.SPILL_TAIL_BYTES, 0)
            del self._tail[:excess]
            self.dropped += excess
            if self.dropped:
                self._kept = self.size, len(self._tail)

    def append_line(self, pieces: Iterable[bytes], tag: Tag | None) -> None:
        """Add text that starts on a line of its own. Without a tag it counts as printed."""
        if self._mid_line:
            self.append(b"\n")
        self._release()
        start = self._marks.written
        for piece in pieces:
            self.append(piece)
        self._release()
        if tag:
            self._marks.add(tag, start)

    def marks(self) -> list[Mark]:
        if self._kept is None:
            return self._marks.whole()
        return self._marks.around_gap(*self._kept, self.size + len(self.unwritten()))

    def save_form(self, data: bytes, extension: str) -> str:
        """Write a picture, or as `json` a MIME bundle, beside the spill. Raises OSError if there is no room."""
        paths = self._bundles if extension == "json" else self.pictures
        number = int(paths[-1].rpartition("-")[2].partition(".")[0]) + 1 if paths else 1
        if len(paths) >= limits.PICTURES_PER_TASK:
            self._delete_form(paths.pop(0))
        if not self._budget.reserve(len(data)):
            raise OSError("running tasks fill the kernel's output budget")
        self._charged += len(data)
        path = f"{self.path.removesuffix('.out')}-{number}.{extension}"
        with open(path, "wb", opener=open_private) as file:
            file.write(data)
        paths.append(path)
        return path

    def close(self) -> None:
        self._release()
        if self._tail:
            ending, head = self.unwritten(), self.size
            unwritten = ending[self._write(ending, over_budget=True) :]
            self._tail = self._tail[-min(len(unwritten), _KEPT_IN_MEMORY_BYTES) :] if unwritten else bytearray()
            self.dropped += max(len(unwritten) - _KEPT_IN_MEMORY_BYTES, 0)
            if self._tail and self.dropped:
                self._kept = head, len(self._tail)

    def preview(self, error: str | None, budget: int) -> Preview:
        path = self.path if self.size else None
        return preview(path, unwritten=self.unwritten(), dropped=self.dropped, error=error, budget=budget)

    def delete(self) -> None:
        for path in [self.path] * bool(self.size) + self.pictures + self._bundles:
            with suppress(OSError):
                os.unlink(path)
        self._budget.used -= self._charged
        self._charged = 0

    def _delete_form(self, path: str) -> None:
        with suppress(OSError):
            size = os.path.getsize(path)
            os.unlink(path)
            self._charged -= size
            self._budget.used -= size

    def unwritten(self) -> bytes:
        if self._tail and self.dropped:
            return f"\n[… {self.dropped:,} bytes dropped: {self._full} …]\n".encode() + self._tail
        return bytes(self._tail)

    def _write(self, data: bytes, *, over_budget: bool = False) -> int:
        """Write what fits, and return its length. The file is not kept open: tasks can outnumber descriptors."""
        if not self._budget.reserve(len(data)):
            if not over_budget:
                self._full = f"running tasks fill the kernel's {limits.SPILL_TOTAL_BYTES >> 20} MB for output"
                return 0
            self._budget.used += len(data)
        written = 0
        try:
            file = open_private(self.path, os.O_WRONLY | os.O_APPEND)
            try:
                while written < len(data):
                    written += os.write(file, data[written:])
            finally:
                os.close(file)
        except OSError as error:
            self._full = f"cannot write {self.path}: {error.strerror}"
        self._budget.used -= len(data) - written
        self._charged += written
        self.size += written
        return written


class AmbientSpill(Spill):
    """Output that belongs to no task. It has no end, so it rotates instead of filling up."""

    def append(self, data: bytes) -> None:
        if self.size > limits.AMBIENT_SEGMENT_BYTES or self._full:
            with suppress(OSError):
                if not self._full:
                    os.replace(self.path, self.path + ".1")
                    self._budget.used -= self.size
                    self._charged -= self.size
                    self.size = 0
            self._full = None
            self._tail.clear()
            self._marks, self._kept = Marks(self.size), None
        super().append(data)
