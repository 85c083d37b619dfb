"""Turns a hand-written JSON schema into annotations that say all that it said."""

from __future__ import annotations

import json
from dataclasses import dataclass
from typing import Any

from repld_gist.lint.finding import printable
from repld_gist.lint.migration import Unsafe
from repld_gist.tools.removed_api import Entry

_TYPES: dict[str, tuple[str, tuple[type, ...]]] = {
    "string": ("str", (str,)),
    "integer": ("int", (int,)),
    "number": ("float", (int, float)),
    "boolean": ("bool", (bool,)),
    "array": ("list", (list,)),
    "object": ("dict", (dict,)),
    "null": ("None", (type(None),)),
}
_SCALARS = (str, int, float, bool)


@dataclass(frozen=True)
class Property:
    name: str
    schema: dict[str, Any]
    required: bool

    def annotation(self, *, or_none: bool) -> str:
        members = _members(self.schema, beside={"description", "default"})
        if or_none and not self.admits(None):
            members.append("None")
        written, description = " | ".join(members), self.schema.get("description")
        return f"Annotated[{written}, {literal(description)}]" if description else written

    def admits(self, value: object) -> bool:
        if "enum" in self.schema:
            return any(type(each) is type(value) and each == value for each in self.schema["enum"])
        kinds = _kinds(self.schema)
        return not kinds or any(type(value) in _TYPES[kind][1] for kind in kinds)


def read_properties(entry: Entry) -> list[Property]:
    _only(entry, {"name", "description", "inputSchema"})
    schema = entry.get("inputSchema", {})
    _only(schema, {"type", "properties", "required", "additionalProperties"})
    properties, required = schema.get("properties", {}), schema.get("required", [])
    if not (
        schema.get("type", "object") == "object"
        and not schema.get("additionalProperties")
        and isinstance(entry.get("description", ""), str)
        and isinstance(properties, dict)
        and isinstance(required, list)
        and all(isinstance(name, str) and name in properties for name in [*properties, *required])
    ):
        raise Unsafe("its entry is not a plain list of named properties")
    for each in properties.values():
        _members(each, beside={"description", "default"})
    return [Property(name, each, name in required) for name, each in properties.items()]


def literal(value: object) -> str:
    return printable(json.dumps(value, ensure_ascii=False)) if isinstance(value, str) else repr(value)


def is_scalar(value: object) -> bool:
    """Whether it can be a parameter's default: nothing can mutate it, and `literal` can write it."""
    return value is None or (type(value) in _SCALARS and repr(value) not in ("inf", "-inf"))


def _members(schema: Any, beside: set[str]) -> list[str]:
    _only(schema, {"type", "enum", "items", *beside})
    if not isinstance(schema.get("description", ""), str):
        raise Unsafe("a description is not text")
    kinds = _kinds(schema)
    if "items" in schema and ("array" not in kinds or "enum" in schema):
        raise Unsafe("its schema has `items` on something other than an array")
    if "enum" in schema:
        values = schema["enum"]
        if not (isinstance(values, list) and values and all(type(each) in (str, int, bool) for each in values)):
            raise Unsafe("its schema has an `enum` that `Literal` cannot express")
        return [f"Literal[{', '.join(map(literal, values))}]"]
    names = {kind: _TYPES[kind][0] for kind in kinds}
    if "items" in schema:
        names["array"] = f"list[{' | '.join(_members(schema['items'], beside=set()))}]"
    return list(names.values()) or ["Any"]


def _kinds(schema: dict[str, Any]) -> list[str]:
    written = schema.get("type", [])
    kinds = written if isinstance(written, list) else [written]
    if not all(isinstance(kind, str) and kind in _TYPES for kind in kinds):
        raise Unsafe(f"its schema has the unknown type {written!r}")
    return kinds


def _only(mapping: object, known: set[str]) -> None:
    if not isinstance(mapping, dict):
        raise Unsafe("its schema is malformed")
    for key in mapping:
        if key not in known:
            raise Unsafe(f"its schema's {key!r} would be lost")
