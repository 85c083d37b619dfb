"""Checks a call's arguments with pydantic, and turns them into the recipes that `CallTool` describes."""

from __future__ import annotations

import os
from collections.abc import Callable
from typing import Any

from pydantic_core import CoreSchema, SchemaValidator
from pydantic_core import core_schema as core

from repld_gist.tools import Tool, shapes

MARKER = os.urandom(8).hex()

_PLAIN: dict[str, Callable[..., CoreSchema]] = {
    "any": core.any_schema,
    "none": core.none_schema,
    "bool": core.bool_schema,
    "int": core.int_schema,
    "float": lambda **bounds: core.float_schema(allow_inf_nan=False, **bounds),
    "str": lambda **bounds: core.str_schema(regex_engine="python-re", **bounds),
}
_FROM_TEXT: dict[str, Callable[[], CoreSchema]] = {
    "path": core.str_schema,
    "uuid": core.uuid_schema,
    "date": core.date_schema,
    "time": core.time_schema,
    "datetime": core.datetime_schema,
}


def validator_for(tool: Tool) -> SchemaValidator:
    definitions: list[Any] = [{**_schema(shape), "ref": name} for name, shape in tool.definitions.items()]
    return SchemaValidator(core.definitions_schema(_schema(tool.parameters), definitions))


def _schema(shape: shapes.Shape) -> Any:
    match shape:
        case shapes.Scalar(kind) if kind in _PLAIN:
            return _PLAIN[kind](**shape.bounds)
        case shapes.Scalar("decimal"):
            return _recipe(core.decimal_schema(), "decimal", part=str)
        case shapes.Scalar(kind):
            # Text only: pydantic would take the number 2024 for a moment in 1970.
            return _recipe(core.chain_schema([core.str_schema(), _FROM_TEXT[kind]()]), kind, part=str)
        case shapes.Choice(values, None):
            return core.literal_schema(list(values))
        case shapes.Choice(values, str(enum), members):
            names = dict(zip(values, members, strict=True))
            return _recipe(core.literal_schema(list(values)), "member", enum, part=names.__getitem__)
        case shapes.Array(item, container):
            items = core.list_schema(_schema(item), **shape.bounds)
            return items if container == "list" else _recipe(items, container)
        case shapes.Tuple(parts):
            return _recipe(core.tuple_schema([_schema(part) for part in parts]), "tuple")
        case shapes.Map(key, value):
            pairs = core.dict_schema(_key_schema(key), _schema(value))
            return pairs if key == shapes.STRING else _recipe(pairs, "dict", part=lambda found: list(found.items()))
        case shapes.Union(options):
            choices = [(_schema(each), _label(each)) for each in options if each != shapes.NULL]
            either = choices[0][0] if len(choices) == 1 else core.union_schema([*choices])
            return core.nullable_schema(either) if len(choices) < len(options) else either
        case shapes.Record(fields, builder, extra):
            record = core.typed_dict_schema(
                {name: _field(field) for name, field in fields.items()},
                extra_behavior="forbid" if extra is None else "allow",
                extras_schema=None if extra is None else _schema(extra),
            )
            return record if builder is None else _recipe(record, "instance", builder)
        case shapes.Reference(name):
            # Wrapped, since a definition that is only another name could not carry its own.
            return core.chain_schema([core.definition_reference_schema(name)])
    raise TypeError(shape)


def _key_schema(key: shapes.Shape) -> Any:
    """A key in JSON is always text."""
    if isinstance(key, shapes.Choice):
        spelled = {str(value): value for value in key.values}
        return core.no_info_before_validator_function(lambda text: spelled.get(text, text), _schema(key))
    return _schema(key)


def _field(field: shapes.Field) -> core.TypedDictField:
    schema = _schema(field.shape)
    if field.default is None:  # as in `limit: int = None`
        schema = core.nullable_schema(schema)
    if field.supplied:
        schema = core.with_default_schema(schema, default=field.default, validate_default=True)
    return core.typed_dict_field(schema, required=field.required)


def _recipe(schema: Any, *head: str, part: Callable[[Any], object] = lambda value: value) -> Any:
    return core.no_info_after_validator_function(lambda value: (MARKER, *head, part(value)), schema)


def _label(shape: shapes.Shape) -> str:
    """How an error names one branch of a union."""
    names = (getattr(shape, attribute, None) for attribute in ("kind", "builder", "enum", "container", "name"))
    return next(filter(None, names), type(shape).__name__.lower())
