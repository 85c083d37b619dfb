"""Reads and edits a cell's text in place, so that its comments and layout survive."""

from __future__ import annotations

import ast
import dis
import inspect
import re
from collections.abc import Iterator
from types import CodeType

from repld_kernel.records.preview import clean

Position = tuple[int, int]
"""A line from 1, and a column in UTF-8 bytes, as `ast` counts."""

_BINDING_OPERATIONS = ("STORE_NAME", "DELETE_NAME", "STORE_GLOBAL")
SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)


def start_of(node: ast.stmt | ast.expr) -> Position:
    return min([node, *getattr(node, "decorator_list", ())], key=lambda each: each.lineno).lineno, node.col_offset


def end_of(node: ast.stmt | ast.expr) -> Position:
    return node.end_lineno or node.lineno, node.end_col_offset or 0


def split(code: str, position: Position) -> tuple[str, str]:
    line, column = position
    lines = code.split("\n")
    index = sum(len(each) + 1 for each in lines[: line - 1]) + len(lines[line - 1].encode()[:column].decode())
    return code[:index], code[index:]


def surround(code: str, node: ast.stmt, before: str, after: str) -> str:
    head, tail = split(code, end_of(node))
    head, middle = split(head, start_of(node))
    return head + before + middle + after + tail


def replace(code: str, node: ast.stmt | ast.expr, text: str) -> str:
    return split(code, start_of(node))[0] + text + split(code, end_of(node))[1]


def silenced(code: str) -> str:
    """With the semicolon that keeps Jupyter from showing its value."""
    last = next(reversed(ast.parse(code).body), None)
    if not isinstance(last, ast.Expr) or split(code, end_of(last))[1].lstrip().startswith(";"):
        return code
    return surround(code, last, "", ";")


def commented(code: str) -> str:
    return "\n".join(f"# {line}".rstrip() for line in clean(code).strip("\n").splitlines())


def nodes_run_with(tree: ast.AST) -> Iterator[ast.AST]:
    """All but the insides of the functions that it defines."""
    pending = [tree]
    for node in pending:
        yield node
        if not isinstance(node, SCOPES):
            pending += ast.iter_child_nodes(node)


def dotted_name(node: ast.expr) -> str:
    """Such as `asyncio.run`. What comes before the first dot is left out unless it is a name."""
    if isinstance(node, ast.Attribute):
        return f"{dotted_name(node.value)}.{node.attr}"
    return node.id if isinstance(node, ast.Name) else ""


def awaits(code: str) -> bool:
    return bool(re.search("await|async", code) and _compiled(code).co_flags & inspect.CO_COROUTINE)


def as_coroutine(code: str, name: str) -> str:
    """The code as the body of a coroutine function whose variables are global. It loses its comments."""
    statements = ast.parse(code).body
    stored = {each.argval for each in dis.get_instructions(_compiled(code)) if each.opname in _BINDING_OPERATIONS}
    starred = [each for each in statements if isinstance(each, ast.ImportFrom) and each.names[0].name == "*"]
    body = [each for each in statements if each not in starred]
    pending: list[ast.AST] = list(body)
    for node in pending:
        if isinstance(node, ast.AnnAssign):
            node.simple = 0  # a global can be annotated only in parentheses
        elif not isinstance(node, (ast.ClassDef, *SCOPES)):
            pending += ast.iter_child_nodes(node)
    function = ast.parse(f"async def {name}(): pass").body[0]
    assert isinstance(function, ast.AsyncFunctionDef)
    function.body = [ast.Global(sorted(stored)), *body] if stored else body
    return ast.unparse(ast.Module([*starred, function], []))


def _compiled(code: str) -> CodeType:
    compiled: CodeType = compile(code, "<cell>", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT, dont_inherit=True)
    return compiled
