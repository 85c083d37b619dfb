"""Where a function stores its results outside itself, and which of its statements decide them."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from repld_kernel.live.reading.statements import body_of, uses_of
from repld_kernel.live.reading.uses import Function, parameters_of

_ADDERS = ("append", "appendleft", "extend", "insert", "add", "update", "setdefault")
_FINDERS = ("get", "setdefault")


def stores_of(function: Function) -> Iterator[tuple[str, ast.AST]]:
    """Each outside name in which it stores something computed, with the node that does. A count or a log is not."""
    uses = uses_of(function)
    given = {each.arg for each in parameters_of(function)}
    local = (given | uses.binds | uses.scratch) - uses.globals
    for node in (each for statement in body_of(function) for each in ast.walk(statement)):
        match node:
            case ast.Assign(targets=targets, value=value):
                pass
            case ast.AugAssign(op=ast.Add() | ast.Sub(), value=ast.Constant()):
                continue
            case ast.AnnAssign(target=target, value=ast.expr() as value) | ast.AugAssign(target=target, value=value):
                targets = [target]
            case ast.Call(func=ast.Attribute(attr=method) as target, args=[*_, value]) if method in _ADDERS:
                targets = [target]
            case _:
                continue
        is_given = isinstance(value, ast.Name) and value.id in given - uses.binds
        is_constant = isinstance(value, ast.Constant) and (value.value is None or isinstance(node, ast.Call))
        for root in map(_root, targets) if not (is_given or is_constant) else ():
            if root and root not in local:
                yield root, node


def _is_filling(node: ast.AST) -> bool:
    is_target = isinstance(node, ast.Attribute | ast.Subscript) and isinstance(node.ctx, ast.Store)
    return is_target or (isinstance(node, ast.Attribute) and node.attr in _ADDERS)


def _root(target: ast.AST) -> str:
    while isinstance(target, ast.Attribute | ast.Subscript | ast.Call):
        target = target.func if isinstance(target, ast.Call) else target.value
    return target.id if isinstance(target, ast.Name) else ""


def leading_to(name: str, function: Function) -> list[ast.AST]:
    """Its statements up to the last one that stores in `name`. What follows only uses the value, as with a login."""
    body: list[ast.AST] = [*body_of(function)]
    nodes = [*ast.walk(function)]
    stores = {node for each, node in stores_of(function) if each == name}
    # After `found = cache[key] = []`, what goes into `found` goes into the cache.
    sides = ([*map(_root, (*node.targets, node.value))] for node in nodes if isinstance(node, ast.Assign))
    aliases = {each for roots in sides if name in roots for each in roots} - {name, ""}
    stores |= {node for node in nodes if _is_filling(node) and _root(node) in aliases}
    while body and stores.isdisjoint(ast.walk(body[-1])):
        body.pop()
    if body and not isinstance(function, ast.Lambda) and ast.get_docstring(function):
        del body[0]
    return [*_defaults_used(function, body), *body]


def _defaults_used(function: Function, body: list[ast.AST]) -> list[ast.expr]:
    given = function.args
    names = {each.id for statement in body for each in ast.walk(statement) if isinstance(each, ast.Name)}
    positional = zip([*given.posonlyargs, *given.args][::-1], given.defaults[::-1], strict=False)
    pairs = [*positional, *zip(given.kwonlyargs, given.kw_defaults, strict=True)]
    return [default for parameter, default in pairs if default and parameter.arg in names]


def is_consulted(name: str, function: Function) -> bool:
    """Whether the function looks for an earlier result there, as it does in a cache."""
    for node in ast.walk(function):
        match node:
            case ast.Compare(ops=[ast.In() | ast.NotIn()], comparators=[ast.Name(id=found)]):
                pass
            case ast.Subscript(value=ast.Name(id=found), ctx=ast.Load()):
                pass
            case ast.Attribute(value=ast.Name(id=found), attr=method) if method in _FINDERS:
                pass
            case ast.If(test=test) if any(isinstance(each, ast.Name) and each.id == name for each in ast.walk(test)):
                return True
            case _:
                continue
        if found == name:
            return True
    return False
