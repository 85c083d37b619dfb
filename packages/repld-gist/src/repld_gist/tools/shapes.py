"""The values that a parameter takes, and their JSON schema.

Shapes are read from a gist's source, to list its tools, and by the kernel from the real annotations, to check a call.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

Json = Any
Schema = dict[str, Json]

SCALARS: dict[str, Schema] = {
    "any": {},
    "none": {"type": "null"},
    "str": {"type": "string"},
    "int": {"type": "integer"},
    "float": {"type": "number"},
    "bool": {"type": "boolean"},
    "path": {"type": "string"},
    "decimal": {"type": "string"},
    "uuid": {"type": "string", "format": "uuid"},
    "date": {"type": "string", "format": "date"},
    "time": {"type": "string", "format": "time"},
    "datetime": {"type": "string", "format": "date-time"},
}
NUMBER_BOUNDS = {
    "ge": "minimum",
    "gt": "exclusiveMinimum",
    "le": "maximum",
    "lt": "exclusiveMaximum",
    "multiple_of": "multipleOf",
}
TEXT_BOUNDS = {"min_length": "minLength", "max_length": "maxLength", "pattern": "pattern"}
ARRAY_BOUNDS = {"min_length": "minItems", "max_length": "maxItems"}
JSON_TYPES: dict[type, str] = {str: "string", int: "integer", float: "number", bool: "boolean", type(None): "null"}


@dataclass(frozen=True, kw_only=True)
class Shape:
    description: str = ""
    bounds: dict[str, Json] = field(default_factory=dict)
    """Limits on the value, under pydantic's names for them."""
    build: Callable[[Any], Any] | None = None
    """Makes the handler's value from the checked data. Only the kernel's shapes have one."""


@dataclass(frozen=True)
class Scalar(Shape):
    kind: str
    """A key of `SCALARS`."""


@dataclass(frozen=True)
class Choice(Shape):
    """A `Literal` or an enum."""

    values: tuple[Json, ...]


@dataclass(frozen=True)
class Array(Shape):
    item: Shape


@dataclass(frozen=True)
class Tuple(Shape):
    items: tuple[Shape, ...]


@dataclass(frozen=True)
class Map(Shape):
    key: Shape
    value: Shape


@dataclass(frozen=True)
class Union(Shape):
    options: tuple[Shape, ...]


@dataclass(frozen=True)
class Field:
    shape: Shape
    required: bool
    default: Json = ...
    """Its default, if that is written as JSON data."""
    supply: Callable[[], Any] | None = None
    """Gives a default that Python would not fill in, such as the 5 of `Field(5)`."""


@dataclass(frozen=True)
class Record(Shape):
    """Named fields: a tool's parameters, a TypedDict, or the keywords that build a class."""

    fields: dict[str, Field]
    extra: Shape | None = None
    """What other keys may hold, if there may be any."""


@dataclass(frozen=True)
class Reference(Shape):
    """A type that contains itself, by its name among a tool's definitions."""

    name: str


@dataclass(frozen=True)
class Delegated(Shape):
    """A type that a library describes, and that its `build` checks."""

    schema: Schema


ANY = Scalar("any")
STRING = Scalar("str")
NULL = Scalar("none")


def union_of(shapes: list[Shape]) -> Shape:
    # Keyed by text, since to `==` the choices 1 and True are one.
    options = {
        repr(each): each for shape in shapes for each in (shape.options if isinstance(shape, Union) else [shape])
    }
    if len(options) == 1:
        return shapes[0]
    # `Annotated[int, "..."] | None` describes the parameter, not one branch of it.
    descriptions = [shape.description for shape in shapes if shape != NULL]
    if len(descriptions) == 1:
        return Union(tuple(replace(each, description="") for each in options.values()), description=descriptions[0])
    return Union(tuple(options.values()))


def bounds_for(shape: Shape) -> dict[str, str]:
    """The limits that can apply to a shape, each with its keyword in a schema."""
    match shape:
        case Scalar("int" | "float"):
            return NUMBER_BOUNDS
        case Scalar("str"):
            return TEXT_BOUNDS
        case Array():
            return ARRAY_BOUNDS
    return {}


def tool_schema(parameters: Record, definitions: Mapping[str, Shape]) -> Schema:
    """`definitions` gives what each `Reference` stands for."""
    schemas = {name: json_schema(shape) for name, shape in definitions.items()}
    return json_schema(parameters) | ({"$defs": schemas} if schemas else {})


def json_schema(shape: Shape) -> Schema:
    keywords = bounds_for(shape)
    schema = _structure(shape) | {keywords[name]: value for name, value in shape.bounds.items()}
    return schema | {"description": shape.description} if shape.description else schema


def _structure(shape: Shape) -> Schema:
    match shape:
        case Scalar(kind):
            return SCALARS[kind]
        case Choice(values):
            types = {JSON_TYPES[type(value)] for value in values}
            return ({"type": types.pop()} if len(types) == 1 else {}) | {"enum": list(values)}
        case Array(item):
            return {"type": "array", "items": json_schema(item)}
        case Tuple(items):
            # Some hosts know no `prefixItems`, and all need `items`.
            each = [json_schema(item) for item in items]
            array = {"type": "array", "items": each[0] if each else {}, "minItems": len(each), "maxItems": len(each)}
            return array if all(one == each[0] for one in each) else array | {"items": {}, "prefixItems": each}
        case Map(key, value):
            keys = json_schema(key)
            named = {"propertyNames": keys} if keys.get("type") == "string" and len(keys) > 1 else {}
            return {"type": "object", **named} | ({} if value == ANY else {"additionalProperties": json_schema(value)})
        case Union(options):
            return {"anyOf": [json_schema(option) for option in options]}
        case Record(fields, extra):
            schema: Schema = {"type": "object", "properties": {name: _property(each) for name, each in fields.items()}}
            if required := [name for name, each in fields.items() if each.required]:
                schema["required"] = required
            return schema if extra is None else schema | {"additionalProperties": json_schema(extra) or True}
        case Reference(name):
            return {"$ref": f"#/$defs/{name}"}
        case Delegated(schema):
            return schema
    raise TypeError(shape)


def _property(field: Field) -> Schema:
    return json_schema(field.shape) | ({} if field.default in (..., None) else {"default": field.default})
