"""Where a function stores its results outside itself, which of its statements decide them, and if that is a cache."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import repeat

from repld_kernel.live.reading.statements import Statement, body_of, uses_of
from repld_kernel.live.reading.uses import Chain, Function, parameters_of

ADDERS = frozenset({"append", "appendleft", "extend", "insert", "add", "update", "setdefault"})
CACHE_NAME = re.compile("cache|memo(iz|_|$)", re.IGNORECASE)
_EMPTY = re.compile(
    r"None|\{\}|\[\]|(\w+\.)?((set|dict|list|OrderedDict|deque|Weak\w+Dictionary)\((maxlen=\w+)?\)|defaultdict\(\w+\))"
    r"|(\w+\.)?(field|Field|PrivateAttr)\(.*default(_factory=dict|=None).*\)"
)
_MAY_BE_UNSET = re.compile(r"\b(hasattr|getattr|AttributeError|NameError|__dict__|vars|globals)\b")
_ORDERINGS = (ast.Lt, ast.LtE, ast.Gt, ast.GtE)


class Store:
    """All that one function stores in one variable or attribute."""

    def __init__(self, function: Function, chain: Chain) -> None:
        self.function = function
        self.chain = chain
        self.nodes: dict[ast.AST, ast.expr] = {}
        """Each assignment or call that stores, with the value."""
        self.rebinds = False
        """It assigns the variable itself, and not only its items."""

    @property
    def is_called_cache(self) -> bool:
        """It is a table whose name says so. Whatever reads that is ready to find it empty."""
        return not self.rebinds and bool(CACHE_NAME.search(self.chain[-1]))

    @property
    def is_private(self) -> bool:
        """Code elsewhere is not meant to set it, or to count on it."""
        name = self.chain[-1]
        is_hidden = name.startswith("_") and not name.endswith("__")
        return is_hidden or "cache" in name.lower() or name in uses_of(self.function).nonlocals

    @cached_property
    def deciding(self) -> list[ast.AST]:
        """The function's statements up to the last one that stores. What follows only uses the value, as a login."""
        body: list[ast.AST] = [*body_of(self.function)]
        fillings = (node for node in ast.walk(self.function) if _is_filling(node))
        stores = {*self.nodes, *(node for node in fillings if _chain_of(node)[0] in self._aliases)}
        while body and stores.isdisjoint(ast.walk(body[-1])):
            body.pop()
        names = {each.id for each in _walk(body) if isinstance(each, ast.Name)}
        return [*(default for name, default in _defaults(self.function) if name in names), *body]

    @cached_property
    def is_consulted(self) -> bool:
        """It stores only after it has looked for an earlier result, as in a cache."""
        return any(map(self._is_guarded, self.nodes))

    @cached_property
    def is_only_a_cache(self) -> bool:
        """As far as this function goes, emptying it would cost nothing but time. That is not so for a tally."""
        if self.is_called_cache:
            return self.is_consulted
        nodes = [*ast.walk(self.function)]
        results = [each.value for each in nodes if isinstance(each, ast.Return) and each.value]
        results += [self.function.body] if isinstance(self.function, ast.Lambda) else []
        return (
            (self.is_private if self.rebinds else self._mentioned_in(results))
            and all(map(self._is_guarded, self.nodes))
            and not any(isinstance(each, ast.AugAssign) for each in self.nodes)
            and not any(is_empty(each) for each in self.nodes.values() if not self.rebinds)
            and not self._mentioned_in(each for each in self.nodes.values() if not isinstance(each, ast.Name))
            and not self._mentioned_in(
                each for each in nodes if isinstance(each, ast.Compare) and isinstance(each.ops[0], _ORDERINGS)
            )
        )

    def first_values(self, statements: Iterable[Statement]) -> list[ast.expr] | None:
        """What other code sets it to. None if that code fills it, or reads it and may count on its being full."""
        name, found = self.chain[-1], [default for each, default in _defaults(self.function) if (each,) == self.chain]
        filler = getattr(self.function, "name", "")
        for statement in (each for each in statements if name in each.text):
            if name in statement.modifies and not statement.definition:
                return None
            pending: list[tuple[ast.AST, bool]] = [(each, self.is_called_cache) for each in statement.nodes]
            for node, may_read in pending:
                if isinstance(node, Function):
                    may_read |= filler in uses_of(node).attributes or _is_named_in(filler, node)
                if values := [value for target, value in assignments(node) if _is(name, target)]:
                    found += [value for value in values if not _is(name, value)]
                elif _is(name, node) and not may_read:
                    return None
                elif node is not self.function and not (isinstance(node, ast.Attribute) and node.attr == "clear"):
                    pending += [(each, may_read) for each in ast.iter_child_nodes(node)]
        if not found and self.rebinds and not _MAY_BE_UNSET.search(ast.unparse(self.function)):
            return None  # a base class elsewhere sets it
        return found if all(map(is_empty, found)) else None

    @cached_property
    def _aliases(self) -> set[str]:
        """After `found = cache[key] = []` or `found = cache.get(key)`, `found` is a part of the cache."""
        sides = ([*node.targets, node.value] for node in ast.walk(self.function) if isinstance(node, ast.Assign))
        named = ([node.target, node.value] for node in ast.walk(self.function) if isinstance(node, ast.NamedExpr))
        linked = (each for each in (*sides, *named) if any(map(self._starts_here, each)))
        return {each.id for side in linked for each in side if isinstance(each, ast.Name)}

    def _starts_here(self, node: ast.AST) -> bool:
        match node:
            case ast.Call(func=ast.Name(id="hasattr" | "getattr"), args=[owner, ast.Constant(value=str(name)), *_]):
                return (*_chain_of(owner), name) == self.chain
        return _chain_of(node)[: len(self.chain)] == self.chain

    def _mentioned_in(self, nodes: Iterable[ast.AST]) -> bool:
        return any(self._starts_here(each) or getattr(each, "id", None) in self._aliases for each in _walk(nodes))

    def _is_guarded(self, store: ast.AST) -> bool:
        if isinstance(store, ast.Call) and getattr(store.func, "attr", "setdefault") not in ADDERS - {"setdefault"}:
            return True
        for node in ast.walk(self.function):
            if isinstance(node, ast.If):
                asked, branches = [node.test], [*node.body, *node.orelse]
            elif isinstance(node, ast.Try | ast.With):
                asked, branches = node.body[:1], getattr(node, "handlers", [])  # type: ignore[assignment]
            else:
                continue
            leaves = any(isinstance(each, ast.Return) for each in _walk(node.body))
            follows = leaves and getattr(store, "lineno", 0) > (node.end_lineno or 0)
            if (follows or store in _walk(branches)) and self._mentioned_in(asked):
                return True
        return False


def stores_of(function: Function) -> list[Store]:
    """It has one for each outside name in which it stores something computed. A count or a log of calls is not."""
    if "stores" not in vars(function):
        found: dict[Chain, Store] = {}
        uses = uses_of(function)
        given = [each.arg for each in parameters_of(function)]
        outside = {*uses.globals, *uses.nonlocals, *given[:1], *(name for name, _ in _defaults(function))}
        local = {*given, *uses.binds, *uses.scratch} - outside
        for node, target, value in _storings(function):
            is_given = isinstance(value, ast.Name) and value.id in given and value.id not in uses.binds
            is_constant = isinstance(value, ast.Constant) and (value.value is None or isinstance(node, ast.Call))
            chain = _chain_of(target)
            is_parameter = isinstance(target, ast.Name) and target.id in given and not isinstance(node, ast.Call)
            if chain[0] and chain[0] not in local and not (is_given or is_constant or is_parameter):
                store = found.setdefault(chain, Store(function, chain))
                store.nodes[node] = value
                store.rebinds |= not isinstance(node, ast.Call) and _is(chain[-1], target)
        vars(function)["stores"] = [*found.values()]
    stores: list[Store] = vars(function)["stores"]
    return stores


def assignments(node: ast.AST) -> Iterator[tuple[ast.expr, ast.expr]]:
    """Each target with its value, as far as `a, b = 1, 2` can be taken apart."""
    if isinstance(node, ast.Assign | ast.AnnAssign | ast.AugAssign) and node.value:
        for target in node.targets if isinstance(node, ast.Assign) else [node.target]:
            parts = getattr(target, "elts", [target])
            if isinstance(target, ast.Tuple) and len(values := getattr(node.value, "elts", ())) == len(parts):
                yield from zip(parts, values, strict=True)
            else:
                yield from zip(parts, repeat(node.value))


def counts(function: Function) -> bool:
    """Whether it adds to something outside itself, so that its next call may give another result."""
    uses = uses_of(function)
    targets = (each.target for each in ast.walk(function) if isinstance(each, ast.AugAssign))
    own = {*uses.binds, *(each.arg for each in parameters_of(function))} - {
        *uses.globals,
        *uses.nonlocals,
        "self",
        "cls",
    }
    return any(_chain_of(each)[0] not in own for each in targets)


def is_empty(value: ast.expr) -> bool:
    return bool(_EMPTY.fullmatch(ast.unparse(value)))


def _storings(function: Function) -> Iterator[tuple[ast.AST, ast.expr, ast.expr]]:
    """Each node that stores, with where and what. Those of the functions inside it are their own."""
    pending = body_of(function)
    for node in pending:
        pending += () if isinstance(node, Function) else ast.iter_child_nodes(node)
        match node:
            case ast.AugAssign(op=ast.Add() | ast.Sub(), value=ast.Constant()):
                pass
            case ast.Assign() | ast.AnnAssign() | ast.AugAssign():
                yield from ((node, target, value) for target, value in assignments(node))
            case ast.Call(func=ast.Attribute(value=target, attr=method), args=[*_, value]) if method in ADDERS:
                yield node, target, value
            case ast.Call(args=[target, _, *_]) if CACHE_NAME.search(_chain_of(target)[-1]):
                yield node, target, node  # a helper is handed the cache
            case ast.If(test=ast.Compare(ops=[ast.NotIn()], comparators=[target]), body=[ast.Expr(ast.Call() as call)]):
                if CACHE_NAME.search(_chain_of(target)[-1]):  # a helper fills it
                    yield call, target, call


def _chain_of(node: ast.AST) -> Chain:
    """`a.b` of `a.b[key].c`. `type(self)` counts as `self`."""
    chain: Chain = ()
    while isinstance(node, ast.Attribute | ast.Subscript | ast.Call):
        match node:
            case ast.Attribute(value=node, attr=name):
                chain = chain if name == "__class__" else (name, *chain)
            case ast.Call(func=ast.Name(id="type"), args=[node]):
                pass
            case ast.Call(func=ast.Attribute(value=node)) | ast.Call(func=node) | ast.Subscript(value=node):
                chain = ()
    return (getattr(node, "id", ""), *chain)


def _is(name: str, node: ast.AST) -> bool:
    return isinstance(node, ast.Name | ast.Attribute) and name == (node.id if isinstance(node, ast.Name) else node.attr)


def _is_named_in(name: str, function: Function) -> bool:
    return any(each.chain == (name,) for each in uses_of(function).references)


def _is_filling(node: ast.AST) -> bool:
    is_target = isinstance(node, ast.Attribute | ast.Subscript) and isinstance(node.ctx, ast.Store)
    return is_target or (isinstance(node, ast.Attribute) and node.attr in ADDERS)


def _walk(nodes: Iterable[ast.AST]) -> Iterator[ast.AST]:
    return (each for node in nodes for each in ast.walk(node))


def _defaults(function: Function) -> list[tuple[str, ast.expr]]:
    given = function.args
    positional = zip([*given.posonlyargs, *given.args][::-1], given.defaults[::-1], strict=False)
    pairs = [*positional, *zip(given.kwonlyargs, given.kw_defaults, strict=True)]
    return [(parameter.arg, default) for parameter, default in pairs if default]
