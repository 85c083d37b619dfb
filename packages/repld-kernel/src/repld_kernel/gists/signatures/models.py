"""Hands a type to the pydantic that the gist itself loaded: version 2, version 1, or version 2's `pydantic.v1`."""

from __future__ import annotations

import functools
import importlib
import json
import sys
from collections.abc import Callable
from types import ModuleType
from typing import Any, get_args, get_origin

from repld_gist.tools.shapes import Delegated, Json, Schema, Shape
from repld_kernel.errors import RepldError
from repld_kernel.gists.signatures import schemas
from repld_kernel.gists.signatures.checking import Refusal
from repld_kernel.gists.signatures.names import Namespace
from repld_kernel.introspection import package_of

_PACKAGES = ("pydantic", "pydantic_core", "annotated_types")
_HOOKS = ("__get_pydantic_core_schema__", "__pydantic_validator__")
_VERSION_1_HOOKS = ("__get_validators__", "__pydantic_model__")
_VERSION_1_NAMES = {"regex": "pattern", "min_items": "min_length", "max_items": "max_length"}
# The options of version 2's `Field` that matter to a value or its schema and are not in its `metadata`.
_FIELD_OPTIONS = ("discriminator", "examples", "json_schema_extra")


class Unsupported(RepldError):
    """pydantic can make nothing of a type."""


def is_field(value: object) -> bool:
    return any(kind.__name__ == "FieldInfo" and package_of(kind) == "pydantic" for kind in type(value).__mro__)


def is_check(note: object) -> bool:
    return package_of(type(note)) in _PACKAGES or hasattr(note, _HOOKS[0])


def has_default(field: Any) -> bool:
    return field.default is not ... and not type(field.default).__name__.endswith("UndefinedType")


def holds_model(hint: Any) -> bool:
    return hasattr(hint, "__pydantic_fields__") or hasattr(hint, "__fields__") or any(map(holds_model, get_args(hint)))


def library_for(*hints: Any) -> ModuleType | None:
    """The pydantic that these types or notes belong to, if any."""
    newest = sys.modules.get("pydantic")
    is_version_2 = getattr(newest, "VERSION", "").partition(".")[0] not in ("", "0", "1")
    for hint in hints:
        kind = hint if isinstance(hint, type) else type(hint)
        if any(each.__module__.startswith("pydantic.v1") for each in kind.__mro__):
            return importlib.import_module("pydantic.v1")
        if is_version_2 and (package_of(kind) in _PACKAGES or any(hasattr(kind, hook) for hook in _HOOKS)):
            return newest
        if not is_version_2 and (
            package_of(kind) == "pydantic" or any(hasattr(kind, hook) for hook in _VERSION_1_HOOKS)
        ):
            return newest
        if get_origin(hint) and (library := library_for(*get_args(hint))):
            return library
    return None


def checks_of(field: Any) -> list[Any]:
    """A `Field(...)` without its default and its alias, which mean nothing inside a type."""
    library = library_for(field)
    assert library is not None
    if hasattr(field, "metadata"):
        options = {name: value for name in _FIELD_OPTIONS if (value := getattr(field, name)) is not None}
        return [*field.metadata, *([library.Field(**options)] if options else [])]
    options = {name: getattr(field, name) for name in field.get_constraints()}
    if "pattern" in field.extra:
        options["regex"] = field.extra["pattern"]
    if getattr(field, "discriminator", None):
        options["discriminator"] = field.discriminator
    return [library.Field(**options)] if options else []


def settings_of(check: Any) -> dict[str, Any]:
    """What a check demands, under version 2's names: {"ge": 1} for `Ge(1)`."""
    if is_field(check):
        constraints = check.get_constraints() if hasattr(check, "get_constraints") else ()
        return {_VERSION_1_NAMES.get(name, name): getattr(check, name) for name in constraints}
    names = getattr(check, "__dataclass_fields__", None) or getattr(check, "__dict__", {})
    return {name: value for name in names if (value := getattr(check, name)) is not None}


def delegate(library: Any, hint: Any, namespace: Namespace, definitions: dict[str, Shape]) -> Shape:
    """A shape that `library` checks. The types in it that contain themselves are added to `definitions`."""
    try:
        validate, schema = (_version_2 if hasattr(library, "TypeAdapter") else _version_1)(library, hint, namespace)
    except Exception as error:
        raise Unsupported(f"pydantic says: {str(error).strip().splitlines()[0]}") from None
    schema, remaining = schemas.portable(schema)
    definitions |= {name: Delegated(each) for name, each in remaining.items()}
    return Delegated(schema, build=functools.partial(_check, library, validate))


def _version_2(library: Any, hint: Any, namespace: Namespace) -> tuple[Callable[[Json], Any], Schema]:
    # In a list, since a model by itself takes no configuration. The default engine has no lookahead in patterns.
    config = {"regex_engine": "python-re", "allow_inf_nan": False}
    # An adapter looks up quoted names among its caller's globals.
    adapter = eval("_make()", namespace, {"_make": functools.partial(library.TypeAdapter, list[hint], config=config)})

    class Lenient(importlib.import_module("pydantic.json_schema").GenerateJsonSchema):  # type: ignore[misc]
        def handle_invalid_for_json_schema(self, schema: Any, error_info: str) -> Schema:
            return {}

        def emit_warning(self, kind: str, detail: str) -> None:
            """A default that is not JSON is just left out."""

    schema = adapter.json_schema(schema_generator=Lenient)
    # As JSON, where even a strict model takes text for a date.
    return (
        lambda value: adapter.validate_json(json.dumps([value]))[0],
        schema["items"] | {"$defs": schema.get("$defs", {})},
    )


def _version_1(library: Any, hint: Any, namespace: Namespace) -> tuple[Callable[[Json], Any], Schema]:
    model = library.create_model("Argument", __module__=namespace.get("__name__", __name__), value=(hint, ...))
    try:
        schema = json.loads(model.schema_json(ref_template=schemas.REFERENCE + "{model}"))
    except (ValueError, TypeError):  # it has no schema, and can still be checked
        schema = {"properties": {"value": {}}}
    return lambda value: model(value=value).value, schema["properties"]["value"] | {
        "$defs": schema.get("definitions", {})
    }


def _check(library: Any, validate: Callable[[Json], Any], value: Json) -> Any:
    try:
        return validate(value)
    except library.ValidationError as error:
        raise Refusal([(tuple(each["loc"][1:]), each["msg"]) for each in error.errors()]) from None
