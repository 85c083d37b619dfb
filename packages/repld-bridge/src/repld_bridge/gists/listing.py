"""A tool as hosts see it: its schema, with the descriptions that its docstring gives."""

from __future__ import annotations

import json
import re

import docstring_parser
import mcp_types as types

from repld_gist.tools import MAX_SCHEMA_CHARS, PARAMETER_NAME, Tool
from repld_gist.tools.shapes import Json, Schema
from repld_kernel.records.preview import clean

MAX_DESCRIPTION_CHARS = 2048


def listing_of(gist: str, tool: Tool, real: Schema | None = None) -> types.Tool:
    """The `real` schema replaces the one from the source, unless hosts would reject it."""
    schema = _without_secrets(real if real and _suits_hosts(real) else tool.schema)
    summary, described = _read_docstring(tool.docstring)
    properties = {
        name: each | {"description": described[name]} if name in described and "description" not in each else each
        for name, each in schema["properties"].items()
    }
    return types.Tool(
        name=tool.name,
        description=summary[:MAX_DESCRIPTION_CHARS] or f"A tool of the gist {gist}.",
        input_schema=schema | {"properties": properties},
    )


def is_secret(value: object, name: str) -> bool:
    if not value or not isinstance(value, str | bytes | list | dict):
        return False
    from repld_kernel.masking import holds_secret  # late: its patterns are slow to compile

    return holds_secret(value, name)


def _without_secrets(schema: Json, name: str = "") -> Json:
    """A host sends the listing to its model in every session, so a default that is a credential is left out."""
    if isinstance(schema, list):
        return [_without_secrets(each, name) for each in schema]
    if not isinstance(schema, dict):
        return schema
    hidden = "default" if name != "properties" and is_secret(schema.get("default"), name) else None
    return {key: _without_secrets(each, key) for key, each in schema.items() if key != hidden}


def _suits_hosts(real: Schema) -> bool:
    try:
        size = len(json.dumps(real, ensure_ascii=False, allow_nan=False).encode())
    except ValueError:  # a lone surrogate, or an infinite bound
        return False
    return size <= MAX_SCHEMA_CHARS and all(map(PARAMETER_NAME.fullmatch, real["properties"]))


def _read_docstring(text: str) -> tuple[str, dict[str, str]]:
    """The first paragraph, and what the Google, numpy or Sphinx sections say of each parameter."""
    text = clean(text)
    try:
        # The parser takes the margin from the lines after the first, which is wrong if that one is `Args:`.
        parsed = docstring_parser.parse(f"\n{text}")
    except (docstring_parser.ParseError, IndexError):  # the latter for a line such as `: :`
        return _first_paragraph(text), {}
    described = {
        name.strip(): _unwrapped(each.description)
        for each in parsed.params
        if each.description and each.args[0] != "attribute"
        for name in each.arg_name.split(",")
    }
    return _first_paragraph(parsed.description or ""), described


def _first_paragraph(text: str) -> str:
    return _unwrapped(re.split(r"\n\s*\n", text)[0])


def _unwrapped(text: str) -> str:
    """Joins the lines of a sentence, and leaves the items of a list on theirs."""
    return re.sub(r" *\n(?!\s*([-*•]|\d+\.) )\s*", " ", text.strip())
