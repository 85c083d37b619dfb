"""Says which files may have changed, at a cost that does not grow with the number of those that have not."""

from __future__ import annotations

import os
import sys
from contextlib import suppress
from typing import TYPE_CHECKING

from repld_kernel import clock

if TYPE_CHECKING:
    from repld_kernel.live.inotify import Inotify

Stamp = tuple[int, int, int, int]

# Fewer files than this are as quick to look at one by one.
_WORTH_INOTIFY = 100
_CLOCK_TICK_NS = 30_000_000
_COARSE_TICK_NS = 2_000_000_000


def stamp_of(path: str) -> Stamp | None:
    try:
        found = os.stat(path)
    except OSError:
        return None
    return found.st_ctime_ns, found.st_mtime_ns, found.st_size, found.st_ino


class Watcher:
    """`add` may be called on any thread, and `changed` on one at a time."""

    def __init__(self) -> None:
        self._polled: dict[str, Stamp | bool | None] = {}
        """The stamp at the last look, or False if no stamp can vouch for the file."""
        self._unwatchable: set[str] = set()
        self._may_have_inotify = sys.platform == "linux"
        self._inotify: Inotify | None = None

    def add(self, path: str) -> None:
        """Call this before reading the file."""
        self._polled[path] = _trusted(stamp_of(path))

    def changed(self) -> list[str]:
        """Every file that was saved since the last call, and maybe some others."""
        if self._may_have_inotify and len(self._polled) > _WORTH_INOTIFY:
            self._may_have_inotify = False
            with suppress(ImportError):  # a Python can be built without ctypes
                from repld_kernel.live.inotify import Inotify

                self._inotify = Inotify()
        if self._inotify is not None:
            self._polled.update(dict.fromkeys(self._inotify.fired(), False))
        found = []
        for path, before in self._polled.copy().items():
            # The watch comes first, so that nothing can happen between the look and the watch.
            watched = self._inotify is not None and path not in self._unwatchable and self._inotify.watch(path)
            stamp = stamp_of(path)
            if stamp != before:
                found.append(path)
                self._polled[path] = _trusted(stamp)
            if watched:
                del self._polled[path]
            elif self._inotify is not None and stamp is not None:
                self._unwatchable.add(path)
        return found


def _trusted(stamp: Stamp | None) -> Stamp | bool | None:
    """A second save within one tick of the file system's clock would leave the stamp as it is."""
    if stamp is None:
        return None
    tick = _CLOCK_TICK_NS if stamp[0] % 1_000_000_000 else _COARSE_TICK_NS
    return stamp if abs(clock.now() * 1e9 - stamp[0]) > tick else False
