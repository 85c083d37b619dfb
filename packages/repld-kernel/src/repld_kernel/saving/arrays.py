"""Hands the memory of arrays, frames and tensors to pickle as it is, so that saving and loading copy none of it."""

from __future__ import annotations

import mmap
import sys
from collections.abc import Container, Iterable
from typing import Any

from repld_kernel.introspection import package_of
from repld_kernel.pickling import rebuild
from repld_kernel.pickling.classes import Reduced
from repld_kernel.pickling.pickler import Reducer

LARGE_BYTES = 64 * 1024
# The types that come back from Arrow as they went.
_POLARS_TYPES = ("Int", "UInt", "Float", "Boolean", "String", "Binary", "Date", "Duration")


def reducer_for(kind: type, views: Container[int]) -> Reducer | None:
    """`views` is what `shared_views` gave."""
    match package_of(kind), kind.__name__:
        case "numpy", "ndarray":
            return lambda array: _view(array) if id(array) in views else _array(array)
        case "numpy", "str_":  # NumPy would write UTF-32, which is not searched for secrets
            return lambda text: (kind, (str(text),))
        case "numpy", "memmap":
            return _mapped_file
        case "pandas", "DataFrame" | "Series":
            return _pandas
        case "pandas", "ArrowStringArray" | "ArrowExtensionArray":
            return _arrow_column
        case "polars", "DataFrame":
            return _polars_frame
        case "polars", "Series":
            return _polars_series
        case "torch", "Tensor":
            return _tensor
    return None


def saves_in_place(value: object) -> bool:
    """Whether saving it takes next to no memory, as a rule."""
    return package_of(type(value)) in ("numpy", "pandas", "pyarrow")


def shared_views(values: Iterable[Any]) -> set[int]:
    """The ids of those arrays among `values` that are views of memory which another of them uses too."""
    ndarray = getattr(sys.modules.get("numpy"), "ndarray", None)
    families: dict[int, dict[int, Any]] = {}
    for array in (value for value in values if type(value) is ndarray):
        families.setdefault(id(array if type(array.base) is not ndarray else array.base), {})[id(array)] = array
    return {
        id(array)
        for family in families.values()
        for array in family.values()
        if len(family) > 1 and type(base := array.base) is ndarray and array.size
        if base.flags.forc and base.dtype.kind not in "Mm" and not base.dtype.hasobject
        # A few small slices are no reason to save all that they were cut from.
        if 2 * sum(each.nbytes for each in family.values()) >= base.nbytes
    }


def _view(array: Any) -> Reduced:
    """After `row = table[0]`, writing to one still changes the other."""
    offset = array.__array_interface__["data"][0] - array.base.__array_interface__["data"][0]
    return rebuild.array_view, (array.base, array.dtype, array.shape, offset, array.strides)


def _array(array: Any) -> Reduced | None:
    # Text is searched for secrets only if it reaches pickle as a buffer, however small.
    if array.dtype.hasobject or (array.nbytes < LARGE_BYTES and array.dtype.kind not in "UV"):
        return None
    if array.dtype.kind in "Mm":  # dates have no buffer of their own
        return rebuild.array_as, (array.view("i8"), array.dtype)
    if array.flags.forc:
        return None
    # A broadcast or a sliding window repeats its items, and a copy could be larger than all memory.
    span = sum((length - 1) * stride for length, stride in zip(array.shape, array.strides, strict=True))
    if span < array.nbytes and all(stride >= 0 and not stride % array.itemsize for stride in array.strides):
        tricks = sys.modules["numpy"].lib.stride_tricks
        items = tricks.as_strided(array, (span // array.itemsize + 1,), (array.itemsize,))
        return rebuild.array_view, (items, array.dtype, array.shape, 0, array.strides)
    # NumPy's own way copies it twice, and holds the interpreter meanwhile.
    return rebuild.array_as, (array.copy(), array.dtype)


def _mapped_file(array: Any) -> Reduced | None:
    """It is opened again. NumPy would read it all into memory, and writes would no longer reach the file."""
    if type(array.base) is mmap.mmap and array.filename and array.mode != "c":
        mode, order = "r" if array.mode == "r" else "r+", "C" if array.flags.c_contiguous else "F"
        return type(array), (array.filename, array.dtype, mode, array.offset, array.shape, order)
    if type(whole := array.base) is type(array) and whole.flags.forc and array.size:
        return _view(array)
    return rebuild.array_as, (array.view(sys.modules["numpy"].ndarray), array.dtype)


def _pandas(frame: Any) -> Reduced:
    """Frames share arrays until one is written to, and a pickle forgets that they do. A slice has its own."""
    reduced: Reduced = frame.iloc[0 : len(frame)].__reduce_ex__(5)
    return reduced


def _arrow_column(column: Any) -> Reduced | None:
    """pandas' own way copies it, which is worth it only for a slice of something larger."""
    data = column.__arrow_array__()
    if data.nbytes < LARGE_BYTES or data.get_total_buffer_size() > 1.1 * data.nbytes:
        return None
    return column.dtype.__from_arrow__, (data,)


def _polars_frame(frame: Any) -> Reduced | None:
    """Column by column, since polars' own way makes a copy of the whole frame."""
    return (type(frame), (frame.get_columns(),)) if frame.estimated_size() >= LARGE_BYTES else None


def _polars_series(series: Any) -> Reduced | None:
    kind, levels = str(series.dtype), getattr(sys.modules["polars"], "CompatLevel", None)
    if series.estimated_size() < LARGE_BYTES or not kind.startswith(_POLARS_TYPES) or "128" in kind:
        return None
    if "pyarrow" in sys.modules and levels:
        return rebuild.polars_series, (series.to_frame().to_arrow(compat_level=levels.newest()),)
    if "numpy" in sys.modules and series.dtype.is_numeric() and not series.null_count():
        return type(series), (series.name, series.to_numpy())
    return None


def _tensor(tensor: Any) -> Reduced | None:
    torch = sys.modules["torch"]
    is_plain = tensor.device.type == "cpu" and tensor.layout is torch.strided and not tensor.requires_grad
    if not is_plain or tensor.is_quantized or tensor.is_nested or vars(tensor) or "numpy" not in sys.modules:
        return None
    if tensor.nbytes < LARGE_BYTES or not tensor.is_contiguous() or tensor.is_conj() or tensor.is_neg():
        return None
    return rebuild.tensor, (tensor.view(-1).view(torch.uint8).numpy(), tensor.dtype, tuple(tensor.shape))
