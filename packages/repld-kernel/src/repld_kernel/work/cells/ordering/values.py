"""Looks at the values that a cell names. It runs none of the user's code."""

from __future__ import annotations

import ast
import functools
import gc
import itertools
import linecache
import os
import sys
from collections import deque
from collections.abc import Iterator, Mapping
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

from repld_kernel.execution import frames
from repld_kernel.work.cells.ordering import effects
from repld_kernel.work.cells.ordering.effects import Effects

COLLECTIONS = (list, dict, set, deque, bytearray, type(os.environ))
SCALARS = (str, bytes, int, float, complex, bool, type(None), range)

# These keep state in the thread that first used them, need the main thread, or run code that cannot be seen.
_NOT_PLAIN = frozenset(
    {"sqlite3", "_sqlite3", "dbm", "shelve", "signal", "_signal", "tkinter", "_tkinter", "turtle", "curses"}
    | {"threading.local", "_thread._local", "importlib", "runpy", "unittest", "doctest", "pickle"}
    | {"builtins.exec", "builtins.eval", "builtins.globals", "builtins.__import__"}
    | {"repld.checkpoint", "repld.restore"}
)
_WRAPPERS = (functools.partial, MethodType, SimpleNamespace, staticmethod, classmethod, property)
_CACHED_FUNCTION = type(functools.cache(len))
_ITEMS_LOOKED_AT = 20
_VALUES_LOOKED_AT = 2000
_PROJECT_VALUES_LOOKED_AT = 300


def is_plain_name(dotted: str) -> bool:
    """Whether a module, or a name in one, behaves the same on any thread."""
    package = dotted.partition(".")[0]
    known = package in sys.stdlib_module_names or package in ("repld", "repld_kernel")
    return known and package not in _NOT_PLAIN and dotted not in _NOT_PLAIN


def module_name(value: object) -> str | None:
    return str(vars(value).get("__name__")) if issubclass(type(value), ModuleType) else None


def imported(dotted: str) -> object:
    """What an import of this dotted name would give, if that is loaded."""
    module, _, name = dotted.rpartition(".")
    return sys.modules.get(dotted) or getattr(sys.modules.get(module), "__dict__", {}).get(name, imported)


class Reach:
    """Walks from values to the cells' functions in them, and notes whether all that it meets is plain."""

    def __init__(self, names: Mapping[str, Any]) -> None:
        self._names = names
        self._seen: dict[int, object] = {}

    def collections(self) -> list[int]:
        """The ids of those that it has met."""
        return [key for key, value in self._seen.items() if issubclass(type(value), COLLECTIONS)]

    def streams(self) -> list[int]:
        """The ids of the files and iterators that it has met, which any use moves on."""
        return [key for key, value in self._seen.items() if _is_stream(type(value))]

    def explore(self, start: object) -> tuple[list[Effects], bool]:
        found, plain = [], True
        pending = [start]
        for value in pending:
            if type(value) in SCALARS or id(value) in self._seen or len(self._seen) > _VALUES_LOOKED_AT:
                continue
            self._seen[id(value)] = value
            if type(value) is FunctionType and value.__globals__ is self._names:
                found.append(_effects_of(value.__code__))
            else:
                plain = plain and _is_plain(value)
            pending += _parts_of(value)
        return found, plain


def project_effects(start: list[object]) -> Effects:
    """Which of the project's functions, reached from these values, modify an argument. Their globals are their own."""
    found = Effects()
    seen: set[int] = set()
    pending: list[Any] = list(start)
    for value in pending:
        if id(value) in seen or len(seen) > _PROJECT_VALUES_LOOKED_AT:
            continue
        seen.add(id(value))
        kind = type(value)
        if kind is FunctionType:
            if _is_projects(value.__module__):
                own = _effects_of(value.__code__)
                found.argument_modifiers |= own.argument_modifiers
                found.attribute_names |= own.attribute_names
                pending += [value.__globals__.get(name) for name in own.inputs]
                pending += [member(value.__globals__.get(name), attribute) for name, attribute in own.attributes]
            pending += _parts_of(value)
        elif kind in _WRAPPERS or kind is _CACHED_FUNCTION:
            pending += _parts_of(value)
        elif _is_projects(_module_of(owner := value if issubclass(kind, type) else kind)):
            pending += type.__getattribute__(owner, "__dict__").copy().values()
            pending += type.__getattribute__(owner, "__bases__")
    return found


def member(owner: object, attribute: str) -> object:
    """An attribute of a module, a class or a function, as it is stored."""
    read = type.__getattribute__ if issubclass(type(owner), type) else object.__getattribute__
    is_code = issubclass(type(owner), ModuleType | FunctionType | type)
    return read(owner, "__dict__").get(attribute) if is_code else None


def _is_projects(module: str) -> bool:
    filename = member(sys.modules.get(module), "__file__")
    return module != "__main__" and type(filename) is str and frames.is_users(filename)


def _is_stream(kind: type) -> bool:
    if _module_of(kind).startswith("repld"):  # `sys.stdout` under another name
        return False
    members = (type.__getattribute__(each, "__dict__") for each in type.__getattribute__(kind, "__mro__"))
    return _module_of(kind) in ("zipfile", "tarfile") or any("__next__" in each for each in members)


def _is_plain(value: Any) -> bool:
    if (name := module_name(value)) is not None:
        return is_plain_name(name)
    kind = type(value)
    if kind is BuiltinFunctionType and module_name(value.__self__) is None:
        return True  # a method, which is judged by its object
    defined: Any = value if kind in (FunctionType, BuiltinFunctionType) or issubclass(kind, type) else kind
    module = _module_of(defined)
    return kind is not GeneratorType and (module == "__main__" or is_plain_name(f"{module}.{_name_of(defined)}"))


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
    elif kind is _CACHED_FUNCTION:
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
    try:
        tree = ast.parse(source)
    except (SyntaxError, ValueError):
        return found
    for node in ast.walk(tree):
        if isinstance(node, effects.Function):
            line = min(each.lineno for each in (node, *getattr(node, "decorator_list", ())))
            found.setdefault(line, Effects()).add(effects.of_function(node))
    return found
