"""Follows a dotted name through live objects, without running any of their code."""

from __future__ import annotations

import builtins
import functools
import gc
import inspect
from collections.abc import Iterator, Mapping
from contextlib import suppress
from types import BuiltinFunctionType, CellType, FunctionType, MemberDescriptorType, MethodType, ModuleType
from typing import Any, NamedTuple

from repld_kernel.live.reading.harmless import ATOMS, is_a
from repld_kernel.live.reading.uses import Chain

MISSING: Any = object()
ANY_NAME = "*"
CONTAINERS = (dict, list, tuple, set, frozenset)
_PLAIN = ATOMS.union(CONTAINERS, (type, ModuleType, BuiltinFunctionType))

Symbol = tuple[int, str]
"""A variable: the id of its module's namespace, or of its class, and its name."""


class Found(NamedTuple):
    value: Any
    owner: Any
    """What it is an attribute of."""
    symbols: list[Symbol]
    """The variables that were read on the way."""
    variable: Symbol | None
    """The last of those that belongs to a module."""
    whole: bool
    """False if the way ended early, at a property or at something that only running code could give."""


def look_up(chain: Chain, namespace: Mapping[str, Any], local: Mapping[str, Any]) -> Found:
    root = chain[0]
    variable = None if root in local else (id(namespace), root)
    symbols = [variable] if variable else []
    value = local[root] if root in local else namespace.get(root, vars(builtins).get(root, MISSING))
    owner = MISSING
    for name in chain[1:]:
        if value is MISSING or _is_computed(value, owner):
            break
        owner = value
        if is_a(owner, ModuleType):
            symbols.append(variable := (id(vars(owner)), name))
            value = vars(owner).get(name, MISSING)
        else:
            symbols += [(id(each), name) for each in class_of(owner).__mro__]
            value = inspect.getattr_static(owner, name, MISSING)
    return Found(value, owner, symbols, variable, value is not MISSING and not _is_computed(value, owner))


def _is_computed(value: object, owner: object) -> bool:
    return (is_a(value, property) or is_cached_property(value)) and not is_a(owner, type)


def is_cached_property(value: object) -> bool:
    """Those of Django, Werkzeug and others also keep the result in the instance's `__dict__`, under their own name."""
    return type(value).__name__ == "cached_property" or is_a(value, functools.cached_property)


def class_of(value: object) -> type:
    return value if is_a(value, type) else type(value)


def attributes_of(value: object) -> Mapping[str, Any]:
    try:
        found: Mapping[str, Any] = object.__getattribute__(value, "__dict__")
    except AttributeError:
        return {}
    return found


def closure_of(function: FunctionType) -> dict[str, Any]:
    return dict(zip(function.__code__.co_freevars, map(contents_of, function.__closure__ or ()), strict=False))


def contents_of(cell: CellType) -> Any:
    with suppress(ValueError):
        return cell.cell_contents
    return MISSING


def wrapped_by(value: Any) -> list[Any]:
    """The callables that a call of `value` is passed on to, as far as that is plain."""
    if type(value) in _PLAIN or (type(value) is FunctionType and not vars(value)):
        return []
    if is_a(value, MethodType) or is_a(value, staticmethod) or is_a(value, classmethod):
        return [value.__func__]
    if is_a(value, property):
        return [each for each in (value.fget, value.fset, value.fdel) if each]
    if is_a(value, functools.partial) or (is_cached_property(value) and "func" in attributes_of(value)):
        return [value.func]
    if type(vars(type(value)).get("__wrapped__")) is MemberDescriptorType:  # a slot
        return [value.__wrapped__] if hasattr(value, "__wrapped__") else []
    own = {} if is_a(value, type) or is_a(value, ModuleType) else attributes_of(value)
    dispatches = is_a(value, FunctionType) and "dispatch" in own  # as by `functools.singledispatch`
    registry = own.get("registry") if dispatches else None
    return list(registry.values()) if registry else [own["__wrapped__"]] if "__wrapped__" in own else []


def layers(value: object) -> Iterator[Any]:
    """A decorated function, and all that is beneath it."""
    found = [value]
    for each in found:
        yield each
        inner = [*wrapped_by(each), *(filter(callable, closure_of(each).values()) if is_a(each, FunctionType) else ())]
        found += [one for one in inner if not is_a(one, type) and not any(one is other for other in found)]


def parts_of(value: object, most: int) -> list[Any] | None:
    """What an object refers to, other than by way of a module. None if it is a container of more than `most`."""
    if is_a(value, ModuleType):
        return []
    if is_a(value, FunctionType):
        defaults = [*(value.__defaults__ or ()), *(value.__kwdefaults__ or {}).values()]
        return [*closure_of(value).values(), *defaults, *vars(value).values()]
    if is_a(value, type):
        return [*vars(value).copy().values()]
    for kind in CONTAINERS:
        if is_a(value, kind) and kind.__len__(value) > most:  # type: ignore[arg-type]
            return None
    return gc.get_referents(value)
