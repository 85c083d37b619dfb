"""Takes a definition out of the lists and dicts that its decorators put it in, so that it is never there twice."""

from __future__ import annotations

import weakref
from collections import OrderedDict, defaultdict
from collections.abc import Iterable
from types import FunctionType, ModuleType
from typing import Any

from repld_kernel.live.patching.undo import Undo, refill
from repld_kernel.live.reading.harmless import ATOMS, is_a
from repld_kernel.live.reading.lookup import attributes_of, closure_of, layers

_CONTAINERS = (list, dict, set, defaultdict, OrderedDict)
_DEPTH = 3
_LARGEST = 10_000


class Registries:
    """The containers at or just below some objects, as they were before a statement ran."""

    def __init__(self, roots: Iterable[Any], undo: Undo) -> None:
        self._undo = undo
        self._before = [(each, _entries(each)) for each in _containers(roots)]
        for container, _ in self._before:
            undo.keep_contents(container)

    def withdraw(self, targets: list[Any]) -> bool:
        """Whether any of them was there."""
        wanted = {id(each) for each in targets}
        emptied: set[int] = set()
        found = False
        for container, entries in reversed(self._before):
            in_dict = is_a(container, dict)
            kept = [each for each in entries if not _leads_to(each, wanted, records=not in_dict)]
            kept = [each for each in kept if not (in_dict and id(each[1]) in emptied)]
            if len(kept) != len(entries):
                found = True
                refill(container, kept)
                if not kept:
                    emptied.add(id(container))
        return found

    def put_in_order(self, targets: list[Any], namespace: dict[str, Any]) -> None:
        """What has just been registered came last. Give it the place that its line has among the module's."""
        wanted = {id(each) for each in targets}
        for container in _containers(each for each, _ in self._before):
            entries = _entries(container)
            new = [each for each in entries if _leads_to(each, wanted, records=is_a(container, list))]
            if new and not is_a(container, set) and (line := _line_of(new[0], namespace)):
                rest = [each for each in entries if not any(each is one for one in new)]
                place = next((n for n, each in enumerate(rest) if _line_of(each, namespace) > line), len(rest))
                self._undo.keep_contents(container)
                refill(container, [*rest[:place], *new, *rest[place:]])

    def replace(self, interim: object, lasting: object) -> None:
        """A metaclass has seen a class that was made only to be copied into the existing one."""
        for container, _ in self._before:
            entries = _entries(container)
            swapped: list[Any]
            if is_a(container, dict):
                swapped = [tuple(lasting if part is interim else part for part in each) for each in entries]
            else:
                swapped = [lasting if each is interim else each for each in entries]
            if any(_leads_to(each, {id(interim)}, records=False) for each in entries):
                refill(container, swapped)

    @property
    def changed(self) -> bool:
        def identities(container: Any, entries: list[Any]) -> list[object]:
            return [(id(each[0]), id(each[1])) if is_a(container, dict) else id(each) for each in entries]

        return any(identities(each, _entries(each)) != identities(each, before) for each, before in self._before)


def _entries(container: Any) -> list[Any]:
    return list(container.items() if is_a(container, dict) else container)


def _containers(roots: Iterable[Any]) -> list[Any]:
    found: dict[int, Any] = {}
    level = list(roots)
    for _ in range(_DEPTH):
        below: list[Any] = []
        for each in level:
            if type(each) in ATOMS or id(each) in found or is_a(each, ModuleType):
                continue
            if type(each) in _CONTAINERS:
                if len(each) <= _LARGEST:
                    found[id(each)] = each
                    below += (
                        [one for one in each.values() if type(one) in (list, dict, set)] if is_a(each, dict) else []
                    )
            elif is_a(each, FunctionType):
                below += [*closure_of(each).values(), *vars(each).values()]
            else:
                below += [value for name, value in attributes_of(each).items() if not name.startswith("__")]
        level = below
    return list(found.values())


def _members(entry: Any, *, records: bool) -> list[Any]:
    """An entry, and what it holds if it is a pair, a record or a wrapper."""
    found = []
    for part in entry if is_a(entry, tuple) else [entry]:
        inner = [*part] if is_a(part, tuple) else [*part.values()] if records and is_a(part, dict) else [part]
        if type(part) not in ATOMS and not any(is_a(part, kind) for kind in (type, ModuleType, FunctionType)):
            inner += [part()] if type(part) is weakref.ref else attributes_of(part).values()
        found += [layer for each in inner if callable(each) for layer in layers(each)]
    return found


def _leads_to(entry: Any, wanted: set[int], *, records: bool) -> bool:
    return any(id(each) in wanted for each in _members(entry, records=records))


def _line_of(entry: Any, namespace: dict[str, Any]) -> int:
    """Where in the module the entry's function is, or a method of its class. Else 0."""
    members = _members(entry, records=True)
    members += [one for each in members if is_a(each, type) for one in vars(each).values()]
    own = [each for each in members if is_a(each, FunctionType) and each.__globals__ is namespace]
    outermost = min(own, key=lambda each: each.__code__.co_qualname.count("<locals>"), default=None)
    return outermost.__code__.co_firstlineno if outermost else 0
