"""Runs one statement in its live module, and records what that changes."""

from __future__ import annotations

import ast
import builtins
from types import CodeType, FunctionType, ModuleType
from typing import Any

from repld_kernel.live.loaded import Loaded
from repld_kernel.live.patching import classes, functions
from repld_kernel.live.patching.definitions import HELPERS, Rewrite
from repld_kernel.live.reading.footprint import Footprint
from repld_kernel.live.reading.harmless import is_a
from repld_kernel.live.reading.lookup import MISSING
from repld_kernel.live.reading.outlines import Step, own_classes
from repld_kernel.live.reading.statements import Statement, shape
from repld_kernel.live.reading.uses import Uses
from repld_kernel.live.updating.changes import EVERYWHERE, Place
from repld_kernel.live.updating.removing import unbind
from repld_kernel.live.updating.stores import Stores, is_same
from repld_kernel.live.updating.workbench import Workbench
from repld_kernel.protection import nested_code


class Run:
    def __init__(self, bench: Workbench, loaded: Loaded, step: Step) -> None:
        self._bench = bench
        self._loaded = loaded
        self._step = step
        self._place = Place(loaded, step.statement.line)
        self.consulted: list[Footprint] = []
        """Those of the parts of a class, by which it was decided what has to run."""
        self.rewrite = Rewrite(
            step.statement,
            step.in_effect,
            step.classes,
            lambda uses: step.stale_members or self._is_affected(uses),
            bench.undo,
        )

    def execute(self, footprint: Footprint) -> None:
        bench, loaded, rewrite = self._bench, self._loaded, self.rewrite
        new, old, namespace = self._step.statement, self._step.in_effect, loaded.namespace
        code = rewrite.compile()
        before = bench.footprint(old.uses, loaded).finish() if old and old is not new else footprint
        registries = bench.registries(before, footprint)
        live = self._carry_over(old, new)
        running = {id(each) for each in nested_code(code) if "<locals>" not in each.co_qualname}
        gone = {id(each) for each in old.codes} if old and old is not new else set()
        defined: list[Any] = [function for key in running | gone for function in live.get(key, ())]
        defined += [each.old for each in rewrite.rebuilders if not each.edit.members_only]
        withdrawn = old is not None and registries.withdraw(defined)
        if old and not withdrawn and before.decorators_act and self._is_bound_bare(defined):
            code = self._without_registering(old) or code
        fields = [(each.old, set(classes.fields_of(each.old))) for each in rewrite.rebuilders]

        rewrite.helpers.adopt = lambda fresh: self._adopt(fresh, live, defined)
        stores = Stores(bench, namespace, self._spared() if new.has_star else set())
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
            keep = {*stores.before, *new.reads.difference(each.alias for each in new.uses.imports)}
            keep |= new.uses.binds if new.has_star else set()
            unbind(bench, loaded, old, keep=keep, place=self._place, step=self._step)

    def _is_bound_bare(self, defined: list[Any]) -> bool:
        """Its decorators handed the function back, so what they are for is to register it."""
        node = self._step.statement.definition
        value = self._loaded.namespace.get(node.name) if node else None
        return is_a(value, FunctionType) and any(value is each for each in defined)

    def _without_registering(self, old: Statement) -> CodeType | None:
        """It is in a registry that is out of reach, as `atexit`'s is, and stays there as the same object."""
        decorators = [getattr(each.nodes[0], "decorator_list", []) for each in (old, self._step.statement)]
        if shape(decorators[0]) != shape(decorators[1]) or self._is_affected(Uses(decorators[1])):
            self._bench.changes.not_undone.append(old)
            return None
        del getattr(self.rewrite.nodes[0], "decorator_list")[:-1]  # noqa: B009
        return self.rewrite.compile()

    def _is_affected(self, uses: Uses) -> bool:
        bench = self._bench
        if not (uses.references or uses.imports):
            return False
        footprint = bench.footprint(uses, self._loaded).finish(unless_it_acts=True)
        self.consulted.append(footprint)
        return bench.changes.affect(footprint, self._place, bench.ran_at.get(self._step, 0))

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


def _defaults(function: FunctionType) -> dict[object, Any]:
    return dict([*enumerate(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).items()])
