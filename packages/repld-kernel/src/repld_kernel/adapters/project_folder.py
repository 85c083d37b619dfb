"""Keeps the kernel at its project's path, where a working directory would follow the folder when that is moved."""

from __future__ import annotations

import os
import sys
import threading
from contextlib import suppress

from repld_kernel import clock, limits
from repld_kernel.handle import Kernel
from repld_kernel.protection import protected


def install(kernel: Kernel) -> None:
    folder = ProjectFolder(kernel)
    kernel.hooks.before_code.insert(0, lambda task: folder.look())
    kernel.repeat(1.0, folder.look)


@protected
class ProjectFolder:
    def __init__(self, kernel: Kernel) -> None:
        self._kernel = kernel
        # Held open, since a new folder could otherwise get the inode of a deleted one.
        self._held: int | None = os.open(kernel.project, os.O_RDONLY)
        self._known: tuple[int, int] | None = _identity(kernel.project)
        self._below = ""
        """Where in the project the working directory was."""
        self._displaced = False
        self._moving = threading.Lock()
        self._gone_since = 0.0

    def look(self) -> None:
        if _identity(self._kernel.project) != self._known:
            with self._moving:
                if (found := _identity(self._kernel.project)) != self._known:
                    self._move(self._known, exists=found is not None)
                    self._known = found
        elif self._known is None and clock.monotonic() - self._gone_since > limits.ORPHAN_SECONDS:
            self._kernel.stop_if_unused("stopped, since its project folder was gone")

    def _move(self, old: tuple[int, int] | None, *, exists: bool) -> None:
        project = self._kernel.project
        if old is not None:
            self._displaced, self._below = _working_directory_below(old)
        if self._held is not None:
            os.close(self._held)
        self._held = os.open(project, os.O_RDONLY) if exists else None
        for entry in [each for each in sys.path_importer_cache.copy() if each.startswith(project)]:
            sys.path_importer_cache.pop(entry, None)
        if not exists:
            self._gone_since = clock.monotonic()
            news = f"The project folder {project} is gone. Relative paths fail until it is back."
        else:
            news = f"The project folder {project} was replaced. The kernel works in the new one."
        if self._displaced:
            below = os.path.join(project, self._below)
            if exists:
                os.chdir(below if os.path.isdir(below) else project)
            else:
                self._enter_nowhere()
        self._kernel.emit("project_moved", news)

    def _enter_nowhere(self) -> None:
        """In a deleted folder, nothing can be read or overwritten by mistake."""
        nowhere = f"{self._kernel.paths.folder}/nowhere"
        os.makedirs(nowhere, exist_ok=True)
        os.chdir(nowhere)
        os.rmdir(nowhere)


def _identity(folder: str) -> tuple[int, int] | None:
    try:
        found = os.stat(folder)
    except (FileNotFoundError, NotADirectoryError):
        return None
    return found.st_dev, found.st_ino


def _working_directory_below(project: tuple[int, int]) -> tuple[bool, str]:
    """Whether it is in that folder, or has been deleted with it, and its path from there."""
    with suppress(FileNotFoundError):
        folder = current = os.getcwd()
        while _identity(folder) != project:
            if folder == "/":
                return False, ""
            folder = os.path.dirname(folder)
        return True, os.path.relpath(current, folder)
    return True, ""
