"""Finds the live functions that run some code. It searches the whole heap only for one that it knows it lacks."""

from __future__ import annotations

import gc
import sys
from collections.abc import Callable, Iterable, Iterator
from itertools import compress, islice
from types import CodeType, FunctionType
from typing import Any

from repld_kernel.live.reading.harmless import ATOMS, is_a
from repld_kernel.live.reading.lookup import CONTAINERS, parts_of
from repld_kernel.live.reading.outlines import Outline
from repld_kernel.live.reading.statements import Statement

MOST_OBJECTS = 20_000
_FEW = 10
# The reference count of code that no function uses: only the statement's list and the enclosing code hold it.
_UNUSED = next(map(sys.getrefcount, [object()])) + 1


def count_functions(statement: Statement) -> dict[int, int]:
    """By the id of its code, the most functions that there can be. Call it while holding none of that code."""
    counts = {}
    for references, code in zip(list(map(sys.getrefcount, statement.codes)), statement.codes, strict=True):
        made_once = statement.definition is not None and "<" not in code.co_qualname
        if references > _UNUSED:
            counts[id(code)] = 1 if made_once else references - _UNUSED
    return counts


def find_functions(
    codes: list[CodeType], counts: dict[int, int], outline: Outline, *places: Iterable[Any]
) -> dict[int, list[FunctionType]]:
    """By the id of their code. Each place is searched only if those before it were not enough."""
    lacking = {id(code): counts[id(code)] for code in codes if id(code) in counts}
    for key in (id(each.__code__) for each in outline.copies if "<" in each.__code__.co_qualname):
        lacking[key] = lacking.get(key, 0) - 1
    lacking = {key: count for key, count in lacking.items() if count > 0}
    found: dict[int, list[FunctionType]] = {key: [] for key in lacking}
    seen = set(map(id, outline.copies))

    def take(candidates: Iterable[Any]) -> None:
        for each in candidates:
            if type(each) is FunctionType and id(each) not in seen and (key := id(each.__code__)) in found:
                seen.add(id(each))
                found[key].append(each)
                if len(found[key]) == lacking.get(key):
                    del lacking[key]
                if not lacking:
                    break

    if lacking:
        take(list(outline.functions))
    for place in places:
        if lacking:
            take(reachable(place))
    if lacking:
        take(_holders([code for code in codes if id(code) in lacking]))
    outline.functions.update(each for functions in found.values() for each in functions)
    return found


def reachable(roots: Iterable[Any], most: int = MOST_OBJECTS) -> Iterator[Any]:
    """The nearest objects first. It does not go through modules, or through the classes of instances."""
    queue = list(islice(roots, most))
    seen: set[int] = set()
    for each in queue:
        if type(each) not in ATOMS and id(each) not in seen:
            seen.add(id(each))
            yield each
            if len(queue) < most:
                queue += [part for part in _some_parts(each, most // 4) if part is not type(each)]


def _some_parts(value: Any, most: int) -> list[Any]:
    if (parts := parts_of(value, most)) is not None:
        return parts
    kind: Any = next(each for each in CONTAINERS if is_a(value, each))
    return list(islice(dict.values(value) if kind is dict else kind.__iter__(value), most // 10))


def latest_values(namespace: dict[str, Any]) -> Iterator[Any]:
    yield from list(islice(reversed(namespace.values()), MOST_OBJECTS // 4))


def instances_of(owner: type) -> list[Any]:
    """This searches the whole heap."""
    family = [owner]
    for each in family:
        family += type.__subclasses__(each)
    return [each for each in _holders(family) if is_a(each, owner)]


def instances_by_class(is_wanted: Callable[[type], bool]) -> list[list[Any]]:
    """One search of the whole heap, for many classes. It goes by their ids, since a class need not be hashable."""
    objects = gc.get_objects()
    kinds = list(map(type, objects))
    keys = list(map(id, kinds))
    found: dict[int, list[Any]] = {
        key: [] for key, kind in dict(zip(keys, kinds, strict=True)).items() if is_wanted(kind)
    }
    for each in compress(objects, map(found.__contains__, keys)):
        found[id(type(each))].append(each)
    return [*found.values()]


def _holders(targets: list[Any]) -> list[Any]:
    """At least the objects that refer to these. `get_referrers` compares each reference with each target."""
    return gc.get_referrers(*targets) if len(targets) < _FEW else gc.get_objects()
