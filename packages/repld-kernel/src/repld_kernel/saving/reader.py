"""Loads the parts of a save on demand. Large buffers are mapped copy-on-write, so kernels share their memory."""

from __future__ import annotations

import importlib
import io
import mmap
import os
import pickle
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from repld_kernel.errors import RepldError
from repld_kernel.pickling import rebuild
from repld_kernel.savefiles.layout import Part

# A mapping holds a descriptor, so smaller parts are read.
_MAPPED_BYTES = 4 * 1024 * 1024
_CHUNK_BYTES = 1024 * 1024
# Some stored checkpoints call it this.
_OTHER_NAME_OF_REBUILD = "repld_kernel.saving.rebuild"


class Reader:
    def __init__(self, file: int, parts: list[Part], given: dict[int, object]) -> None:
        """`given` has values that stand in for the saved ones, by the number of their part."""
        self.used_globals: list[str] = []
        """What the functions that have been loaded read from `__main__`."""
        self.copies: list[Any] = []
        """The functions and classes that have been loaded from the file, not imported."""
        self._file = file
        self._parts = parts
        self._values = given
        self._begun: dict[int, tuple[pickle.Unpickler | None, list[object]]] = {}
        self._failures: dict[tuple[int, bool], Exception] = {}

    def value(self, number: int) -> object:
        if number not in self._values:
            unpickler, lent = self._begin(number)
            assert unpickler
            self._values[number] = self._once((number, True), unpickler.load)
            self._begun[number] = None, lent
        return self._values[number]

    def close(self) -> None:
        self._begun.clear()
        self._failures.clear()
        self._values.clear()

    def _begin(self, number: int) -> tuple[pickle.Unpickler | None, list[object]]:
        def begin() -> tuple[pickle.Unpickler, list[object]]:
            part = self._parts[number]
            checksum, stream = 0, _Stream(self._file, part)
            while chunk := stream.read(min(_CHUNK_BYTES, part["length"])):
                checksum = zlib.crc32(chunk, checksum)
            if checksum != part["checksum"]:
                raise RepldError("its part of the file is damaged")
            self.used_globals += part["uses"]
            unpickler = _Unpickler(io.BufferedReader(_Stream(self._file, part)), buffers=self._buffers(part))
            unpickler.resolve, unpickler.copies = self._resolve, self.copies
            return unpickler, unpickler.load() if part["lends"] else []

        if number not in self._begun:
            self._begun[number] = self._once((number, False), begin)
        return self._begun[number]

    def _once(self, step: tuple[int, bool], load: Callable[[], Any]) -> Any:
        """A pickle cannot be read on from where it failed, so a failure stands."""
        if step in self._failures:
            raise self._failures[step]
        try:
            return load()
        except Exception as error:
            self._failures[step] = error
            raise

    def _resolve(self, reference: Any) -> object:
        if type(reference) is not tuple:  # a list or a dict that was saved in pieces
            return reference
        where, what = reference
        if type(where) is str:
            return imported(where, what)
        return self._begin(where)[1][what - 1] if what else self.value(where)

    def _buffers(self, part: Part) -> Iterator[memoryview]:
        if not part["buffers"]:
            return
        start, end = part["buffers"][0][0], sum(part["buffers"][-1])
        if end - start >= _MAPPED_BYTES:
            memory = memoryview(mmap.mmap(self._file, end - start, access=mmap.ACCESS_COPY, offset=start))
        else:
            memory = memoryview(mmap.mmap(-1, end - start, flags=mmap.MAP_PRIVATE))
            os.preadv(self._file, [memory], start)
        for offset, length in part["buffers"]:
            yield memory[offset - start : offset - start + length]


def imported(module: str, attribute: str) -> object:
    found = importlib.import_module(module)
    return getattr(found, attribute) if attribute else found


class _Unpickler(pickle.Unpickler):
    resolve: Callable[[Any], object]
    copies: list[Any]

    def persistent_load(self, reference: Any) -> object:
        return self.resolve(reference)

    def find_class(self, module: str, name: str) -> Any:
        found = super().find_class(rebuild.__name__ if module == _OTHER_NAME_OF_REBUILD else module, name)
        is_maker = found is rebuild.function or found is rebuild.empty_class
        return partial(_make_and_note, found, self.copies) if is_maker else found


def _make_and_note(make: Callable[..., object], copies: list[Any], *arguments: object) -> object:
    copies.append(made := make(*arguments))
    return made


class _Stream(io.RawIOBase):
    """A part's pickles, with a position of its own, since loading one part can start on another."""

    def __init__(self, file: int, part: Part) -> None:
        self._file = file
        self._position = part["offset"]
        self._end = part["offset"] + part["length"]

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        count = os.preadv(self._file, [memoryview(buffer)[: self._end - self._position]], self._position)
        self._position += count
        return count
