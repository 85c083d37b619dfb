"""Makes the names in `__main__` follow the modules that they came from."""

from __future__ import annotations

from collections.abc import Iterator
from types import FunctionType
from typing import Any

from repld_kernel.live.cells import CellNames
from repld_kernel.live.loaded import Loaded, Modules, namespace_of
from repld_kernel.live.reading.harmless import is_a
from repld_kernel.live.reading.lookup import MISSING, layers
from repld_kernel.live.updating.changes import Changes


def follow(cells: CellNames, changes: Changes, modules: Modules) -> None:
    main = cells.main
    for alias, loaded, name in followers(cells, changes, modules):
        if name in loaded.namespace:
            main[alias] = loaded.namespace[name]
        elif callable(main.get(alias)):  # any other value may have been costly to get
            del main[alias]
    _follow_classes(main, changes)


def followers(cells: CellNames, changes: Changes, modules: Modules) -> Iterator[tuple[str, Loaded, str]]:
    """The variables of cells that came from one that has changed, each with that one's module and name."""
    aliases: dict[tuple[str, str], list[str]] = {}
    for alias, origin in cells.imported.items():
        aliases.setdefault(origin, []).append(alias)
    for (key, name), was in list(changes.before.items()):
        if (loaded := modules.by_namespace.get(key)) is None:
            continue
        # A variable with a function's name and identity was imported from here. An equal number may be chance.
        namesake = _is_defined_in(was, loaded.name) or (loaded.name in cells.starred and not name.startswith("_"))
        for alias in {*aliases.get((loaded.name, name), ()), *([name] if namesake else ())}:
            is_from_here = alias not in cells.imported or cells.imported[alias][0] == loaded.name
            if is_from_here and cells.main.get(alias, MISSING) is was:
                yield alias, loaded, name


def _follow_classes(main: dict[str, Any], changes: Changes) -> None:
    """Under whatever name a cell has put one."""
    successors = {}
    for old in changes.retired:
        if is_a(old, type) and is_a(new := namespace_of(old.__module__).get(old.__name__), type):
            successors[id(old)] = new
    for name, value in main.copy().items() if successors else ():
        if id(value) in successors:
            main[name] = successors[id(value)]


def _is_defined_in(value: object, module: str) -> bool:
    return any(is_a(each, FunctionType) and each.__module__ == module for each in layers(value))
