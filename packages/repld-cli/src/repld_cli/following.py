"""Reads a spill file as it grows, and turns its bytes into lines that are safe to show."""

from __future__ import annotations

import codecs
import os
import re
from contextlib import suppress

from repld_kernel.records.preview import clean

_READ_BYTES = 1024 * 1024
_LINE_CHARS = 64 * 1024
_UNFINISHED_ESCAPE = r"\x1b(?:\[[0-?]*[ -/]*|\][^\x07\x1b]*\x1b?|[()])?\Z"


class SpillReader:
    """Holds no descriptor between reads. A missing file is empty, and one that rotates is followed from its start."""

    def __init__(self, path: str, offset: int = 0) -> None:
        self.path = path
        self.offset = offset
        self._inode: int | None = None

    def read(self, limit: int = _READ_BYTES) -> bytes:
        """Up to `limit` new bytes; none once the reader has caught up."""
        data = b""
        if (length := min(self.unread(), limit)) > 0:
            with suppress(FileNotFoundError), open(self.path, "rb", buffering=0) as file:
                data = os.pread(file.fileno(), length, self.offset)
        self.offset += len(data)
        return data

    def unread(self) -> int:
        try:
            found = os.stat(self.path)
        except FileNotFoundError:
            return 0
        if self._inode not in (None, found.st_ino) or found.st_size < self.offset:
            self.offset = 0
        self._inode = found.st_ino
        return found.st_size - self.offset

    def skip(self, keep: int) -> int:
        """Leave at most `keep` bytes unread, from a line's start if there is one. Returns how many were passed over."""
        excess = self.unread() - keep
        if excess <= 0:
            return 0
        start = self.offset
        self.offset += excess - 1
        kept = self.read(keep + 1)
        self.offset = start + excess + max(kept.find(b"\n", 0, -1), 0)
        return self.offset - start


class CleanLines:
    """Cleans output a line at a time, so that a character or an escape sequence split between reads comes out right."""

    def __init__(self) -> None:
        self._decoder = codecs.getincrementaldecoder("utf-8")("backslashreplace")
        self._open_line = ""

    def feed(self, data: bytes) -> str:
        """The lines that `data` completes, each with its newline. An endless line is broken."""
        lines, newline, rest = (self._open_line + self._decoder.decode(data)).rpartition("\n")
        if len(rest) > _LINE_CHARS:
            rest = rest[rest.rfind("\r", 0, -1) + 1 :]  # of a line that is redrawn, only the last state counts
        if len(rest) > _LINE_CHARS:
            newline, rest = f"{newline}{rest}\n", ""
        self._open_line = rest
        return clean(lines + newline)

    @property
    def partial(self) -> str:
        """The line that has not ended yet, such as a progress bar."""
        line = self._open_line
        return clean(re.sub(_UNFINISHED_ESCAPE, "", line) if "\x1b" in line else line)

    def finish(self) -> str:
        """Whatever is left, as a last line."""
        rest = clean(self._open_line + self._decoder.decode(b"", final=True))
        self._open_line = ""
        return rest and rest + "\n"
