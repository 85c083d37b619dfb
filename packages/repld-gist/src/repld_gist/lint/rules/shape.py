"""A public function that returns a dict, a list or Any says what is in it, or an agent has to call it to find out."""

from __future__ import annotations

import re

import libcst as cst

from repld_gist.concrete.nodes import docstring_of, last_name, text_of
from repld_gist.concrete.tree import Tree
from repld_gist.lint.rule import Example, Rule
from repld_gist.source import Unparsable

_OPAQUE = {"dict", "Dict", "Mapping", "MutableMapping", "Any"}
_LISTS = {"list", "List", "Sequence"}
_WRAPPERS = {"Optional", "Union", "Awaitable"}
_RUN_AT_IMPORT = (cst.If, cst.Else, cst.With, cst.Try, cst.ExceptHandler, cst.Finally)
_SHAPE = re.compile(r"(->|→)\s*\S")


class Shape(Rule):
    NAME = "shape"
    INVALID = (
        Example('def accounts() -> list[dict]:\n    """List the accounts."""', "accounts() returns list[dict]"),
        Example("class Bank:\n    async def account(self) -> dict[str, int] | None: ...", "Bank.account()"),
        Example('def account() -> "typing.Optional[Dict]": ...', "account()"),
        Example("try:\n    pass\nexcept OSError:\n    def first[T]() -> dict[str, T]: ...", "first()"),
        Example("def account() -> Annotated[Any, 1]: ...", "account()"),
        Example('def accounts() -> list:\n    """List them. ->"""', "accounts()"),
    )
    VALID = (
        Example('def accounts() -> list[dict]:\n    """List the accounts. -> [{id, name, balance}]"""'),
        Example('def account() -> dict:\n    """Get one.\n\n    -> {id, name}\n    """'),
        Example("def names() -> list[str]: ...\ndef accounts() -> list[Account]: ..."),
        Example("def _raw() -> dict: ...\nclass _Cache:\n    def get(self) -> Any: ..."),
        Example("if __name__ == '__main__':\n    def main() -> dict: ..."),
        Example("def outer():\n    def inner() -> dict: ..."),
        Example("@overload\ndef get(key: str) -> dict: ..."),
        Example('def get() -> "not a type": ...\ndef kind() -> Literal["dict"]: ...'),
    )

    def visit_FunctionDef(self, node: cst.FunctionDef) -> None:
        returns = node.returns and node.returns.annotation
        if self.gist.private or not returns or not _is_opaque(returns) or _SHAPE.search(docstring_of(node) or ""):
            return
        is_overload = any(last_name(each.decorator) == "overload" for each in node.decorators)
        if not is_overload and (name := self._public_name(node)):
            written = " ".join(self.gist.tree.code(returns).split())[:60]
            self.report(node, f"{name}() returns {written}; give the shape in its docstring, as in `-> {{id, name}}`")

    def _public_name(self, function: cst.FunctionDef) -> str | None:
        """`Bank.account`, if importing the gist gives that."""
        names = [function.name.value]
        conditional = False
        for ancestor, child in self.gist.tree.lineage(function):
            if isinstance(ancestor, cst.ClassDef) and not conditional:
                names.insert(0, ancestor.name.value)
            elif isinstance(ancestor, _RUN_AT_IMPORT) and not _only_as_script(ancestor, child):
                conditional = True
            elif not isinstance(ancestor, cst.IndentedBlock | cst.Module):
                return None
        return None if any(name.startswith("_") for name in names) else ".".join(names)


def _only_as_script(statement: cst.CSTNode, block: cst.CSTNode) -> bool:
    match statement:
        case cst.If(test=cst.Comparison(cst.Name("__name__"), [cst.ComparisonTarget(cst.Equal())])):
            return block is statement.body
    return False


def _is_opaque(annotation: cst.BaseExpression) -> bool:
    """`list[str]` and `list[Account]` already say what they hold; no dict's type names its keys."""
    pending: list[cst.CSTNode] = [annotation]
    while pending:
        match node := pending.pop():
            case cst.BaseString():
                pending += _parsed(text_of(node) or "")
            case cst.BinaryOperation(left, cst.BitOr(), right):
                pending += [left, right]
            case cst.Subscript(outer, [first, *_]) if last_name(outer) == "Annotated":
                pending.append(first.slice)
            case cst.Subscript(outer, inner) if last_name(outer) in _LISTS | _WRAPPERS:
                pending += [each.slice for each in inner]
            case cst.Subscript(value) | cst.Index(value) | cst.Expr(value):
                pending.append(value)
            case _ if last_name(node) in _OPAQUE | _LISTS:
                return True
    return False


def _parsed(text: str) -> list[cst.CSTNode]:
    try:
        return list(Tree(text.strip()).statements)
    except Unparsable:
        return []
