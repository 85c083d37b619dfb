"""Recognises the two halves of the removed tool API: a list of schemas, and handlers that take one dict."""

from __future__ import annotations

import ast
from typing import Any

from repld_gist.source import Function, Source, assignments

PREFIX = "_tool_"
DECLARATION = "__repld_tools__"
_USUAL_NAMES = ("args", "arguments", "params")

Entry = dict[str, Any]


class RemovedApi:
    def __init__(self, source: Source) -> None:
        lists = {each: value for each in source.statements if (value := assignments(each).get(DECLARATION))}
        self.declared = bool(lists)
        self.entries = [entry for each in lists.values() for entry in _entries(each)]
        """One for each element of the list; None stands for one that is not a literal with a name."""
        functions = (each for each in source.statements if isinstance(each, Function))
        self.handlers = [each for each in functions if each.name.startswith(PREFIX) and self._takes_one_dict(each)]
        self.lines = {each.lineno for each in (*lists, *self.handlers)}
        """Where the list is assigned, and where those handlers start."""

    def entry_for(self, handler: str) -> Entry | None:
        return next((each for each in self.entries if each and PREFIX + each["name"] == handler), None)

    def _takes_one_dict(self, handler: Function) -> bool:
        """Whether the only parameter stands for all of the arguments, rather than being one of them."""
        spec = handler.args
        positional = spec.posonlyargs + spec.args
        if len(positional) != 1 or spec.kwonlyargs or spec.vararg or spec.kwarg:
            return False
        name, annotation, entry = positional[0].arg, positional[0].annotation, self.entry_for(handler.name)
        if entry is None and name not in _USUAL_NAMES:
            return False
        written = ast.unparse(annotation).strip("'").removeprefix("typing.") if annotation else ""
        is_dict = written.partition("[")[0].partition(" ")[0] in ("dict", "Dict", "Mapping")
        if not self.declared:
            return is_dict and name == "args"
        return (is_dict or written in ("", "Any")) and (name == "args" or name not in properties(entry or {}))


def properties(entry: Entry) -> dict[Any, Any]:
    schema = entry.get("inputSchema")
    found = schema.get("properties") if isinstance(schema, dict) else None
    return found if isinstance(found, dict) else {}


def _entries(value: ast.expr) -> list[Entry | None]:
    return [_entry(element) for element in value.elts] if isinstance(value, ast.List | ast.Tuple) else [None]


def _entry(element: ast.expr) -> Entry | None:
    try:
        value = ast.literal_eval(element)
    except (ValueError, TypeError):
        return None
    return value if isinstance(value, dict) and isinstance(value.get("name"), str) else None
