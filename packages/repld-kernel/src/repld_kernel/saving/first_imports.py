"""The libraries that a restore will import first, which the next kernel can load while this one saves."""

from __future__ import annotations

import sys
from collections.abc import Iterable
from itertools import islice

from repld_kernel.execution import frames
from repld_kernel.introspection import package_of
from repld_kernel.saving.assignments import ENVIRONMENT
from repld_kernel.work.imports import import_of, submodules_in
from repld_kernel.work.namespace import Namespace

_EXAMINED = 2000


def first_imports(namespace: Namespace, first_path: list[str], assigned: Iterable[str]) -> list[str]:
    """A library may read `OMP_NUM_THREADS` as it loads, so the list ends before any code that could set that."""
    if first_path and sys.path[:1] != first_path[:1]:
        return []  # a cell's folder may hide a library
    if any(each.startswith(ENVIRONMENT) for each in assigned):
        return []
    imported, needed = [], []
    for name, value in islice(namespace.variables().items(), _EXAMINED):
        code = namespace.authors.of(name, value).imports
        if source := import_of(name, value, code):
            imported += [source.module, *(each for each in submodules_in(code) if each.startswith(f"{source.module}."))]
        else:
            needed.append(package_of(type(value)))
    found = ["repld_kernel.saving.restorer"]
    for module in dict.fromkeys(imported + needed):
        if _is_library(module):
            found.append(module)
        elif module in imported and not module.startswith("repld"):
            break
    return found


def _is_library(module: str) -> bool:
    path = frames.file_of(module)
    is_installed = path is not None and frames.is_library(path) and not frames.is_ours(path)
    return is_installed or module in sys.builtin_module_names
