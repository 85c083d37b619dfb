"""The code at the top of an export: as much of the stand-in for the kernel as its cells need."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterable
from importlib.resources import files
from itertools import chain

from repld_cli.export import standin
from repld_cli.export.surroundings import Surroundings

KERNEL = "_repld"
"""The stand-in's name among the cells' variables."""
BUILT_IN = {"ask", "browser", "choose", "confirm", "defer", "display", "every", "no_display", "notify"}
UNDER_REPLD = {"checkpoint", "restore", "state", "history", "help", "resume", "step"}
_STAND_IN_FILES = ("variables.py", "loops.py", "functions.py")


def offered_names(words: set[str]) -> tuple[list[str], list[str]]:
    """Those of repld's names that code with these words in it may use: the built-in ones, and the others."""
    return sorted(words & BUILT_IN), sorted(words & UNDER_REPLD if "repld" in words else ())


def prelude(surroundings: Surroundings, set_up: list[str], code: Iterable[str]) -> str:
    """`set_up` are calls of the stand-in's methods, and `code` is what follows."""
    arguments = ["globals()", repr(surroundings.project), *([repr(surroundings.folders)] * bool(surroundings.folders))]
    lines = [f"{KERNEL} = _Kernel({', '.join(arguments)})", *(f"{KERNEL}.{call}" for call in set_up)]
    called = set(re.findall(rf"\b{KERNEL}\.(\w+)", "\n".join([*lines, *code])))
    return "\n".join([_stand_in({"__init__", *called, *chain(*offered_names(surroundings.words))}), "", "", *lines])


def _stand_in(wanted: set[str]) -> str:
    """One class with these members and those that they use, and without its annotations."""
    texts = (files(standin).joinpath(name).read_text(encoding="utf-8") for name in _STAND_IN_FILES)
    body = [
        node for text in texts for each in ast.parse(text).body if isinstance(each, ast.ClassDef) for node in each.body
    ]
    members = {name: node for node in body for name in _names_of(node)}
    pending = [*wanted & members.keys()]
    for name in pending:
        pending += (_uses(members[name]) & members.keys()) - {*pending}
    kernel = ast.parse('class _Kernel: "Stands in for the kernel."').body[0]
    assert isinstance(kernel, ast.ClassDef)
    kernel.body += [node for node in body if {*_names_of(node)} & {*pending}]
    return ast.unparse(_Unannotated().visit(kernel))


def _names_of(member: ast.stmt) -> list[str]:
    if isinstance(member, ast.FunctionDef | ast.AsyncFunctionDef):
        return [member.name]
    return [target.id for target in getattr(member, "targets", ()) if isinstance(target, ast.Name)]


def _uses(member: ast.stmt) -> set[str]:
    if isinstance(member, ast.Assign):
        return {ast.unparse(member.value)}
    return set(re.findall(r"\bself\.(\w+)", ast.unparse(member)))


class _Unannotated(ast.NodeTransformer):
    def generic_visit(self, node: ast.AST) -> ast.AST:
        if isinstance(node, ast.AnnAssign) and node.value:
            node = ast.copy_location(ast.Assign([node.target], node.value), node)
        elif isinstance(node, ast.arg):
            node.annotation = None
        elif isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            node.returns = None
        return super().generic_visit(node)
