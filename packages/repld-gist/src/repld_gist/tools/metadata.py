"""What `Annotated[...]`, a default and `Field(...)` add to a type."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from dataclasses import replace

from repld_gist.tools.scope import Scope
from repld_gist.tools.shapes import Field, Json, Shape, Union, bounds_for

_FIELD_CALLS = ("Field", "field")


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


def layers(hint: ast.expr | None) -> Iterator[ast.Subscript]:
    """`A[B[int], x]` and `B[int]`, for the first of those."""
    while isinstance(hint, ast.Subscript):
        yield hint
        hint = hint.slice.elts[0] if isinstance(hint.slice, ast.Tuple) and hint.slice.elts else hint.slice


def field_options(scope: Scope, hint: ast.expr | None, value: ast.expr | None) -> dict[str, ast.expr]:
    """The arguments of each `Field(...)` in `name: hint = value`, by keyword."""
    notes = [note for each in layers(hint) if isinstance(each.slice, ast.Tuple) for note in each.slice.elts[1:]]
    options: dict[str, ast.expr] = {}
    for call in (*notes, value):
        if isinstance(call, ast.Call) and scope.called(call) in _FIELD_CALLS:
            options |= ({"default": call.args[0]} if call.args else {}) | keywords(call)
    return options


def with_default(scope: Scope, shape: Shape, hint: ast.expr | None, value: ast.expr | None) -> Field:
    """The field that `name: hint = value` declares, where `hint` has this shape."""
    options = field_options(scope, hint, value)
    if value is None or scope.called(value) in _FIELD_CALLS:
        shape = annotate(scope, shape, value) if value else shape
        value = options.get("default")
    if value is None or (isinstance(value, ast.Constant) and value.value is ...):
        return Field(shape, required="default_factory" not in options)
    return Field(shape, required=False, default=scope.constant(value))


def _bounded(shape: Shape, options: dict[str, Json]) -> Shape:
    if isinstance(shape, Union):
        return replace(shape, options=tuple(_bounded(option, options) for option in shape.options))
    usable = {name: options[name] for name in bounds_for(shape) if _is_bound(name, options.get(name))}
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
