"""The first pass over an edited file: pairs its statements with those in effect, and swaps function bodies."""

from __future__ import annotations

import dataclasses
import sys
from collections import Counter
from itertools import pairwise

from repld_kernel.live.loaded import Loaded, namespace_of
from repld_kernel.live.patching.functions import changes_kind
from repld_kernel.live.reading.lookup import MISSING
from repld_kernel.live.reading.matching import match_statements
from repld_kernel.live.reading.outlines import Step
from repld_kernel.live.reading.statements import Statement, parse_again
from repld_kernel.live.reading.uses import Role
from repld_kernel.live.updating.changes import EVERYWHERE
from repld_kernel.live.updating.workbench import Workbench


def revise(bench: Workbench, loaded: Loaded, content: bytes) -> list[Step]:
    """Returns the steps whose statements have been deleted."""
    outline = bench.outlines.of(loaded)
    old_steps = {step.in_effect: step for step in outline.steps if step.in_effect}
    statements = parse_again(content, loaded.path, old_steps)
    predecessors = {each: each for each in statements if each in old_steps}
    rest = [[each for each in side if each not in predecessors] for side in (old_steps, statements)]
    predecessors |= match_statements(*rest)
    steps = []
    for new in statements:
        old = predecessors.get(new)
        if old and (old.text, old.line, old.flags, old.path) == (new.text, new.line, new.flags, new.path):
            new = old
        else:
            new.compile()
            new.expand_stars(loaded)
        steps.append(dataclasses.replace(old_steps[old], statement=new) if old else Step(new, None))
    _mark_moved(steps, list(old_steps))
    bench.undo.assign(outline, "steps", steps)
    for step in steps:
        old, new = step.in_effect, step.statement
        if old and old is not new and old.runs_like(new):
            pairs = bench.carry_over(old, new, loaded)[0] if old.codes else []
            annotated = old.flags != new.flags and any(each.role is Role.ANNOTATE for each in new.uses.references)
            step.in_effect = new
            if annotated or any(changes_kind(pair) and "<" not in pair.new.co_qualname for pair in pairs):
                step.outdated = step.stale_members = True
    surviving = set(predecessors.values())
    return [step for old, step in old_steps.items() if old not in surviving]


def set_presence(bench: Workbench, loaded: Loaded, *, present: bool) -> None:
    """A module whose file has gone can no longer be imported. If the file returns, so does the same module."""
    bench.changes.modules[loaded.name] = bench.changes.now(EVERYWHERE)
    if sys.modules.get(loaded.name, loaded.module) is loaded.module:
        bench.undo.put(sys.modules, loaded.name, loaded.module if present else MISSING)
    package, _, name = loaded.name.rpartition(".")
    siblings = namespace_of(package)
    if siblings.get(name, loaded.module) is loaded.module:
        bench.changes.rebind(siblings, name, siblings.get(name, MISSING), EVERYWHERE)
        bench.undo.put(siblings, name, loaded.module if present else MISSING)


def _mark_moved(steps: list[Step], old_order: list[Statement]) -> None:
    """The order of two statements matters if one writes a name that the other writes or reads."""
    position = {statement: index for index, statement in enumerate(old_order)}
    matched = [(step, position[step.in_effect]) for step in steps if step.in_effect]
    if all(a[1] < b[1] for a, b in pairwise(matched)):
        return
    writers = Counter(name for step in steps for name in _writes(step))
    for index, (step, was) in enumerate(matched):
        for other in (each for each, before in matched[index + 1 :] if before < was):
            for one, two in ((step, other), (other, step)):
                shared = _writes(one) & (_writes(two) | two.statement.reads)
                if shared and (two is step or any(writers[name] > 1 for name in shared)):
                    two.outdated = two.stale_members = True


def _writes(step: Step) -> set[str]:
    return step.statement.uses.binds | step.statement.modifies
