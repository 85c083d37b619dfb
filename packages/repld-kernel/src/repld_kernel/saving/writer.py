"""Writes values as parts that each load without the others, and still share the objects that they shared.

An object belongs to the first part that meets it, and later parts refer to it. A part that lends objects is written
a second time with those in front, so that a borrower need not load the rest of it, which may be large or broken.
"""

from __future__ import annotations

import pickle
import zlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cache
from types import BuiltinFunctionType, FunctionType, ModuleType, SimpleNamespace
from typing import Any

from repld_kernel import clock
from repld_kernel.errors import RepldError
from repld_kernel.introspection import package_of
from repld_kernel.pickling.classes import Reduced
from repld_kernel.pickling.pickler import Pickler, Reducer, is_importable, reducer_for
from repld_kernel.savefiles import layout
from repld_kernel.savefiles.layout import Part
from repld_kernel.saving import arrays, bulk, screening
from repld_kernel.saving.leaks import SecretSearch
from repld_kernel.saving.reducers import Reducers
from repld_kernel.work.imports import Import

SECRET = "it holds a secret"
# A mapping starts at a multiple of the page size, on any machine that may read the file.
PAGE_BYTES = 64 * 1024
_ALIGNMENT = 64
_CHUNK_BYTES = 4 * 1024 * 1024
_LONG_TEXT = 1000
_NUMBERS = frozenset({int, float, bool, complex, type(None)})
_VALUE_PACKAGES = ("datetime", "decimal", "pathlib", "zoneinfo", "typing", "fractions", "uuid", "logging", "re", "enum")
# Py_TPFLAGS_HEAPTYPE, which the types that Python has built in lack.
_CLASS_STATEMENT = 1 << 9
_NUMPY_VALUES = ("generic", "dtype", "ufunc")


class Abandoned(BaseException):
    """Ends a whole save. An ordinary exception costs only the value that raised it."""


@dataclass(frozen=True)
class Rules:
    inert_only: bool
    secrets: bool
    """Whether secrets may be written."""
    check: Callable[[int], None]
    """Called often, with the size that the file is about to reach. It may raise `Abandoned`."""
    deadline: float = float("inf")
    """A value that is not pickled by then is left out, and the save goes on."""


@dataclass
class _Draft:
    value: object
    part: Part
    buffers: list[memoryview] = field(default_factory=list)
    lent: dict[int, tuple[int, object]] = field(default_factory=dict)
    """The number, from 1, of each object that a later part shares, by its id."""


class Writer:
    def __init__(self, file: int, rules: Rules, values: Iterable[object]) -> None:
        """`values` are all that may be added."""
        self.secret_parts: set[int] = set()
        self.search = SecretSearch(lambda: rules.check(self._end))
        self._file = file
        self._rules = rules
        self._views = arrays.shared_views(values)
        self._end = layout.HEADER.size
        self._drafts: list[_Draft] = []
        self._owners: dict[int, int | tuple[str, str]] = {}
        self._owned: list[object] = []  # keeps their ids from passing to other objects
        self.reducers = Reducers(self._hides_source)
        self._reducer_of: Callable[[type], Reducer | None] = cache(self._find_reducer)
        self._is_record = cache(self._pickles_as_its_fields)
        self._has_identity: dict[type, bool] = {str: False, bytes: False}

    def refer(self, value: object, source: Import) -> None:
        """Wherever a part holds this value, it is to be looked up in a module."""
        if self._matters(value):
            self._owners[id(value)] = (source.module, source.attribute)

    def in_pieces(self, whole: object, *, is_copy: bool = False) -> bulk.InPieces:
        return bulk.InPieces(whole, self._is_record, self._reduce, is_copy)

    def add(self, value: object, *, is_last: bool = False) -> tuple[int, Part]:
        """Write a value as the next part. If that raises, nothing of it remains."""
        number, end, owned = len(self._drafts), self._end, len(self._owned)
        draft = _Draft(value, Part(offset=0, length=0, checksum=0, buffers=[], lends=False, uses=[]))
        self._drafts.append(draft)
        is_long = type(value) in (str, bytes) and len(value) > _LONG_TEXT  # type: ignore[arg-type]
        if id(value) not in self._owners and (is_long or self._matters(value)):
            self._owners[id(value)] = number
            self._owned.append(value)
        try:
            self._dump(number, claims=not is_last, deadline=self._rules.deadline)
        except BaseException:
            for each in self._owned[owned:]:
                del self._owners[id(each)]
            del self._drafts[number:], self._owned[owned:]
            self._end = end
            self.secret_parts.discard(number)
            raise
        return number, draft.part

    def finish(self) -> tuple[list[Part], int]:
        """The parts, and the offset of the file's end."""
        for number in reversed(range(len(self._drafts))):
            if self._drafts[number].lent:
                self._dump(number, claims=False)
        self._rules.check(self._end + sum(len(buffer) for draft in self._drafts for buffer in draft.buffers))
        for draft in self._drafts:
            for position, buffer in enumerate(draft.buffers):
                self._end += -self._end % (_ALIGNMENT if position else PAGE_BYTES)
                draft.part["buffers"].append([self._end, len(buffer)])
                self._write(buffer)
        return [draft.part for draft in self._drafts], self._end

    def _write(self, data: memoryview) -> None:
        for start in range(0, len(data), _CHUNK_BYTES):
            self._rules.check(self._end + len(data) - start)
            self._end = layout.write_at(self._file, data[start : start + _CHUNK_BYTES], self._end)

    def _dump(self, number: int, *, claims: bool, deadline: float = float("inf")) -> None:
        draft = self._drafts[number]
        part = draft.part
        part.update({"offset": self._end, "checksum": 0, "lends": bool(draft.lent)})
        draft.buffers = []

        def screen(data: memoryview, item_format: str = "B") -> None:
            if self.search.in_memory(data, item_format):
                if not self._rules.secrets:
                    raise RepldError(SECRET)
                self.secret_parts.add(number)

        def write(data: Any) -> None:
            if clock.monotonic() > deadline:
                raise RepldError("there was no time to pickle it")
            screen(view := data.raw() if type(data) is pickle.PickleBuffer else memoryview(data))
            part["checksum"] = zlib.crc32(view, part["checksum"])
            try:
                self._write(view)
            except OSError as error:
                raise Abandoned(error.strerror) from None

        def stays_in_band(buffer: pickle.PickleBuffer) -> bool:
            screen(raw := buffer.raw(), memoryview(buffer).format)
            if len(raw) < arrays.LARGE_BYTES:
                return True
            draft.buffers.append(raw)
            return False

        pickler = _Pickler(SimpleNamespace(write=write), buffer_callback=stays_in_band)
        pickler.persistent_id = self._sharing(number, claims)  # type: ignore[method-assign]
        pickler.own_reducer, pickler.is_record = self._reduce, self._is_record
        if draft.lent:
            pickler.dump([each for _, each in draft.lent.values()])
        pickler.dump(draft.value)
        part.update({"length": self._end - part["offset"], "uses": sorted(pickler.used_globals)})

    def _hides_source(self, source: str) -> bool:
        """A cell's source goes with each of its definitions, so one with a secret must not ride along with the rest."""
        return not self._rules.secrets and self.search.in_source(source)

    def _sharing(self, number: int, claims: bool) -> Callable[[object], object]:
        """Pickle's `persistent_id`, which it calls for every object."""
        owners, owned, matters = self._owners, self._owned, self._matters
        stand_ins: dict[int, bulk.InPieces] = {}

        def reference_to(value: Any) -> object:
            kind = type(value)
            if kind in _NUMBERS or (kind is str and len(value) <= _LONG_TEXT):
                return None
            owner, is_container = owners.get(id(value)), kind is dict or kind is list
            if owner is None:
                if claims and (is_container or matters(value)):
                    owners[id(value)] = number
                    owned.append(value)
            elif isinstance(owner, tuple):
                return owner
            elif owner < number:
                lender = self._drafts[owner]
                if value is lender.value:
                    return owner, 0
                return owner, lender.lent.setdefault(id(value), (len(lender.lent) + 1, value))[0]
            if is_container and len(value) >= bulk.LONG and bulk.is_worth_it(value):
                return stand_ins.setdefault(id(value), self.in_pieces(value))
            return None

        return reference_to

    def _matters(self, value: Any) -> bool:
        """Whether a program could tell it from a copy, and pickle does not find it again by name."""
        kind = type(value)
        if kind is FunctionType or issubclass(kind, type):
            return not is_importable(value) and value.__module__ != "builtins"
        if kind is tuple:
            return len(value) > 0
        if kind not in self._has_identity:
            self._has_identity[kind] = not (
                kind in _NUMBERS
                or issubclass(kind, ModuleType | BuiltinFunctionType)
                or package_of(kind) in _VALUE_PACKAGES
                or any(each.__name__ in _NUMPY_VALUES and package_of(each) == "numpy" for each in kind.__mro__)
            )
        return self._has_identity[kind]

    def _pickles_as_its_fields(self, kind: Any) -> bool:
        if not kind.__flags__ & _CLASS_STATEMENT or kind in _Pickler.dispatch_table or reducer_for(kind):
            return False
        is_plain = kind.__reduce_ex__ is object.__reduce_ex__ and kind.__reduce__ is object.__reduce__
        return is_plain and screening.is_inert(kind) and (issubclass(kind, tuple) or not self._reducer_of(kind))

    def _reduce(self, value: object) -> Reduced | None:
        self._rules.check(self._end)
        reducer = None if type(value) in bulk.STAND_INS else self._reducer_of(type(value))
        return reducer(value) if reducer else None

    def _find_reducer(self, kind: type) -> Reducer | None:
        reducer = self.reducers.for_type(kind) or arrays.reducer_for(kind, self._views)
        is_known = reducer or reducer_for(kind) or issubclass(kind, type)
        if self._rules.inert_only and not (is_known or screening.is_inert(kind)):
            raise RepldError(f"{kind.__name__} has its own pickling code, which only a checkpoint or keep runs")
        return reducer


class _Pickler(Pickler):
    own_reducer: Reducer
    is_record: Callable[[type], bool]

    def reducer_override(self, value: Any) -> Any:
        if self.is_record(type(value)) and not issubclass(type(value), tuple | type):
            return NotImplemented
        return self.own_reducer(value) or super().reducer_override(value)
