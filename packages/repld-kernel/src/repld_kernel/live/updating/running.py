"""Runs one statement in its live module, or takes one away, and records what that changes."""

from __future__ import annotations

import ast
import builtins
from collections.abc import Iterable, Iterator, MutableMapping
from types import FunctionType, ModuleType
from typing import Any

from repld_kernel.live.loaded import Loaded
from repld_kernel.live.patching import classes, functions, web
from repld_kernel.live.patching.definitions import HELPERS, Rewrite
from repld_kernel.live.patching.registries import Registries
from repld_kernel.live.reading.footprint import Footprint
from repld_kernel.live.reading.harmless import ATOMS, is_a
from repld_kernel.live.reading.lookup import MISSING
from repld_kernel.live.reading.outlines import Step, own_classes
from repld_kernel.live.reading.statements import Statement, shape
from repld_kernel.live.updating.changes import EVERYWHERE, Place
from repld_kernel.live.updating.prerequisites import can_be_made_again, makers_of
from repld_kernel.live.updating.workbench import Workbench
from repld_kernel.protection import nested_code

# From Python 3.14 each piece of module code sets these, for its own annotations only.
_PER_CODE = ("__annotate__", "__conditional_annotations__")
_VALUE_TYPES = ("decimal", "fractions", "datetime", "pathlib", "re", "uuid")


class Run:
    def __init__(self, bench: Workbench, loaded: Loaded, step: Step) -> None:
        self._bench = bench
        self._loaded = loaded
        self._step = step
        self._place = Place(loaded, step.statement.line)
        since = bench.ran_at.get(step, 0)
        self.rewrite = Rewrite(
            step.statement,
            step.in_effect,
            step.classes,
            lambda uses: step.stale_members or bench.changes.affect(bench.footprint(uses, loaded), self._place, since),
            bench.undo,
        )

    def execute(self, footprint: Footprint) -> None:
        bench, loaded, rewrite = self._bench, self._loaded, self.rewrite
        new, old, namespace = self._step.statement, self._step.in_effect, loaded.namespace
        code = rewrite.compile()
        before = bench.footprint(old.uses, loaded) if old and old is not new else footprint
        registries = _registries(bench, before, footprint)
        live = self._carry_over(old, new)
        running = {id(each) for each in nested_code(code) if "<locals>" not in each.co_qualname}
        gone = {id(each) for each in old.codes} if old and old is not new else set()
        defined: list[Any] = [function for key in running | gone for function in live.get(key, ())]
        defined += [each.old for each in rewrite.rebuilders if not each.edit.members_only]
        if old and defined:
            registries.withdraw(defined)
        fields = [(each.old, set(classes.fields_of(each.old))) for each in rewrite.rebuilders]

        rewrite.helpers.adopt = lambda fresh: self._adopt(fresh, live, defined)
        stores = _Stores(bench, namespace, self._spared() if new.has_star else set())
        hidden = {name: namespace[name] for name in self._not_yet_bound() if name in namespace}
        for name in hidden:
            bench.undo.put(namespace, name, MISSING)
        namespace[HELPERS] = rewrite.helpers
        try:
            exec(code, namespace, stores)
        finally:
            del namespace[HELPERS]
            bench.interims += [fresh for fresh, _ in rewrite.interims]
        namespace.update({name: value for name, value in hidden.items() if name not in namespace})

        for fresh, lasting in rewrite.interims:
            registries.replace(fresh, lasting)
        if new.definition:
            registries.put_in_order([*defined, namespace.get(new.definition.name)], namespace)
        if registries.changed or not new.definition:
            bench.changes.modify(footprint, self._place)
        self._record_classes(fields)
        self._record_stores(stores.before)
        made = own_classes(loaded, new, stores.before)
        bench.changes.retired += [each for name, each in self._step.classes.items() if made.get(name) is not each]
        bench.mark(self._step, classes=made)
        if old:
            unbind(bench, loaded, old, keep={*stores.before, *new.reads}, place=self._place, step=self._step)

    def _carry_over(self, old: Statement | None, new: Statement) -> dict[int, list[FunctionType]]:
        if old is None or isinstance(new.nodes[0], ast.Assign | ast.AnnAssign | ast.Expr | ast.For):
            return {}
        if old is new:
            return self._bench.functions_of(old, self._loaded)
        pairs, live = self._bench.carry_over(old, new, self._loaded)
        for pair in pairs:
            if shape(pair.old_node.args) != shape(pair.new_node.args):
                self._bench.changes.alter(pair.new_node, EVERYWHERE)
                self._bench.changes.names |= new.uses.binds
        return live

    def _adopt(self, fresh: FunctionType, live: dict[int, list[FunctionType]], defined: list[Any]) -> FunctionType:
        candidates = live.get(id(fresh.__code__), ())
        if len(candidates) != 1:
            defined.append(fresh)
            return fresh
        old = candidates[0]
        if not all(is_same(_defaults(old).get(key, MISSING), value) for key, value in _defaults(fresh).items()):
            self._bench.changes.alter(self._step.statement.function_of(fresh.__code__), self._place)
            self._bench.changes.names |= self._step.statement.uses.binds
        return functions.adopt(old, fresh, self._bench.undo)

    def _record_classes(self, fields: list[tuple[type, set[str]]]) -> None:
        changes = self._bench.changes
        for rebuilder, (owner, known) in zip(self.rewrite.rebuilders, fields, strict=True):
            changes.names |= self._step.statement.uses.binds
            for name in rebuilder.edit.changed:
                changes.rebind(owner, name, MISSING, self._place)
            if not rebuilder.edit.members_only:
                changes.alter(owner, self._place)
                if lacking := classes.give_new_fields(owner, known, self._bench.undo):
                    changes.lacking.append((owner, lacking))

    def _record_stores(self, before: dict[str, Any]) -> None:
        namespace = self._loaded.namespace
        others = [each.statement for each in self._bench.steps(self._loaded) if each is not self._step]
        for name, was in before.items():
            now = namespace.get(name, MISSING)
            # With several writers, the last value says nothing of what the statements between them saw.
            shared = not is_a(now, ModuleType) and any(name in each.uses.binds for each in others)
            if is_same(was, now) and not shared:
                if now is not MISSING:
                    namespace[name] = was
            else:
                self._bench.changes.rebind(namespace, name, was, self._place)

    def _spared(self) -> set[str]:
        """What `import *` need not overwrite, only to have a later statement run again."""
        bench, statement = self._bench, self._step.statement
        if self._step in bench.required or self._step.in_effect is not statement:
            return set()
        sources = [self._loaded.imported(each.module, each.level) for each in statement.uses.imports]
        changed = {name for key, name in bench.changes.before if key in map(id, (*sources, self._loaded.namespace))}
        return set() if "__all__" in changed else self._bound_later() - changed

    def _bound_later(self) -> set[str]:
        steps = self._bench.steps(self._loaded)
        return {name for each in steps[steps.index(self._step) + 1 :] for name in each.statement.uses.binds}

    def _not_yet_bound(self) -> set[str]:
        """Names that a fresh import would not have at this line."""
        steps = self._bench.steps(self._loaded)
        earlier = [each.statement for each in steps[: steps.index(self._step)]]
        statement = self._step.statement
        names = (self._bound_later() | statement.uses.binds) & statement.reads - vars(builtins).keys()
        if not names or any("globals" in each.names for each in earlier):
            return set()
        names.difference_update(*(each.mentions for each in earlier if "global " in each.text))
        return names.difference(*(each.uses.binds | each.uses.scratch for each in earlier))


def remove(bench: Workbench, loaded: Loaded, old: Statement, made_classes: Iterable[type]) -> None:
    """Take away what a deleted statement did, as far as that can be."""
    footprint = bench.footprint(old.uses, loaded)
    made: list[Any] = [function for each in bench.functions_of(old, loaded).values() for function in each]
    if old.definition:
        bench.changes.old_code += old.codes
        made += made_classes
        bench.changes.retired += made
    withdrawn = bool(old.definition) and _registries(bench, footprint).withdraw(made)
    lasts = False
    bench.changes.modify(footprint, Place(loaded, 0))
    for symbol, value in footprint.modifies.items():
        is_web = web.is_app(value) or web.is_router(value)
        if is_web or not withdrawn:
            makers = makers_of(bench, symbol) if is_web or can_be_made_again(bench, value) else []
            lasts |= not makers
            for owner, maker in makers:
                bench.require(owner, maker)
    if lasts or (footprint.acts and not old.uses.binds and not _only_reports(old)):
        bench.changes.remarks.append(f"what the deleted `{old.lines[0].strip()}` did is not undone")
    unbind(bench, loaded, old, keep=set(), place=Place(loaded, 0), step=None)


def unbind(bench: Workbench, loaded: Loaded, old: Statement, keep: set[str], place: Place, step: Step | None) -> None:
    """Delete the names that only `old` bound. Where others bind them too, those have to run again."""
    namespace = loaded.namespace
    names = old.uses.binds | old.uses.scratch
    for each in old.uses.imports if old.has_star else ():
        source = loaded.imported(each.module, each.level)
        own = [name for name in namespace.copy() if not name.startswith("__")]
        names |= {name for name in own if bench.changes.was(source, name) is namespace[name]}
    others = [each for each in bench.steps(loaded) if each is not step]
    for name in (names - keep) & namespace.keys():
        was = namespace[name]
        if binders := [each for each in others if name in each.statement.uses.binds]:
            if name in old.uses.binds and not is_a(was, ModuleType):
                bench.changes.rebind(namespace, name, was, place)
                for binder in (each for each in binders if each not in bench.ran_at):
                    bench.require(loaded, binder)
            continue
        is_submodule = is_a(was, ModuleType) and was.__name__ == f"{loaded.name}.{name}"
        if not is_submodule and not any(name in each.statement.uses.scratch for each in others):
            bench.undo.put(namespace, name, MISSING)
            bench.changes.rebind(namespace, name, was, place)


def is_same(old: Any, new: Any) -> bool:
    """The same object, or equal values that nothing can tell apart or change."""
    kind = type(old)
    if old is new or kind is not type(new):
        return old is new
    if kind is tuple:
        return len(old) == len(new) and all(map(is_same, old, new))
    is_value = kind in ATOMS or kind is frozenset or kind.__module__.lstrip("_").partition(".")[0] in _VALUE_TYPES
    return is_value and bool(old == new) and (kind is int or repr(old) == repr(new))


class _Stores(MutableMapping[str, Any]):
    """The statement's locals. It writes through to the module, and remembers what was there."""

    def __init__(self, bench: Workbench, namespace: dict[str, Any], skipped: set[str]) -> None:
        self.before: dict[str, Any] = {}
        self._undo = bench.undo
        self._namespace = namespace
        self._skipped = {*skipped, *_PER_CODE}
        self._aside: dict[str, Any] = {}

    def __getitem__(self, name: str) -> Any:
        return self._aside[name] if name in self._aside else self._namespace[name]

    def __setitem__(self, name: str, value: object) -> None:
        if name in self._skipped:
            self._aside[name] = value
        else:
            self.before.setdefault(name, self._namespace.get(name, MISSING))
            self._undo.put(self._namespace, name, value)

    def __delitem__(self, name: str) -> None:
        self[name] = MISSING

    def __iter__(self) -> Iterator[str]:
        return iter(self._namespace)

    def __len__(self) -> int:
        return len(self._namespace)


def _registries(bench: Workbench, *footprints: Footprint) -> Registries:
    roots = [root for each in footprints for root in (*each.modifies.values(), *each.registers_with)]
    return Registries(roots, bench.undo)


def _defaults(function: FunctionType) -> dict[object, Any]:
    return dict([*enumerate(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).items()])


def _only_reports(statement: Statement) -> bool:
    calls = {each.chain[-1] for each in statement.uses.references if each.role.name == "CALL"}
    return bool(calls & {"print", "debug", "info", "warn", "warning", "error"})
