"""Lets us import late, when the project is already first on `sys.path` and may have a `secrets.py` of its own."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def standard_library_first(project: str) -> Iterator[None]:
    """What is imported meanwhile keeps the standard modules, and the project keeps its own."""
    entries = os.listdir(project) if os.path.isdir(project) else []
    names = {entry.removesuffix(".py") for entry in entries} & sys.stdlib_module_names
    shadowed = [
        name for name in names if any(os.path.isfile(f"{project}/{name}{end}") for end in (".py", "/__init__.py"))
    ]
    if not shadowed:
        yield
        return
    loaded = {name: sys.modules[name] for name in shadowed if name in sys.modules}
    for name, module in loaded.items():
        if (getattr(module, "__file__", None) or "").startswith((f"{project}/{name}.", f"{project}/{name}/")):
            del sys.modules[name]
    path, sys.path = sys.path, [entry for entry in sys.path if entry != project]
    try:
        yield
    finally:
        sys.path = path
        for name in shadowed:
            sys.modules.pop(name, None)
        sys.modules.update(loaded)
