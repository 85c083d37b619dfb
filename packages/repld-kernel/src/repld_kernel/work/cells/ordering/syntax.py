"""Reads the effects of statements and functions from their syntax."""

from __future__ import annotations

import ast
from collections import defaultdict
from collections.abc import Iterable, Iterator

from repld_kernel.work.cells.ordering import files
from repld_kernel.work.cells.ordering.effects import Effects

_MUTATING_METHODS = frozenset(
    {"append", "appendleft", "extend", "extendleft", "insert", "remove", "pop", "popleft", "popitem", "clear"}
    | {"sort", "reverse", "rotate", "update", "setdefault", "add", "discard", "subtract", "move_to_end"}
    | {"difference_update", "intersection_update", "symmetric_difference_update"}
)
_MUTATE_FIRST_ARGUMENT = frozenset(
    {"shuffle", "heapify", "heappush", "heappop", "heapreplace", "heappushpop", "insort", "insort_left", "insort_right"}
    | {"setitem", "delitem", "setattr", "delattr", "readinto", "recv_into"}
)
_ONLY_READ_ARGUMENTS = frozenset({"len", "print", "repr", "str", "sum", "isinstance", "type", "display", "tqdm"})
# These call a blocking function on another thread, while the main one is free.
_OFFLOADS = frozenset({"to_thread", "run_in_executor", "run_sync", "submit"})
# These return parts of their argument, so a change to the result may change the argument.
_VIEWS = frozenset({"values", "items", "get", "setdefault", "enumerate", "zip", "sorted", "reversed", "iter", "next"})

Function = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda


def nodes_of(source: str) -> Iterator[ast.AST]:
    """None for a file that is half edited."""
    try:
        return ast.walk(ast.parse(source))
    except (SyntaxError, ValueError):
        return iter(())


def of_statements(statements: Iterable[ast.AST]) -> Effects:
    reader = _Reader()
    for statement in statements:
        reader.visit(statement)
    return reader.finish()


def of_function(function: Function) -> Effects:
    """What a call does to the names outside it."""
    reader = _Reader()
    for node in function.body if isinstance(function.body, list) else [function.body]:
        reader.visit(node)
    effects = reader.finish()
    for bodies in list(effects.definitions.values()):
        for body in bodies:
            effects.add(body)
    parameters = {node.arg for node in ast.walk(function.args) if isinstance(node, ast.arg)}
    modified = parameters & (effects.modifies | effects.calls_mutator_on | effects.sets_attribute_of)
    name = getattr(function, "name", "lambda")
    effects.argument_modifiers |= {f".{name}" if each == "self" else name for each in modified}
    _forget(effects, (parameters | effects.assigns | effects.imports.keys()) - reader.globals)
    effects.definitions.clear()
    return effects


def _forget(effects: Effects, local: set[str]) -> None:
    for names in (
        effects.reads,
        effects.inputs,
        effects.assigns,
        effects.modifies,
        effects.calls_mutator_on,
        effects.sets_attribute_of,
        effects.passes,
        effects.arguments,
        effects.offloads,
    ):
        names -= local
    # A local import binds nothing outside, but still tells which library is used.
    effects.imports = {f"<{dotted}>" if name in local else name: dotted for name, dotted in effects.imports.items()}


class _Reader(ast.NodeVisitor):
    """Visits in the order of evaluation."""

    def __init__(self) -> None:
        self.globals: set[str] = set()
        self._effects = Effects()
        self._parts_of: dict[str, set[str]] = defaultdict(set)

    def finish(self) -> Effects:
        """After `for row in rows`, to modify `row` is to modify `rows`."""
        effects = self._effects
        pending = [*effects.modifies, *effects.calls_mutator_on]
        for name in pending:
            pending += self._parts_of[name] - effects.modifies
            effects.modifies |= self._parts_of[name]
        for names in (effects.passes, effects.arguments):
            names.update(*[self._parts_of[name] for name in names])
        return effects

    def visit_Name(self, node: ast.Name) -> None:
        if isinstance(node.ctx, ast.Load):
            self._read(node.id)
        else:
            self._effects.assigns.add(node.id)

    def visit_Constant(self, node: ast.Constant) -> None:
        if isinstance(node.value, str):
            self._effects.files |= files.names_in(node.value)

    def visit_Expr(self, node: ast.Expr) -> None:
        if not isinstance(node.value, ast.Constant):  # a docstring names no file that is used
            self.visit(node.value)

    def visit_Global(self, node: ast.Global) -> None:
        self.globals.update(node.names)

    def visit_Import(self, node: ast.Import) -> None:
        for alias in node.names:
            package = alias.name.partition(".")[0]
            self._effects.imports[alias.asname or package] = alias.name if alias.asname else package

    def visit_ImportFrom(self, node: ast.ImportFrom) -> None:
        for alias in node.names:
            self._effects.imports[alias.asname or alias.name] = f"{node.module}.{alias.name}"

    def visit_Assign(self, node: ast.Assign) -> None:
        self._bind(node.targets, node.value)

    def visit_AnnAssign(self, node: ast.AnnAssign) -> None:
        if node.value is not None:
            self._bind([node.target], node.value)

    def visit_NamedExpr(self, node: ast.NamedExpr) -> None:
        self._bind([node.target], node.value)

    def visit_AugAssign(self, node: ast.AugAssign) -> None:
        if isinstance(node.target, ast.Name):
            self._read(node.target.id)
            self._effects.calls_mutator_on.add(node.target.id)
        self.visit(node.value)
        self.visit(node.target)

    def visit_For(self, node: ast.For | ast.AsyncFor) -> None:
        self._bind([node.target], node.iter)
        for statement in (*node.body, *node.orelse):
            self.visit(statement)

    visit_AsyncFor = visit_For

    def visit_ExceptHandler(self, node: ast.ExceptHandler | ast.MatchAs | ast.MatchStar) -> None:
        if node.name:
            self._effects.assigns.add(node.name)
        self.generic_visit(node)

    visit_MatchAs = visit_MatchStar = visit_ExceptHandler

    def visit_Subscript(self, node: ast.Subscript) -> None:
        if not isinstance(node.ctx, ast.Load):
            self._effects.modifies |= _roots(node.value)
        self.generic_visit(node)

    def visit_Attribute(self, node: ast.Attribute) -> None:
        if not isinstance(node.ctx, ast.Load):
            self._effects.sets_attribute_of |= _roots(node.value)
        elif node.attr in _MUTATING_METHODS:
            direct = isinstance(node.value, ast.Name)
            (self._effects.calls_mutator_on if direct else self._effects.modifies).update(_roots(node.value))
        self._effects.attribute_names.add(node.attr)
        if isinstance(node.value, ast.Name):
            self._effects.attributes.add((node.value.id, node.attr))
        self.generic_visit(node)

    def visit_Call(self, node: ast.Call) -> None:
        arguments = {name for each in (*node.args, *(each.value for each in node.keywords)) for name in _roots(each)}
        match node:
            case ast.Call(ast.Name("__import__"), [ast.Constant(str(module))]):
                self._effects.imports[f"<{module}>"] = module
                return
            case ast.Call(ast.Name(name) | ast.Attribute(attr=name), [first, *_]) if name in _MUTATE_FIRST_ARGUMENT:
                self._effects.modifies |= _roots(first)
            case ast.Call(ast.Name(name) | ast.Attribute(attr=name)) if name in _OFFLOADS:
                self._effects.offloads |= arguments
            case ast.Call(ast.Name(name) | ast.Attribute(attr="tqdm" as name)) if name in _ONLY_READ_ARGUMENTS:
                arguments = set()
        self._effects.arguments |= arguments
        self._effects.passes |= arguments | _roots(node.func)
        self._effects.writes_files |= files.may_write(node)
        self.generic_visit(node)

    def visit_FunctionDef(self, node: ast.FunctionDef | ast.AsyncFunctionDef) -> None:
        for value in (*node.decorator_list, node.args):
            self.visit(value)
        self._define(node.name, [of_function(node)], called=bool(node.decorator_list))

    visit_AsyncFunctionDef = visit_FunctionDef

    def visit_Lambda(self, node: ast.Lambda) -> None:
        self.visit(node.args)
        self._effects.add(of_function(node))

    def visit_ClassDef(self, node: ast.ClassDef) -> None:
        for value in (*node.decorator_list, *node.bases, *node.keywords):
            self.visit(value)
        body = of_statements(node.body)
        methods = [method for bodies in body.definitions.values() for method in bodies]
        body.definitions.clear()
        _forget(body, body.assigns | body.imports.keys())
        self._effects.add(body)
        self._define(node.name, methods, called=False)

    def visit_ListComp(self, node: ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp) -> None:
        inner = _Reader()
        for generator in node.generators:
            inner._bind([generator.target], generator.iter)
            for condition in generator.ifs:
                inner.visit(condition)
        for value in (node.key, node.value) if isinstance(node, ast.DictComp) else (node.elt,):
            inner.visit(value)
        effects = inner.finish()
        outer = of_statements([node.generators[0].iter])  # in `[x for x in x]`, the last is not the loop's
        _forget(effects, {name for generator in node.generators for name in _names(generator.target)})
        self._effects.add(outer)
        self._effects.add(effects)

    visit_SetComp = visit_DictComp = visit_GeneratorExp = visit_ListComp

    def _read(self, name: str) -> None:
        self._effects.reads.add(name)
        if name not in self._effects.assigns and name not in self._effects.imports:
            self._effects.inputs.add(name)

    def _bind(self, targets: Iterable[ast.expr], value: ast.expr) -> None:
        self.visit(value)
        for target in targets:
            self.visit(target)
            for name in _names(target):
                self._parts_of[name] |= _roots(value)

    def _define(self, name: str, bodies: list[Effects], *, called: bool) -> None:
        self._effects.assigns.add(name)
        self._effects.definitions.setdefault(name, []).extend(bodies)
        if called:  # a decorator may well call it
            self._effects.reads.add(name)


def _names(target: ast.expr) -> list[str]:
    return [node.id for node in ast.walk(target) if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)]


def _roots(value: ast.expr) -> set[str]:
    """The variables that `value` is, or is a part of."""
    match value:
        case ast.Name(name):
            return {name}
        case ast.Attribute(inner) | ast.Subscript(inner) | ast.Starred(inner):
            return _roots(inner)
        case ast.Call(ast.Attribute(inner, method)) if method in _VIEWS:
            return _roots(inner)
        case ast.Call(ast.Name(function), arguments) if function in _VIEWS:
            return {name for argument in arguments for name in _roots(argument)}
    return set()
