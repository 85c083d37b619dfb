"""`sys.stdout` and `sys.stderr` inside the kernel. They cannot be closed, since every task shares them."""

from __future__ import annotations

import io
import os
from collections.abc import Callable, Iterator
from typing import Any

from repld_kernel.protection import protected

# A huge write is copied in pieces, so that it needs little memory and can be cancelled.
_PIECE = 1024 * 1024


def pieces(text: str) -> Iterator[bytes]:
    for start in range(0, len(text), _PIECE):
        yield text[start : start + _PIECE].encode("utf-8", "backslashreplace")


@protected
def write_text(text: str, record: Callable[[bytes], None]) -> int:
    if not isinstance(text, str):
        raise TypeError(f"write() argument must be str, not {type(text).__name__}")
    for piece in pieces(text):
        record(piece)
    return len(text)


@protected
class RoutedBuffer(io.BufferedIOBase):
    mode = "wb"

    def __init__(self, name: str, fd: int, record: Callable[[bytes], None]) -> None:
        self.name = name
        self.raw = self
        self.record = record
        self._fd = fd

    def write(self, data: Any, /) -> int:
        view = memoryview(data).cast("B")
        for start in range(0, len(view), _PIECE):
            self.record(bytes(view[start : start + _PIECE]))
        return len(view)

    def writable(self) -> bool:
        return True

    def fileno(self) -> int:
        return self._fd

    def close(self) -> None:
        pass

    def bypass(self) -> None:
        """Write straight to the descriptor from now on, as a forked child must."""
        self.record = self.write_to_descriptor

    def write_to_descriptor(self, data: bytes) -> None:
        while data:
            data = data[os.write(self._fd, data) :]


class RoutedStream(io.TextIOWrapper):
    mode = "w"
    buffer: RoutedBuffer

    def __init__(self, buffer: RoutedBuffer, write: Callable[[str], int]) -> None:
        super().__init__(buffer, "utf-8", "backslashreplace", line_buffering=True, write_through=True)
        self.write = write  # type: ignore[method-assign]

    def close(self) -> None:
        pass

    def detach(self) -> Any:
        return self.buffer

    def reconfigure(self, **options: object) -> None:
        """Accepted for scripts that call it; the stream stays unbuffered UTF-8."""
