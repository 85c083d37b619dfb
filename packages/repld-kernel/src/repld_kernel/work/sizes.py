"""Estimates how much memory a value holds, in bounded time and without running any of the user's code."""

from __future__ import annotations

import gc
import sys
import types
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from itertools import chain, islice
from typing import Any, NamedTuple

from repld_kernel.introspection import package_of

_SAMPLE = 100
_FEW = 8
_DEPTH = 20
# In a graph, where every level leads back to the same objects, scaling up each sample would multiply without end.
_SCALED_LEVELS = 3
# From Python 3.14, `getrefcount` no longer counts its own argument.
_COMMON_REFERENCES = 15 if sys.version_info >= (3, 14) else 16
_ATOMS = frozenset({int, float, bool, complex, type(None), str, bytes, bytearray})
_BUILT_IN = (str, bytes, bytearray, list, tuple, dict, set, frozenset, deque)
# What these refer to belongs to the program, not to a value.
_PROGRAM = (type, types.ModuleType, types.FunctionType, types.BuiltinFunctionType, types.FrameType, types.CodeType)
# Types that hold memory which Python cannot see, by the package and the name of the class that can measure it.
_BUFFERS: dict[tuple[str, str], Callable[[Any, Any], int]] = {
    ("numpy", "ndarray"): lambda kind, value: kind.nbytes.__get__(value),
    ("pyarrow", "Array"): lambda kind, value: kind.get_total_buffer_size(value),
    ("pyarrow", "ChunkedArray"): lambda kind, value: kind.get_total_buffer_size(value),
    ("pyarrow", "RecordBatch"): lambda kind, value: kind.get_total_buffer_size(value),
    ("pyarrow", "Table"): lambda kind, value: kind.get_total_buffer_size(value),
    ("polars", "DataFrame"): lambda kind, value: kind.estimated_size(value),
    ("polars", "Series"): lambda kind, value: kind.estimated_size(value),
    ("torch", "TensorBase"): lambda kind, value: kind.nbytes.__get__(value),
    ("array", "array"): lambda kind, value: kind.__sizeof__(value),
    ("_io", "BytesIO"): lambda kind, value: kind.__sizeof__(value),
}
_BUFFER_NAMES = frozenset(name for _, name in _BUFFERS)


class Size(NamedTuple):
    bytes: int
    objects: int


def measure(root: object, visits: int = 2000) -> Size:
    """A large container is judged by a sample, each member of which stands for those around it."""
    walk = _Walk(root)
    try:
        size, objects = walk.visit(root, visits, _DEPTH, _SCALED_LEVELS)
    except Exception:  # such as a class whose metaclass makes it unhashable
        return Size(0, 1)
    return Size(int(size + walk.common_bytes), int(objects))


class _Walk:
    def __init__(self, root: object) -> None:
        self.common_bytes = 0.0
        """Of objects that many hold, such as a key in every row. A sample does not stand for more of them."""
        self._seen = {id(root): root}

    def visit(self, value: object, visits: int, depth: int, scalings: int) -> tuple[float, float]:
        own, members, count = _look_at(value)
        is_scaled = count > _FEW and scalings > 0
        end = len(self._seen) + visits
        size = objects = 0.0
        sampled = 0
        for member in members if depth else ():
            if (left := end - len(self._seen)) <= 0:
                break
            sampled += 1
            if id(member) in self._seen:
                continue
            self._seen[id(member)] = member
            its_size, its_objects = self.visit(member, left * 3 // 4, depth - 1, scalings - is_scaled)
            objects += its_objects
            if sys.getrefcount(member) > _COMMON_REFERENCES:
                self.common_bytes += its_size
            else:
                size += its_size
        scale = count / sampled if is_scaled and sampled else 1
        return own + size * scale, 1 + objects * scale


def _look_at(value: Any) -> tuple[int, list[Any], int]:
    """Its own bytes, some of the objects that it holds, and how many it holds."""
    kind = type(value)
    if kind in _ATOMS:
        return sys.getsizeof(value), [], 0
    if issubclass(kind, _PROGRAM) or (kind is dict and "__builtins__" in value):
        return 0, [], 0
    base: Any = next((each for each in _BUILT_IN if issubclass(kind, each)), object)
    if base is object and (found := _buffer_of(value)):
        return found
    size = (kind.__basicsize__ if base is object else base.__sizeof__(value)) + 16
    count = 0 if base is object else base.__len__(value)
    with suppress(RuntimeError):  # another thread changed it
        if count <= _SAMPLE:
            members = gc.get_referents(value)
            return size, members[:: len(members) // (2 * _SAMPLE) + 1], len(members)
        if base in (list, tuple):
            return size, list(base.__getitem__(value, slice(None, None, count // _SAMPLE))), count
        if base is dict:
            return size, [*chain.from_iterable(islice(dict.items(value), _SAMPLE))], 2 * count
        if base not in _ATOMS:
            return size, list(islice(base.__iter__(value), _SAMPLE)), count
    return size, [], 0


def _buffer_of(value: Any) -> tuple[int, list[Any], int] | None:
    kind: Any
    for kind in type(value).__mro__:
        if kind.__name__ in _BUFFER_NAMES and (size_of := _BUFFERS.get((package_of(kind), kind.__name__))):
            with suppress(Exception):
                if kind.__name__ != "ndarray":
                    return int(size_of(kind, value)), [], 0
                array = kind.view(value, kind)
                if array.dtype.kind == "O" and array.size:
                    return array.nbytes, list(array.flat[:: array.size // _SAMPLE + 1]), array.size
                return size_of(kind, value), [], 0
    return None
