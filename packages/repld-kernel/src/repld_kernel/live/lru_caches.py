"""Knows each `functools` cache around the user's code, whatever holds it: a module, a class, an instance or a cell."""

from __future__ import annotations

import functools
from collections.abc import Callable
from types import FunctionType
from typing import Any
from weakref import WeakValueDictionary

from repld_kernel.importing.patching import replace


class LruCaches:
    def __init__(self, is_own: Callable[[str], bool]) -> None:
        self._is_own = is_own
        self._plain = functools.lru_cache
        self._made: WeakValueDictionary[int, Any] = WeakValueDictionary()

    def install(self) -> None:
        replace(functools, "lru_cache", self._lru_cache)  # `functools.cache` calls it

    def alive(self) -> list[Any]:
        return [cache for reference in self._made.valuerefs() if (cache := reference())]

    def _lru_cache(self, maxsize: Any = 128, typed: bool = False) -> Any:
        made = self._plain(maxsize, typed)
        return self._note(made) if callable(maxsize) else lambda function: self._note(made(function))

    def _note(self, cache: Any) -> Any:
        function = cache.__wrapped__
        is_library = type(function) is FunctionType and not self._is_own(function.__code__.co_filename)
        if not is_library or function.__closure__:  # a library's decorator may have the user's function inside
            self._made[id(cache)] = cache
        return cache
