"""Makes the names in `__main__` follow the modules that they came from."""

from __future__ import annotations

from types import FunctionType
from typing import Any

from repld_kernel.live.cells import CellNames
from repld_kernel.live.loaded import namespace_of
from repld_kernel.live.reading.harmless import is_a
from repld_kernel.live.reading.lookup import MISSING, layers
from repld_kernel.live.updating.caches import clearers_of
from repld_kernel.live.updating.changes import Changes
from repld_kernel.protection import nested_code


def follow(cells: CellNames, changes: Changes) -> None:
    main = cells.main
    origins = {name: (module, name) for module in cells.starred for _, name in changes.before if name[:1] != "_"}
    for alias, (module, name) in (origins | cells.imported).items():
        for source in map(namespace_of, cells.starred if alias not in cells.imported else [module]):
            if (id(source), name) in changes.before and main.get(alias, MISSING) is changes.was(source, name):
                if name in source:
                    main[alias] = source[name]
                elif callable(main.get(alias)):  # any other value may have been costly to get
                    del main[alias]
    _follow_classes(main, changes)
    _clear_caches(cells, changes)


def _follow_classes(main: dict[str, Any], changes: Changes) -> None:
    """Under whatever name a cell has put one."""
    successors = {}
    for old in changes.retired:
        if is_a(old, type) and is_a(new := namespace_of(old.__module__).get(old.__name__), type):
            successors[id(old)] = new
    for name, value in main.copy().items() if successors else ():
        if id(value) in successors:
            main[name] = successors[id(value)]


def _clear_caches(cells: CellNames, changes: Changes) -> None:
    names = changes.names | {alias for alias, (_, name) in cells.imported.items() if name in changes.names}
    for value in map(cells.main.get, cells.decorated):
        codes = [code for each in layers(value) if is_a(each, FunctionType) for code in nested_code(each.__code__)]
        if any(not names.isdisjoint(code.co_names) for code in codes):
            for clear in clearers_of(value):
                clear()
