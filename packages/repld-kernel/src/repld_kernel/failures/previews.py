"""A short, masked text for any value, made without calling a `__repr__` that could do something."""

from __future__ import annotations

import itertools
from collections import deque
from collections.abc import Iterable
from enum import Enum
from types import BuiltinFunctionType, FunctionType, MethodType, ModuleType, SimpleNamespace
from typing import Any

from repld_kernel import known_secrets
from repld_kernel.execution import frames
from repld_kernel.introspection import fields_of, package_of
from repld_kernel.masking import is_secret_name, item_labels, mask

_ITEMS = 12
_DEPTH = 3
_STRING_CHARS = 100
# Enough of a long string for the masker to recognise what it is.
_MASKED_CHARS = 2000
_INERT_PACKAGES = frozenset({"datetime", "decimal", "fractions", "uuid", "pathlib", "ipaddress"})
_INERT_NAMES = frozenset({"Timestamp", "Timedelta", "NaTType", "NAType"})
_SHAPED_PACKAGES = frozenset({"numpy", "pandas", "polars", "torch", "scipy", "pyarrow", "xarray", "jax"})
_BRACKETS: dict[Any, str] = {list: "[]", tuple: "()", set: "{}", frozenset: "{}", deque: "[]"}


def is_code(value: object) -> bool:
    """A module, a class or a function, whose value says nothing that its name does not."""
    return issubclass(type(value), ModuleType | type | FunctionType | BuiltinFunctionType | MethodType)


def preview(value: object, label: str, width: int) -> str:
    try:
        text = _text(value, label, _DEPTH)
    except Exception:  # another thread changed it, or it is only half made
        text = f"<{type(value).__name__}>"
    return text if len(text) <= width else text[: width - 1] + "…"


def _text(value: Any, label: str, depth: int) -> str:
    kind = type(value)
    name, package = kind.__name__, package_of(kind)
    if issubclass(kind, Enum):
        return f"{name}.{fields_of(value).get('_name_')}"
    if issubclass(kind, str | bytes):
        return _string(value, label)
    if kind in (int, float, bool, complex, range, slice, type(None)):
        return repr(mask(value, label)) if kind is not slice else "<slice>"
    if package in _INERT_PACKAGES or (package == "pandas" and name in _INERT_NAMES):
        return _string(repr(value), label)[1:-1]
    if package == "numpy" and value.shape == () and value.dtype.kind in "biufc":
        return _text(value.item(), label, depth)
    if depth == 0 or is_code(value):
        return f"<{name}>"
    if issubclass(kind, BaseException):
        return name + _text(vars(BaseException)["args"].__get__(value), label, depth)
    if issubclass(kind, dict):
        return "{" + _pairs(dict.items(value), dict.__len__(value), label, depth, ": ") + "}"
    if issubclass(kind, tuple) and type(names := vars(kind).get("_fields")) is tuple:
        return f"{name}({_pairs(zip(names, tuple.__iter__(value), strict=False), len(names), label, depth, '=')})"
    if base := next((each for each in _BRACKETS if issubclass(kind, each)), None):
        items = list(itertools.islice(base.__iter__(value), _ITEMS))
        texts = [_text(each, own, depth - 1) for each, own in zip(items, item_labels(items, label), strict=True)]
        return _BRACKETS[base][0] + _joined(texts, base.__len__(value)) + _BRACKETS[base][1]
    if (package, name) in (("pandas", "Series"), ("sqlite3", "Row")) and len(value) <= 2 * _ITEMS:  # a table's row
        return f"{name}({_pairs(zip(value.keys(), value, strict=True), len(value), label, depth, ': ')})"
    if package in _SHAPED_PACKAGES and hasattr(kind, "shape"):
        return f"<{name} of shape {tuple(value.shape)}>"
    if _is_record(kind):
        fields = [(key, each) for key, each in fields_of(value).items() if type(key) is str and key[:1] != "_"]
        if fields:
            return f"{name}({_pairs(fields, len(fields), label, depth, '=')})"
    return f"<{name}>"


def _is_record(kind: type) -> bool:
    """The fields of a library's object are its machinery."""
    return kind is SimpleNamespace or kind.__module__ == "__main__" or frames.is_users_module(kind.__module__)


def _string(value: Any, label: str) -> str:
    base: Any = str if issubclass(type(value), str) else bytes
    length = base.__len__(value)
    start = base.__getitem__(value, slice(_MASKED_CHARS))
    shown = mask(known_secrets.mask(start) if base is str else start, label)
    return repr(shown) if len(shown) <= _STRING_CHARS else f"{shown[:_STRING_CHARS]!r}… ({length:,} long)"


def _pairs(pairs: Iterable[tuple[Any, Any]], count: int, label: str, depth: int, sign: str) -> str:
    first = list(itertools.islice(pairs, _ITEMS))
    # Masked together, since one field can be the label of another.
    strings = mask({key: each[:_MASKED_CHARS] for key, each in first if type(key) is type(each) is str}, label)
    texts = []
    for key, each in first:
        is_named = type(key) is str
        own_label = key if is_named and (is_secret_name(key) or not is_secret_name(label)) else label
        is_masked = is_named and key in strings and strings[key] != each[:_MASKED_CHARS]
        shown = _text(strings[key] if is_masked else each, own_label, depth - 1)
        texts.append(f"{key if sign == '=' else _text(key, '', 1)}{sign}{shown}")
    return _joined(texts, count)


def _joined(texts: list[str], count: int) -> str:
    return ", ".join(texts) + (f", … {count - len(texts):,} more" if count > len(texts) else "")
