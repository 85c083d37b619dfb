"""Edits JSON schemas, so that they are short, suit every host and give nothing away."""

from __future__ import annotations

import functools
import json
from collections.abc import Callable

from repld_gist.tools.shapes import Json, Schema

REFERENCE = "#/$defs/"
_INLINED_CHARS = 10_000
_HOLD_ONE = ("items", "additionalProperties", "propertyNames", "not", "contentSchema")
_HOLD_LISTS = ("anyOf", "oneOf", "allOf", "prefixItems")
_HOLD_NAMED = ("properties", "patternProperties", "$defs")


def portable(schema: Schema) -> tuple[Schema, dict[str, Schema]]:
    """pydantic's schema with its models written in place, and apart from it those that are recursive or large."""
    definitions: dict[str, Schema] = schema["$defs"]
    started: set[str] = set()
    kept: set[str] = set()

    @functools.cache
    def defined(name: str) -> Schema:
        started.add(name)
        found: Schema = _edited(definitions[name], tidy)
        started.remove(name)
        if len(json.dumps(found, default=str)) > _INLINED_CHARS:
            kept.add(name)
        return found

    def tidy(part: Schema) -> Schema:
        if len(part.get("allOf", ())) == 1:
            part = part.pop("allOf")[0] | part
        if (name := str(part.get("$ref")).removeprefix(REFERENCE)) in definitions:
            if name in started:
                kept.add(name)
            else:
                found = defined(name)
                if name not in kept:
                    part = found | {key: value for key, value in part.items() if key != "$ref"}
        if isinstance(part.get("items"), list):  # version 1's tuple
            part["prefixItems"] = part.pop("items")
        if part.get("type") == "array":
            part.setdefault("items", {})
        # A discriminator refers to definitions that are gone now.
        return {key: value for key, value in part.items() if key not in ("title", "discriminator")}

    top = _edited({key: value for key, value in schema.items() if key != "$defs"}, tidy)
    return top, {name: defined(name) for name in sorted(kept)}


def without_computed_text(schema: Schema, source: str) -> Schema:
    def is_written(value: Json) -> bool:
        if isinstance(value, dict | list):
            return all(map(is_written, value.values() if isinstance(value, dict) else value))
        return not isinstance(value, str) or f'"{value}"' in source or f"'{value}'" in source

    def scrub(part: Schema) -> Schema:
        default = part.get("default")
        choices = [value for each in (part, *part.get("anyOf", ())) for value in each.get("enum", ())]
        if default is None or not (default in choices or is_written(default)):
            part.pop("default", None)
        return part

    return dict(_edited(schema, scrub))


def _edited(schema: Json, edit: Callable[[Schema], Schema]) -> Json:
    """A copy, with `edit` applied to each schema in it from the inside out. A property may be named like a keyword."""
    if isinstance(schema, list):
        return [_edited(each, edit) for each in schema]
    if not isinstance(schema, dict):
        return schema
    copy = dict(schema)
    for key, value in schema.items():
        if key in _HOLD_NAMED:
            copy[key] = {name: _edited(each, edit) for name, each in value.items()}
        elif key in _HOLD_ONE or key in _HOLD_LISTS:
            copy[key] = _edited(value, edit)
    return edit(copy)
