"""Says which statement, and which function, of an old source became which of the new."""

from __future__ import annotations

import ast
from collections.abc import Callable, Hashable, Iterable
from types import CodeType
from typing import NamedTuple, TypeVar

from repld_kernel.live.reading.statements import Statement, body_of, shape
from repld_kernel.live.reading.uses import Function

T = TypeVar("T")


class CodePair(NamedTuple):
    old: CodeType
    new: CodeType
    old_node: Function
    new_node: Function
    edited: bool
    """Its own body differs. That of a function inside it does not count."""


def match_statements(old: list[Statement], new: list[Statement]) -> dict[Statement, Statement]:
    """The predecessor of each new statement that has one."""
    return dict(_match(old, new, lambda each: [each.text], lambda each: [each.skeleton], _purposes))


def match_functions(old: Statement, new: Statement) -> list[CodePair]:
    def functions(statement: Statement) -> list[tuple[CodeType, Function]]:
        return [(code, node) for code in statement.codes if (node := statement.function_of(code))]

    before, after = functions(old), functions(new)
    if old.text == new.text and len(before) == len(after):
        return [CodePair(a, b, c, d, False) for (a, c), (b, d) in zip(before, after, strict=True)]
    texts = {id(node): tuple(each.text_of(node)) for each, own in ((old, before), (new, after)) for _, node in own}
    counts = [[code.co_qualname for code, _ in each if code.co_name == "<lambda>"] for each in (before, after)]

    def by_text(each: tuple[CodeType, Function]) -> Iterable[Hashable]:
        code, node = each
        return [(code.co_qualname, shape(node) if isinstance(node, ast.Lambda) else texts[id(node)])]

    def by_decorators(each: tuple[CodeType, Function]) -> Iterable[Hashable]:
        code, node = each  # a property's getter and its setter have one name
        return [] if isinstance(node, ast.Lambda) else [(code.co_qualname, shape(node.decorator_list))]

    def by_name(each: tuple[CodeType, Function]) -> Iterable[Hashable]:
        name = each[0].co_qualname  # lambdas have only their order, which says nothing once one comes or goes
        return [name] if counts[0].count(name) == counts[1].count(name) else []

    pairs = []
    for (code, node), (old_code, old_node) in _match(before, after, by_text, by_decorators, by_name):
        edited = texts[id(node)] != texts[id(old_node)] and shape(body_of(node)) != shape(body_of(old_node))
        pairs.append(CodePair(old_code, code, old_node, node, edited))
    return pairs


def _match(old: list[T], new: list[T], *keys: Callable[[T], Iterable[Hashable]]) -> Iterable[tuple[T, T]]:
    """Pair those that share a key, in order, trying each kind of key on what the ones before it left."""
    left, unmatched = dict(enumerate(old)), new
    for keys_of in keys:
        if not left or not unmatched:
            return
        waiting: dict[Hashable, list[int]] = {}
        for index, each in left.items():
            for key in keys_of(each):
                waiting.setdefault(key, []).append(index)
        candidates, unmatched = unmatched, []
        for each in candidates:
            found = next((index for key in keys_of(each) for index in waiting.get(key, ()) if index in left), None)
            if found is None:
                unmatched.append(each)
            else:
                yield each, left.pop(found)


def _purposes(statement: Statement) -> Iterable[Hashable]:
    """What an edited statement is still for: the names that it binds, else what it assigns to or calls."""
    node = statement.nodes[0]
    if statement.uses.binds:
        return [(name, statement.only_imports) for name in sorted(statement.uses.binds)]
    if isinstance(node, ast.Assign):
        return [shape(node.targets)]
    if isinstance(node, ast.Expr) and isinstance(node.value, ast.Call):
        return [shape(node.value.func)]
    return [(type(node).__name__, getattr(node, "module", None))]
