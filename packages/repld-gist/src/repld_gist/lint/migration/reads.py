"""Finds how a handler reads its dict of arguments, and which names are free to become parameters."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from typing import NamedTuple

from repld_gist.lint.migration.removed_api import Unsafe, parameters
from repld_gist.source import Function, assignments

_SEES_LOCALS = {"locals", "vars", "dir", "eval", "exec", "_getframe", "currentframe"}
_NESTED_SCOPES = (ast.Lambda, ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)


class Read(NamedTuple):
    """`args[key]`, which is strict, or `args.get(key, fallback)`."""

    node: ast.expr
    key: str
    strict: bool
    fallback: ast.expr | None = None


def find_reads(function: Function) -> list[Read]:
    """Every use of the parameter. Raises `Unsafe` unless each is a plain read of one key."""
    name = parameters(function)[0].arg
    nodes = _inside(function)
    reads = [read for node in nodes if (read := _as_read(node, name))]
    mentions = [each for node in nodes for each in names_in(node)]
    if mentions.count(name) != len(reads):
        raise Unsafe(f'it uses `{name}` other than as `{name}["key"]` or `{name}.get("key")`')
    if _SEES_LOCALS & {*mentions, *(node.attr for node in nodes if isinstance(node, ast.Attribute))}:
        raise Unsafe("it looks at its own local variables")
    # f"{args['a']=}" prints its own source, which the parser has copied into the text before it.
    for node in nodes:
        if isinstance(node, ast.JoinedStr) and any(_quotes(each, name) for each in node.values[:-1]):
            raise Unsafe(f"it prints the name `{name}`")
    return reads


def check_name_is_free(function: Function, key: str, reads: list[Read]) -> None:
    """The name must be unused, or first appear in `key = …`, a statement that holds all of the key's `reads`."""
    first = next((statement for statement in function.body if _mentions(statement, key)), None)
    if first is None:
        return
    if (value := assignments(first).get(key)) and not _mentions(value, key):
        nodes = list(ast.walk(value))
        if all(read.node in nodes for read in reads) and not any(isinstance(each, _NESTED_SCOPES) for each in nodes):
            return
    raise Unsafe(f"it already uses the name `{key}`")


def names_in(node: ast.AST) -> Iterator[str]:
    """The variables that this node itself reads, binds or declares."""
    match node:
        case ast.Name(id=name) | ast.arg(arg=name) | ast.MatchMapping(rest=str(name)):
            yield name
        case ast.alias():
            yield node.asname or node.name.partition(".")[0]
        case ast.Global() | ast.Nonlocal():
            yield from node.names
        case _ if isinstance(bound := getattr(node, "name", None), str):  # def, class, except, case, type parameter
            yield bound


def _quotes(part: ast.expr, name: str) -> bool:
    text = part.value if isinstance(part, ast.Constant) and isinstance(part.value, str) else ""
    return text.rstrip().endswith("=") and re.search(rf"\b{name}\s*[\[.]", text) is not None


def _mentions(root: ast.AST, name: str) -> bool:
    return any(name in names_in(node) for node in ast.walk(root))


def _inside(function: Function) -> list[ast.AST]:
    return [node for statement in function.body for node in ast.walk(statement)]


def _as_read(node: ast.AST, name: str) -> Read | None:
    match node:
        case ast.Subscript(ast.Name(owner), ast.Constant(str(key)), ast.Load()) if owner == name:
            return Read(node, key, strict=True)
        case ast.Call(ast.Attribute(ast.Name(owner), "get"), [ast.Constant(str(key)), *rest], []) if owner == name:
            if len(rest) <= 1 and all(map(_is_inert, rest)):
                return Read(node, key, False, *rest)
    return None


def _is_inert(node: ast.expr) -> bool:
    """Whether evaluating it has no effect, so that it may be evaluated only when it is needed."""
    inert = (ast.Constant, ast.Name, ast.List, ast.Tuple, ast.Dict, ast.UnaryOp, ast.USub, ast.Load)
    return all(isinstance(each, inert) for each in ast.walk(node))
