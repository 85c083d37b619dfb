"""Cloudpickle's pickler, mended where that would refuse a value or copy it wrongly."""

from __future__ import annotations

import dataclasses
import functools
import pickle
import sys
import typing
import weakref
from collections.abc import Callable
from dis import get_instructions
from types import CellType, FunctionType, ModuleType
from typing import TYPE_CHECKING, Any

from repld_kernel.importing import bundled
from repld_kernel.introspection import LruCache
from repld_kernel.pickling import classes, rebuild
from repld_kernel.pickling.classes import Reduced, annotations_of
from repld_kernel.protection import nested_code

if TYPE_CHECKING:
    CloudPickler = pickle.Pickler
else:
    CloudPickler = bundled.load("cloudpickle").Pickler

Reducer = Callable[[Any], Reduced | None]
_FUNCTION_ATTRIBUTES = ("__name__", "__qualname__", "__module__", "__doc__", "__defaults__", "__kwdefaults__")


class Pickler(CloudPickler):
    """A function's globals are left behind. It gets those of its module in the process that loads it."""

    def __init__(self, file: Any, **options: Any) -> None:
        super().__init__(file, protocol=5, **options)
        self.used_globals: set[str] = set()
        """What the cells' functions that were pickled read from `__main__`."""
        self.used_names: set[str] = set()
        """Every global and attribute that they name."""

    def reducer_override(self, value: Any) -> Any:
        reducer = reducer_for(type(value))
        if reduced := reducer and reducer(value):
            if reduced[0] is rebuild.function and value.__globals__["__name__"] == "__main__":
                self._note_names(value)
            return reduced
        copy: Any = super().reducer_override(value)
        is_copied_class = issubclass(type(value), type) and copy is not NotImplemented and len(copy) > 2
        return classes.completed(value, copy) if is_copied_class else copy

    def _note_names(self, function: FunctionType) -> None:
        for code in nested_code(function.__code__):
            self.used_names.update(code.co_names)
            self.used_globals |= {
                each.argval for each in get_instructions(code) if each.opname in ("LOAD_GLOBAL", "LOAD_NAME")
            }


def reducer_for(kind: type) -> Reducer | None:
    """A reducer gives what `__reduce__` would, or None to leave the value to cloudpickle."""
    if kind in _BY_TYPE:
        return _BY_TYPE[kind]
    if issubclass(kind, ModuleType):
        return _module
    if issubclass(kind, BaseException) and kind.__reduce__ is BaseException.__reduce__:
        return _exception if type(kind.__init__) is FunctionType else None
    return None


def is_importable(value: Any) -> bool:
    """Whether a function or a class can be found again by its name."""
    found: object = sys.modules.get(value.__module__) if value.__module__ != "__main__" else None
    for name in value.__qualname__.split("."):
        found = getattr(found, "__dict__", {}).get(name)
    return found is value or (type(found) is staticmethod and found.__func__ is value)


def _function(function: FunctionType) -> Reduced | None:
    module = function.__globals__.get("__name__", "")
    if is_importable(function) or getattr(sys.modules.get(module), "__dict__", None) is not function.__globals__:
        return None
    attributes = {name: getattr(function, name) for name in _FUNCTION_ATTRIBUTES} | vars(function)
    attributes["__annotations__"] = annotations_of(function)
    if parameters := getattr(function, "__type_params__", None):
        attributes["__type_params__"] = parameters
    arguments = (function.__code__, module, function.__closure__)
    return rebuild.function, arguments, attributes, None, None, rebuild.set_attributes


def _cell(cell: CellType) -> Reduced:
    """Filled after it is made, so that closures still share it, and can hold themselves."""
    try:
        return rebuild.cell, (), {"cell_contents": cell.cell_contents}, None, None, rebuild.set_attributes
    except ValueError:
        return rebuild.cell, ()


def _module(module: ModuleType) -> Reduced | None:
    name = vars(module).get("__name__", "")
    return (rebuild.module, (name,)) if name in sys.modules else None


def _cached_function(function: Any) -> Reduced | None:
    if is_importable(function):
        return None
    return rebuild.cached_function, (function.__wrapped__, function.cache_parameters())


def _new_type(kind: Any) -> Reduced | None:
    if kind.__module__ != "__main__":
        return None
    return typing.NewType, (kind.__name__, kind.__supertype__), {"__module__": "__main__"}


def _type_alias(alias: Any) -> Reduced | None:
    if alias.__module__ not in ("__main__", rebuild.__name__):
        return None
    return rebuild.type_alias, (alias.__name__, alias.__value__, alias.__type_params__)


def _exception(error: BaseException) -> Reduced:
    """Pickle would call its class with `args`, which an `__init__` of its own seldom takes."""
    return rebuild.exception, (type(error), error.args), vars(error)


def _weak_dictionary(dictionary: Any) -> Reduced:
    return type(dictionary), (), None, None, iter(list(dictionary.items()))


_BY_TYPE: dict[object, Reducer] = {
    FunctionType: _function,
    CellType: _cell,
    LruCache: _cached_function,
    functools.cached_property: lambda value: (rebuild.cached_property, (value.func, value.attrname)),
    type(dataclasses.MISSING): lambda value: (getattr, (dataclasses, "MISSING")),
    typing.NewType: _new_type,
    getattr(typing, "TypeAliasType", None): _type_alias,
    weakref.WeakKeyDictionary: _weak_dictionary,
    weakref.WeakValueDictionary: _weak_dictionary,
}
