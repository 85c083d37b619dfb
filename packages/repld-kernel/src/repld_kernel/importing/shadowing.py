"""Lets the kernel import late, when the project is first on `sys.path` and may have a `secrets.py` of its own."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.machinery import ModuleSpec, PathFinder
from threading import get_ident

from repld_kernel.importing.patching import around_import

_OWN_PREFIXES = ("repld_kernel.", "repld_gist", "_repld_")
_MODULE_ENDS = (".py", "/__init__.py")
# For each thread that is inside `standard_library_first`: the project, and the standard modules that it shadows.
_inside: dict[int, tuple[str, list[str]]] = {}


def install(project: str) -> None:
    """From now on, each of repld's modules and libraries is imported under `standard_library_first`."""
    sys.meta_path.insert(0, _StandardFinder())
    around_import(
        lambda name: name.startswith(_OWN_PREFIXES) and get_ident() not in _inside,
        lambda module: standard_library_first(project),
    )


@contextmanager
def standard_library_first(project: str) -> Iterator[None]:
    """What this thread imports meanwhile keeps the standard modules, and the project keeps its own.

    An import of one of repld's modules needs no such block. A call that imports standard modules as it runs does.
    """
    if get_ident() in _inside:
        yield
        return
    shadowed = _shadowed_in(project)
    loaded = {name: sys.modules[name] for name in shadowed if name in sys.modules}
    for name, module in loaded.items():
        if (getattr(module, "__file__", None) or "").startswith((f"{project}/{name}.", f"{project}/{name}/")):
            del sys.modules[name]
    try:
        _inside[get_ident()] = project, shadowed
        yield
    finally:
        _inside.pop(get_ident(), None)
        for name in shadowed:
            sys.modules.pop(name, None)
        sys.modules.update(loaded)


def _shadowed_in(project: str) -> list[str]:
    """It avoids `os.path`, whose functions call an `os.stat` that a cell may have mocked."""
    try:
        names = {entry.removesuffix(".py") for entry in os.listdir(project)} & sys.stdlib_module_names
    except OSError:
        return []
    return [name for name in names if any(os.access(f"{project}/{name}{end}", os.F_OK) for end in _MODULE_ENDS)]


class _StandardFinder:
    """Leaves `sys.path` as it is, since a cell on another thread may be importing from the project."""

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        project, shadowed = _inside.get(get_ident(), ("", []))
        if name not in shadowed:
            return None
        return PathFinder.find_spec(name, [entry for entry in sys.path if entry != project])
