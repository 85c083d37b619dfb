"""Says when one of the project's own modules has changed on disk, since those do not reload."""

from __future__ import annotations

import functools
import os
import sys
import time
from importlib.machinery import SourceFileLoader
from types import CodeType

from repld_kernel.handle import Kernel
from repld_kernel.protocol.views import Event

_KIND = "module_changed"
_NAMED = 8
# With more modules than this, a run of quick cells spends only a small share of its time on looking.
_ALWAYS_CHECKED = 50
_SHARE_OF_TIME = 0.02
_LONGEST_PAUSE_SECONDS = 1.0


def _stamp(path: str) -> tuple[int, int, int] | None:
    try:
        found = os.stat(path)
    except OSError:
        return None
    return found.st_ctime_ns, found.st_size, found.st_ino


def _digest(path: str) -> int | None:
    try:
        with open(path, "rb", buffering=0) as file:
            return hash(file.read())
    except OSError:
        return None


class _File:
    def __init__(self, path: str) -> None:
        self.path = path
        self.stamp = _stamp(path)
        self.imported = self.reported = _digest(path)

    def has_news(self) -> bool:
        """True once for each new content. Touching the file, or undoing an edit, is no news."""
        if (stamp := _stamp(self.path)) == self.stamp:
            return False
        before, self.stamp, self.reported = self.reported, stamp, _digest(self.path)
        return self.reported not in (before, self.imported)


class ProjectModules:
    """Modules are noted as they load, so a check costs nothing for the thousands that libraries bring."""

    def __init__(self, kernel: Kernel) -> None:
        self._kernel = kernel
        self._root = os.path.join(kernel.project, "")
        self._files: dict[str, _File] = {}
        self._next_check = 0.0

    def install(self) -> None:
        plain_get_code = SourceFileLoader.get_code

        @functools.wraps(plain_get_code)
        def get_code(loader: SourceFileLoader, fullname: str) -> CodeType | None:
            if self._is_own(path := os.fspath(loader.path)) and self._note(fullname, path):
                # A .pyc file would pass for current after an edit that kept the size and the second.
                return loader.source_to_code(loader.get_data(path), path)
            return plain_get_code(loader, fullname)

        SourceFileLoader.get_code = get_code  # type: ignore[assignment]

    def check(self) -> None:
        """Call it without the lock, before a cell or a tool runs."""
        if not self._files or (started := time.monotonic()) < self._next_check:
            return
        changed = [name for name, file in self._files.copy().items() if file.has_news() and name in sys.modules]
        if len(self._files) > _ALWAYS_CHECKED:
            self._next_check = started + min((time.monotonic() - started) / _SHARE_OF_TIME, _LONGEST_PAUSE_SECONDS)
        if changed:
            self._report(changed)

    def _is_own(self, path: str) -> bool:
        # Environments live in hidden folders such as .venv, or else have a site-packages.
        inside = path[len(self._root) - 1 :]
        return path.startswith(self._root) and "/." not in inside and "-packages/" not in inside

    def _note(self, name: str, path: str) -> bool:
        """True if the module was imported before, with other content."""
        previous, self._files[name] = self._files.get(name), _File(path)
        if previous and previous.reported != previous.imported and not self._kernel.forked:
            self._kernel.retract(self._is_settled)
        return previous is not None and previous.imported != self._files[name].imported

    def _is_settled(self, event: Event) -> bool:
        """A notice no longer holds once the cell that it came with has reloaded its modules."""
        if event["meta"].get("kind") != _KIND or event["rank"] != "notice":
            return False
        files = map(self._files.get, event["meta"]["modules"].split())
        return all(file and file.reported == file.imported for file in files)

    def _report(self, names: list[str]) -> None:
        paths = [self._files[name].path.removeprefix(self._root) for name in names[:_NAMED]]
        more = f" and {len(names) - _NAMED} more" if len(names) > _NAMED else ""
        content = (
            f"{', '.join(paths)}{more} changed on disk, but the kernel still runs the code that it imported. "
            f"Use importlib.reload(sys.modules[{names[0]!r}]) and import its names again, or `restart`."
        )
        self._kernel.emit(_KIND, content, {"modules": " ".join(names)})
