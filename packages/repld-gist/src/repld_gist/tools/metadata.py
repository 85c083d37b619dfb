"""What `Annotated[...]`, a default and `Field(...)` add to a type."""

from __future__ import annotations

import ast
import math
import re
from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction

from repld_gist.tools.scope import Scope
from repld_gist.tools.shapes import Field, Json, Scalar, Shape, Union, bounds_for

FIELD_CALLS = ("Field", "field")
# The same limit on an integer, in whole numbers, which is all that pydantic takes for one.
_WHOLE: dict[str, Callable[[float], int]] = {
    "ge": math.ceil,
    "lt": math.ceil,
    "gt": math.floor,
    "le": math.floor,
    "multiple_of": lambda step: Fraction(str(step)).numerator,
}


def keywords(node: ast.expr | None) -> dict[str, ast.expr]:
    """A call's keyword arguments."""
    return {each.arg: each.value for each in node.keywords if each.arg} if isinstance(node, ast.Call) else {}


def annotate(scope: Scope, shape: Shape, note: ast.expr) -> Shape:
    """Apply one item of `Annotated`: a description, or pydantic's `Field(...)`."""
    if scope.called(note) in ("Field", "StringConstraints"):
        options = {name: scope.constant(value) for name, value in keywords(note).items()}
        shape, text = _bounded(shape, options), options.get("description")
    else:
        text = scope.constant(note.args[0] if isinstance(note, ast.Call) and scope.called(note) == "Doc" else note)
    return replace(shape, description=text.strip()) if isinstance(text, str) else shape


def with_default(scope: Scope, shape: Shape, value: ast.expr | None) -> Field:
    """A field of this shape, declared with `= value` or without."""
    if isinstance(value, ast.Call) and scope.called(value) in FIELD_CALLS:
        options = keywords(value)
        shape = annotate(scope, shape, value)
        if "default_factory" in options:
            return Field(shape, required=False)
        value = value.args[0] if value.args else options.get("default")
    if value is None or (isinstance(value, ast.Constant) and value.value is ...):
        return Field(shape, required=True)
    return Field(shape, required=False, default=scope.constant(value))


def _bounded(shape: Shape, options: dict[str, Json]) -> Shape:
    if isinstance(shape, Union):
        return replace(shape, options=tuple(_bounded(option, options) for option in shape.options))
    usable = {name: options[name] for name in bounds_for(shape) if _is_bound(name, options.get(name))}
    if isinstance(shape, Scalar) and shape.kind == "int":
        usable = {name: _WHOLE[name](value) for name, value in usable.items()}
    return replace(shape, bounds=shape.bounds | usable)


def _is_bound(name: str, value: Json) -> bool:
    if name == "pattern":
        try:
            return isinstance(value, str) and bool(re.compile(value))
        except (re.error, OverflowError, RecursionError):
            return False
    if name.endswith("_length"):
        return type(value) is int and 0 <= value < 2**31
    return type(value) in (int, float) and abs(value) < 2**63 and (name != "multiple_of" or value > 0)
