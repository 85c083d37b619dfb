"""How to save what pickle and cloudpickle would refuse, copy wrongly, or copy slowly."""

from __future__ import annotations

import ast
import dataclasses
import functools
import inspect
import io
import linecache
import marshal
import os
import sys
import typing
import weakref
from collections.abc import Callable
from contextlib import suppress
from dis import get_instructions
from importlib.util import MAGIC_NUMBER
from types import CellType, CodeType, FunctionType, ModuleType
from typing import Any

from repld_kernel.errors import RepldError
from repld_kernel.protection import nested_code
from repld_kernel.saving import rebuild
from repld_kernel.saving.classes import Reduced, annotations_of
from repld_kernel.work.sizes import package_of

PYTHON = f"{sys.version_info.major}.{sys.version_info.minor}"
_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef, ast.Lambda)
_FUNCTION_ATTRIBUTES = ("__name__", "__qualname__", "__module__", "__doc__", "__defaults__", "__kwdefaults__")
_CACHED_FUNCTION = type(functools.cache(len))


def is_importable(value: Any) -> bool:
    """Whether a function or a class can be found again by its name."""
    found: object = sys.modules.get(value.__module__) if value.__module__ != "__main__" else None
    for name in value.__qualname__.split("."):
        found = getattr(found, "__dict__", {}).get(name)
    return found is value or (type(found) is staticmethod and found.__func__ is value)


def of_kernel(place: str, pid: int) -> str:
    """A cell's name as it reads in a later kernel, whose cells have the same numbers."""
    return place if " of kernel " in place else f"{place} of kernel {pid}"


class Reducers:
    """Each reducer gives what `__reduce__` would, or None to leave the value to cloudpickle."""

    def __init__(self) -> None:
        self.used_globals: set[str] = set()
        """What the cells' functions that were reduced read from `__main__`."""
        self._sources: dict[str, str | None] = {}
        self._by_type: dict[type, Callable[[Any], Reduced | None]] = {
            FunctionType: self._function,
            CodeType: self._code,
            CellType: _cell,
            ModuleType: _module,
            _CACHED_FUNCTION: _cached_function,
            functools.cached_property: lambda value: (rebuild.cached_property, (value.func, value.attrname)),
            type(dataclasses.MISSING): lambda value: (getattr, (dataclasses, "MISSING")),
            typing.NewType: _new_type,
            weakref.WeakKeyDictionary: _weak_dictionary,
            weakref.WeakValueDictionary: _weak_dictionary,
        }

    def for_type(self, kind: type) -> Callable[[Any], Reduced | None] | None:
        if kind in self._by_type:
            return self._by_type[kind]
        if issubclass(kind, ModuleType):
            return _module
        if hasattr(kind, "fileno") and not issubclass(kind, io.StringIO | io.BytesIO):
            return _refuse_descriptor
        if package_of(kind) in ("repld", "repld_kernel"):
            return _refuse_part_of_kernel
        if kind is getattr(typing, "TypeAliasType", None):
            return _type_alias
        if issubclass(kind, BaseException) and kind.__reduce__ is BaseException.__reduce__:
            return _exception if type(kind.__init__) is FunctionType else None
        return None

    def _function(self, function: FunctionType) -> Reduced | None:
        """Its globals are a module's, so it gets that module's again, where cloudpickle would copy them."""
        module = function.__globals__.get("__name__", "")
        if is_importable(function) or getattr(sys.modules.get(module), "__dict__", None) is not function.__globals__:
            return None
        if module == "__main__":
            self.used_globals |= {
                instruction.argval
                for code in nested_code(function.__code__)
                for instruction in get_instructions(code)
                if instruction.opname in ("LOAD_GLOBAL", "LOAD_NAME")
            }
        attributes = {name: getattr(function, name) for name in _FUNCTION_ATTRIBUTES} | vars(function)
        attributes["__annotations__"] = annotations_of(function)
        if parameters := getattr(function, "__type_params__", None):
            attributes["__type_params__"] = parameters
        arguments = (function.__code__, module, function.__closure__)
        return rebuild.function, arguments, attributes, None, None, rebuild.set_attributes

    def _code(self, code: CodeType) -> Reduced:
        filename, source = code.co_filename, None
        if filename.startswith("<cell "):
            if filename not in self._sources:
                self._sources[filename] = _definitions_in(filename)
            source, filename = self._sources[filename], _renamed(filename)
        return rebuild.code, (marshal.dumps(code), MAGIC_NUMBER, PYTHON, filename, source)


def source_of_class(value: object) -> list[str] | None:
    """The name and the text of its cell. A class without methods has no code that would bring them along."""
    with suppress(OSError, TypeError):
        filename = inspect.getfile(value) if issubclass(type(value), type) else ""  # type: ignore[arg-type]
        if filename.startswith("<cell ") and (source := _definitions_in(filename)):
            return [_renamed(filename), source]
    return None


def _renamed(filename: str) -> str:
    return f"<{of_kernel(filename[1:-1], os.getpid())}>"


def _definitions_in(filename: str) -> str | None:
    """A cell's source, with blank lines for the statements that define nothing, since those may hold secrets."""
    lines = [line.removesuffix("\n") for line in linecache.getlines(filename)]
    kept = [""] * len(lines)
    with suppress(SyntaxError, ValueError):
        for statement in ast.parse("\n".join(lines)).body:
            if any(isinstance(node, _DEFINITIONS) for node in ast.walk(statement)):
                first = min(node.lineno for node in (statement, *getattr(statement, "decorator_list", ())))
                kept[first - 1 : statement.end_lineno] = lines[first - 1 : statement.end_lineno]
    return "\n".join(kept) if lines else None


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


def _refuse_descriptor(value: object) -> Reduced:
    """Some would pickle as a number, which is another file's in the next process."""
    for name in ("stdout", "stderr"):
        if value is getattr(sys, name):
            return getattr, (sys, name)
    raise RepldError(f"a {type(value).__name__} belongs to its process")


def _refuse_part_of_kernel(value: object) -> Reduced | None:
    if isinstance(value, str | bytes | list | dict | tuple):
        return None
    raise RepldError(f"a {type(value).__name__} belongs to its kernel")
