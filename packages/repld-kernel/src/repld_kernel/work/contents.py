"""Tells whether something inside a value has changed, without keeping the value or running any of the user's code."""

from __future__ import annotations

import marshal
from collections import deque
from contextlib import suppress
from itertools import chain, islice
from types import FunctionType, SimpleNamespace
from typing import Any

from repld_kernel.execution.frames import is_users_module
from repld_kernel.internals.hashing import blake2s
from repld_kernel.introspection import fields_of, package_of

_MOST_OBJECTS = 3000
_LONG_TEXT = 10_000
_VALUE_PACKAGES = frozenset({"datetime", "decimal", "fractions", "pathlib", "re", "uuid"})
_NUMBERS = frozenset({int, float, bool, complex, type(None)})
_CONTAINERS = frozenset({dict, list, tuple, set, frozenset, SimpleNamespace})


def digest_of(value: object) -> str:
    """It covers the top of a large value. Equal values have the same one in any process.

    A library's object, such as a logger, changes by itself. Only its identity counts, which no other process shares.
    """
    facts: list[object] = []
    seen: set[int] = set()
    pending: list[Any] = [value]
    with suppress(RuntimeError, TypeError):  # another thread is changing it, or its class cannot be hashed
        for each in pending:
            kind = type(each)
            if kind in _NUMBERS:
                facts.append(each)
            elif kind is str or kind is bytes:
                facts.append(each if len(each) < _LONG_TEXT else (len(each), each[:_LONG_TEXT]))
            elif kind is FunctionType or (issubclass(kind, type) and each is not value):
                facts.append(each.__qualname__)
            elif package_of(kind) in _VALUE_PACKAGES:
                facts.append(repr(each))
            elif kind is tuple or id(each) not in seen:  # equal tuples may or may not be one object
                seen.add(id(each))
                count, members = _inside(each)
                facts.append((kind.__name__, count))
                pending += islice(members, max(_MOST_OBJECTS - len(pending), 0))
    return blake2s(marshal.dumps(facts, 2), digest_size=8).hexdigest()  # later versions also record what is shared


def is_plain_data(value: object) -> bool:
    """Whether any assignment inside it, of another value, changes its digest. Two lambdas have the same one."""
    pending: list[Any] = [value]
    with suppress(RuntimeError):  # another thread is changing it
        for each in pending:
            kind = type(each)
            if kind in _CONTAINERS or (is_users_module(kind.__module__) and kind.__base__ is object):
                pending += islice(_inside(each)[1], _MOST_OBJECTS)
                if len(pending) >= _MOST_OBJECTS:
                    return False
            elif not (
                kind in _NUMBERS or package_of(kind) in _VALUE_PACKAGES or (kind is str and len(each) < _LONG_TEXT)
            ):
                return False
        return True
    return False


def _inside(value: Any) -> tuple[int, Any]:
    """How many members it has, or else its id; and those members."""
    kind = type(value)
    if issubclass(kind, dict):
        return dict.__len__(value), chain.from_iterable(dict.items(value))
    base: Any
    for base in (list, tuple, deque):
        if issubclass(kind, base):
            return base.__len__(value), base.__iter__(value)
    if kind is set or kind is frozenset:  # their order differs between processes
        return len(value), sorted(map(digest_of, value)) if len(value) < _MOST_OBJECTS else ()
    if issubclass(kind, type):
        attributes = vars(value).items() if is_users_module(value.__module__) else ()
        data = [(name, each) for name, each in attributes if not hasattr(type(each), "__get__")]
        fields = {name: each for name, each in data if not name[:1] == name[-1:] == "_" and name != "_abc_impl"}
    elif kind is SimpleNamespace or is_users_module(kind.__module__):
        fields = fields_of(value)
    else:
        return id(value), ()
    return len(fields), chain.from_iterable(fields.items())
