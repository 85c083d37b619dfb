"""Tells from compiled code alone that an edit cannot concern a cache, so that its module need not be parsed."""

from __future__ import annotations

from types import BuiltinFunctionType, FunctionType, ModuleType
from typing import Any

from repld_kernel.introspection import LruCache
from repld_kernel.live.reading.harmless import ATOMS, is_a
from repld_kernel.live.reading.lookup import parts_of
from repld_kernel.live.reading.outlines import Outlines
from repld_kernel.protection import nested_code

_MOST_VALUES = 2000


def names_reached(outlines: Outlines, function: Any, keys: list[Any]) -> set[str] | None:
    """Every name in the code that it may run. None if it can reach an object, which may lead anywhere."""
    names: set[str] = set()
    seen: set[int] = set()
    values = [function, *keys]
    for value in values:
        kind = type(value)
        if kind in ATOMS or id(value) in seen:
            continue
        seen.add(id(value))
        if kind is LruCache:
            values.append(value.__wrapped__)
        elif kind is tuple and len(values) < _MOST_VALUES:
            values += value
        elif outlines.home_of(value):
            own = {name for code in nested_code(value.__code__) for name in code.co_names}
            names |= {*own, value.__code__.co_qualname.partition(".")[0]}
            values += [*map(value.__globals__.get, own), *(parts_of(value, _MOST_VALUES) or ())]
        elif not _is_a_librarys(outlines, value):
            return None
    return names


def _is_a_librarys(outlines: Outlines, value: Any) -> bool:
    """A module, a class or a plain function."""
    if type(value) is ModuleType:
        return id(vars(value)) not in outlines.modules.by_namespace
    if type(value) is FunctionType:
        return not value.__closure__
    if type(value) is BuiltinFunctionType:
        return is_a(value.__self__, ModuleType)
    return is_a(value, type) and not outlines.is_own(value)
