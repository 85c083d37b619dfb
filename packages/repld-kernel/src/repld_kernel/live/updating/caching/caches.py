"""Decides which caches to look at, and empties those that are stale.

A cache is stale if its `Footprint` meets a change. That footprint starts from the function, and from what the
function was given: the cache's keys, and the instance that holds it.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import islice
from types import FunctionType
from typing import Any
from weakref import WeakKeyDictionary

from repld_kernel.introspection import LruCache
from repld_kernel.live.loaded import Loaded
from repld_kernel.live.lru_caches import LruCaches
from repld_kernel.live.patching.searching import instances_by_class, latest_values, reachable
from repld_kernel.live.reading.footprint import Footprint
from repld_kernel.live.reading.harmless import is_a
from repld_kernel.live.reading.lookup import Symbol, is_cached_property
from repld_kernel.live.reading.outlines import Outlines
from repld_kernel.live.updating.caching.kinds import Cache, CachedFunction, CachedMethod, CachedProperty
from repld_kernel.live.updating.caching.memos import has_stored_outside_instances, memos_at
from repld_kernel.live.updating.caching.plain_calls import names_reached
from repld_kernel.live.updating.caching.sites import Site, Sites, can_be_cleared, is_cached_method
from repld_kernel.live.updating.changes import EVERYWHERE
from repld_kernel.live.updating.workbench import Workbench

_MOST_NEARBY = 2000
_MOST_SAMPLED = 20
_MOST_TOLD_APART = 200
_MOST_WITHOUT_SEARCH = 10
_UNKNOWN = -1


@dataclass
class _Look:
    """What a `functools` cache depended on at the last look."""

    misses: int
    """With another count it has new results, whose arguments may lead elsewhere."""
    functions: set[Symbol]
    """An edit of one of these makes it stale."""
    names: set[str]
    """A change that has none of these names leaves it as good as it was."""


class Known:
    """What lasts from one update to the next."""

    def __init__(self, outlines: Outlines, lru_caches: LruCaches) -> None:
        self.lru_caches = lru_caches
        self.sites = Sites(outlines)
        self.looks: WeakKeyDictionary[Any, _Look] = WeakKeyDictionary()


class Caches:
    """For one update."""

    def __init__(self, bench: Workbench, known: Known) -> None:
        self._bench = bench
        self._known = known
        self._checked_at: dict[object, int] = {}
        self._sites: dict[int, tuple[object, list[Site]]] = {}
        self._classes_checked = 0
        self._heap: dict[int, list[Any]] | None = None
        """The instances of the user's classes by the id of each base, once they have been searched for."""

    def empty_before(self, statement: Footprint) -> None:
        """Those that a statement is about to use."""
        found: list[tuple[object, Cache, Any]] = []
        for value in statement.called:
            if type(value) is LruCache:
                found.append((id(value), CachedFunction(self._bench, value), None))
        for value in (*statement.called, *statement.classes):
            if id(value) not in self._sites:
                self._sites[id(value)] = value, self._known.sites.of(value)
            for site in (each for each in self._sites[id(value)][1] if id(each.value) in statement.uses):
                for key, cache in self._caches_at(site):
                    if cache.is_per_instance:
                        held = (each for each in statement.instances if type(each) is site.owner)
                        found += [((key, id(each)), cache, each) for each in held]
                    else:
                        found.append((key, cache, site.owner))
        for key, cache, holder in found:
            if not cache.is_filled(holder) or cache.is_stale(holder, self._checked_at.get(key, 0)):
                self._bench.undo.later(cache.empty, holder)  # it may get results of code that is then taken back
                cache.empty(holder)
            self._checked_at[key] = self._bench.changes.tick

    def empty_the_rest(self, changed: Iterable[Loaded]) -> None:
        sites, names = self._known.sites, self._bench.changes.names
        sites.refresh(changed)
        if not self._bench.changes.tick:
            return
        self._check_lru_caches()
        nearby = self._nearby()
        for variable, site in sites.in_modules():
            # A callback or an argument can lead where no name does, so a filled cache is looked at in any case.
            is_function = is_a(site.value, FunctionType)
            if variable in names or can_be_cleared(site.value) or (is_function and has_stored_outside_instances(site)):
                self._check(site, nearby.get(id(site.owner), ())[1:])
        for value, *instances in nearby.values():
            for site in sites.of(value):
                self._check(site, instances)

    def _nearby(self) -> dict[int, list[Any]]:
        """The user's classes and functions that are near a variable. Each class is followed by its instances."""
        outlines = self._bench.outlines
        found: dict[int, list[Any]] = {}
        for roots in (latest_values(self._bench.cells.main), self._known.sites.instances()):
            for each in reachable(roots, _MOST_NEARBY):
                if is_a(each, type):
                    is_wanted = vars(each).get("__module__") == "__main__"
                else:
                    is_wanted = outlines.home_of(each) is not None or can_be_cleared(each)
                    if outlines.is_own(each):
                        found.setdefault(id(type(each)), [type(each)]).append(each)
                if is_wanted:
                    found.setdefault(id(each), [each])
        return found

    def _check_lru_caches(self) -> None:
        """There may be thousands, so what the last look found is used for as long as it holds."""
        changes, looks = self._bench.changes, self._known.looks
        for cache in self._known.lru_caches.alive():
            look = looks.get(cache)
            if look and not look.functions.isdisjoint(changes.edited) and id(cache) not in self._checked_at:
                cache.cache_clear()
                look.misses = _UNKNOWN
                if changes.calls_differ:
                    del looks[cache]
                continue
            if look and not look.names.isdisjoint(changes.names):
                look = None
                del looks[cache]
            _, misses, _, size = cache.cache_info()
            if size and not (look and look.misses == misses):
                looks[cache] = self._look_at(cache, misses)

    def _look_at(self, function: Any, misses: int) -> _Look:
        bench, cache = self._bench, CachedFunction(self._bench, function)
        names = names_reached(bench.outlines, function, cache.keys())
        if names is not None and names.isdisjoint(bench.changes.names):
            return _Look(misses, set(), names)
        footprint = cache.footprint()
        look = _Look(_UNKNOWN if footprint.is_unfinished else misses, footprint.functions, footprint.names)
        if bench.changes.affect(footprint, EVERYWHERE, self._checked_at.get(id(function), 0)):
            function.cache_clear()
            look.misses = _UNKNOWN
        return look

    def _caches_at(self, site: Site) -> list[tuple[object, Cache]]:
        """Each with a key that stays the same throughout the update."""
        caches: dict[str, Cache]
        if is_cached_property(site.value):
            caches = {site.name: CachedProperty(self._bench, site)} if site.owner else {}
        elif is_cached_method(site.value):
            caches = {site.name: CachedMethod(self._bench, site)} if site.owner else {}
        elif can_be_cleared(site.value):
            caches = {"": CachedFunction(self._bench, site.value)}
        else:
            caches = {each.name: each for each in memos_at(self._bench, site)}
        return [((id(site.value), id(site.owner), name), cache) for name, cache in caches.items()]

    def _check(self, site: Site, nearby: Sequence[Any]) -> None:
        tick = self._bench.changes.tick
        for key, cache in self._caches_at(site):
            since, self._checked_at[key] = self._checked_at.get(key, 0), tick
            if since == tick:
                continue
            if cache.is_per_instance and site.owner:
                self._check_instances(cache, site.owner, nearby)
            elif cache.is_filled(site.owner) and cache.is_stale(site.owner, since):
                cache.empty(site.owner)

    def _check_instances(self, cache: Cache, owner: type, nearby: Sequence[Any]) -> None:
        # One search of the heap costs less than following many caches that no instance has filled.
        self._classes_checked += 1
        may_search = self._heap is not None or self._classes_checked > _MOST_WITHOUT_SEARCH
        if may_search and not any(map(cache.is_filled, self._instances_of(owner))):
            return
        in_all = cache.is_stale(owner, 0)
        # One instance may have been given the edited code, and another not. A sample decides whether to search.
        if in_all or any(cache.is_stale(each, 0) for each in islice(filter(cache.is_filled, nearby), _MOST_SAMPLED)):
            for number, instance in enumerate(filter(cache.is_filled, self._instances_of(owner))):
                if in_all or number >= _MOST_TOLD_APART or cache.is_stale(instance, 0):
                    cache.empty(instance)

    def _instances_of(self, owner: type) -> list[Any]:
        if self._heap is None:
            self._heap = {}
            for alike in instances_by_class(self._bench.outlines.is_own):
                for base in type(alike[0]).__mro__[:-1]:
                    self._heap.setdefault(id(base), []).extend(alike)
        return self._heap.get(id(owner), [])
