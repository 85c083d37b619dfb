"""Small questions about libcst's nodes."""

from __future__ import annotations

import ast
from collections.abc import Iterator

import libcst as cst

from repld_gist.source import parse_expression


def descendants(*roots: cst.CSTNode) -> Iterator[cst.CSTNode]:
    """The roots and everything in them, in the order of the text."""
    pending = list(reversed(roots))
    while pending:
        yield (node := pending.pop())
        pending += reversed(node.children)


def last_name(node: cst.CSTNode | None) -> str:
    """Gives "Any" for `Any` and for `typing.Any`."""
    return node.attr.value if isinstance(node, cst.Attribute) else node.value if isinstance(node, cst.Name) else ""


def text_of(node: cst.CSTNode | None) -> str | None:
    """The value of a plain string."""
    pieces = []
    while isinstance(node, cst.ConcatenatedString):
        pieces.append(text_of(node.left))
        node = node.right
    if not isinstance(node, cst.SimpleString) or "b" in node.prefix or None in pieces:
        return None
    # Evaluating it is slow, and would warn of a stray backslash.
    last = node.raw_value if "\\" not in node.value or "r" in node.prefix else literal_of(node.value)
    return "".join(map(str, [*pieces, last]))


def literal_of(code: str) -> object:
    """Raises `ValueError` or `TypeError` unless `code` is a literal."""
    return ast.literal_eval(parse_expression(code))


def first_statement(owner: cst.Module | cst.FunctionDef) -> cst.CSTNode:
    """The owner itself, if it is an empty module."""
    first = next(iter(owner.body if isinstance(owner, cst.Module) else owner.body.body), owner)
    return first.body[0] if isinstance(first, cst.SimpleStatementLine) else first


def docstring_of(owner: cst.Module | cst.FunctionDef) -> str | None:
    """As it is written."""
    first = first_statement(owner)
    return text_of(first.value) if isinstance(first, cst.Expr) else None


def assigned_to(node: cst.CSTNode, name: str) -> cst.BaseExpression | None:
    """The value, if `node` is `name = value`."""
    if not isinstance(node, cst.Assign | cst.AnnAssign):
        return None
    targets = [each.target for each in node.targets] if isinstance(node, cst.Assign) else [node.target]
    return node.value if any(isinstance(each, cst.Name) and each.value == name for each in targets) else None
