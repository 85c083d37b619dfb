"""Adds to cloudpickle's copy of a class what it would lose."""

from __future__ import annotations

import importlib
from enum import Enum
from typing import Any, NamedTuple

from repld_kernel.internals import cloudpickle_classes
from repld_kernel.pickling import rebuild

Reduced = tuple[Any, ...]


def completed(kind: type, reduced: Reduced) -> Reduced:
    make, arguments, state, _, _, set_state = reduced
    members = {}
    if issubclass(kind, Enum):
        members = {member.name: _own_attributes(member) for member in kind}
    else:
        namespace = cloudpickle_classes.namespace_in(reduced)
        namespace["__qualname__"] = kind.__qualname__
        is_named_tuple = NamedTuple in vars(kind).get("__orig_bases__", ())  # it refuses slots, and makes its own
        if "__slots__" in vars(kind) and not is_named_tuple:
            namespace["__slots__"] = vars(kind)["__slots__"]
        if vars(kind).get("__annotate_func__"):
            cloudpickle_classes.attributes_in(reduced)["__annotations__"] = annotations_of(kind)
    return (
        rebuild.empty_class,
        (make, arguments, kind.__bases__),
        (set_state, state, members),
        None,
        None,
        rebuild.fill_class,
    )


def annotations_of(definition: Any) -> dict[str, Any]:
    """From Python 3.14 they are worked out on demand, by a function that holds the whole class."""
    try:
        return dict(definition.__annotations__)
    except Exception:
        library = importlib.import_module("annotationlib")
        return dict(library.get_annotations(definition, format=library.Format.STRING))


def _own_attributes(member: Enum) -> dict[str, Any]:
    return {name: value for name, value in vars(member).items() if not name[0] == name[-1] == "_"}
