"""Sees which names a statement binds, and whether their values really change."""

from __future__ import annotations

from collections.abc import Iterator, MutableMapping
from typing import Any

from repld_kernel.live.reading.harmless import ATOMS
from repld_kernel.live.reading.lookup import MISSING
from repld_kernel.live.updating.workbench import Workbench

# From Python 3.14 each piece of module code sets these, for its own annotations only.
_PER_CODE = ("__annotate__", "__conditional_annotations__")
_VALUE_TYPES = ("decimal", "fractions", "datetime", "pathlib", "re", "uuid")


def is_same(old: Any, new: Any) -> bool:
    """The same object, or equal values that nothing can tell apart or change."""
    kind = type(old)
    if old is new or kind is not type(new):
        return old is new
    if kind is tuple:
        return len(old) == len(new) and all(map(is_same, old, new))
    is_value = kind in ATOMS or kind is frozenset or kind.__module__.lstrip("_").partition(".")[0] in _VALUE_TYPES
    return is_value and bool(old == new) and (kind is int or repr(old) == repr(new))


class Stores(MutableMapping[str, Any]):
    """The statement's locals. It writes through to the module, and remembers what was there."""

    def __init__(self, bench: Workbench, namespace: dict[str, Any], skipped: set[str]) -> None:
        self.before: dict[str, Any] = {}
        self._undo = bench.undo
        self._namespace = namespace
        self._skipped = {*skipped, *_PER_CODE}
        self._aside: dict[str, Any] = {}

    def __getitem__(self, name: str) -> Any:
        return self._aside[name] if name in self._aside else self._namespace[name]

    def __setitem__(self, name: str, value: object) -> None:
        if name in self._skipped:
            self._aside[name] = value
        else:
            self.before.setdefault(name, self._namespace.get(name, MISSING))
            self._undo.put(self._namespace, name, value)

    def __delitem__(self, name: str) -> None:
        self[name] = MISSING

    def __iter__(self) -> Iterator[str]:
        return iter(self._namespace)

    def __len__(self) -> int:
        return len(self._namespace)
