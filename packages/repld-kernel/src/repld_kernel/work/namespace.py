"""The shared `__main__`: which of its names are the user's variables, who set them, and its results."""

from __future__ import annotations

import builtins
import itertools
import os
import sys
import types
from collections.abc import Iterable
from contextlib import suppress
from typing import Any
from weakref import WeakKeyDictionary

from repld_kernel.paths import KernelPaths, open_private
from repld_kernel.protection import protected
from repld_kernel.tasks.task import NOTHING
from repld_kernel.work.authors import Authors
from repld_kernel.work.results import Results

_RECORDED_NAMES = 100


@protected
class Namespace:
    def __init__(self, paths: KernelPaths) -> None:
        self.module = types.ModuleType("__main__")
        self.names: dict[str, Any] = vars(self.module)
        self.names["__builtins__"] = builtins
        self.provided: dict[str, object] = {}
        """The built-ins of repld."""
        self.results = Results(self.names)
        self.authors = Authors(self.names, self.is_variable)
        self.restored_classes: WeakKeyDictionary[type, str] = WeakKeyDictionary()
        """For each class that came from a save, the name under which its cell's source is kept."""
        self._paths = paths
        self._recorded: set[str] = set()
        self._recorded_count = 0

    def become_main(self, names: dict[str, object]) -> None:
        sys.modules["__main__"] = self.module
        self.provided |= names
        self.names |= names

    def variables(self) -> dict[str, Any]:
        """What the user has bound, oldest first."""
        names = self.names.copy()
        # A million names are common enough, so only those that may be no variable are tested.
        for name in [*self.provided, *[each for each in names if type(each) is not str or each[:1] == "_"]]:
            if name in names and not self.is_variable(name, names[name]):
                del names[name]
        return names

    def forget_results(self) -> None:
        self.results.forget()

    def tidy(self) -> None:
        """Bring back a built-in whose name was deleted, and let go of results. Call it without the lock."""
        for name, value in self.provided.items():
            self.names.setdefault(name, value)
        # IPython's shell, which ipdb starts, leaves a blank module there. That of a running script has a file.
        if "__file__" not in getattr(sys.modules.get("__main__"), "__dict__", ()):
            sys.modules["__main__"] = self.module
        self.results.trim()

    def record_names(self, mentioned: Iterable[str]) -> None:
        """Keep the newest variable names on disk for a crash report. Cheap when a cell bound none."""
        count = len(self.names) - len(self.results)
        if count == self._recorded_count and all(
            name in self.names or name not in self._recorded for name in mentioned
        ):
            return
        newest = self._newest_names()
        self._recorded, self._recorded_count = set(newest), count
        with suppress(OSError):
            file = open_private(self._paths.variable_names, os.O_WRONLY)
            try:
                os.ftruncate(file, os.write(file, " ".join(newest).encode(errors="replace")))
            finally:
                os.close(file)

    def _newest_names(self) -> list[str]:
        # One C call copies the entries, so other threads cannot change the dict meanwhile.
        entries = list(itertools.islice(reversed(self.names.items()), len(self.results) + 2 * _RECORDED_NAMES))
        return [name for name, value in entries if self.is_variable(name, value)][:_RECORDED_NAMES]

    def is_variable(self, name: object, value: object) -> bool:
        if type(name) is not str or self.provided.get(name, NOTHING) is value:
            return False
        if name == "_":
            return callable(value) and not self.results.holds(name, value)
        return not (name[:2] == name[-2:] == "__" or self.results.holds(name, value))
