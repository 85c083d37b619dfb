"""Recognises the two halves of the removed API: the list, and the handlers that take one dict."""

from __future__ import annotations

import ast
from typing import Any

from repld_gist.source import Function, Source, assignments
from repld_gist.tools import PREFIX

DECLARATION = "__repld_tools__"

Declaration = ast.Assign | ast.AnnAssign
Entry = dict[str, Any]


class Unsafe(Exception):
    """A rewrite might change behaviour or lose something. The message says why."""


def declarations(source: Source) -> list[Declaration]:
    return [each for each in source.statements if isinstance(each, Declaration) and DECLARATION in assignments(each)]


def entries(declaration: Declaration) -> list[Entry | None]:
    """One for each element of the list; None stands for one that is not a literal with a name."""
    if not isinstance(declaration.value, ast.List | ast.Tuple):
        return [None]
    return [_entry(element) for element in declaration.value.elts]


def _entry(element: ast.expr) -> Entry | None:
    try:
        value = ast.literal_eval(element)
    except (ValueError, TypeError):
        return None
    return value if isinstance(value, dict) and isinstance(value.get("name"), str) else None


def handlers(source: Source) -> list[Function]:
    return [node for node in source.statements if isinstance(node, Function) and node.name.startswith(PREFIX)]


def properties(entry: Entry) -> dict[Any, Any]:
    schema = entry.get("inputSchema")
    found = schema.get("properties") if isinstance(schema, dict) else None
    return found if isinstance(found, dict) else {}


def parameters(function: Function) -> list[ast.arg]:
    spec = function.args
    return [*spec.posonlyargs, *spec.args, *spec.kwonlyargs, *filter(None, (spec.vararg, spec.kwarg))]


def takes_one_dict(function: Function, entry: Entry | None) -> bool:
    """Whether the only parameter stands for all of the arguments, rather than being one of them."""
    every = parameters(function)
    if len(every) != 1 or every != function.args.posonlyargs + function.args.args:
        return False
    name, annotation = every[0].arg, every[0].annotation
    if entry is None and name != "args":
        return False
    written = ast.unparse(annotation).strip("'").removeprefix("typing.") if annotation else ""
    is_dict = written.partition("[")[0].partition(" ")[0] in ("dict", "Dict", "Mapping")
    if entry is None:
        return is_dict
    return (is_dict or written in ("", "Any")) and (name == "args" or name not in properties(entry))
