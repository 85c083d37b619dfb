"""Looks at the values that a cell names. It runs none of the user's code."""

from __future__ import annotations

import functools
import gc
import itertools
import linecache
import os
import sys
from collections import deque
from collections.abc import Iterator
from types import (
    BuiltinFunctionType,
    CodeType,
    FunctionType,
    GeneratorType,
    MethodType,
    ModuleType,
    SimpleNamespace,
)
from typing import Any

from repld_kernel.introspection import LruCache
from repld_kernel.work.cells.ordering import files, libraries, syntax
from repld_kernel.work.cells.ordering.effects import Effects

COLLECTIONS = (list, dict, set, deque, bytearray, type(os.environ))
SCALARS = (str, bytes, int, float, complex, bool, type(None), range)

_WRAPPERS = (functools.partial, MethodType, SimpleNamespace, staticmethod, classmethod, property)
_ITEMS_LOOKED_AT = 20
_VALUES_LOOKED_AT = 2000
_PROJECT_VALUES_LOOKED_AT = 300


def module_name(value: object) -> str | None:
    return str(vars(value).get("__name__")) if issubclass(type(value), ModuleType) else None


def imported(dotted: str) -> object:
    """What an import of this dotted name would give, if that is loaded."""
    module, _, name = dotted.rpartition(".")
    return sys.modules.get(dotted) or getattr(sys.modules.get(module), "__dict__", {}).get(name, imported)


class Reach:
    """Walks from values to the cells' functions in them, and notes whether all that it meets is plain."""

    def __init__(self) -> None:
        self._seen: dict[int, object] = {}

    def collections(self) -> list[int]:
        """The ids of those that it has met."""
        return [key for key, value in self._seen.items() if issubclass(type(value), COLLECTIONS)]

    def streams(self) -> list[int]:
        """The ids of the files and iterators that it has met, which any use moves on."""
        return [key for key, value in self._seen.items() if _is_stream(type(value))]

    def origins(self) -> set[str]:
        return set(map(_origin_of, self._seen.values()))

    def explore(self, start: object) -> tuple[list[Effects], bool]:
        found, plain = [], True
        pending = [start]
        for value in pending:
            if type(value) in SCALARS or id(value) in self._seen or len(self._seen) > _VALUES_LOOKED_AT:
                continue
            self._seen[id(value)] = value
            if type(value) is FunctionType and value.__globals__.get("__name__") == "__main__":
                found.append(_effects_of(value.__code__))
            else:
                plain = plain and _is_plain(value)
            pending += _parts_of(value)
        return found, plain


def project_effects(start: list[object]) -> Effects:
    """What the project's functions, reached from these values, do to arguments and files. Not to their globals."""
    found = Effects()
    seen: set[int] = set()
    pending: list[Any] = list(start)
    for value in pending:
        if id(value) in seen or len(seen) > _PROJECT_VALUES_LOOKED_AT:
            continue
        seen.add(id(value))
        kind = type(value)
        if kind is FunctionType and libraries.is_projects(value.__module__):
            own = _effects_of(value.__code__)
            found.argument_modifiers |= own.argument_modifiers
            found.attribute_names |= own.attribute_names
            found.files |= own.files
            found.writes_files |= own.writes_files
            found.origins.update(own.imports.values())
            pending += [value.__globals__.get(name) for name in own.inputs]
            pending += [member(value.__globals__.get(name), attribute) for name, attribute in own.attributes]
        if kind in (FunctionType, BuiltinFunctionType, LruCache, *_WRAPPERS):
            pending += _parts_of(value)
        elif libraries.is_projects(_module_of(owner := value if issubclass(kind, type) else kind)):
            pending += type.__getattribute__(owner, "__dict__").copy().values()
            pending += type.__getattribute__(owner, "__bases__")
        found.origins.add(_origin_of(value))
        if kind is str or _module_of(kind).startswith("pathlib"):
            found.files |= files.names_in(str(value))
    return found


def is_container(value: object) -> bool:
    """A collection, an array or a table."""
    return issubclass(type(value), COLLECTIONS) or _has_method(type(value), "__setitem__")


def member(owner: object, attribute: str) -> object:
    """An attribute of a module, a class or a function, as it is stored."""
    read = type.__getattribute__ if issubclass(type(owner), type) else object.__getattribute__
    is_code = issubclass(type(owner), ModuleType | FunctionType | type)
    return read(owner, "__dict__").get(attribute) if is_code else None


def _is_stream(kind: type) -> bool:
    if _module_of(kind).startswith("repld"):  # `sys.stdout` under another name
        return False
    return _module_of(kind) in ("zipfile", "tarfile") or _has_method(kind, "__next__")


def _has_method(kind: type, name: str) -> bool:
    return any(name in type.__getattribute__(each, "__dict__") for each in type.__getattribute__(kind, "__mro__"))


def _is_plain(value: Any) -> bool:
    origin = _origin_of(value)
    return type(value) is not GeneratorType and (origin.startswith("__main__") or libraries.is_plain_name(origin))


def _origin_of(value: Any) -> str:
    """The dotted name of a module, a function or a class, or else of the value's class."""
    kind = type(value)
    is_function = kind is FunctionType or (kind is BuiltinFunctionType and module_name(value.__self__) is not None)
    defined: Any = value if is_function or issubclass(kind, type) else kind
    return module_name(value) or f"{_module_of(defined)}.{_name_of(defined)}"


def _module_of(defined: Any) -> str:
    return str(type.__getattribute__(defined, "__module__") if issubclass(type(defined), type) else defined.__module__)


def _name_of(defined: Any) -> str:
    return str(type.__getattribute__(defined, "__name__") if issubclass(type(defined), type) else defined.__name__)


def _parts_of(value: Any) -> Iterator[object]:
    """A sample of what it holds. Each copy is one C call, so another thread cannot change it meanwhile."""
    kind = type(value)
    if issubclass(kind, dict):
        yield from list(itertools.islice(dict.values(value), _ITEMS_LOOKED_AT))
    elif base := next((each for each in (list, tuple, set, frozenset, deque) if issubclass(kind, each)), None):
        yield from list(itertools.islice(base.__iter__(value), _ITEMS_LOOKED_AT))
    elif kind is FunctionType:
        yield from gc.get_referents(*value.__closure__ or ())
        yield from value.__defaults__ or ()
    elif kind is BuiltinFunctionType:
        yield None if module_name(value.__self__) else value.__self__
    elif kind is LruCache:
        yield value.__wrapped__
    elif kind in _WRAPPERS or _module_of(kind) in ("csv", "_csv"):
        yield from gc.get_referents(value)
    elif issubclass(kind, type) and _module_of(value) == "__main__":
        members = type.__getattribute__(value, "__dict__").copy()
        yield from type.__getattribute__(value, "__bases__")
        yield from (each for name, each in members.items() if type(each) is FunctionType or name[:2] != "__")
    if _module_of(kind) == "__main__":
        yield kind
        yield from gc.get_referents(value)[:_ITEMS_LOOKED_AT]


def _effects_of(code: CodeType) -> Effects:
    found = _functions_in("".join(linecache.getlines(code.co_filename))).get(code.co_firstlineno)
    # With no source, as after `exec`, every name that it mentions may be a variable.
    return found or Effects(reads=set(code.co_names), inputs=set(code.co_names))


@functools.lru_cache(maxsize=200)
def _functions_in(source: str) -> dict[int, Effects]:
    """By the line that each starts on."""
    found: dict[int, Effects] = {}
    for node in syntax.nodes_of(source):
        if isinstance(node, syntax.Function):
            line = min(each.lineno for each in (node, *getattr(node, "decorator_list", ())))
            found.setdefault(line, Effects()).add(syntax.of_function(node))
    return found
