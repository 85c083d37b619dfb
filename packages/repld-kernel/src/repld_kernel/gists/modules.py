"""The gists that have been imported, and when each must make way for a newer version.

Any thread may import, and a cancel may land anywhere in here, so there is no lock: each step is one
operation on a dict, and at worst a gist is loaded once more than it had to be.
"""

from __future__ import annotations

import importlib
import sys
from collections.abc import Callable
from threading import get_ident
from types import ModuleType

from repld_gist import catalog


class Version:
    """One run of a gist's file, whether or not it succeeded."""

    def __init__(self, gist: catalog.Gist, content: bytes, module: ModuleType) -> None:
        self.gist = gist
        self.content = content
        self.module = module
        self.imports: set[str] = set()
        self.loading_on: int | None = get_ident()
        """The thread that is still running its top level."""


class Modules:
    def __init__(self, project: str) -> None:
        self.versions: dict[str, Version] = {}
        """By module name."""
        self.before_load: list[Callable[[Version], object]] = []
        self.explain: Callable[[Version, ImportError], object] = lambda version, error: None
        """Adds what it can to an import that failed inside a gist."""
        self._project = project

    def begin(self, name: str, version: Version) -> None:
        """Call this just before a gist's top level runs."""
        previous = self.versions.get(name)
        self.versions[name] = version
        if previous and previous.content != version.content:  # `importlib.reload` comes straight here
            self._evict_importers(name)
        for callback in self.before_load:
            callback(version)

    def refresh(self, name: str) -> None:
        """Evict whatever has changed among this gist and those it imports, so that an import loads it anew."""
        family = [name]
        changed = []
        for member in family:
            if version := self.versions.get(member):
                family += version.imports.intersection(self.versions).difference(family)
                if self._has_changed(version):
                    changed.append((member, version))
        for member, version in changed:
            self._evict(member, version)

    def ready(self, name: str) -> ModuleType | None:
        """The module, if it is loaded and up to date. This runs none of the user's code."""
        self.refresh(name)
        version = self.versions.get(name)
        loaded = version and version.loading_on is None and sys.modules.get(name) is version.module
        return version.module if version and loaded else None

    def _has_changed(self, version: Version) -> bool:
        # By content, since an edit can keep both the size and the date.
        if catalog.first_file(self._project, version.gist.name) != version.gist:
            return True
        try:
            with open(version.gist.path, "rb", buffering=0) as file:
                return file.read() != version.content
        except OSError:
            return True

    def _evict(self, name: str, version: Version) -> None:
        if self.versions.get(name) is not version or version.loading_on == get_ident():
            return
        if sys.modules.get(name) is version.module:
            sys.modules.pop(name, None)
        self.versions.pop(name, None)
        if version.loading_on is not None:
            # That import may hang for good, and the corrected gist must not queue behind its lock.
            importlib._bootstrap._module_locks.pop(name, None)  # type: ignore[attr-defined]
        self._evict_importers(name)

    def _evict_importers(self, name: str) -> None:
        for importer, version in self.versions.copy().items():
            if name in version.imports:
                self._evict(importer, version)
