"""Finds, without reading any source, the functions and properties that may keep their results."""

from __future__ import annotations

import dis
from collections.abc import Iterable, Iterator
from types import BuiltinFunctionType, FunctionType
from typing import Any, NamedTuple

from repld_kernel.introspection import LruCache
from repld_kernel.live.loaded import Loaded
from repld_kernel.live.reading.harmless import ATOMS, is_a, package_of
from repld_kernel.live.reading.lookup import attributes_of, is_cached_property, layers
from repld_kernel.live.reading.outlines import Outlines
from repld_kernel.live.reading.storing import ADDERS, CACHE_NAME

_STORING = frozenset(dis.opmap[f"STORE_{each}"] for each in ("GLOBAL", "SUBSCR", "ATTR", "DEREF"))


class Site(NamedTuple):
    value: Any
    owner: type | None
    name: str
    """What its module or its class calls it."""


class Sites:
    """Those of all modules. A module is looked through once, and again after each change."""

    def __init__(self, outlines: Outlines) -> None:
        self._outlines = outlines
        self._known: set[Loaded] = set()
        self._sites: dict[Loaded, list[tuple[str, Site]]] = {}
        self._instances: dict[Loaded, list[str]] = {}

    def refresh(self, changed: Iterable[Loaded]) -> None:
        current = set(self._outlines.modules.by_name.copy().values())
        for loaded in (self._known ^ current).union(changed):
            values = loaded.namespace.copy() if loaded in current else {}
            sites = [(name, site) for name, value in values.items() for site in self._defined(loaded, name, value)]
            instances = [name for name, value in values.items() if self._is_instance(value)]
            self._sites.pop(loaded, None)
            self._instances.pop(loaded, None)
            if sites:
                self._sites[loaded] = sites
            if instances:
                self._instances[loaded] = instances
        self._known = {each for each in current if each.loading_on is None}

    def in_modules(self) -> Iterator[tuple[str, Site]]:
        """Each with the variable that holds it, or its class."""
        return (each for sites in self._sites.values() for each in sites)

    def instances(self) -> list[Any]:
        """Of the user's classes, as far as modules' variables hold them."""
        return [loaded.namespace.get(name) for loaded, names in self._instances.items() for name in names]

    def of(self, value: Any, name: str = "") -> list[Site]:
        """Of a function, or of a class with what it inherits."""
        if not is_a(value, type):
            return [Site(each, None, name) for each in self._keepers(value)]
        own = (each for each in value.__mro__ if self._outlines.is_own(each))
        members = [member for each in own for member in vars(each).copy().items()]
        return [
            Site(each, value, key) for key, member in members if key != "__init__" for each in self._keepers(member)
        ]

    def _defined(self, loaded: Loaded, name: str, value: Any) -> list[Site]:
        return [] if is_a(value, type) and vars(value).get("__module__") != loaded.name else self.of(value, name)

    def _keepers(self, value: Any) -> list[Any]:
        if type(value) in ATOMS or not (callable(value) or hasattr(type(value), "__get__")):
            return []
        return [each for each in layers(value) if self._may_keep(each)]

    def _may_keep(self, value: Any) -> bool:
        if self._outlines.home_of(value):
            return _may_store(value) or "cache_clear" in vars(value)
        return is_cached_property(value) or can_be_cleared(value) or is_cached_method(value)

    def _is_instance(self, value: object) -> bool:
        return not is_a(value, type) and self._outlines.is_own(value)


def can_be_cleared(value: object) -> bool:
    """As the caches of cachetools and its like can. Those of `functools` are known without a search."""
    if not callable(value) or type(value) is LruCache or is_a(value, type):
        return False
    clear = attributes_of(value).get("cache_clear")
    if type(clear) is BuiltinFunctionType and type(clear.__self__) is LruCache:  # a wrapper around one of those
        return False
    return any("cache_clear" in each for each in (attributes_of(value), *map(vars, type(value).__mro__)))


def is_cached_method(value: Any) -> bool:
    """As by `cachetools.cachedmethod`, whose cache is the instance's. Its older releases make a plain function."""
    if is_a(value, FunctionType):
        return is_a(clear := vars(value).get("cache_clear"), FunctionType) and clear.__code__.co_argcount == 1
    return package_of(value) == "cachetools" and "__wrapped__" in attributes_of(value) and not can_be_cleared(value)


def _may_store(function: FunctionType) -> bool:
    code = function.__code__
    return (
        not _STORING.isdisjoint(code.co_code[::2])
        or not ADDERS.isdisjoint(code.co_names)
        or bool(CACHE_NAME.search(" ".join(code.co_names)))
    )
