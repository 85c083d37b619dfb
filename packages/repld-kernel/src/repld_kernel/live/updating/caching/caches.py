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

from repld_kernel.live.loaded import Loaded
from repld_kernel.live.lru_caches import LruCache, LruCaches
from repld_kernel.live.patching.searching import instances_of, latest_values, reachable
from repld_kernel.live.reading.footprint import Footprint
from repld_kernel.live.reading.harmless import is_a
from repld_kernel.live.reading.lookup import Symbol, is_cached_property
from repld_kernel.live.reading.outlines import Outlines
from repld_kernel.live.updating.caching.kinds import Cache, CachedFunction, CachedProperty
from repld_kernel.live.updating.caching.memos import has_stored_outside_instances, memos_at
from repld_kernel.live.updating.caching.sites import Site, Sites, can_be_cleared
from repld_kernel.live.updating.changes import EVERYWHERE
from repld_kernel.live.updating.workbench import Workbench

_MOST_NEARBY = 2000
_MOST_SAMPLED = 20
_MOST_TOLD_APART = 200


@dataclass
class _Look:
    """What a `functools` cache depended on at the last look."""

    misses: int
    functions: set[Symbol]
    names: set[str]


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
        self._instances: dict[type, list[Any]] = {}

    def empty_before(self, statement: Footprint) -> None:
        """Those that a statement is about to use."""
        for value in statement.called:
            if type(value) is LruCache:
                self._check(id(value), CachedFunction(self._bench, value), None, is_last=False)
        for value in (*statement.called, *statement.classes):
            for site in self._known.sites.of(value):
                if id(site.value) in statement.uses:
                    self._check_site(site, is_last=False)

    def empty_the_rest(self, changed: Iterable[Loaded]) -> None:
        sites, names = self._known.sites, self._bench.changes.names
        self._instances.clear()
        sites.refresh(changed)
        if not self._bench.changes.tick:
            return
        self._check_lru_caches()
        nearby = self._nearby()
        for variable, site in sites.in_modules():
            if variable in names:
                self._check_site(site, nearby.get(id(site.owner), ())[1:])
        for _, site in sites.in_modules():  # a callback or an argument can lead where no name does
            if can_be_cleared(site.value) or (is_a(site.value, FunctionType) and has_stored_outside_instances(site)):
                self._check_site(site, nearby.get(id(site.owner), ())[1:])
        for value, *instances in nearby.values():
            for site in sites.of(value):
                self._check_site(site, instances)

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
        changes, looks = self._bench.changes, self._known.looks
        edited, names, calls_differ = changes.edited, changes.names, changes.calls_differ
        for cache in self._known.lru_caches.alive():
            look = looks.get(cache)
            if look and not look.functions.isdisjoint(edited) and id(cache) not in self._checked_at:
                cache.cache_clear()
                look.misses = -1
                if calls_differ:
                    del looks[cache]
                continue
            if look and not look.names.isdisjoint(names):
                look = None
                del looks[cache]
            _, misses, _, size = cache.cache_info()
            if size and not (look and look.misses == misses):
                footprint = CachedFunction(self._bench, cache).footprint()
                if changes.affect(footprint, EVERYWHERE, self._checked_at.get(id(cache), 0)):
                    cache.cache_clear()
                    misses = -1
                looks[cache] = _Look(misses, footprint.functions, footprint.names)

    def _check_site(self, site: Site, nearby: Sequence[Any] = (), *, is_last: bool = True) -> None:
        caches: dict[str, Cache]
        if is_cached_property(site.value):
            caches = {site.name: CachedProperty(self._bench, site)} if site.owner else {}
        elif can_be_cleared(site.value):
            caches = {"": CachedFunction(self._bench, site.value)}
        else:
            caches = {each.name: each for each in memos_at(self._bench, site)}
        for name, cache in caches.items():
            self._check((id(site.value), id(site.owner), name), cache, site.owner, nearby, is_last=is_last)

    def _check(self, key: object, cache: Cache, owner: Any, nearby: Sequence[Any] = (), *, is_last: bool) -> None:
        bench = self._bench
        since, self._checked_at[key] = self._checked_at.get(key, 0), bench.changes.tick
        if since == bench.changes.tick or (is_last and not cache.is_per_instance and not cache.is_filled(owner)):
            return
        if cache.is_stale(owner, since):
            if not is_last:  # it may fill up with the results of code that is then taken back
                bench.undo.later(self._empty_all, cache, owner, instances_of)
            self._empty_all(cache, owner, self._instances_of)
            return
        # One instance may have been given the edited code, and another not. A sample decides whether to search.
        sample = islice(filter(cache.is_filled, nearby), _MOST_SAMPLED) if cache.is_per_instance else ()
        if any(cache.is_stale(each, since) for each in sample):
            for number, instance in enumerate(filter(cache.is_filled, self._instances_of(owner))):
                if number >= _MOST_TOLD_APART or cache.is_stale(instance, since):
                    cache.empty(instance)

    def _empty_all(self, cache: Cache, owner: Any, search: Any) -> None:
        for holder in search(owner) if cache.is_per_instance else [owner]:
            cache.empty(holder)

    def _instances_of(self, owner: type) -> list[Any]:
        if owner not in self._instances:
            self._instances[owner] = instances_of(owner)
        return self._instances[owner]
