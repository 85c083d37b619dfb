"""Empties the caches whose results came from code or values that have changed."""

from __future__ import annotations

import functools
import re
from collections.abc import Callable
from types import FunctionType
from typing import Any

from repld_kernel.live.patching.searching import instances_of
from repld_kernel.live.reading.footprint import Footprint
from repld_kernel.live.reading.harmless import is_a
from repld_kernel.live.reading.lookup import attributes_of, closure_of, layers, wrapped_by
from repld_kernel.live.updating.changes import EVERYWHERE
from repld_kernel.live.updating.workbench import Workbench

_CACHE_NAME = re.compile("cache|memo", re.IGNORECASE)


class Caches:
    def __init__(self, bench: Workbench) -> None:
        self._bench = bench
        self._watched: dict[int, tuple[Any, type | None, list[Callable[[], object]]]] = {}
        self._checked_at: dict[int, int] = {}

    def watch(self, value: Any, owner: type | None = None) -> None:
        """Take note of the caches in a function, or in a class's methods."""
        if is_a(value, type):
            for member in list(vars(value).values()) if owner is None else ():
                self.watch(member, value)
        elif id(value) not in self._watched and (clearers := clearers_of(value, owner)):
            self._watched[id(value)] = (value, owner, clearers)

    def clear_stale(self, used: Footprint | None = None) -> None:
        """All of them, or those that a statement is about to use."""
        bench = self._bench
        for key, (function, owner, clearers) in self._watched.items():
            # Emptying a `cached_property` takes a search of the heap, so it is done once here, and once at the end.
            searched = key in self._checked_at and is_a(function, functools.cached_property)
            if used is not None and (searched or used.uses.isdisjoint(map(id, layers(function)))):
                continue
            since, self._checked_at[key] = self._checked_at.get(key, 0), bench.changes.tick
            if since == bench.changes.tick:
                continue
            hidden = [] if wrapped_by(function) else layers(function)  # beneath a decorator that does not say so
            footprints = (Footprint.of_call(bench.outlines, each, owner) for each in (function, *hidden))
            if any(bench.changes.affect(each, EVERYWHERE, since) for each in footprints):
                for clear in clearers:
                    bench.undo.later(clear)  # it may fill up with results of code that is then taken back
                    clear()


def clearers_of(function: Any, owner: type | None = None) -> list[Callable[[], object]]:
    found: list[Callable[[], object]] = []
    for layer in layers(function):
        if is_a(layer, functools.cached_property) and owner is not None:
            found.append(functools.partial(_forget, owner, layer.attrname))
        elif "cache_clear" in attributes_of(layer) or (callable(layer) and "cache_clear" in vars(type(layer))):
            found.append(layer.cache_clear)
        elif is_a(layer, FunctionType) and layer is function and len([*layers(layer)]) > 1:
            held = {**closure_of(layer), **vars(layer)}  # by a memoizing decorator of the user's own
            found += [each.clear for name, each in held.items() if type(each) is dict and _CACHE_NAME.search(name)]
    return found


def _forget(owner: type, name: str | None) -> None:
    for instance in instances_of(owner):
        vars(instance).pop(str(name), None)
