"""Holds JSON data to a shape, and builds the values that a handler gets."""

from __future__ import annotations

import json
import math
import operator
import re
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from typing import Any

from repld_gist.tools import shapes
from repld_gist.tools.shapes import Json, Schema, Shape

Fault = tuple[tuple[object, ...], str]
"""The keys and indexes that lead to a value, and what is wrong with it."""

_JSON_TYPES = shapes.JSON_TYPES | {list: "array", dict: "object"}
_UNCHANGED = {"str": str, "int": int, "bool": bool}
_TRUTHS = dict.fromkeys(("true", "yes", "on", "1"), True) | dict.fromkeys(("false", "no", "off", "0"), False)
_BOUNDS: dict[str, tuple[Callable[[Any, Any], object], str]] = {
    "ge": (operator.ge, "be at least {}"),
    "gt": (operator.gt, "be greater than {}"),
    "le": (operator.le, "be at most {}"),
    "lt": (operator.lt, "be less than {}"),
    "multiple_of": (lambda value, step: abs(math.remainder(value, step)) <= step * 1e-9, "be a multiple of {}"),
    "min_length": (lambda value, least: len(value) >= least, "have a length of at least {}"),
    "max_length": (lambda value, most: len(value) <= most, "have a length of at most {}"),
    "pattern": (lambda value, pattern: re.search(pattern, value), "match {!r}"),
}


class Refusal(Exception):
    def __init__(self, faults: list[Fault] | str) -> None:
        self.faults = [((), faults)] if isinstance(faults, str) else faults


class Checker:
    def __init__(self, definitions: Mapping[str, Shape]) -> None:
        self._definitions = definitions

    def check(self, shape: Shape, value: Json) -> Any:
        if _passes_as_it_is(shape, value):
            return value
        # Models often send a list or an object as its JSON text.
        if isinstance(value, str) and value.lstrip().startswith(("[", "{", "null")) and not self._takes(shape, value):
            with suppress(ValueError):
                value = json.loads(value)
        value = self._structure(shape, value)
        for name, limit in shape.bounds.items():
            holds, demand = _BOUNDS[name]
            if not holds(value, limit):
                raise Refusal(f"should {demand.format(limit)}")
        try:
            return shape.build(value) if shape.build else value
        except (ValueError, TypeError, ArithmeticError) as error:
            raise Refusal(f"is not a valid {shape.kind}" if isinstance(shape, shapes.Scalar) else str(error)) from None

    def _structure(self, shape: Shape, value: Json) -> Any:
        match shape:
            case shapes.Scalar(kind):
                return _scalar(kind, value)
            case shapes.Reference(name):
                return self.check(self._definitions[name], value)
            case shapes.Union(options):
                return self._either(options, value)
            case shapes.Array() | shapes.Tuple() if not isinstance(value, list):
                raise Refusal("should be an array")
            case shapes.Map() | shapes.Record() if not isinstance(value, dict):
                raise Refusal("should be an object")
            case shapes.Array(item):
                return self._each((index, item, each) for index, each in enumerate(value))
            case shapes.Tuple(items):
                if len(value) != len(items):
                    raise Refusal(f"should have {len(items)} items")
                return self._each(zip(range(len(items)), items, value, strict=True))
            case shapes.Map(key, item):
                keys = self._each((name, key, name) for name in value)
                return dict(zip(keys, self._each((name, item, each) for name, each in value.items()), strict=True))
            case shapes.Record():
                return self._record(shape, value)
        return value  # its `build` checks it

    def _each(self, parts: Iterable[tuple[object, Shape, Json]], earlier: Iterable[Fault] = ()) -> list[Any]:
        """Check each part, and report the faults of all at once."""
        values, faults = [], list(earlier)
        for place, shape, value in parts:
            try:
                values.append(self.check(shape, value))
            except Refusal as refusal:
                faults += [((place, *path), text) for path, text in refusal.faults]
        if faults:
            raise Refusal(faults)
        return values

    def _record(self, record: shapes.Record, given: dict[str, Json]) -> dict[str, Any]:
        faults: list[Fault] = []
        parts, found = [], {}
        for name, field in record.fields.items():
            if name not in given:
                if field.required:
                    faults.append(((name,), "is required"))
                elif field.supply:
                    found[name] = self._supplied(field.shape, field.supply())
            elif given[name] is None and field.default is None:  # as in `limit: int = None`
                found[name] = None
            else:
                parts.append((name, field.shape, given[name]))
        for name in (name for name in given if name not in record.fields):
            if record.extra is None:
                faults.append(((name,), f"is not one of the names here ({', '.join(record.fields)[:200] or 'none'})"))
            else:
                parts.append((name, record.extra, given[name]))
        return found | dict(zip((name for name, _, _ in parts), self._each(parts, faults), strict=True))

    def _supplied(self, shape: Shape, default: Any) -> Any:
        """`Field("a/b")` gives a `Path` parameter a path. A default that is no valid argument stays as it is."""
        if isinstance(default, str):
            with suppress(Refusal):
                return self.check(shape, default)
        return default

    def _either(self, options: tuple[Shape, ...], value: Json) -> Any:
        """The options that take the value as it is come first, so that `int | str` leaves "1" a string."""
        if _passes_as_it_is(options[0], value):
            return value
        refusals: list[Fault] = []
        for option in sorted(options, key=lambda each: not self._takes(each, value)):
            try:
                return self.check(option, value)
            except Refusal as refusal:
                refusals += refusal.faults if option != shapes.NULL else []
        raise Refusal(list(dict.fromkeys(refusals)))

    def _takes(self, shape: Shape, value: Json) -> bool:
        """Whether the value has a JSON type that the shape lists."""
        match shape:
            case shapes.Reference(name):
                return self._takes(self._definitions[name], value)
            case shapes.Union(options):
                return any(self._takes(option, value) for option in options)
            case shapes.Scalar() | shapes.Choice() | shapes.Delegated():
                return _lists(shapes.json_schema(shape), value)
        return isinstance(value, list if isinstance(shape, shapes.Array | shapes.Tuple) else dict)


def _passes_as_it_is(shape: Shape, value: Json) -> bool:
    """Most values of a large argument do, and this is far quicker than the full check."""
    if type(shape) is not shapes.Scalar or shape.bounds:
        return False
    return shape.kind == "any" or _UNCHANGED.get(shape.kind) is type(value)


def _lists(schema: Schema, value: Json) -> bool:
    if options := schema.get("anyOf") or schema.get("oneOf"):
        return any(_lists(option, value) for option in options)
    if "enum" in schema:
        return value in schema["enum"]
    listed = "object" if "$ref" in schema else schema.get("type")
    return listed is None or _JSON_TYPES[type(value)] in ([listed] if isinstance(listed, str) else listed)


def _scalar(kind: str, value: Json) -> Any:
    is_number = type(value) in (int, float)
    with suppress(ValueError, OverflowError, KeyError):
        match kind:
            case "int" if type(value) is int:
                return value
            case "int" if isinstance(value, str):
                return int(re.sub(r"\.0+$", "", value))
            case "int" if is_number and value.is_integer():
                return int(value)
            case "float" | "decimal" if (is_number or isinstance(value, str)) and math.isfinite(float(value)):
                return float(value) if kind == "float" else str(value)
            case "bool":
                return _TRUTHS[str(value).lower()]
            case "none" if value is None:
                return None
            case "str" | "path" | "uuid" | "date" | "time" | "datetime" if isinstance(value, str):
                return value
            case "any":
                return value
    raise Refusal(f"should be of type {'number' if kind == 'decimal' else shapes.SCALARS[kind]['type']}")
