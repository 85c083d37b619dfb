"""The caches that say what they are."""

from __future__ import annotations

import gc
from contextlib import suppress
from itertools import islice
from types import FunctionType
from typing import Any, Protocol

from repld_kernel.introspection import LruCache
from repld_kernel.live.reading.footprint import Footprint
from repld_kernel.live.reading.harmless import is_a
from repld_kernel.live.reading.lookup import attributes_of
from repld_kernel.live.updating.caching.sites import Site
from repld_kernel.live.updating.changes import EVERYWHERE
from repld_kernel.live.updating.workbench import Workbench

MOST_KEYS = 1000


class Cache(Protocol):
    """`holder` is an instance. For a cache that they all share, and to ask about all of them, it is the class."""

    is_per_instance: bool

    def is_filled(self, holder: Any) -> bool: ...

    def is_stale(self, holder: Any, since: int) -> bool: ...

    def empty(self, holder: Any) -> None: ...


class CachedFunction:
    is_per_instance = False

    def __init__(self, bench: Workbench, function: Any) -> None:
        self._bench = bench
        self._function = function

    def is_filled(self, holder: Any) -> bool:
        return type(self._function) is not LruCache or bool(self._function.cache_info().currsize)

    def is_stale(self, holder: Any, since: int) -> bool:
        return self._bench.changes.affect(self.footprint(holder), EVERYWHERE, since)

    def empty(self, holder: Any) -> None:
        self._function.cache_clear()

    def footprint(self, holder: Any = None) -> Footprint:
        return Footprint.of_call(self._bench.outlines, self._function, holder, self.keys())

    def keys(self) -> list[Any]:
        """They show what it was called with, such as `self` or a callback."""
        function, attributes = self._function, attributes_of(self._function)
        parts = gc.get_referents(function) if type(function) is LruCache else [attributes.get("cache")]
        tables = [each.copy() for each in parts if type(each) is dict and each is not attributes]
        keys = [key for table in tables for key in islice(table, MOST_KEYS)]
        return [tuple(key) if is_a(key, list) else key for key in keys]


class CachedProperty:
    is_per_instance = True

    def __init__(self, bench: Workbench, site: Site) -> None:
        self._bench = bench
        self._site = site

    def is_filled(self, holder: Any) -> bool:
        return self._site.name in attributes_of(holder)

    def is_stale(self, holder: Any, since: int) -> bool:
        footprint = Footprint.of_call(self._bench.outlines, self._site.value, holder)
        return self._bench.changes.affect(footprint, EVERYWHERE, since)

    def empty(self, holder: Any) -> None:
        vars(holder).pop(self._site.name, None)


class CachedMethod(CachedProperty):
    def is_filled(self, holder: Any) -> bool:
        return True

    def empty(self, holder: Any) -> None:
        with suppress(AttributeError):  # the instance has no cache yet, or its class overrides the method
            clear = getattr(holder, self._site.name).cache_clear
            clear(holder) if is_a(clear, FunctionType) else clear()
