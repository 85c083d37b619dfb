"""Rewrites a statement so that its `def`s and `class`es update what they made before, in place of making anew."""

from __future__ import annotations

import ast
import copy
from collections.abc import Callable, Mapping
from types import CodeType, SimpleNamespace
from typing import Any

from repld_kernel.live.patching.classes import Rebuilder, is_table
from repld_kernel.live.patching.undo import Undo
from repld_kernel.live.reading.class_edits import compare_classes
from repld_kernel.live.reading.harmless import is_a
from repld_kernel.live.reading.statements import Statement
from repld_kernel.live.reading.uses import Uses

HELPERS = "__repld_live__"
"""While the statement runs, the module has the objects that it needs under this name."""


class Rewrite:
    def __init__(
        self,
        statement: Statement,
        before: Statement | None,
        classes: Mapping[str, type],
        is_affected: Callable[[Uses], bool],
        undo: Undo,
    ) -> None:
        self.helpers = SimpleNamespace()
        """The caller adds `adopt`, which becomes the innermost decorator of each `def`."""
        self.rebuilders: list[Rebuilder] = []
        self.interims: list[tuple[type, type]] = []
        self.tables: list[str] = []
        """The ORM models that it would have to define again."""
        self._statement = statement
        self._is_affected = is_affected
        self._undo = undo
        self.nodes = self._block(statement.nodes, before.nodes if before else [], classes)
        self.uses = Uses(self.nodes)
        """Of what is left to run."""
        self.uses.references = [each for each in self.uses.references if each.chain[0] != HELPERS]

    @property
    def is_empty(self) -> bool:
        """It is a class, and none of its members has to run."""
        edits = [each.edit for each in self.rebuilders] if self._statement.definition else []
        return bool(edits) and all(each.members_only and not (each.body or each.changed) for each in edits)

    def compile(self) -> CodeType:
        """Its functions get the statement's own code objects, by which they are found at the next edit."""
        defined = getattr(self._statement.definition, "name", None)  # without its decorators, it starts on another line
        known = {code: code for code in self._statement.codes}
        places = {(code.co_qualname, code.co_firstlineno): code for code in self._statement.codes}
        only = {code.co_qualname: code for code in self._statement.codes if code.co_qualname == defined}

        def linked(code: CodeType) -> CodeType:
            own = known.get(code) or places.get((code.co_qualname, code.co_firstlineno)) or only.get(code.co_qualname)
            if own is not None and self._statement.function_of(own):
                return own
            constants = (linked(each) if isinstance(each, CodeType) else each for each in code.co_consts)
            return code.replace(co_consts=tuple(constants))

        return linked(self._statement.compiled(self.nodes))

    def _block(self, nodes: list[ast.stmt], before: list[ast.stmt], scope: Mapping[str, Any]) -> list[ast.stmt]:
        return [self._node(copy.copy(node), before, scope) for node in nodes]

    def _node(self, node: Any, before: list[ast.stmt], scope: Mapping[str, Any]) -> Any:
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            node.decorator_list = [*node.decorator_list, self._helper("adopt", node)]
        elif isinstance(node, ast.ClassDef):
            old, previous = scope.get(node.name), _class_named(node.name, before)
            if is_a(old, type) and old.__name__ == node.name and previous:
                self._class(node, previous, old)
            else:
                node.body = self._block(node.body, [], {})
        elif not isinstance(node, ast.For | ast.While):  # a `def` in a loop makes many functions
            for field in ("body", "orelse", "finalbody", "handlers"):
                if hasattr(node, field):
                    setattr(node, field, self._block(getattr(node, field), before, scope))
        return node

    def _class(self, node: ast.ClassDef, previous: ast.ClassDef, old: type) -> None:
        edit = compare_classes(previous, node, old, self._is_affected)
        if not edit.members_only and is_table(old):
            self.tables.append(node.name)
        rebuilder = Rebuilder(old, edit, self._undo, lambda fresh: self.interims.append((fresh, old)))
        self.rebuilders.append(rebuilder)
        setattr(self.helpers, helper := f"class_{len(self.rebuilders)}", rebuilder.given)
        given = [each.value for each in node.keywords if each.arg == "metaclass"] or [ast.Constant(None)]
        call = ast.Call(self._helper(helper, node), given, [])
        keyword = ast.fix_missing_locations(ast.copy_location(ast.keyword("metaclass", call), node))
        node.keywords = [*(each for each in node.keywords if each.arg != "metaclass"), keyword]
        node.body = self._block(edit.body, previous.body, vars(old)) or [ast.copy_location(ast.Pass(), node)]
        if edit.members_only:
            node.decorator_list, node.bases, node.keywords = [], [], [keyword]

    def _helper(self, name: str, beside: ast.stmt) -> ast.expr:
        node = ast.Attribute(ast.Name(HELPERS, ast.Load()), name, ast.Load())
        return ast.fix_missing_locations(ast.copy_location(node, beside))


def _class_named(name: str, nodes: list[ast.stmt]) -> ast.ClassDef | None:
    for node in nodes:
        if isinstance(node, ast.ClassDef) and node.name == name:
            return node
        if isinstance(node, ast.If | ast.Try | ast.With):
            inner = [*node.body, *getattr(node, "orelse", ())]
            if found := _class_named(name, inner):
                return found
    return None
