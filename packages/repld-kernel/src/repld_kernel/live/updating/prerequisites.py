"""A variable can be the work of several statements. To run one of them again, others may have to run first."""

from __future__ import annotations

import ast
from itertools import takewhile
from typing import Any, get_args

from repld_kernel.live.loaded import Loaded
from repld_kernel.live.patching import web
from repld_kernel.live.reading.footprint import Footprint
from repld_kernel.live.reading.harmless import is_harmless
from repld_kernel.live.reading.lookup import Symbol
from repld_kernel.live.reading.outlines import Step
from repld_kernel.live.reading.statements import Definition, Statement, shape
from repld_kernel.live.reading.uses import Role
from repld_kernel.live.updating.workbench import Workbench

_UNCONDITIONAL = (*get_args(Definition), ast.Assign, ast.AnnAssign, ast.Import, ast.ImportFrom)

Needed = list[tuple[Loaded, Step]]


def prerequisites(bench: Workbench, loaded: Loaded, step: Step, footprint: Footprint) -> Needed:
    steps = bench.steps(loaded)
    index = steps.index(step)
    statement, old = step.statement, step.in_effect
    held = {each.chain[0] for each in statement.uses.references if each.role in (Role.HOLD, Role.ANNOTATE)}
    reads = _own_reads(loaded, footprint) - ({each.chain[0] for each in statement.uses.references} - statement.reads)
    # What it reads may have moved on since this point of the file.
    moved_on = _bound_from(steps, index)
    modified_later = {name for later in steps[index + 1 :] if later.in_effect for name in later.in_effect.modifies}
    names = (moved_on & reads) | ((modified_later & reads) - held - statement.modifies)
    if not isinstance(statement.nodes[0], _UNCONDITIONAL):  # it may leave a name as an earlier one bound it
        names |= moved_on & statement.uses.binds
    binders = {name: each for each in steps[:index] for name in each.statement.uses.binds & names}
    spoiled_at = max(bench.ran_at.get(each, -1) for each in steps[index:])
    needed = [(loaded, each) for each in binders.values() if bench.ran_at.get(each, -1) <= spoiled_at]
    # Unless it is asked to, `import *` leaves alone the names that later statements bind.
    needed += [(loaded, each) for each in binders.values() if each.statement.has_star and each not in bench.required]

    makers: Needed = []
    modifies = {
        **(bench.footprint(old.uses, loaded).finish().modifies if old and old is not statement else {}),
        **footprint.modifies,
    }
    for symbol, value in modifies.items():
        if web.is_app(value) or web.is_router(value):
            makers += makers_of(bench, symbol, step)
        elif statement.definition is None and can_be_made_again(bench, value):
            appends = old is None and symbol[1] not in modified_later
            if not appends and not _overwrites(old, statement, steps[index + 1 :]):
                makers += makers_of(bench, symbol, step)
    ran_at = bench.ran_at.get(step, -1)
    return needed + [(owner, each) for owner, each in makers if bench.ran_at.get(each, -1) <= ran_at]


def saw_other_code(bench: Workbench, loaded: Loaded, step: Step, footprint: Footprint) -> bool:
    """Whether it used a definition that a later one has replaced, and that an edit may have touched."""
    steps = bench.steps(loaded)
    names = _own_reads(loaded, footprint) & bench.changes.names
    names &= _bound_from(steps, index := steps.index(step)) if names else names
    earlier = (each.statement for each in steps[:index]) if names else ()
    return any((each.codes or each.uses.imports) and each.uses.binds & names for each in earlier)


def can_be_made_again(bench: Workbench, value: Any) -> bool:
    """Unlike a connection, whose earlier uses must not be repeated."""
    return is_harmless(value) or type(value).__module__ in bench.outlines.modules.by_name


def makers_of(bench: Workbench, symbol: Symbol, reader: Step | None = None) -> Needed:
    """The statement that gives a variable its value, in whichever module it is imported from."""
    seen = set()
    while symbol not in seen and (loaded := bench.outlines.modules.by_namespace.get(symbol[0])):
        seen.add(symbol)
        name = symbol[1]
        earlier = takewhile(lambda each: each is not reader, bench.steps(loaded))
        binders = [each for each in earlier if name in each.statement.uses.binds]
        if not binders or binders[-1].statement.definition:
            break
        if not binders[-1].statement.only_imports:
            return [(loaded, binders[-1])]
        for each in binders[-1].statement.uses.imports:
            if each.name and each.alias in (name, "*"):
                symbol = (id(loaded.imported(each.module, each.level)), name if each.name == "*" else each.name)
    return []


def _own_reads(loaded: Loaded, footprint: Footprint) -> set[str]:
    return {name for key, name in footprint.reads if key == id(loaded.namespace)}


def _bound_from(steps: list[Step], index: int) -> set[str]:
    return {name for each in steps[index:] if each.in_effect for name in each.in_effect.uses.binds}


def _overwrites(old: Statement | None, new: Statement, later: list[Step]) -> bool:
    """As `TABLE["a"] = 2` does `TABLE["a"] = 1`, if nothing after it has the last word."""

    def target(statement: Statement) -> object:
        node = statement.nodes[0]
        return shape(node.targets) if isinstance(node, ast.Assign) and not statement.uses.binds else None

    rivals = [target(each.statement) for each in later if each.statement.modifies & new.modifies]
    return old is not None and target(new) == target(old) is not None and not {None, target(new)} & set(rivals)
