"""Describes a variable without running any of the user's code, and without showing any string."""

from __future__ import annotations

import inspect
from collections import deque
from contextlib import suppress
from itertools import islice
from types import FunctionType, ModuleType
from typing import Any

from repld_kernel import masking
from repld_kernel.introspection import package_of
from repld_kernel.protocol.views import Variable, Variables
from repld_kernel.records.preview import one_line
from repld_kernel.wording import listed
from repld_kernel.work.namespace import Namespace
from repld_kernel.work.sizes import measure

_SIZED = (str, bytes, bytearray, list, tuple, dict, set, frozenset, deque)
_SHAPED_LIBRARIES = ("numpy", "pandas", "polars", "torch", "scipy", "pyarrow", "xarray", "jax")
_COLUMNS = 12
_DETAIL_CHARS = 160
VISITS = 500


def newest(namespace: Namespace, limit: int, text: str) -> Variables:
    """Of those that have every word of `text` in their name, type or author."""
    every, words = namespace.variables(), text.casefold().split()

    def matches(name: str, value: object) -> bool:
        author = namespace.authors.of(name, value)
        facts = f"{name} {_type(value)} {author.place} {author.client}".casefold()
        return all(word in facts for word in words)

    found = [(name, value) for name, value in every.items() if not words or matches(name, value)]
    shown = [describe(namespace, name, value, measure(value, VISITS).bytes) for name, value in found[-limit:]]
    return Variables(variables=shown, matching=len(found), total=len(every))


def describe(namespace: Namespace, name: str, value: object, size: int) -> Variable:
    author = namespace.authors.of(name, value)
    return Variable(
        name=name,
        type=_type(value),
        size="" if masking.holds_secret(value if type(value) is int else None, name) else _size(value),
        bytes=size,
        detail=one_line(_detail(value), _DETAIL_CHARS),
        place=author.place,
        client=author.client,
    )


def _type(value: object) -> str:
    return "class" if issubclass(type(value), type) else type(value).__name__


def _size(value: Any) -> str:
    kind = type(value)
    if kind in (bool, float, complex) or (kind is int and value.bit_length() < 200):
        return repr(value)
    if kind is ModuleType:
        return str(vars(value).get("__name__"))
    if base := next((each for each in _SIZED if issubclass(kind, each)), None):
        return f"len {base.__len__(value):,}"
    if package_of(kind) in _SHAPED_LIBRARIES and hasattr(kind, "shape"):
        with suppress(Exception):
            return one_line(f"shape {tuple(value.shape)}", 60)
    return ""


def _detail(value: Any) -> str:
    kind = type(value)
    if kind is FunctionType:
        return _signature(value)
    if issubclass(kind, type):
        constructor = inspect.getattr_static(value, "__init__", None)
        return _signature(constructor, skip=1) if type(constructor) is FunctionType else ""
    with suppress(Exception):
        match package_of(kind), kind.__name__:
            case "pandas" | "polars", "DataFrame":
                return _columns(value.columns)
            case "pyarrow", "Table":
                return _columns(value.column_names)
            case "numpy" | "pandas" | "polars" | "torch", "ndarray" | "Series" | "Tensor":
                return str(value.dtype)
    return ""


def _columns(columns: Any) -> str:
    names = [one_line(str(each), 24) if isinstance(each, str | int) else "…" for each in islice(columns, _COLUMNS)]
    return "columns " + listed(names + [""] * (len(columns) - len(names)), _COLUMNS)


def _signature(function: FunctionType, skip: int = 0) -> str:
    """Read from its code, since defaults can be secrets and annotations can run code."""
    for _ in range(10):
        if type(wrapped := vars(function).get("__wrapped__")) is FunctionType:
            function = wrapped
    code = function.__code__
    names, positional = iter(code.co_varnames), code.co_argcount
    required = positional - len(function.__defaults__ or ())
    parameters = [name + "=…" * (place >= required) for place, name in enumerate(islice(names, positional))]
    keywords = [
        name + "=…" * (name in (function.__kwdefaults__ or ())) for name in islice(names, code.co_kwonlyargcount)
    ]
    if code.co_flags & inspect.CO_VARARGS:
        parameters.append(f"*{next(names)}")
    elif keywords:
        parameters.append("*")
    if code.co_flags & inspect.CO_VARKEYWORDS:
        keywords.append(f"**{next(names)}")
    return f"{'async ' if code.co_flags & inspect.CO_COROUTINE else ''}({', '.join([*parameters, *keywords][skip:])})"
