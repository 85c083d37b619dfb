"""Finds an import cycle that a fresh interpreter would trip over. Here its modules are whole, so it works."""

from __future__ import annotations

import ast

from repld_kernel.live.loaded import Loaded, namespace_of
from repld_kernel.live.reading.lookup import look_up
from repld_kernel.live.reading.outlines import Outlines
from repld_kernel.live.reading.statements import Statement
from repld_kernel.live.reading.uses import Role

_BRANCHING = (ast.If, ast.IfExp, ast.BoolOp, ast.Try, ast.With, ast.Match, ast.For, ast.While, ast.comprehension)


class BrokenCycle(Exception):
    def __init__(self, loaded: Loaded, line: int, error: Exception) -> None:
        self.loaded, self.line, self.error = loaded, line, error


def check_cycles(outlines: Outlines, edited: Loaded) -> None:
    """Raises `BrokenCycle`. The cycle is entered where the kernel first entered it."""
    modules = outlines.modules
    cycle = modules.above(edited).intersection(modules.family([edited.name]))
    walk = _Walk(outlines, cycle)
    for loaded in sorted(cycle, key=lambda each: each.began) if len(cycle) > 1 else ():
        walk.enter(loaded.name, is_certain=True)


class _Walk:
    """Goes through the statements in the order of a fresh import, and runs none."""

    def __init__(self, outlines: Outlines, cycle: set[Loaded]) -> None:
        self._outlines = outlines
        self._not_entered = {each.name: each for each in cycle}
        self._unbound: dict[int, tuple[Loaded, set[str]]] = {}
        """By the id of its namespace: each module that is under way, and the names that it has yet to bind."""

    def enter(self, name: str, *, is_certain: bool) -> None:
        """Nothing is reported from inside an import that a condition may skip, or a `try` may catch."""
        if package := name.rpartition(".")[0]:
            self.enter(package, is_certain=is_certain)
        if not (loaded := self._not_entered.pop(name, None)):
            return
        statements = [step.statement for step in self._outlines.of(loaded).steps]
        unbound = {name for each in statements for name in each.uses.binds if not name.startswith("__")}
        self._unbound[id(loaded.namespace)] = loaded, unbound
        for statement in statements:
            self._run(loaded, statement, is_certain)
            unbound -= statement.mentions if "global " in statement.text else statement.uses.binds
            if "__getattr__" in statement.uses.binds or "globals" in statement.mentions:
                unbound.clear()
        del self._unbound[id(loaded.namespace)]

    def _run(self, loaded: Loaded, statement: Statement, is_certain: bool) -> None:
        for each in statement.uses.imports:
            module, sure = loaded.absolute(each.module, each.level), is_certain and statement.only_imports
            self.enter(module, is_certain=sure)
            if each.name and f"{module}.{each.name}" in self._outlines.modules.by_name:
                self.enter(f"{module}.{each.name}", is_certain=sure)
            elif sure and self._lacking((id(namespace_of(module)), each.name or "")):
                words = f"cannot import name {each.name!r} from partially initialized module {module!r}"
                raise BrokenCycle(loaded, statement.line, ImportError(f"{words} (a circular import)"))
        for reference in statement.uses.references if is_certain else ():
            if reference.chain[1:] and reference.role is not Role.ANNOTATE:
                for symbol in look_up(reference.chain, loaded.namespace, {}).symbols[1:]:
                    if (owner := self._lacking(symbol)) and _always_reads(statement):
                        words = f"partially initialized module {owner.name!r} has no attribute {symbol[1]!r}"
                        raise BrokenCycle(loaded, statement.line, AttributeError(f"{words} (a circular import)"))

    def _lacking(self, symbol: tuple[int, str]) -> Loaded | None:
        """The module, if it has not got as far as this name."""
        loaded, unbound = self._unbound.get(symbol[0], (None, ()))
        is_submodule = loaded and f"{loaded.name}.{symbol[1]}" in self._outlines.modules.by_name
        return loaded if symbol[1] in unbound and not is_submodule else None


def _always_reads(statement: Statement) -> bool:
    pending: list[ast.AST] = [*statement.nodes]
    for node in pending:
        if not isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda):
            pending += ast.iter_child_nodes(node)
    return not any(isinstance(node, _BRANCHING) for node in pending)
