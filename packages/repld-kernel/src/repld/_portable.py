"""Lets a function that names `notify` or `repld` be unpickled on a machine that has no repld, such as a Dask worker."""

from __future__ import annotations

import functools
import sys
from types import FunctionType, ModuleType
from typing import Any

# Gives the real module where it is installed. Elsewhere, its names load, and raise when they are used.
_FIND_MODULE = """
class Absent:
    def __init__(self, name):
        self._name = name
    def __getattr__(self, name):
        if name.startswith("_"):
            raise AttributeError(name)
        return Absent(f"{self._name}.{name}")
    def __call__(self, *values, **options):
        if self._name == "repld.no_display":
            return values[0]
        if self._name == "repld.display":
            return print(*map(repr, values), sep="\\n")
        raise RuntimeError(f"{self._name} works only in a repld kernel, not in a script or a child process.")
try:
    import repld
except ImportError:
    repld = Absent("repld")
"""


class Module(ModuleType):
    def __reduce__(self) -> tuple[Any, ...]:
        return eval, ("exec(source, globals()) or repld", {"source": _FIND_MODULE})


class Function(functools.partial[Any]):
    """A plain function is pickled by its module's name, which cannot be changed."""

    __name__: str

    def __reduce__(self) -> tuple[Any, ...]:
        return by_name(self.__name__)

    def __repr__(self) -> str:
        return f"<function repld.{self.__name__}>"


def by_name(name: str) -> tuple[Any, ...]:
    return getattr, (sys.modules["repld"], name)


def make_portable(module_name: str) -> None:
    module = sys.modules[module_name]
    module.__class__ = Module
    for name in module.__all__:
        if isinstance(function := getattr(module, name), FunctionType):
            setattr(module, name, functools.update_wrapper(Function(function), function))
