"""What a piece of code does with the names that it finds already bound."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterable
from enum import Enum, auto
from typing import NamedTuple

Chain = tuple[str, ...]
Function = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda

MUTATORS = frozenset(
    {"append", "appendleft", "extend", "insert", "add", "update", "setdefault", "sort", "reverse"}
    | {"pop", "popleft", "popitem", "remove", "discard", "clear", "register", "move_to_end"}
)
_OPERATORS = {"Mult": "mul", "Div": "truediv", "BitOr": "or", "BitAnd": "and", "BitXor": "xor", "MatMult": "matmul"}
_OPERATORS |= {"USub": "neg", "UAdd": "pos", "NotEq": "eq", "LtE": "le", "GtE": "ge", "Not": "bool"}
_OPERATORS |= {"In": "contains", "NotIn": "contains"}
_GETTERS = {"getattr": slice(1, 2), "attrgetter": slice(None), "methodcaller": slice(1)}
_DOTTED_NAME = re.compile(r"[^\W\d][\w.]*")


class Role(Enum):
    HOLD = auto()  # keeps a reference, and looks no further
    READ = auto()
    ITERATE = auto()
    PASS = auto()  # gives it to a call
    CALL = auto()
    DECORATE = auto()
    DECORATE_BY_CALL = auto()  # `@name(...)`
    INHERIT = auto()
    ANNOTATE = auto()
    STORE = auto()  # assigns or deletes an item or an attribute of it


class Reference(NamedTuple):
    chain: Chain
    """`a.b.c`, as its names."""
    role: Role
    callee: Chain | None = None
    """What it is passed to, if that has a name."""


class Fetch(NamedTuple):
    """An attribute whose name is computed, as in `getattr(self, "on_" + event)`."""

    owner: Reference
    prefix: str
    is_kept: bool
    """It is assigned or returned, and so may be called elsewhere."""


class Import(NamedTuple):
    module: str
    level: int
    name: str | None
    """What is taken from the module, if not the module itself."""
    alias: str


class Uses:
    """Of top-level statements, or of a function's body. The bodies of functions that it defines are left out."""

    def __init__(self, nodes: Iterable[ast.AST], parameters: Iterable[str] = (), outer: Iterable[str] = ()) -> None:
        self.references: list[Reference] = []
        self.binds: set[str] = set()
        self.sets: list[Chain] = []
        """The attributes that it assigns or deletes."""
        self.scratch: set[str] = set()
        """Names that a `for`, `with` or `except` binds."""
        self.globals: set[str] = set()
        self.nonlocals: set[str] = set()
        self.attributes: set[str] = set()
        """Every attribute that it names, and the special methods behind its operators."""
        self.arguments: dict[Chain, list[Reference]] = {}
        """By callee, with locals too. The role is CALL for an argument that a call of that name has made."""
        self.fetches: list[Fetch] = []
        self.calls_on_self: set[str] = set()
        self.receivers: set[Chain] = set()
        """It calls a method of what these have made."""
        self.imports: list[Import] = []
        self.functions: list[Function] = []
        self.calls_methods = False
        """It calls a method of, or iterates over, a value that has no outside name."""
        self.calls_locals = False
        self.changes_arguments = False
        self.loops_freely = False
        self._parameters = set(parameters)
        self._local = {*self._parameters, *outer}
        self._at_top = True
        self._assigned: dict[str, ast.expr] = {}
        self._each(nodes)

    def _each(self, nodes: Iterable[ast.AST | None], role: Role = Role.READ) -> None:
        for node in nodes:
            if node is not None:
                self._visit(node, role)

    def _visit(self, node: ast.AST, role: Role = Role.READ, callee: Chain | None = None) -> None:
        match node:
            case ast.Constant(value=value):
                if role is Role.ANNOTATE and isinstance(value, str):
                    self.references += [Reference(tuple(name.split(".")), role) for name in _DOTTED_NAME.findall(value)]
            case ast.Name(ctx=ast.Store() | ast.Del()):
                self._bind(node.id)
            case ast.Attribute(ctx=ast.Store() | ast.Del()):
                self.sets.append(_chain(node))
                self._visit(node.value, Role.STORE)
            case ast.Subscript(ctx=ast.Store() | ast.Del()):
                self.attributes.add("__setitem__")
                self._visit(node.slice)
                self._visit(node.value, Role.STORE)
            case ast.Name() | ast.Attribute():
                self._name(node, role, callee)
            case ast.Call():
                self._call(node, role)
            case ast.Subscript():
                self.attributes.add("__getitem__")
                self.calls_locals |= role is Role.CALL
                self._each([node.value, node.slice], role if role in (Role.ANNOTATE, Role.INHERIT) else Role.READ)
                if role is Role.STORE:
                    self._visit(node.value, role)
            case ast.List() | ast.Tuple() | ast.Set() | ast.Dict() | ast.keyword():
                for child in ast.iter_child_nodes(node):
                    spread = isinstance(node, ast.Dict) and None in node.keys
                    self._visit(child, Role.READ if spread else role, callee)
            case ast.Starred():
                self._visit(node.value, Role.ITERATE)
            case ast.Lambda() | ast.FunctionDef() | ast.AsyncFunctionDef():
                self._function(node)
                self.calls_locals |= isinstance(node, ast.Lambda) and role in (Role.PASS, Role.CALL)
            case ast.ListComp() | ast.SetComp() | ast.DictComp() | ast.GeneratorExp():
                parts = [node.key, node.value] if isinstance(node, ast.DictComp) else [node.elt]
                self._inner_scope([*node.generators, *parts])
            case ast.operator() | ast.cmpop() | ast.unaryop():
                name = _OPERATORS.get(type(node).__name__) or type(node).__name__.lower()
                self.attributes.update((f"__{name}__", f"__r{name}__"))
            case ast.Compare(ops=[ast.In() | ast.NotIn()], comparators=[ast.Call(func=ast.Name(id="globals"))]):
                self._visit(node.left)
            case ast.BinOp() if role is Role.ANNOTATE:
                self._each([node.left, node.right], role)
            case _:
                self._statement(node)

    def _statement(self, node: ast.AST) -> None:
        match node:
            case ast.Assign() | ast.NamedExpr() | ast.Return():
                self._each([node.value], Role.HOLD)
                self._each(getattr(node, "targets", None) or [getattr(node, "target", None)])
                if isinstance(node, ast.Assign) and isinstance(node.targets[0], ast.Name):
                    self._assigned[node.targets[0].id] = node.value
            case ast.AnnAssign():
                self._each([node.annotation], Role.ANNOTATE)
                self._each([node.value, node.value and node.target], Role.HOLD)
            case ast.AugAssign():
                if isinstance(node.target, ast.Name):
                    self._name(node.target, Role.READ, None)
                self._each([node.value, node.op, node.target])
            case ast.For() | ast.AsyncFor() | ast.comprehension():
                self._visit(node.iter, Role.ITERATE)
                self._bind_scratch(node.target)
                self._each(node.ifs if isinstance(node, ast.comprehension) else [*node.body, *node.orelse])
            case ast.withitem():
                self.attributes.update(("__enter__", "__exit__"))
                self._visit(node.context_expr, Role.ITERATE)
                self._bind_scratch(node.optional_vars)
            case ast.If() if _never_holds(node.test):
                self._each(node.orelse)
            case ast.ClassDef():
                self._decorators(node)
                self._each([*node.bases, *node.keywords], Role.INHERIT)
                self._inner_scope(node.body)
                self._bind(node.name)
            case ast.Import() | ast.ImportFrom():
                self.imports += (found := list(imports_in(node)))
                if self._at_top:
                    self.binds.update(each.alias for each in found if each.alias != "*")
            case ast.Global():
                self.globals.update(node.names)
            case ast.Nonlocal():
                self.nonlocals.update(node.names)
            case _:
                self.loops_freely |= isinstance(node, ast.While)
                if isinstance(node, ast.FormattedValue):
                    self.attributes.update(("__format__", "__str__", "__repr__"))
                if isinstance(name := getattr(node, "name", None), str):  # as `except` and `case` bind
                    self._bind_scratch(ast.Name(name, ast.Store()))
                self._each(ast.iter_child_nodes(node))

    def _name(self, node: ast.expr, role: Role, callee: Chain | None) -> None:
        root, attributes = _split(node)
        self.attributes.update(attributes)
        if role is Role.ITERATE:
            self.attributes.update(("__iter__", "__next__"))
        if isinstance(root, ast.Name) and root.id not in self._local:
            self.references.append(Reference((root.id, *attributes), role, callee))
            return
        calls = role in (Role.CALL, Role.DECORATE, Role.DECORATE_BY_CALL)
        changes = role is Role.STORE or (calls and bool(attributes) and attributes[-1] in MUTATORS)
        self.calls_methods |= role in (Role.ITERATE, Role.PASS) or (calls and bool(attributes))
        self.calls_locals |= calls and not attributes
        if calls and len(attributes) == 1 and getattr(root, "id", None) == "self":
            self.calls_on_self.add(attributes[0])
        if calls and attributes and isinstance(maker := self._origin(root), ast.Call):
            self.receivers.add(_chain(maker.func))
        if isinstance(root, ast.Name):
            self.changes_arguments |= changes and root.id in self._parameters
        else:
            self._visit(root, Role.STORE if changes else Role.READ)

    def _call(self, node: ast.Call, role: Role) -> None:
        self._visit(node.func, Role.DECORATE_BY_CALL if role is Role.DECORATE else Role.CALL)
        self.calls_locals |= role is Role.CALL
        self.calls_methods |= role is Role.ITERATE
        root, attributes = _split(node.func)
        callee = (root.id, *attributes) if isinstance(root, ast.Name) and root.id not in self._local else None
        if role is Role.STORE and attributes:  # `table.setdefault(key, []).append(value)`
            self._visit(getattr(node.func, "value"), role)  # noqa: B009
        for argument in (*node.args, *(each.value for each in node.keywords)):
            self._visit(argument, Role.PASS, callee)
            if callee:
                self.arguments.setdefault(callee, []).extend(self._named_in(argument))
        if callee and callee[-1] in _GETTERS:
            for name in node.args[_GETTERS[callee[-1]]]:
                if isinstance(name, ast.Constant):
                    self.attributes.update(str(name.value).split("."))
                elif callee == ("getattr",):
                    owners = self._named_in(node.args[0])
                    self.fetches += [Fetch(each, _prefix_of(self._origin(name)), role is Role.HOLD) for each in owners]
            self.calls_locals |= callee[-1] == "methodcaller"

    def _named_in(self, argument: ast.expr) -> Iterable[Reference]:
        parts = [self._origin(argument)]
        for part in parts:
            role, named = (Role.CALL, part.func) if isinstance(part, ast.Call) else (Role.PASS, part)
            parts += getattr(part, "elts", ())
            if (chain := _chain(named))[0]:
                yield Reference(chain, role)

    def _origin(self, node: ast.expr) -> ast.expr:
        """What was last assigned to it, if it is a local."""
        return self._assigned.get(node.id, node) if isinstance(node, ast.Name) else node

    def _function(self, node: Function) -> None:
        self.functions.append(node)
        self._each([*node.args.defaults, *node.args.kw_defaults], Role.HOLD)
        if not isinstance(node, ast.Lambda):
            self._decorators(node)
            self._each([node.returns, *(each.annotation for each in parameters_of(node))], Role.ANNOTATE)
            self._bind(node.name)

    def _decorators(self, node: ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef) -> None:
        locals_called = self.calls_locals  # `@size.setter` calls nothing that is defined here
        self._each(node.decorator_list, Role.DECORATE)
        self.calls_locals = locals_called

    def _inner_scope(self, nodes: Iterable[ast.AST]) -> None:
        saved = self._local, self._at_top
        self._local, self._at_top = set(self._local), False
        self._each(nodes)
        self._local, self._at_top = saved

    def _bind(self, name: str) -> None:
        if name not in self.globals:
            self._local.add(name)
        if self._at_top:
            self.binds.add(name)

    def _bind_scratch(self, target: ast.AST | None) -> None:
        before = set(self.binds)
        self._each([target])
        self.scratch |= self.binds - before
        self.binds = before


def imports_in(node: ast.Import | ast.ImportFrom) -> Iterable[Import]:
    for each in node.names:
        if isinstance(node, ast.ImportFrom):
            yield Import(node.module or "", node.level, each.name, each.asname or each.name)
        else:
            yield Import(each.name, 0, None, each.asname or each.name.partition(".")[0])


def parameters_of(node: Function) -> list[ast.arg]:
    given = node.args
    return [*given.posonlyargs, *given.args, *given.kwonlyargs, *filter(None, (given.vararg, given.kwarg))]


def _split(node: ast.expr) -> tuple[ast.expr, Chain]:
    attributes: Chain = ()
    while isinstance(node, ast.Attribute):
        attributes = (node.attr, *attributes)
        node = node.value
    return node, attributes


def _chain(node: ast.expr) -> Chain:
    """It starts with an empty name if the expression does not start with one."""
    root, attributes = _split(node)
    return (root.id if isinstance(root, ast.Name) else "", *attributes)


def _prefix_of(text: ast.expr) -> str:
    match text:
        case (
            ast.BinOp(left=ast.Constant(value=str(start))) | ast.JoinedStr(values=[ast.Constant(value=str(start)), *_])
        ):
            return start.partition("%")[0]
    return ""


def _never_holds(test: ast.expr) -> bool:
    match test:
        case ast.Name(id="TYPE_CHECKING") | ast.Attribute(attr="TYPE_CHECKING"):
            return True
        case ast.Compare(left=ast.Name(id="__name__"), ops=[ast.Eq()], comparators=[ast.Constant(value="__main__")]):
            return True
    return False
