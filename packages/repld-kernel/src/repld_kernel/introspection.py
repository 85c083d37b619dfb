"""Looks at values without running their code, or importing their libraries."""

import functools
from types import MemberDescriptorType
from typing import Any

LruCache: Any = type(functools.cache(len))


def package_of(kind: type) -> str:
    return str(kind.__module__).partition(".")[0]


def fields_of(value: object) -> dict[str, Any]:
    """An object's own attributes, as they are stored."""
    fields: dict[str, Any] = {}
    for kind in type(value).__mro__:
        for name, slot in vars(kind).items():
            if type(slot) is MemberDescriptorType or (name == "__dict__" and type(slot) is not property):
                try:
                    stored = slot.__get__(value)
                except AttributeError:
                    continue
                fields |= dict(stored) if name == "__dict__" else {name: stored}
    return fields
