"""Saves a long list or dict of plain records in pieces.

A pickler remembers every object that it has written, in case another holds it too. With millions, growing and freeing
that table holds the interpreter for tenths of a second. Records that nothing else holds need no place in it.
"""

from __future__ import annotations

import gc
import pickle
import sys
from collections.abc import Iterable, Iterator
from datetime import date, datetime, timedelta, timezone
from decimal import Decimal
from itertools import compress, islice
from typing import Any

from repld_kernel.pickling import rebuild

LONG = 20_000
_PIECE = 1000
_DEPTH = 6
_MOST_OBJECTS = 100_000
_NUMBERS = frozenset({int, float, bool, type(None)})
_VALUES = frozenset({Decimal, date, datetime, timedelta})
_ZONES = frozenset({timezone, type(None)})
_TEXTS = frozenset({str, bytes})
_CONTAINERS = frozenset({dict, list, tuple})
# The pieces stay in memory until the save ends, which only pays while the objects are small.
_TEXT_PER_OBJECT = 40
# Each piece gets its own copy of a text that is shared, such as a category's name.
_SHARED_TEXT_BYTES = 16 * 1024
_TEXT_OVERHEAD = 50


class InPieces:
    """It unpickles to the list or the dict."""

    def __init__(self, whole: Any) -> None:
        self._whole = whole

    def __reduce__(self) -> tuple[Any, ...]:
        columns = (self._whole, self._whole.values()) if type(self._whole) is dict else (self._whole,)
        state = tuple(_Call(list, (), None, _pieces(column)) for column in columns)
        return type(self._whole), (), state, None, None, rebuild.join_pieces


class _Call:
    def __init__(self, *reduced: object) -> None:
        self._reduced = reduced

    def __reduce__(self) -> tuple[Any, ...]:
        return self._reduced


STAND_INS = (InPieces, _Call)


def is_worth_it(whole: Any) -> bool:
    """Numbers take no place in the pickler's table anyway."""
    return type(whole) is dict or type(whole[0]) not in _NUMBERS


def _pieces(column: Iterable[object]) -> Iterator[object]:
    rest = iter(column)
    while piece := list(islice(rest, _PIECE)):
        yield _Call(pickle.loads, (pickle.dumps(piece, 5),)) if _stands_alone(piece) else piece


def _stands_alone(level: list[Any]) -> bool:
    """Whether it is all plain data, in which no container is held twice."""
    objects = text = 0
    for _ in range(_DEPTH):
        kinds = set(map(type, level))
        if not kinds <= _NUMBERS | _VALUES | _TEXTS | _CONTAINERS:
            return False
        if datetime in kinds and not {type(each.tzinfo) for each in level if type(each) is datetime} <= _ZONES:
            return False
        texts, holders = _with_holders(level, _TEXTS)
        shared = set(compress(texts, map(_ONE_HOLDER.__lt__, holders)))
        if sum(map(len, shared)) + _TEXT_OVERHEAD * len(shared) > _SHARED_TEXT_BYTES:
            return False
        objects += len(level)
        text += sum(map(len, compress(texts, map(_ONE_HOLDER.__ge__, holders))))
        containers, holders = _with_holders(level, _CONTAINERS)
        if not containers:
            return text <= _TEXT_PER_OBJECT * objects
        if max(holders) > _ONE_HOLDER or objects + sum(map(len, containers)) > _MOST_OBJECTS:
            return False
        level = gc.get_referents(*containers)
    return False


def _with_holders(level: list[Any], kinds: frozenset[type]) -> tuple[list[Any], list[int]]:
    found = list(compress(level, map(kinds.__contains__, map(type, level))))
    return found, list(map(sys.getrefcount, found))


def _count_for_one_holder() -> int:
    holder: list[object] = [[]]
    return _with_holders(holder.copy(), _CONTAINERS)[1][0]


_ONE_HOLDER = _count_for_one_holder()
