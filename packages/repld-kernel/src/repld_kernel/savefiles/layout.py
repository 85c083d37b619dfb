"""One save: a header, pickles, their large buffers, and an index in JSON.

Checkpoints are stored user data, so every later release has to read each version of this layout.
"""

from __future__ import annotations

import json
import os
import struct
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any, NotRequired, TypedDict, cast

from repld_kernel.errors import RepldError

VERSION = 1

_MAGIC = b"repld state\n"
# The magic, the version, and the offset and length of the index, which ends the file.
HEADER = struct.Struct("<12sIQQ")


class Part(TypedDict):
    """One variable's pickle. It refers to the objects that it shares with earlier parts."""

    offset: int
    length: int
    checksum: int
    buffers: list[list[int]]
    """The offset and the length of each."""
    lends: bool
    """A list of the objects that later parts share comes first, as a pickle of its own."""
    uses: list[str]
    """The globals that its functions read."""


class Older(TypedDict):
    """An earlier save that has a variable which this one lacks."""

    save: str
    time: float


class Target(TypedDict):
    """A place inside a module, such as `config.SETTINGS["x"]`."""

    module: str
    steps: list[list[Any]]
    """Each is "attribute" and a name, or "item" and a key."""
    after: list[str]
    """The user's modules that had been imported when it was assigned to."""


class Entry(TypedDict):
    """A variable. It has a part, is imported, or is left out."""

    place: str
    client: str
    init: NotRequired[bool]
    part: NotRequired[int]
    batch: NotRequired[str]
    """The entry is a dict of many variables. These are their names, each between two spaces."""
    target: NotRequired[Target]
    """The value belongs there, and not in `__main__`."""
    copy_of: NotRequired[str]
    """The variable of a module that held the same object."""
    had_cache: NotRequired[bool]
    """It is a function whose `functools` cache held results."""
    source: NotRequired[list[str]]
    """The name and the text of the cell that defined a class."""
    module: NotRequired[str]
    attribute: NotRequired[str]
    submodules: NotRequired[list[str]]
    left_out: NotRequired[str]
    """Why."""
    no_room: NotRequired[bool]
    """It was left out for lack of disk space."""
    older: NotRequired[Older]


class Index(TypedDict):
    kernel: str
    pid: int
    started: float
    """With the pid, this tells one kernel's process from another."""
    time: float
    cell: int
    python: str
    directory: str
    path_front: list[str]
    path_end: list[str]
    """What cells added to each end of `sys.path`."""
    secret_names: list[str]
    """The saved variables that look like secrets."""
    secrets: list[str]
    """Marked secrets that the pickles hold, to be marked again."""
    variables: dict[str, Entry]
    parts: list[Part]
    origins: NotRequired[dict[str, float]]
    """The kernels whose saves this one had restored, by name, each with the time of that save."""
    set_in_modules: NotRequired[list[str]]
    """What had changed inside modules since their import, and is not saved."""
    module_digests: NotRequired[dict[str, str]]
    """Of some of those, so that a restore can tell whether its imports have made the same change."""
    generators: NotRequired[dict[str, str]]
    """The state of libraries' random generators."""


def saved_names(index: Index) -> list[str]:
    return [name for name, entry in index["variables"].items() if "left_out" not in entry]


def count_variables(index: Index, names: Iterable[str]) -> int:
    entries = map(index["variables"].__getitem__, names)
    return sum(entry["batch"].count(" ") - 1 if "batch" in entry else 1 for entry in entries)


def left_out(index: Index) -> dict[str, str]:
    return {name: entry["left_out"] for name, entry in index["variables"].items() if "left_out" in entry}


def holds_secrets(index: Index) -> bool:
    return bool(index["secret_names"] or index["secrets"])


def write_at(file: int, data: bytes | memoryview, offset: int) -> int:
    """Returns the offset of its end."""
    rest = memoryview(data)
    while rest:
        written = os.pwrite(file, rest, offset)
        rest, offset = rest[written:], offset + written
    return offset


def write_index(file: int, index: Index, offset: int) -> None:
    text = json.dumps(index, separators=(",", ":")).encode()
    os.ftruncate(file, write_at(file, text, offset))
    write_at(file, HEADER.pack(_MAGIC, VERSION, offset, len(text)), 0)


@contextmanager
def opened(path: str) -> Iterator[tuple[int, Index]]:
    file = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
    try:
        status = os.fstat(file)
        check_own(path, status)
        yield file, _read_index(file, status.st_size, path)
    finally:
        os.close(file)


def check_own(path: str, status: os.stat_result) -> None:
    """Loading a pickle runs code, so nobody else may have had a hand in it."""
    if status.st_uid != os.getuid():
        raise RepldError(f"{path} belongs to another user, so it is not used. Loading saved state runs code.")
    if status.st_mode & 0o022:
        raise RepldError(
            f"Other users can write to {path}, so it is not used. If you trust it, run `chmod go-w` on it."
        )


def _read_index(file: int, size: int, path: str) -> Index:
    magic, version, offset, length = HEADER.unpack(os.pread(file, HEADER.size, 0).ljust(HEADER.size, b"\0"))
    if magic != _MAGIC:
        raise RepldError(f"{path} is not a file of saved state.")
    if version > VERSION:
        raise RepldError(f"{path} was saved by a newer repld, in format {version}. Upgrade repld to read it.")
    if offset + length != size:
        raise RepldError(f"{path} is damaged: it has {size:,} bytes, and was saved with {offset + length:,}.")
    try:
        return cast(Index, json.loads(os.pread(file, length, offset)))
    except ValueError:
        raise RepldError(f"{path} is damaged: its index cannot be read.") from None
