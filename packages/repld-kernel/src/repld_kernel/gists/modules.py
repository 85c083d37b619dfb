"""The gists that have been imported. Live code keeps them up to date.

Any thread may import, and a cancel may land anywhere in here, so there is no lock: each step is one
operation on a dict.
"""

from __future__ import annotations

import sys
from collections.abc import Callable
from threading import get_ident
from types import ModuleType

from repld_gist.catalog import Gist
from repld_kernel.internals.importing import abandon_import


class Version:
    """One run of a gist's file, whether or not it succeeded."""

    def __init__(self, gist: Gist, content: bytes, module: ModuleType, loading_on: int | None = None) -> None:
        self.gist = gist
        self.content = content
        """The source that the module is up to date with."""
        self.module = module
        self.loading_on = loading_on
        """The thread that is still running its top level."""


class Modules:
    def __init__(self) -> None:
        self.versions: dict[str, Version] = {}
        """By module name."""
        self.prepare: Callable[[Gist, bytes], object] = lambda gist, content: None
        """Called before any statement of this source runs."""
        self.explain: Callable[[Gist, ImportError], object] = lambda gist, error: None
        """Adds what it can to an import that failed inside a gist."""

    def abandon_if_edited(self, name: str) -> None:
        """Give up on another thread's import of a gist that has been edited since. It may hang for good."""
        version = self.versions.get(name)
        if version and version.loading_on not in (None, get_ident()) and _has_changed(version):
            if sys.modules.get(name) is version.module:
                sys.modules.pop(name, None)
            self.versions.pop(name, None)
            abandon_import(name)

    def ready(self, name: str) -> ModuleType | None:
        """The module, if it is loaded and up to date. This runs none of the user's code."""
        version = self.versions.get(name)
        loaded = version and version.loading_on is None and sys.modules.get(name) is version.module
        return version.module if version and loaded and not _has_changed(version) else None


def _has_changed(version: Version) -> bool:
    try:
        with open(version.gist.path, "rb", buffering=0) as file:
            return file.read() != version.content
    except OSError:
        return True
