"""Knows which files the kernel's code came from, and which of them differ on disk now."""

from __future__ import annotations

import linecache
import os
import sys
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType

from repld_gist.folders import dependency_folder
from repld_kernel.execution import frames
from repld_kernel.live.loaded import Loaded, Modules
from repld_kernel.live.lru_caches import LruCaches
from repld_kernel.live.watching import Watcher, stamp_of
from repld_kernel.protection import protected

_GIST_PACKAGE = os.path.dirname(sys.modules["repld_gist"].__file__ or "") + os.sep


class Tracker:
    def __init__(self) -> None:
        self.modules = Modules()
        self.lru_caches = LruCaches(self.is_own)
        self.edited: dict[str, Loaded] = {}
        """By name: modules whose file has something that is not in effect."""
        self.unreloadable: dict[str, str] = {}
        """The package or extension module that each changed file belongs to."""
        self.paused = False
        """Other copies of the user's modules are in `sys.modules` for now."""
        self._watcher = Watcher()
        self._names: dict[str, set[str]] = {}
        self._elsewhere: set[str] = set()
        self._installed: dict[str, tuple[str, object]] = {}
        self._packages: set[str] = set()
        self._shared = dependency_folder() + os.sep

    def is_own(self, path: str) -> bool:
        """The project's, a gist, or part of an editable install."""
        return not (frames.is_library(path) or frames.is_ours(path) or path.startswith((self._shared, _GIST_PACKAGE)))

    def begin(self, module: ModuleType, name: str, path: str) -> Loaded:
        self._watch(name, path)
        loaded = Loaded(module, name, path, _read(path) or b"")
        self.modules.add(loaded)
        self.edited.pop(name, None)
        self.recount(loaded)
        if loaded.gist_loader:
            self._elsewhere.add(name)
        return loaded

    def reinstate(self, previous: Loaded, failed: Loaded) -> None:
        """`importlib.reload` has raised halfway. The module goes back to what it was."""
        before = failed.superseded or {}
        failed.namespace.update(before)
        for name in failed.namespace.keys() - before.keys():
            del failed.namespace[name]
        self.modules.add(previous)
        previous.superseded = None
        self.edited.pop(previous.name, None)
        self._read_again(previous)

    def note_installed(self, name: str, path: str) -> None:
        """An installer replaces all of a package's files, so one of them speaks for the rest."""
        parts = name.split(".")
        above = (".".join(parts[:count]) for count in range(1, len(parts)))
        in_standard_library = path.startswith(frames.STDLIB) and "-packages/" not in path
        if in_standard_library or name.startswith(("repld", "_repld_")):
            return
        if self.is_own(path) or self._packages.isdisjoint(above):
            self._packages.add(name)
            self._watcher.add(path)
            self._installed.setdefault(path, (name, _identity(path)))

    @protected
    def look(self) -> bool:
        """Whether any of the user's files has changed since the last look. One thread at a time."""
        news = False
        for path in self._watcher.changed():
            if installed := self._installed.get(path):
                self.unreloadable.pop(path, None)
                if _identity(path) != installed[1]:
                    self.unreloadable[path] = installed[0]
            for loaded in map(self.modules.by_name.get, self._names.get(path, set()).copy()):
                if loaded and loaded.path == path:
                    news |= self._read_again(loaded)
        for loaded in self.edited.copy().values():
            if loaded.on_disk is None or loaded.name not in sys.modules:  # on its way to another path, or thrown out
                news |= self._read_again(loaded)
        for loaded in map(self.modules.by_name.get, self._elsewhere.copy()):
            if loaded and loaded.gist_loader and (spec := loaded.gist_loader.relocated()):
                self._move(loaded, spec)
                news |= self._read_again(loaded)
        return news

    def _read_again(self, loaded: Loaded) -> bool:
        content = _read(loaded.path)
        if content is None and not loaded.gist_loader and (spec := _find(loaded.name)):
            self._move(loaded, spec)
            content = _read(loaded.path)
        news, loaded.on_disk = content != loaded.on_disk or (loaded.moved and not loaded.error), content
        thrown_out = loaded.name not in sys.modules and loaded.content is not None and not loaded.failed
        if thrown_out and not self.paused:
            self.modules.forget(loaded)
        self.recount(loaded)
        return news

    def recount(self, loaded: Loaded) -> None:
        """Keep `edited` true to this module."""
        if self.modules.by_name.get(loaded.name) is loaded and (loaded.behind or loaded.superseded is not None):
            self.edited[loaded.name] = loaded
        elif self.edited.get(loaded.name) is loaded:
            del self.edited[loaded.name]
            loaded.error = None
            linecache.cache.pop(loaded.path, None)

    def _move(self, loaded: Loaded, spec: ModuleSpec) -> None:
        """As when `shop.py` becomes `shop/__init__.py`, or a local gist comes before a global one."""
        loaded.path, loaded.moved = str(spec.origin), True
        loaded.namespace.update(__file__=spec.origin, __spec__=spec, __loader__=spec.loader, __package__=spec.parent)
        if spec.submodule_search_locations is None:
            loaded.namespace.pop("__path__", None)
        else:
            loaded.namespace["__path__"] = spec.submodule_search_locations
        self._watch(loaded.name, loaded.path)

    def _watch(self, name: str, path: str) -> None:
        self._names.setdefault(path, set()).add(name)
        self._watcher.add(path)


def _read(path: str) -> bytes | None:
    try:
        with open(path, "rb", buffering=0) as file:
            return file.read()
    except OSError:
        return None


def _identity(path: str) -> object:
    """Without the time of its last change of attributes, which linking it into another environment sets."""
    stamp = stamp_of(path)
    return stamp and stamp[1:]


def _find(name: str) -> ModuleSpec | None:
    package = name.rpartition(".")[0]
    PathFinder.invalidate_caches()
    spec = PathFinder.find_spec(name, getattr(sys.modules.get(package), "__path__", []) if package else None)
    return spec if spec and spec.origin and spec.origin.endswith(".py") else None
