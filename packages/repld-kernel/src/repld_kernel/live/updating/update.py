"""One update: every statement that an edit concerns runs, or is left pending. If one raises, nothing has changed.

Modules are visited in the order in which they were imported, and their statements in the order of the file.
An import cycle, or a statement that needs an earlier one to run again, calls for another round.
"""

from __future__ import annotations

import builtins
from collections import Counter
from collections.abc import Collection, Iterable

from repld_kernel.live.loaded import Loaded, is_running, namespace_of
from repld_kernel.live.reading.footprint import Footprint
from repld_kernel.live.reading.harmless import is_a, is_compiled
from repld_kernel.live.reading.lookup import ANY_NAME, MISSING, Symbol, look_up
from repld_kernel.live.reading.outlines import Step
from repld_kernel.live.reading.statements import Statement
from repld_kernel.live.updating.caching.caches import Caches
from repld_kernel.live.updating.changes import EVERYWHERE, Place
from repld_kernel.live.updating.cycles import check_cycles
from repld_kernel.live.updating.following import followers
from repld_kernel.live.updating.prerequisites import prerequisites, saw_other_code
from repld_kernel.live.updating.removing import remove
from repld_kernel.live.updating.revising import revise, set_presence
from repld_kernel.live.updating.running import Run
from repld_kernel.live.updating.workbench import Failed, Workbench

_MOST_RUNS = 8


class Update:
    def __init__(
        self, bench: Workbench, caches: Caches, unsettled: Collection[Loaded], asked: Collection[Loaded]
    ) -> None:
        """`unsettled` have pending statements. Those of `asked` may run, whatever they do."""
        self._bench = bench
        self._changes = bench.changes
        self._modules = bench.outlines.modules
        self._asked = asked
        self._caches = caches
        self._deleted: dict[Loaded, list[Step]] = {}
        self._rearranged: dict[Loaded, list[Statement]] = {}
        """The old statements of each module in which more has changed than the bodies of functions."""
        self._active: set[Loaded] = set()
        self._importers: dict[Loaded, set[Loaded]] = {}
        self._spread_at: object = None
        """The numbers of changed names and of modules in scope, as they were after the last `_spread`."""
        self._errors: dict[Step, Failed] = {}
        self._runs: Counter[Step] = Counter()
        self._footprints: dict[Step, list[Footprint]] = {}
        """Of statements as they last ran, or of a class's members. A module may be visited many times."""
        self._ran_in: set[Loaded] = set()
        self._held_up: dict[Step, Loaded] = {}
        self._blocked: dict[Step, set[Symbol]] = {}
        self.busy_with: Loaded | None = None
        self.visited: set[Loaded] = set()
        self._unsettled = unsettled
        self._earliest = 0
        """When the first of the changed modules began to load. What had been imported by then used none of them."""

    def run(self, edited: Collection[Loaded]) -> None:
        """Raises `Failed`. Taking the changes back is up to the caller."""
        self._earliest = min((each.first_began for each in edited), default=0)
        for loaded in edited:
            try:
                self._begin(loaded)
            except (SyntaxError, ValueError) as error:
                raise Failed(loaded, error.with_traceback(None)) from None
        for loaded in self._unsettled:
            self._bench.to_visit.add(loaded)
            self._blocked |= {step: _symbols(loaded, step) for step in self._bench.steps(loaded) if step.due}
        runs = -1
        while self._bench.to_visit or runs != self._runs.total():
            if not self._bench.to_visit:  # what some statements lacked may be there now
                runs = self._runs.total()
                self._bench.to_visit.update(self._held_up.values())
                continue
            self._visit(min(self._bench.to_visit, key=lambda each: each.rank))
        if self._errors:
            raise next(iter(self._errors.values()))
        check_cycles(self._bench.outlines, self._rearranged)
        main = self._bench.cells.main
        for alias, _, _ in followers(self._bench.cells, self._changes, self._modules):
            self._changes.rebind(main, alias, main.get(alias, MISSING), EVERYWHERE)
        self._spread()
        self._caches.empty_the_rest({*edited, *self._ran_in})

    def settle(self, names: Iterable[str]) -> None:
        """A statement is about to import these modules."""
        family = set(self._modules.family(names)) - self._active if self._bench.to_visit else set()
        while ready := family & self._bench.to_visit:
            self._visit(loaded := min(ready, key=lambda each: each.rank))
            family.discard(loaded)

    def _begin(self, loaded: Loaded) -> None:
        bench, content, self.busy_with = self._bench, loaded.on_disk, loaded
        if (superseded := loaded.superseded) is not None:
            bench.undo.assign(loaded, "superseded", None)
            for name, was in superseded.items():
                if loaded.namespace.get(name, MISSING) is not was and not name.startswith("__"):
                    self._changes.rebind(loaded.namespace, name, was, EVERYWHERE)
            self._pass_on(loaded, has_rebound=True)
        if loaded.failed or (content is None) != (loaded.content is None):
            set_presence(bench, loaded, present=content is not None and not loaded.failed)
            self._earliest = 0
            self._pass_on(loaded, has_rebound=True)
        if content is not None and not loaded.failed and loaded.behind:
            if loaded.gist_loader:
                loaded.gist_loader.prepare(content)
            before = [step.statement for step in bench.steps(loaded)]
            self._deleted[loaded] = revise(bench, loaded, content)
            after = [step.statement for step in bench.steps(loaded)]
            if len(before) != len(after) or not all(map(Statement.runs_like, before, after)):
                self._rearranged[loaded] = before
            bench.to_visit.add(loaded)
        bench.undo.assign(loaded, "content", content)
        bench.undo.assign(loaded, "moved", False)

    def _visit(self, loaded: Loaded) -> None:
        bench = self._bench
        bench.to_visit.discard(loaded)
        if not is_running(loaded):
            return
        if not self._changes.modules and not bench.outlines.may_mention(loaded, self._changes.names):
            return
        self.visited.add(loaded)
        self.busy_with = loaded
        self._active.add(loaded)
        runs, deleted = self._runs.total(), self._deleted.pop(loaded, None)
        try:
            for step in bench.steps(loaded):
                step.statement.expand_stars(loaded)
            if bench.dependents.add_module(loaded):
                self._spread_at = None
            self._above(loaded)
            for step in deleted or ():
                remove(bench, loaded, step.in_effect or step.statement, step.classes.values())
            bench.to_visit.discard(loaded)
            self._spread()
            for step in bench.steps(loaded):
                if self._is_due(loaded, step):
                    self._attempt(loaded, step)
                    self._spread()
                    if step.waits and loaded in bench.to_visit:  # later statements would spoil what it waits for
                        break
        finally:
            self._active.discard(loaded)
        if deleted is not None or self._runs.total() != runs:
            self._pass_on(loaded, has_rebound=bool(deleted) or self._runs.total() != runs)

    def _pass_on(self, loaded: Loaded, *, has_rebound: bool) -> None:
        """Visit the modules that may have used what has changed in this one."""
        bench = self._bench
        above = self._above(loaded)
        self._spread()
        bench.to_visit.update(set(bench.dependents.readers(self._changes.names, above)) - {loaded})
        if has_rebound:
            bench.to_visit.update(self._modules.importers(loaded))

    def _above(self, loaded: Loaded) -> set[Loaded]:
        """The module and all that import it, which hereby come into the update's scope."""
        if loaded not in self._importers:
            self._importers[loaded] = self._modules.above(loaded)
            self._bench.scope |= self._importers[loaded]
        return self._importers[loaded]

    def _spread(self) -> None:
        """Whatever mentions a changed name may behave differently itself."""
        names, scope = self._changes.names, self._bench.scope
        if self._spread_at != (len(names), len(scope)):
            self._bench.dependents.spread(names, scope)
            self._spread_at = len(names), len(scope)

    def _is_due(self, loaded: Loaded, step: Step) -> bool:
        if not step.due and self._is_affected(loaded, step):
            self._bench.mark(step, outdated=True)
        return step.due

    def _is_affected(self, loaded: Loaded, step: Step) -> bool:
        bench, changes, statement = self._bench, self._changes, step.statement
        place, since = Place(loaded, statement.line), bench.ran_at.get(step, 0)
        watched = [(id(loaded.namespace), name) for name in statement.uses.binds]
        for chain in statement.uses.sets:
            if is_a(owner := look_up(chain[:-1], loaded.namespace, {}).value, type):
                watched.append((id(owner), chain[-1]))
        for each in statement.uses.imports if changes.modules or statement.has_star else ():
            module = loaded.absolute(each.module, each.level)
            moves = filter(None, map(changes.modules.get, (module, f"{module}.{each.name}")))
            if any(change.tick > since for change in moves):
                return True
            if each.name == ANY_NAME:
                exported = changes.rebound.get((id(namespace_of(module)), ANY_NAME), ())
                if any(change.tick > since for change in exported):
                    return True
        # An earlier statement has overwritten what this one bound.
        found = (change for each in watched for change in changes.rebound.get(each, ()) if change.place.loaded)
        if any(change.reaches(place, since) for change in found):
            return True
        if statement.definition and statement.definition.name in changes.names:
            value = loaded.namespace.get(statement.definition.name)
            if is_compiled(value) and (source := getattr(value, "__wrapped__", None)):
                return changes.affect(Footprint.of_call(bench.outlines, source, None), place, since)
        if changes.names.isdisjoint(statement.names) or (loaded.rank < self._earliest and not step.has_run_since):
            return False
        if step not in self._footprints:
            # One that would run by itself, and so lose its present value, gets an exact answer.
            self._footprints[step] = [bench.footprint(statement.uses, loaded).finish(unless_it_acts=True)]
        return any(
            changes.affect(each, place, since) or (not since and saw_other_code(bench, loaded, step, each))
            for each in self._footprints[step]
        )

    def _has_to_wait(self, loaded: Loaded, step: Step, footprint: Footprint) -> bool:
        """Whether it reads what a statement that has not run would bind."""
        steps = self._bench.steps(loaded)
        later = set(steps[steps.index(step) :])
        blocked = {symbol for each, symbols in self._blocked.items() if each not in later for symbol in symbols}
        if not step.statement.only_imports:  # a function's own `import` can lead to a module that waits for this one
            dependents = {id(each.namespace) for each in self._above(loaded) if each.began > loaded.rank}
            blocked = {symbol for symbol in blocked if symbol[0] not in dependents}
        lacking = step.statement.reads - loaded.namespace.keys() - vars(builtins).keys()  # `import *` may bring these
        return any(symbol in footprint.reads or symbol[1] in lacking for symbol in blocked)

    def _attempt(self, loaded: Loaded, step: Step) -> None:
        bench, statement = self._bench, step.statement
        self._errors.pop(step, None)
        self._held_up[step] = loaded
        if step.acts_widely is statement and loaded not in self._asked:
            self._blocked[step] = _symbols(loaded, step)
            return
        self._blocked.pop(step, None)
        self.settle(loaded.absolute(each.module, each.level) for each in statement.uses.imports)
        statement.expand_stars(loaded)
        run = Run(bench, loaded, step)
        is_rebound = any(each in self._changes.rebound for each in _symbols(loaded, step))
        if step.in_effect is statement and run.rewrite.is_empty and not (is_rebound or step in bench.required):
            bench.mark(step, outdated=False, stale_members=False, waits=False, acts_widely=None)
            self._footprints[step] = run.consulted
            del self._held_up[step]
            return
        footprint = bench.footprint(run.rewrite.uses, loaded)
        runs = self._runs[step]
        may_act = loaded in self._asked and not runs
        footprint.finish(unless_it_acts=not may_act)
        acts = footprint.acts and not may_act
        waits = bool(self._blocked) and self._has_to_wait(loaded, step, footprint)
        needed = [] if acts or waits or runs >= _MOST_RUNS else prerequisites(bench, loaded, step, footprint)
        tables = tuple(run.rewrite.tables)
        if acts or waits or needed or tables or runs >= _MOST_RUNS:
            for owner, other in needed:
                bench.require(owner, other)
                self._blocked[other] = _symbols(owner, other)
            self._blocked[step] = set() if tables else _symbols(loaded, step)
            stale_members = step.stale_members or (step.outdated and not needed)
            bench.mark(step, waits=bool(waits or needed), tables=tables, stale_members=stale_members)
            bench.mark(step, acts_widely=statement if acts and footprint.is_unfinished and not tables else None)
            return
        self._caches.empty_before(footprint)
        savepoint = len(bench.undo)
        try:
            run.execute(footprint)
        except (Exception, SystemExit) as error:
            if isinstance(error, ImportError) and loaded.gist_loader:
                loaded.gist_loader.explain(error)
            if footprint.acts:
                raise Failed(loaded, error) from None
            bench.undo.roll_back(savepoint)
            self._errors[step] = Failed(loaded, error)
            self._blocked[step] = _symbols(loaded, step)
            return
        self._runs[step] = runs + 1
        self._ran_in.add(loaded)
        self._footprints.pop(step, None)
        self._earliest = min(self._earliest, loaded.first_began)
        step.has_run_since = True
        bench.ran_at[step] = self._changes.now(EVERYWHERE).tick
        bench.mark(
            step, in_effect=statement, outdated=False, stale_members=False, waits=False, tables=(), acts_widely=None
        )
        del self._held_up[step]
        bench.dependents.add(loaded, statement)
        self._spread_at = None


def _symbols(loaded: Loaded, step: Step) -> set[Symbol]:
    return {(id(loaded.namespace), name) for name in step.statement.uses.binds | step.statement.modifies}
