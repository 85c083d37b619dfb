"""Hands the memory of arrays, frames and tensors to pickle as it is, so that saving and loading copy none of it."""

from __future__ import annotations

import sys
from collections.abc import Callable, Container
from typing import Any

from repld_kernel.saving import rebuild
from repld_kernel.saving.reducers import Reduced
from repld_kernel.work.sizes import package_of

LARGE_BYTES = 64 * 1024
# The types that come back from Arrow as they went.
_POLARS_TYPES = ("Int", "UInt", "Float", "Boolean", "String", "Binary", "Date", "Duration")


def reducer_for(kind: type, named: Container[int]) -> Callable[[Any], Reduced | None] | None:
    """`named` has the ids of the values that variables hold."""
    match package_of(kind), kind.__name__:
        case "numpy", "ndarray":
            return lambda array: _view(array, named) or _array(array)
        case "pandas", "DataFrame" | "Series":
            return _pandas
        case "polars", "DataFrame":
            return _polars
        case "torch", "Tensor":
            return _tensor
    return None


def _view(array: Any, named: Container[int]) -> Reduced | None:
    """After `row = table[0]`, writing to one still changes the other."""
    base = array.base
    if id(array) not in named or id(base) not in named or type(base) is not type(array):
        return None
    if base.dtype.kind in "OTMm" or base.dtype.hasobject or not base.flags.forc or not array.size:
        return None
    offset = array.__array_interface__["data"][0] - base.__array_interface__["data"][0]
    return rebuild.array_view, (base, array.dtype, array.shape, offset, array.strides)


def _array(array: Any) -> Reduced | None:
    if array.nbytes < LARGE_BYTES or array.dtype.hasobject:
        return None
    if array.dtype.kind in "Mm":  # dates have no buffer of their own
        return rebuild.array_as, (array.view("i8"), array.dtype)
    # NumPy's own way with a strided array copies it twice, and holds the interpreter meanwhile.
    return None if array.flags.forc else (rebuild.array_as, (array.copy(), array.dtype))


def _pandas(frame: Any) -> Reduced:
    """Frames share arrays until one is written to, and a pickle forgets that they do. A slice has its own."""
    reduced: Reduced = frame.iloc[0 : len(frame)].__reduce_ex__(5)
    return reduced


def _polars(frame: Any) -> Reduced | None:
    if "pyarrow" not in sys.modules or frame.estimated_size() < LARGE_BYTES:
        return None
    if not all(str(kind).startswith(_POLARS_TYPES) and "128" not in str(kind) for kind in frame.dtypes):
        return None
    if not (levels := getattr(sys.modules["polars"], "CompatLevel", None)):
        return None
    return rebuild.polars_frame, (frame.to_arrow(compat_level=levels.newest()),)


def _tensor(tensor: Any) -> Reduced | None:
    torch = sys.modules["torch"]
    is_plain = tensor.device.type == "cpu" and tensor.layout is torch.strided and not tensor.requires_grad
    if not is_plain or tensor.is_quantized or tensor.is_nested or vars(tensor) or "numpy" not in sys.modules:
        return None
    if tensor.nbytes < LARGE_BYTES or not tensor.is_contiguous() or tensor.is_conj() or tensor.is_neg():
        return None
    return rebuild.tensor, (tensor.view(-1).view(torch.uint8).numpy(), tensor.dtype, tuple(tensor.shape))
