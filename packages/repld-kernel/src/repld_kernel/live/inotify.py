"""Linux's notices of changed files. One is queued before the write that causes it returns, so none comes late."""

from __future__ import annotations

import ctypes
import os
import struct

from repld_kernel.protocol.wire import read_ready

_MODIFY, _ATTRIBUTES, _DELETE_SELF, _MOVE_SELF, _ONE_SHOT = 0x2, 0x4, 0x400, 0x800, 0x80000000
_FOLDER = _MOVE_SELF | _DELETE_SELF | _ONE_SHOT
# A file that another is renamed over loses a link, which counts as a change of attributes.
_FILE = _FOLDER | _MODIFY | _ATTRIBUTES
_EVENT = struct.Struct("iIII")
_OVERFLOW = -1
# A network's or a virtual machine's file system can be changed from elsewhere, with no notice here.
_LOCAL = {"ext2", "ext3", "ext4", "xfs", "btrfs", "zfs", "f2fs", "bcachefs", "tmpfs", "overlay"}


class Inotify:
    def __init__(self) -> None:
        self._libc = ctypes.CDLL(None)
        self._fd: int = self._libc.inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC)
        self._files: dict[int, set[str]] = {}
        self._folders: dict[str, int] = {}
        self._mounts = _mounts()

    def watch(self, path: str) -> bool:
        """Whether `fired` will name the file after its next change."""
        if not self._watch_folder(os.path.dirname(path)) or (number := self._add(path, _FILE)) < 0:
            return False
        self._files.setdefault(number, set()).add(path)
        return True

    def fired(self) -> list[str]:
        """The files whose watch has ended."""
        numbers = set()
        while data := read_ready(self._fd):
            numbers |= {event[0] for event in _EVENT.iter_unpack(data)}
        if data is not None or _OVERFLOW in numbers or (numbers and not numbers.isdisjoint(self._folders.values())):
            self._folders.clear()
            numbers = set(self._files)
        return [path for number in numbers for path in self._files.pop(number, ())]

    def _watch_folder(self, folder: str) -> bool:
        """Moving any folder on the way to a file changes what its path leads to."""
        if folder not in self._folders:
            above = os.path.dirname(folder)
            if (above != folder and not self._watch_folder(above)) or (number := self._add(folder, _FOLDER)) < 0:
                return False
            self._folders[folder] = number
        return True

    def _add(self, path: str, mask: int) -> int:
        kind = next((kind for point, kind in self._mounts if f"{path}/".startswith(point)), None)
        if os.path.islink(path) or (mask == _FILE and kind not in _LOCAL):
            return -1
        return int(self._libc.inotify_add_watch(self._fd, os.fsencode(path), ctypes.c_uint32(mask)))


def _mounts() -> list[tuple[str, str]]:
    """Each mount point and its kind of file system, innermost first."""
    try:
        with open("/proc/self/mounts", errors="surrogateescape") as file:
            kinds = {os.path.join(point.replace("\\040", " "), ""): kind for _, point, kind, *_ in map(str.split, file)}
    except OSError:
        return []
    return sorted(kinds.items(), reverse=True)
