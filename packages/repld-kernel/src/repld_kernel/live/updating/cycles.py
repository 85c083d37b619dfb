"""Finds an import cycle that a fresh interpreter would trip over. Here its modules are whole, so it works."""

from __future__ import annotations

import ast

from repld_kernel.live.loaded import Loaded, namespace_of
from repld_kernel.live.reading.lookup import look_up
from repld_kernel.live.reading.outlines import Outlines
from repld_kernel.live.reading.statements import Statement
from repld_kernel.live.reading.uses import Role
from repld_kernel.live.updating.workbench import Failed

_BRANCHING = (ast.If, ast.IfExp, ast.BoolOp, ast.Try, ast.With, ast.Match, ast.For, ast.While, ast.comprehension)


def check_cycles(outlines: Outlines, edited: dict[Loaded, list[Statement]]) -> None:
    """Raises `Failed`. `edited` has each module's old statements. A cycle is entered where the kernel entered it."""
    modules, left = outlines.modules, set(edited)
    while left:
        cycle = modules.above(loaded := left.pop()).intersection(modules.family([loaded.name]))
        left -= cycle
        # The old statements did load. If the walk finds fault with them too, it is not the way that the import takes.
        if (
            len(cycle) > 1
            and (failure := _first_failure(outlines, cycle, {}))
            and not _first_failure(outlines, cycle, edited)
        ):
            raise failure


def _first_failure(outlines: Outlines, cycle: set[Loaded], instead: dict[Loaded, list[Statement]]) -> Failed | None:
    walk = _Walk(
        outlines, {each: instead.get(each) or [step.statement for step in outlines.of(each).steps] for each in cycle}
    )
    try:
        for loaded in sorted(cycle, key=lambda each: each.began):
            walk.enter(loaded.name, is_certain=True)
    except Failed as failure:
        return failure
    return None


class _Walk:
    """Goes through the statements in the order of a fresh import, and runs none."""

    def __init__(self, outlines: Outlines, statements: dict[Loaded, list[Statement]]) -> None:
        self._outlines = outlines
        self._statements = statements
        self._not_entered = {each.name: each for each in statements}
        self._unbound: dict[int, tuple[Loaded, set[str]]] = {}
        """By the id of its namespace: each module that is under way, and the names that it has yet to bind."""

    def enter(self, name: str, *, is_certain: bool) -> None:
        """Nothing is reported from inside an import that a condition may skip, or a `try` may catch."""
        if package := name.rpartition(".")[0]:
            self.enter(package, is_certain=is_certain)
        if not (loaded := self._not_entered.pop(name, None)):
            return
        statements = self._statements[loaded]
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
                raise Failed(loaded, ImportError(f"{words} (a circular import)"), line=statement.line)
        for reference in statement.uses.references if is_certain else ():
            if reference.chain[1:] and reference.role is not Role.ANNOTATE:
                for symbol in look_up(reference.chain, loaded.namespace, {}).symbols[1:]:
                    if (owner := self._lacking(symbol)) and _always_reads(statement):
                        words = f"partially initialized module {owner.name!r} has no attribute {symbol[1]!r}"
                        raise Failed(loaded, AttributeError(f"{words} (a circular import)"), line=statement.line)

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
