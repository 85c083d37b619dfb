"""The small files in a kernel's folder, and replacing any file of repld's in one step."""

from __future__ import annotations

import _thread
import fcntl
import json
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any, cast

from repld_kernel.paths import KernelPaths, open_private
from repld_kernel.protocol.state import StopReason
from repld_kernel.protocol.views import KernelInfo

# The unflushed-output file starts with its task's id, padded with NULs to this length.
UNFLUSHED_HEADER_BYTES = 64
DRAFT_SUFFIX = ".draft"


def read_bytes(path: str) -> bytes:
    """The file's content, or nothing if it is missing."""
    try:
        with open(path, "rb") as file:
            return file.read()
    except FileNotFoundError:
        return b""


def read_json(path: str) -> Any:
    """The file's value, or None if it is missing or torn."""
    try:
        return json.loads(read_bytes(path))
    except ValueError:
        return None


@contextmanager
def drafted(path: str) -> Iterator[int]:
    """A descriptor whose private file takes the place of `path` only if the block succeeds."""
    draft = f"{path}.{os.getpid()}{DRAFT_SUFFIX}"
    file = open_private(draft, os.O_RDWR | os.O_TRUNC | os.O_NOFOLLOW)
    try:
        yield file
        os.replace(draft, path)
    except BaseException:
        with suppress(OSError):
            os.unlink(draft)
        # Closing a large draft frees its blocks, which takes a while, and a cell may be waiting.
        _thread.start_new_thread(os.close, (file,))
        raise
    os.close(file)


def write_bytes(path: str, data: bytes) -> None:
    """A reader sees the old content or the new, and a failure leaves the old."""
    with drafted(path) as draft, open(draft, "wb", closefd=False) as file:
        file.write(data)


def write_json(path: str, value: Mapping[str, Any]) -> None:
    write_bytes(path, json.dumps(value).encode())


def read_info(paths: KernelPaths) -> KernelInfo | None:
    """What the latest kernel said of itself. It may have died since."""
    info = read_json(paths.info)
    # The file of an older kernel lacks the kernel's name.
    return cast("KernelInfo | None", info and {**info, "kernel": paths.kernel})


def note_stop(paths: KernelPaths, how: str, *, kept: bool = False, cells: dict[str, int] | None = None) -> None:
    """Record that the kernel's coming end is no crash. `how` completes "The kernel was …"."""
    with suppress(OSError):
        os.close(open_private(paths.stop_marker, os.O_WRONLY))
        write_json(paths.stop_reason, StopReason(how=how, kept=kept, cells=cells or {}))


def try_lock(paths: KernelPaths) -> int | None:
    """A descriptor that holds the project's lock, or None if a kernel or a launcher has it."""
    file = open_lock(paths)
    if take_lock(paths, file):
        return file
    os.close(file)
    return None


def open_lock(paths: KernelPaths) -> int:
    paths.create()
    return open_private(paths.lock, os.O_RDWR)


def take_lock(paths: KernelPaths, file: int) -> bool:
    """Whether `file` now holds the lock, as do all its copies. A file that has been deleted since holds nothing."""
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        return os.path.samestat(os.stat(paths.lock), os.fstat(file))
    except (BlockingIOError, FileNotFoundError):
        return False
