"""What the parts of one update share."""

from __future__ import annotations

import ast
from dataclasses import dataclass, field
from types import FunctionType
from typing import Any

from repld_kernel.live.cells import CellNames
from repld_kernel.live.loaded import Loaded
from repld_kernel.live.patching.functions import swap_code
from repld_kernel.live.patching.registries import Registries
from repld_kernel.live.patching.searching import count_functions, find_functions, latest_values
from repld_kernel.live.patching.undo import Undo
from repld_kernel.live.reading.dependents import Dependents
from repld_kernel.live.reading.footprint import MANY_CALLS, Footprint
from repld_kernel.live.reading.harmless import is_a
from repld_kernel.live.reading.lookup import look_up
from repld_kernel.live.reading.matching import CodePair, match_functions
from repld_kernel.live.reading.outlines import Outlines, Step
from repld_kernel.live.reading.statements import Statement
from repld_kernel.live.reading.uses import Function, Uses
from repld_kernel.live.updating.changes import EVERYWHERE, Changes

_MANY_UNFINISHED = 4
_FEW_CALLS = 50


@dataclass
class Failed(Exception):
    loaded: Loaded
    error: BaseException
    unexpected: bool = False
    """No statement raised it."""
    line: int = 0
    """Where a fresh import would raise it, if it has no traceback."""


@dataclass
class Workbench:
    outlines: Outlines
    dependents: Dependents
    cells: CellNames
    undo: Undo = field(default_factory=Undo)
    changes: Changes = field(default_factory=Changes)
    ran_at: dict[Step, int] = field(default_factory=dict)
    """The tick at which each statement last ran in this update."""
    to_visit: set[Loaded] = field(default_factory=set)
    scope: set[Loaded] = field(default_factory=set)
    """The modules that have changed, and all that import them."""
    required: set[Step] = field(default_factory=set)
    """Those that run for the sake of another."""
    interims: list[type] = field(default_factory=list)
    _unfinished: int = 0

    def footprint(self, uses: Uses, loaded: Loaded) -> Footprint:
        """It may be unfinished. Once many have been, the next ones are given up sooner."""
        calls = MANY_CALLS if self._unfinished < _MANY_UNFINISHED else _FEW_CALLS
        found = Footprint.of_statement(self.outlines, uses, loaded, calls)
        self._unfinished += found.is_unfinished
        return found

    def registries(self, *footprints: Footprint) -> Registries:
        roots = [root for each in footprints for root in (*each.modifies.values(), *each.registers_with)]
        return Registries(roots, self.undo)

    def steps(self, loaded: Loaded) -> list[Step]:
        return self.outlines.of(loaded).steps

    def mark(self, step: Step, **fields: object) -> None:
        for name, value in fields.items():
            if getattr(step, name) is not value:
                self.undo.assign(step, name, value)

    def require(self, loaded: Loaded, step: Step) -> None:
        if not step.due:
            self.to_visit.add(loaded)
        self.mark(step, outdated=True)
        self.required.add(step)

    def functions_of(self, statement: Statement, loaded: Loaded) -> dict[int, list[FunctionType]]:
        """The live functions that it has made, by the id of their code."""
        counts = count_functions(statement)
        codes = [code for code in statement.codes if statement.function_of(code)]
        own = [loaded.namespace.get(name) for name in statement.uses.binds]
        places = (own, loaded.namespace.copy().values(), latest_values(self.cells.main))
        return find_functions(codes, counts, self.outlines.of(loaded), *places)

    def carry_over(self, old: Statement, new: Statement, loaded: Loaded) -> tuple[list[CodePair], dict[int, list[Any]]]:
        """Give the old statement's functions the new one's code. Returns them by the id of the code they now have."""
        live = self.functions_of(old, loaded)
        pairs = match_functions(old, new)
        copies = list(self.outlines.of(loaded).copies)
        for pair in pairs:
            for copy in (each for each in copies if each.__code__ is pair.old):
                if not swap_code(copy, pair, self.undo, is_copy=True):
                    self.changes.retired.append(copy)
            functions = live.pop(id(pair.old), [])
            live[id(pair.new)] = [each for each in functions if swap_code(each, pair, self.undo)]
            self.changes.retired += [each for each in functions if each.__code__ is not pair.new]
            self.changes.old_nodes.setdefault(id(pair.new_node), pair.old_node)
            if pair.edited:
                self.changes.old_code.append(pair.old)
                self.changes.alter(pair.new_node, EVERYWHERE)
                self.changes.names |= new.uses.binds
                self.changes.edited.add((id(loaded.namespace), pair.new.co_qualname))
                self.changes.calls_differ |= pair.old.co_names != pair.new.co_names
                self._note_new_attributes(pair, loaded)
        unmatched = set(map(id, old.codes)).difference(id(pair.old) for pair in pairs)
        self.changes.retired += [each for each in copies if id(each.__code__) in unmatched]
        for code in old.codes:
            if id(code) in live:
                self.changes.old_code.append(code)
                self.changes.retired += live[id(code)]
        return pairs, live

    def _note_new_attributes(self, pair: CodePair, loaded: Loaded) -> None:
        *path, name = pair.new.co_qualname.split(".")
        if name in ("__init__", "__post_init__") and path:
            owner = look_up(tuple(path), loaded.namespace, {}).value
            if is_a(owner, type) and (added := _assigned(pair.new_node) - _assigned(pair.old_node)):
                self.changes.lacking.append((owner, sorted(added)))


def _assigned(method: Function) -> set[str]:
    own = method.args.args[0].arg if method.args.args else None
    stores = (node for node in ast.walk(method) if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store))
    return {node.attr for node in stores if isinstance(node.value, ast.Name) and node.value.id == own}
