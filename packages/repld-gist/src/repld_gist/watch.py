"""Notices when a project's gists change, at the cost of a few `stat` calls for each."""

from __future__ import annotations

import os
import time
from typing import NamedTuple

from repld_gist import catalog
from repld_gist.errors import GistError
from repld_gist.folders import StrPath
from repld_gist.source import read_bytes

# A second write within one tick of the file system's clock would leave the same stamp.
_COARSEST_TICK_NS = 2_000_000_000

Stamp = tuple[int, int, int, int]


def _stamp(path: str) -> Stamp | None:
    """A value that any later write changes. None if the file is missing or too fresh to promise that."""
    try:
        found = os.stat(path)
    except OSError:
        return None
    if abs(time.time_ns() - found.st_ctime_ns) < _COARSEST_TICK_NS:
        return None
    return found.st_ctime_ns, found.st_mtime_ns, found.st_size, found.st_ino


class File(NamedTuple):
    gist: catalog.Gist
    content: bytes
    problem: str | None = None
    """Why it could not be read."""

    @classmethod
    def read(cls, gist: catalog.Gist) -> File:
        try:
            return cls(gist, read_bytes(gist.path))
        except GistError as error:
            return cls(gist, b"", str(error))


class Watcher:
    """Holds the catalog, and each gist's content, as of the latest `poll`."""

    def __init__(self, project: StrPath) -> None:
        self.catalog = catalog.Catalog({}, [], {}, [])
        self.files: dict[str, File] = {}
        self._project = project
        self._stamps: dict[catalog.Gist, Stamp | None] = {}

    def poll(self) -> bool:
        """Look again. True if anything differs."""
        latest = catalog.scan(self._project)
        stamps = {gist: _stamp(gist.path) for gist in latest.gists.values()}
        files = {
            gist.name: self.files[gist.name] if stamp and stamp == self._stamps.get(gist) else File.read(gist)
            for gist, stamp in stamps.items()
        }
        changed = (latest, files) != (self.catalog, self.files)
        self.catalog, self.files, self._stamps = latest, files, stamps
        return changed
