"""A public function that returns a dict, a list or Any says what is in it, or an agent has to call it to find out."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator

from repld_gist.lint.rule import Example, Rule, Subject
from repld_gist.source import Function, Problem, Source, Unparsable

_OPAQUE = {"dict", "Dict", "Mapping", "MutableMapping", "Any"}
_LISTS = {"list", "List", "Sequence"}
_WRAPPERS = {"Optional", "Union", "Awaitable"}
_SHAPE = re.compile(r"(->|→)\s*\S")


def check(gist: Subject) -> Iterator[Problem]:
    for name, function in () if gist.private else _public_functions(gist.source.statements):
        returns = function.returns
        if returns and _is_opaque(returns) and not _SHAPE.search(ast.get_docstring(function, clean=False) or ""):
            yield gist.source.problem(
                function,
                f"{name}() returns {ast.unparse(returns)[:60]}; "
                "give the shape in its docstring, as in `-> {id, name}`",
            )


def _public_functions(body: list[ast.stmt], prefix: str = "") -> Iterator[tuple[str, Function]]:
    for statement in body:
        if isinstance(statement, Function | ast.ClassDef) and not statement.name.startswith("_"):
            if isinstance(statement, ast.ClassDef):
                yield from _public_functions(statement.body, f"{prefix}{statement.name}.")
            elif "overload" not in map(_last_name, statement.decorator_list):
                yield prefix + statement.name, statement


def _is_opaque(annotation: ast.expr) -> bool:
    """`list[str]` and `list[Account]` already say what they hold; no dict's type names its keys."""
    pending = [annotation]
    while pending:
        match node := pending.pop():
            case ast.Constant(str(text)):
                pending += _parsed(text)
            case ast.BinOp(left, ast.BitOr(), right):
                pending += [left, right]
            case ast.Subscript(outer, ast.Tuple([inner, *_])) if _last_name(outer) == "Annotated":
                pending.append(inner)
            case ast.Subscript(outer, inner) if _last_name(outer) in _LISTS | _WRAPPERS:
                pending += inner.elts if isinstance(inner, ast.Tuple) else [inner]
            case ast.Subscript(outer):
                pending.append(outer)
            case _ if _last_name(node) in _OPAQUE | _LISTS:
                return True
    return False


def _parsed(text: str) -> list[ast.expr]:
    try:
        return [each.value for each in Source(text.strip()).tree.body if isinstance(each, ast.Expr)]
    except Unparsable:
        return []


def _last_name(node: ast.expr) -> str:
    return node.attr if isinstance(node, ast.Attribute) else node.id if isinstance(node, ast.Name) else ""


RULE = Rule(
    "shape",
    check,
    invalid=[
        Example('def accounts() -> list[dict]:\n    """List the accounts."""', "accounts() returns list[dict]"),
        Example("class Bank:\n    async def account(self) -> dict[str, int] | None: ...", "Bank.account()"),
        Example('def account() -> "typing.Optional[Dict]": ...', "account()"),
        Example("def account() -> Annotated[Any, 1]: ...", "account()"),
        Example('def accounts() -> list:\n    """List them. ->"""', "accounts()"),
    ],
    valid=[
        Example('def accounts() -> list[dict]:\n    """List the accounts. -> [{id, name, balance}]"""'),
        Example('def account() -> dict:\n    """Get one.\n\n    -> {id, name}\n    """'),
        Example("def names() -> list[str]: ...\ndef accounts() -> list[Account]: ..."),
        Example("def _raw() -> dict: ...\nclass _Cache:\n    def get(self) -> Any: ..."),
        Example("def outer():\n    def inner() -> dict: ..."),
        Example("@overload\ndef get(key: str) -> dict: ..."),
        Example('def get() -> "not a type": ...\ndef kind() -> Literal["dict"]: ...'),
    ],
)
