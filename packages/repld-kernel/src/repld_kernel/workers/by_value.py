"""Sends a cell's functions and classes to spawned workers, which cannot import `__main__` as they would a script.

The variables that they name go along, into the worker's own `__main__`. So functions share their globals
there, and what an initializer assigns stays assigned.
"""

from __future__ import annotations

import functools
import hashlib
import io
import os
import pickle
import sys
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from multiprocessing import util
from multiprocessing.reduction import ForkingPickler
from types import FunctionType, ModuleType
from typing import Any, NamedTuple

from repld_kernel.introspection import LruCache
from repld_kernel.pickling.pickler import Pickler

# A larger value is written to a file once, and not sent again with each job.
_INLINE_BYTES = 256 * 1024
_FILES_PER_NAME = 3
_ABSENT = object()


class _Packed(NamedTuple):
    data: bytes | str
    """The pickles of a value and of the submodules that it needs, or the path of their file."""
    names: list[str]
    """The variables that its functions name."""


def _main() -> dict[str, Any]:
    return vars(sys.modules["__main__"])


def _submodules(values: Iterable[object], attributes: list[str]) -> Iterator[ModuleType]:
    """A function that says `xml.dom` needs more than an import of `xml`."""
    for package in (each for each in values if type(each) is ModuleType):
        found = [module for each in attributes if (module := sys.modules.get(f"{package.__name__}.{each}"))]
        yield from found
        yield from _submodules((each for each in found if each.__name__.startswith(f"{package.__name__}.")), attributes)


class Sender:
    def __init__(self) -> None:
        self._pid = os.getpid()
        self._large: dict[tuple[str, int], _Packed] = {}
        self._files: dict[str, deque[str]] = defaultdict(deque)
        ForkingPickler.reducer_override = lambda _, value: self._reduce(value)  # type: ignore[method-assign]

    def refresh(self) -> None:
        """Large values are packed anew for a new worker or a new cell, since they may have been modified."""
        self._large = {}

    def _reduce(self, value: Any) -> Any:
        is_definition = type(value) in (FunctionType, LruCache) or issubclass(type(value), type)
        if not is_definition or value.__module__ != "__main__" or os.getpid() != self._pid:
            return NotImplemented
        names = _main()
        name = value.__qualname__.partition(".")[0]
        root = self._pack(value)
        variables: dict[str, bytes | str] = {}
        # Under its own name too, so that the worker can send its instances back.
        pending = [name, *root.names]
        for each in pending:
            if each not in variables:
                variables[each] = b""  # the worker then drops what it was sent before
                with suppress(Exception):  # a connection, say, of which the worker may well open its own
                    packed = self._pack_variable(each, names[each])
                    variables[each] = packed.data
                    pending += packed.names
        return _receive, (name if names.get(name) is value else root.data, variables)

    def _pack(self, value: object) -> _Packed:
        pickler = Pickler(file := io.BytesIO())
        pickler.dump(value)
        names = sorted(pickler.used_globals)
        pickler.dump(list(_submodules(map(_main().get, names), sorted(pickler.used_names))))
        return _Packed(file.getvalue(), names)

    def _pack_variable(self, name: str, value: object) -> _Packed:
        if packed := self._large.get((name, id(value))):
            return packed
        packed = self._pack(value)
        if isinstance(packed.data, bytes) and len(packed.data) > _INLINE_BYTES:
            packed = self._large[name, id(value)] = _Packed(self._write(name, packed.data), packed.names)
        return packed

    def _write(self, name: str, data: bytes) -> str:
        path = f"{util.get_temp_dir()}/{hashlib.blake2b(name.encode() + data, digest_size=16).hexdigest()}"
        files = self._files[name]
        if path not in files:
            with open(path, "wb") as file:
                file.write(data)
            files.append(path)
            if len(files) > _FILES_PER_NAME:
                os.unlink(files.popleft())
        return path


@functools.cache
def _received() -> dict[str, tuple[bytes | str, object]]:
    return {}


def _receive(root: bytes | str, variables: dict[str, bytes | str]) -> object:
    """Runs in the worker."""
    names, received = _main(), _received()
    for name, data in reversed(variables.items()):
        before, value = received.get(name, (None, _ABSENT))
        if data != before and names.get(name, _ABSENT) is value:
            names.pop(name, None)
            received.pop(name, None)
            # A job that needs it then fails by name, where a failure here would hang the pool.
            with suppress(Exception):
                names[name] = _load(data)
                received[name] = data, names[name]
    return names[root] if isinstance(root, str) else _load(root)


def _load(data: bytes | str) -> object:
    with io.BytesIO(data) if isinstance(data, bytes) else open(data, "rb") as file:
        unpickler = pickle.Unpickler(file)
        value = unpickler.load()
        unpickler.load()
        return value
