"""The modules that a gist imports, at any depth, and whether it can do without each."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from typing import NamedTuple

from repld_gist.source import Function

_CATCHES_IMPORT_ERROR = {"ImportError", "ModuleNotFoundError", "Exception", "BaseException"}
_BLOCKS = ("body", "orelse", "finalbody", "handlers", "cases")


class Import(NamedTuple):
    module: str
    """The top-level name, or "." for a relative import."""
    node: ast.stmt
    guarded: bool
    """Its failure is handled, or only a type checker sees it."""


def find_imports(tree: ast.Module) -> Iterator[Import]:
    """In source order. Only statements are visited, since no expression holds an import."""
    pending: list[tuple[ast.AST, bool]] = [(tree, False)]
    while pending:
        node, guarded = pending.pop()
        if isinstance(node, ast.Import):
            yield from (Import(each.name.partition(".")[0], node, guarded) for each in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield Import("." if node.level else (node.module or "").partition(".")[0], node, guarded)
        elif hasattr(node, "body") or isinstance(node, ast.Match):
            # A function's body runs later, outside whatever guards its definition.
            inherited = guarded and not isinstance(node, Function)
            inside = [
                (child, inherited or (block == "body" and _guards_its_body(node)))
                for block in node._fields
                if block in _BLOCKS
                for child in getattr(node, block)
            ]
            pending += reversed(inside)


def _guards_its_body(node: ast.AST) -> bool:
    match node:
        case ast.Try(handlers=handlers) | ast.TryStar(handlers=handlers):
            return any(each.type is None or _names(each.type) & _CATCHES_IMPORT_ERROR for each in handlers)
        case ast.With(items):
            named = [_names(each.context_expr) for each in items]
            return any("suppress" in names and names & _CATCHES_IMPORT_ERROR for names in named)
        case ast.If(ast.Name(name) | ast.Attribute(attr=name)):
            return name == "TYPE_CHECKING"
    return False


def _names(root: ast.expr) -> set[str]:
    return {getattr(node, "id", None) or getattr(node, "attr", "") for node in ast.walk(root)}
