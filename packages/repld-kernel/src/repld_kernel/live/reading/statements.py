"""A module's source as a list of top-level statements, each with the code objects of the functions inside it."""

from __future__ import annotations
import __future__

import ast
import bisect
import warnings
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from importlib.util import decode_source
from types import CodeType
from typing import Any

from repld_kernel.live.loaded import Loaded
from repld_kernel.live.reading.uses import MUTATORS, Function, Role, Uses, parameters_of
from repld_kernel.protection import nested_code

Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef


class Statement:
    """Statements that share a line count as one."""

    def __init__(self, nodes: list[ast.stmt], lines: list[str], path: str, flags: int) -> None:
        self.nodes = nodes
        self.line = first_line(nodes[0])
        self.last_line = nodes[-1].end_lineno or self.line
        self.lines = lines[self.line - 1 : self.last_line]
        self.text = "\n".join(self.lines)
        self.path = path
        self.flags = flags
        self.codes: list[CodeType] = []
        self._enclosing: CodeType | None = None

    def take_codes(self, enclosing: CodeType, codes: list[CodeType]) -> None:
        """`enclosing` is kept, so that each code object has a known number of references."""
        self._enclosing = enclosing
        self.codes = [each for code in codes for each in nested_code(code)]

    def compile(self) -> None:
        whole = self.compiled(self.nodes)
        self.take_codes(whole, [each for each in whole.co_consts if isinstance(each, CodeType)])

    def compiled(self, nodes: list[ast.stmt]) -> CodeType:
        code: CodeType = compile(ast.Module(nodes, []), self.path, "exec", self.flags, dont_inherit=True)
        return code

    @cached_property
    def uses(self) -> Uses:
        return Uses(self.nodes)

    @cached_property
    def reads(self) -> frozenset[str]:
        return frozenset(each.chain[0] for each in self.uses.references if each.role is not Role.ANNOTATE)

    @cached_property
    def modifies(self) -> frozenset[str]:
        """The variables whose values it plainly changes."""
        return frozenset(
            each.chain[0]
            for each in self.uses.references
            if each.role is Role.STORE or (each.role is Role.CALL and each.chain[-1] in MUTATORS)
        )

    @cached_property
    def names(self) -> frozenset[str]:
        """Every name that running it looks at first-hand."""
        uses = self.uses
        imported = (each.name or each.alias for each in uses.imports)
        return frozenset((*imported, *uses.attributes, *(name for each in uses.references for name in each.chain)))

    @cached_property
    def mentions(self) -> frozenset[str]:
        """Those, the names that it binds, and the names inside its functions."""
        return self.names.union(self.uses.binds, *(code.co_names for code in self.codes))

    @cached_property
    def skeleton(self) -> object:
        return shape(self.nodes)

    def runs_like(self, other: Statement) -> bool:
        """They differ at most in their layout and in the bodies of their functions."""
        return self.text == other.text or self.skeleton == other.skeleton

    @property
    def definition(self) -> Definition | None:
        return self.nodes[0] if isinstance(self.nodes[0], Definition) else None

    @property
    def only_imports(self) -> bool:
        return all(isinstance(node, ast.Import | ast.ImportFrom) for node in self.nodes)

    @property
    def has_star(self) -> bool:
        return "*" in self.text and any(each.name == "*" for each in self.uses.imports)

    def expand_stars(self, loaded: Loaded) -> None:
        """Count among the names that it binds those that `import *` would bring now."""
        if self.has_star:
            self.uses.binds = Uses(self.nodes).binds
            for each in (each for each in self.uses.imports if each.name == "*"):
                source = loaded.imported(each.module, each.level).copy()
                self.uses.binds |= exports(source.get("__all__"), source)

    def function_of(self, code: CodeType) -> Function | None:
        """The node behind one of its code objects. A class's body and a comprehension have none."""
        return self._functions.get(id(code))

    def function_at(self, code: CodeType) -> Function | None:
        """The node behind code that was compiled elsewhere, as a cell's is."""
        found = (each for node in self.nodes for each in ast.walk(node) if isinstance(each, Function))
        return next((each for each in found if _place_of(each) == (code.co_firstlineno, code.co_name)), None)

    @cached_property
    def _functions(self) -> dict[int, Function]:
        found: dict[tuple[int, str], list[Function]] = {}
        lambdas = any(code.co_name == "<lambda>" for code in self.codes)
        pending: list[ast.AST] = [*self.nodes[::-1]]
        while pending:
            node = pending.pop()
            if isinstance(node, Function):
                found.setdefault(_place_of(node), []).append(node)
            pending += [each for each in ast.iter_child_nodes(node) if lambdas or not isinstance(each, ast.expr)][::-1]
        places = ((code, found.get((code.co_firstlineno, code.co_name))) for code in self.codes)
        return {id(code): nodes.pop(0) for code, nodes in places if nodes}

    def text_of(self, node: Function) -> list[str]:
        return self.lines[first_line(node) - self.line : (node.end_lineno or 0) - self.line + 1]


def parse(content: bytes, path: str, loaded: CodeType | None = None) -> list[Statement]:
    """With `loaded`, the code that this source was imported as, the statements get that code's functions."""
    with warnings.catch_warnings(action="ignore" if loaded else None):
        tree = ast.parse(content, path)
    statements = _statements_of(tree, decode_source(content).split("\n"), path)
    if loaded and statements:
        starts = [each.line for each in statements]
        codes: list[list[CodeType]] = [[] for _ in statements]
        for code in loaded.co_consts:
            if isinstance(code, CodeType):
                codes[bisect.bisect(starts, code.co_firstlineno) - 1].append(code)
        for statement, own in zip(statements, codes, strict=True):
            statement.take_codes(loaded, own)
    return statements


def parse_again(content: bytes, path: str, before: Iterable[Statement]) -> list[Statement]:
    """Parsing is most of an edit's cost, so each definition that has kept its text and its lines is used again.

    A `pass` stands in for it. If that is not parsed as a statement of its own, the whole file is parsed after all.
    """
    with suppress(SyntaxError, ValueError):
        lines = decode_source(content).split("\n")
        kept = {
            each.line: each
            for each in before
            if each.definition and each.lines == lines[each.line - 1 : each.last_line]
        }
        rest = lines.copy()
        for each in kept.values():
            rest[each.line - 1 : each.last_line] = ["pass", *[""] * (each.last_line - each.line)]
        found = _statements_of(ast.parse("\n".join(rest), path), lines, path)
        stand_ins = {each.line: (each.flags, each.path) for each in found if each.line == each.last_line}
        if all(stand_ins.get(line) == (each.flags, each.path) for line, each in kept.items()):
            return [kept.get(each.line, each) for each in found]
    return parse(content, path)


def _statements_of(tree: ast.Module, lines: list[str], path: str) -> list[Statement]:
    flags = 0
    groups: list[list[ast.stmt]] = []
    for node in tree.body:
        if isinstance(node, ast.ImportFrom) and node.module == "__future__":
            flags |= __future__.annotations.compiler_flag * any(each.name == "annotations" for each in node.names)
        if groups and groups[-1][-1].end_lineno == node.lineno:
            groups[-1].append(node)
        elif not (groups and isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)):
            groups.append([node])
    return [Statement(nodes, lines, path, flags) for nodes in groups]


def exports(declared: Any, names: Iterable[str]) -> set[str]:
    """What `import *` takes from a module with this `__all__`, if it has one, and these variables."""
    return {*declared} if type(declared) in (list, tuple, set) else {name for name in names if not name.startswith("_")}


def first_line(node: ast.stmt | Function) -> int:
    decorators: list[ast.expr] = getattr(node, "decorator_list", [])
    return decorators[0].lineno if decorators else node.lineno


def _place_of(node: Function) -> tuple[int, str]:
    return first_line(node), getattr(node, "name", "<lambda>")


def shape(node: object) -> object:
    """A value that is equal for equal syntax, leaving out positions and all of a `def`'s body but its docstring."""
    if isinstance(node, list):
        return tuple(map(shape, node))
    if isinstance(node, ast.Constant):
        return type(node.value), node.value
    if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
        header = (shape(value) for field, value in ast.iter_fields(node) if field != "body")
        return type(node), ast.get_docstring(node, clean=False), *header
    if isinstance(node, ast.AST):
        return type(node), *(shape(value) for _, value in ast.iter_fields(node))
    return node


def body_of(node: Function) -> list[ast.AST]:
    """Without its docstring."""
    if isinstance(node, ast.Lambda):
        return [node.body]
    return [*node.body[ast.get_docstring(node, clean=False) is not None :]]


def uses_of(node: Function, outer: frozenset[str] = frozenset()) -> Uses:
    """What its body uses. `outer` are names of enclosing functions whose values are not known."""
    cache: dict[frozenset[str], Uses] = vars(node).setdefault("uses", {})
    if outer not in cache:
        cache[outer] = Uses(body_of(node), (each.arg for each in parameters_of(node)), outer)
    return cache[outer]
