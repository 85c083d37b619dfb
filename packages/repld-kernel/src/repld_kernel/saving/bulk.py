"""Saves a long list or dict of records in pieces.

A pickler remembers every object that it has written, in case another holds it too. With millions, growing and freeing
that table holds the interpreter for tenths of a second. Objects with only one holder need no place in it, so each
thousand records get a pickler of their own. That hands whatever else they hold to the main one.
"""

from __future__ import annotations

import gc
import io
import pickle
import sys
from collections.abc import Callable, Container, Iterable, Iterator
from datetime import date, datetime, timedelta
from decimal import Decimal
from itertools import compress, islice
from operator import add
from typing import Any
from weakref import getweakrefcount

from repld_kernel.pickling import rebuild
from repld_kernel.pickling.pickler import Reducer

LONG = 20_000
_PIECE = 1000
_DEPTH = 8
_MOST_OBJECTS = 100_000
_NUMBERS = frozenset({int, float, bool, type(None)})
_VALUES = frozenset({Decimal, date, datetime, timedelta})
_TEXTS = frozenset({str, bytes})
_CONTAINERS = frozenset({dict, list, tuple, set, frozenset, bytearray})
# The pieces stay in memory until the save ends, which only pays while the objects are small.
_TEXT_PER_OBJECT = 40
# Each piece gets its own copy of a text that is shared, such as a category's name.
_SHARED_TEXT_BYTES = 16 * 1024
_TEXT_OVERHEAD = 50


class InPieces:
    """It unpickles to the list or the dict."""

    def __init__(self, whole: Any, is_record: Callable[[type], bool], reduce: Reducer, is_copy: bool) -> None:
        """`is_record` says whether a class's instances are pickled as their fields and nothing else.

        If `whole` is a copy of something that is not saved, its members have a second holder that does not count.
        """
        self._top_holders = _ONE_HOLDER + is_copy
        self._whole = whole
        self._is_record = is_record
        self._reduce = reduce

    def __reduce__(self) -> tuple[Any, ...]:
        columns = (self._whole, self._whole.values()) if type(self._whole) is dict else (self._whole,)
        state = tuple(_Call(list, (), None, self._pieces(column)) for column in columns)
        return type(self._whole), (), state, None, None, rebuild.join_pieces

    def _pieces(self, column: Iterable[object]) -> Iterator[object]:
        rest = iter(column)
        while piece := list(islice(rest, _PIECE)):
            if (records := _own_records(piece, self._is_record, self._top_holders)) is None:
                yield piece
                continue
            pickler = _PiecePickler(data := io.BytesIO(), records, self._reduce)
            pickler.dump(piece)
            yield _Call(rebuild.piece, (bytearray(data.getbuffer()), pickler.outside))


class _Call:
    def __init__(self, *reduced: object) -> None:
        self._reduced = reduced

    def __reduce__(self) -> tuple[Any, ...]:
        return self._reduced


STAND_INS = (InPieces, _Call)


class _PiecePickler(pickle.Pickler):
    def __init__(self, file: io.BytesIO, records: Container[int], reduce: Reducer) -> None:
        super().__init__(file, 5)
        self.outside: list[object] = []
        """What the piece holds and does not own, such as classes and shared instances."""
        self._records = records
        self._reduce = reduce

    def reducer_override(self, value: object) -> Any:
        """Pickle does not call this for numbers, texts and plain containers."""
        if id(value) in self._records:
            return (issubclass(type(value), tuple) and self._reduce(value)) or NotImplemented
        if type(value) in _VALUES or value is rebuild.outside_piece:
            return NotImplemented
        self.outside.append(value)
        return rebuild.outside_piece, (len(self.outside) - 1,)


def is_worth_it(whole: Any) -> bool:
    """Numbers take no place in the pickler's table anyway."""
    return type(whole) is dict or type(whole[0]) not in _NUMBERS


def _own_records(level: list[Any], is_record: Callable[[type], bool], alone: int) -> set[int] | None:
    """The ids of the instances that only this piece holds. None if it is large, or shares a container or much text.

    `alone` is the reference count of a member of `level` that nothing else holds.
    """
    own: set[int] = set()
    objects = text = 0
    for _ in range(_DEPTH):
        kinds = set(map(type, level))
        texts, holders = _with_holders(level, kinds & _TEXTS)
        shared = set(compress(texts, map(alone.__lt__, holders)))
        if sum(map(len, shared)) + _TEXT_OVERHEAD * len(shared) > _SHARED_TEXT_BYTES:
            return None
        objects += len(level)
        text += sum(map(len, compress(texts, map(alone.__ge__, holders))))
        containers, holders = _with_holders(level, kinds & _CONTAINERS)
        if any(each != () for each in compress(containers, map(alone.__lt__, holders))):
            return None
        if objects + sum(map(len, containers)) > _MOST_OBJECTS:
            return None
        records, holders = _with_holders(level, set(filter(is_record, kinds)))
        records = list(compress(records, map(alone.__ge__, map(add, holders, map(getweakrefcount, records)))))
        if not containers and not records:
            return own if text <= _TEXT_PER_OBJECT * objects else None
        own.update(map(id, records))
        level = gc.get_referents(*containers, *records)
        alone = _ONE_HOLDER
    return None


def _with_holders(level: list[Any], kinds: set[type]) -> tuple[list[Any], list[int]]:
    found = list(compress(level, map(kinds.__contains__, map(type, level)))) if kinds else []
    return found, list(map(sys.getrefcount, found))


def _count_for_one_holder() -> int:
    holder: list[object] = [[]]
    return _with_holders(holder.copy(), {list})[1][0]


_ONE_HOLDER = _count_for_one_holder()
