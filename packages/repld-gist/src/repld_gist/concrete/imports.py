"""The modules that a gist imports, at any depth, and whether it can do without each."""

from __future__ import annotations

import libcst as cst
from libcst.helpers import get_full_name_for_node

from repld_gist.concrete.nodes import descendants, last_name
from repld_gist.concrete.tree import Tree

_CATCHES_IMPORT_ERROR = {"ImportError", "ModuleNotFoundError", "Exception", "BaseException"}


def modules_of(node: cst.CSTNode) -> list[str]:
    """The top-level names that a statement imports, with "." for a relative import."""
    if isinstance(node, cst.Import | cst.LazyImport):
        return [each.evaluated_name.partition(".")[0] for each in node.names]
    if isinstance(node, cst.ImportFrom | cst.LazyImportFrom):
        name = get_full_name_for_node(node.module) if node.module and not node.relative else None
        return [name.partition(".")[0] if name else "."]
    return []


def is_guarded(tree: Tree, statement: cst.CSTNode) -> bool:
    """Whether its failure is handled, or only a type checker sees it."""
    for ancestor, child in tree.lineage(statement):
        if isinstance(ancestor, cst.FunctionDef):  # its body runs later, outside whatever guards its definition
            return False
        if child is getattr(ancestor, "body", None) and _guards_its_body(ancestor):
            return True
    return False


def _guards_its_body(node: cst.CSTNode) -> bool:
    match node:
        case cst.Try() | cst.TryStar():
            return any(each.type is None or _names(each.type) & _CATCHES_IMPORT_ERROR for each in node.handlers)
        case cst.With(items=items):
            named = [_names(each.item) for each in items]
            return any("suppress" in names and names & _CATCHES_IMPORT_ERROR for names in named)
        case cst.If(test=test):
            return last_name(test) == "TYPE_CHECKING"
    return False


def _names(root: cst.CSTNode) -> set[str]:
    return set(map(last_name, descendants(root)))
