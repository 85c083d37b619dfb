"""The shared `__main__`: its result history and a summary of its names."""

from __future__ import annotations

import builtins
import itertools
import os
import sys
import types
from collections import deque
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from repld_kernel import limits
from repld_kernel.paths import KernelPaths, open_private
from repld_kernel.protection import protected
from repld_kernel.protocol.views import Variable, Variables
from repld_kernel.records.preview import one_line
from repld_kernel.tasks.task import NOTHING

_RECORDED_NAMES = 100
_SIZED = (str, bytes, bytearray, list, tuple, dict, set, frozenset, deque)
_SHAPED_LIBRARIES = ("numpy", "pandas", "polars", "torch", "scipy", "pyarrow", "xarray", "jax")


@protected
class Namespace:
    def __init__(self, paths: KernelPaths) -> None:
        self.module = types.ModuleType("__main__")
        self.names: dict[str, Any] = vars(self.module)
        self.names["__builtins__"] = builtins
        self._paths = paths
        self._provided: dict[str, object] = {}
        self._history: deque[str] = deque()
        self._results: deque[object] = deque(maxlen=3)
        self._recorded: set[str] = set()
        self._recorded_count = 0

    def become_main(self, names: dict[str, object]) -> None:
        sys.modules["__main__"] = self.module
        self._provided |= names
        self.names |= names

    def bind_result(self, cell: int, value: object) -> None:
        """Call it without the lock: dropping an old result can run its `__del__`."""
        self._results.appendleft(value)
        self.names.update(zip(("_", "__", "___"), list(self._results), strict=False))
        self.remember(f"_{cell}", value)

    def remember(self, name: str, value: object) -> None:
        """Bind a result for as long as it is among the latest."""
        self.names[name] = value
        self._history.append(name)
        if len(self._history) > limits.RESULT_HISTORY:
            self.names.pop(self._history.popleft(), None)

    def record_names(self, mentioned: Iterable[str]) -> None:
        """Keep the newest variable names on disk for a crash report. Cheap when a cell bound none."""
        count = len(self.names) - len(self._history) - len(self._results)
        if count == self._recorded_count and all(
            name in self.names or name not in self._recorded for name in mentioned
        ):
            return
        newest = [name for name, _ in self._newest(_RECORDED_NAMES)]
        self._recorded, self._recorded_count = set(newest), count
        with suppress(OSError):
            file = open_private(self._paths.variable_names, os.O_WRONLY)
            try:
                os.ftruncate(file, os.write(file, " ".join(newest).encode(errors="replace")))
            finally:
                os.close(file)

    def summarise(self, limit: int) -> Variables:
        """The newest variables. This reads `shape` on array types, so keep it off the control thread."""
        newest = self._newest(limit + 1)
        variables = [Variable(name=name, type=type(value).__name__, size=_size(value)) for name, value in newest]
        hidden = len(self._history) + len(self._results) + len(self._provided) + 6
        total = len(variables) if len(variables) <= limit else max(len(self.names) - hidden, limit + 1)
        return Variables(variables=variables[:limit][::-1], total=total)

    def _newest(self, count: int) -> list[tuple[str, object]]:
        # One C call copies the entries, so other threads cannot change the dict meanwhile.
        entries = list(itertools.islice(reversed(self.names.items()), count + len(self._history) + 100))
        return [
            (name, value)
            for name, value in entries
            if type(name) is str and name[:1] != "_" and self._provided.get(name, NOTHING) is not value
        ][:count]


def _size(value: Any) -> str:
    kind = type(value)
    if kind in (bool, float, complex, type(None)) or (kind is int and value.bit_length() < 200):
        return repr(value)
    if kind is types.ModuleType:
        return str(vars(value).get("__name__"))
    if base := next((each for each in _SIZED if issubclass(kind, each)), None):
        return f"len {base.__len__(value):,}"
    if str(kind.__module__).partition(".")[0] in _SHAPED_LIBRARIES and hasattr(kind, "shape"):
        with suppress(Exception):
            return one_line(f"shape {tuple(value.shape)}", 60)
    return ""
