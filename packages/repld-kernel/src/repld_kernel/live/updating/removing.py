"""Takes away what a deleted statement, or the old version of a changed one, did."""

from __future__ import annotations

from collections.abc import Iterable
from types import ModuleType
from typing import Any

from repld_kernel.live.loaded import Loaded
from repld_kernel.live.patching import web
from repld_kernel.live.reading.harmless import is_a
from repld_kernel.live.reading.lookup import MISSING
from repld_kernel.live.reading.outlines import Step
from repld_kernel.live.reading.statements import Statement, exports
from repld_kernel.live.reading.uses import Role
from repld_kernel.live.updating.changes import Place
from repld_kernel.live.updating.prerequisites import can_be_made_again, makers_of
from repld_kernel.live.updating.workbench import Workbench


def remove(bench: Workbench, loaded: Loaded, old: Statement, made_classes: Iterable[type]) -> None:
    """Take away what a deleted statement did, as far as that can be."""
    footprint = bench.footprint(old.uses, loaded).finish()
    made: list[Any] = [function for each in bench.functions_of(old, loaded).values() for function in each]
    if old.definition:
        bench.changes.old_code += old.codes
        made += made_classes
        bench.changes.retired += made
    withdrawn = bool(old.definition) and bench.registries(footprint).withdraw(made)
    bound = loaded.namespace.get(old.definition.name) if old.definition else None
    bare = any(bound is each for each in made)  # so its decorators were there to register it
    lasts = footprint.decorators_act and bare and not withdrawn
    bench.changes.modify(footprint, Place(loaded, 0))
    for symbol, value in footprint.modifies.items():
        is_web = web.is_app(value) or web.is_router(value)
        if is_web or not withdrawn:
            makers = makers_of(bench, symbol) if is_web or can_be_made_again(bench, value) else []
            lasts |= not makers
            for owner, maker in makers:
                bench.require(owner, maker)
    if lasts or (footprint.acts and not old.uses.binds and not _only_reports(old)):
        bench.changes.not_undone.append(old)
    unbind(bench, loaded, old, keep=set(), place=Place(loaded, 0), step=None)


def unbind(bench: Workbench, loaded: Loaded, old: Statement, keep: set[str], place: Place, step: Step | None) -> None:
    """Delete the names that only `old` bound. Where others bind them too, those have to run again."""
    namespace = loaded.namespace
    names = old.uses.binds | old.uses.scratch
    for each in old.uses.imports if old.has_star else ():
        source = loaded.imported(each.module, each.level)
        exported = exports(bench.changes.was(source, "__all__"), namespace.copy()) & namespace.keys()
        names |= {name for name in exported if bench.changes.was(source, name) is namespace[name]}
    others = [each for each in bench.steps(loaded) if each is not step]
    for name in (names - keep) & namespace.keys():
        was = namespace[name]
        if binders := [each for each in others if name in each.statement.uses.binds]:
            if name not in old.uses.scratch and not is_a(was, ModuleType):
                bench.changes.rebind(namespace, name, was, place)
                for binder in (each for each in binders if each not in bench.ran_at):
                    bench.require(loaded, binder)
            continue
        is_submodule = is_a(was, ModuleType) and was.__name__ == f"{loaded.name}.{name}"
        if not is_submodule and not any(name in each.statement.uses.scratch for each in others):
            bench.undo.put(namespace, name, MISSING)
            bench.changes.rebind(namespace, name, was, place)


def _only_reports(statement: Statement) -> bool:
    calls = {each.chain[-1] for each in statement.uses.references if each.role is Role.CALL}
    return bool(calls & {"print", "debug", "info", "warn", "warning", "error"})
