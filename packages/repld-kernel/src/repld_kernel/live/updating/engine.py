"""Decides which edits go into an update together, and commits it or takes it back."""

from __future__ import annotations

import linecache
import sys
from collections.abc import Collection, Iterable
from importlib.util import decode_source
from types import FunctionType

from repld_kernel.collector import without_full_collections
from repld_kernel.importing.loaders import LiveLoader
from repld_kernel.live.cells import CellNames
from repld_kernel.live.loaded import Loaded, Modules, is_running
from repld_kernel.live.lru_caches import LruCaches
from repld_kernel.live.patching.classes import discard
from repld_kernel.live.patching.copies import link_copy
from repld_kernel.live.reading.dependents import Dependents
from repld_kernel.live.reading.outlines import Outlines, Step
from repld_kernel.live.updating.apps import ServedApps
from repld_kernel.live.updating.caching.caches import Caches, Known
from repld_kernel.live.updating.changes import Changes
from repld_kernel.live.updating.update import Update
from repld_kernel.live.updating.workbench import Failed, Workbench
from repld_kernel.protection import call_user, protected


class Engine:
    """One thread at a time."""

    def __init__(self, modules: Modules, cells: CellNames, lru_caches: LruCaches) -> None:
        self.pending: dict[Loaded, list[Step]] = {}
        self.current: Update | None = None
        self._modules = modules
        self._cells = cells
        self._outlines = Outlines(modules, cells.main)
        self._known = Known(self._outlines, lru_caches)
        self._dependents = Dependents(self._outlines)
        self._apps = ServedApps(modules)

    def apply(self, edited: Iterable[Loaded]) -> tuple[Changes | None, dict[Loaded, Failed]]:
        """Apply all the edits that can be. Returns what changed, and why each of the others could not."""
        rest = list(edited)
        failures: dict[Loaded, Failed] = {}
        while rest:
            try:
                return self._transact(rest, ()), failures
            except Failed as failure:
                needs = self._modules.family([failure.loaded.name])
                blamed = (
                    [failure.loaded] if failure.loaded in rest else [each for each in rest if each in needs] or rest
                )
                failures |= dict.fromkeys(blamed, failure)
                rest = [each for each in rest if each not in blamed]
        return None, failures

    def run_pending(self, asked: Collection[Loaded]) -> Changes:
        """Raises `Failed`."""
        return self._transact([], asked)

    def link_copy(self, function: FunctionType) -> None:
        link_copy(self._outlines, function)

    def awaiting(self, loaded: Loaded) -> set[str]:
        """The names whose values or results may depend on the module's pending statements."""
        statements = [step.statement for step in self.pending[loaded]]
        if not all(each.uses.binds or each.modifies for each in statements):  # `setup()` may matter to any of them
            statements = [step.statement for step in self._outlines.of(loaded).steps]
        names = {name for each in statements if not each.only_imports for name in each.uses.binds | each.modifies}
        names.update(*(step.statement.uses.binds for step in self.pending[loaded]))
        self._dependents.spread(names, self._modules.above(loaded), through_modules=False)
        return names

    @protected
    def _transact(self, edited: list[Loaded], asked: Collection[Loaded]) -> Changes:
        bench = Workbench(self._outlines, self._dependents, self._cells)
        unsettled = [each for each in self.pending if self._modules.by_name.get(each.name) is each]
        update = self.current = Update(bench, Caches(bench, self._known), unsettled, asked)
        for loaded in edited:
            linecache.cache.pop(loaded.path, None)
        try:
            with without_full_collections():  # each would search all the syntax trees
                call_user(update.run, edited)
        except BaseException as error:
            bench.undo.roll_back()
            if isinstance(error, Failed) or not isinstance(error, Exception):
                raise
            # A fault of ours, or an object that raises when it is looked at. Cells have to keep working.
            raise Failed(update.busy_with or edited[0], error, unexpected=True) from None
        finally:
            self.current = None
            self._outlines.nodes.clear()
            self._dependents.let_go()
            LiveLoader.generation += 1
            for interim in bench.interims:
                discard(interim)
        due = {each: [step for step in bench.steps(each) if step.due] for each in {*update.visited, *unsettled}}
        self.pending = {loaded: steps for loaded, steps in due.items() if steps and is_running(loaded)}
        self._apps.hand_over(bench.changes, self._is_awaited)
        for loaded in edited:
            loaded.error = None
            if loaded.failed:
                self._modules.forget(loaded)
            elif loaded.gist_loader and loaded.content is not None:
                loaded.gist_loader.accept(loaded.content)
        return bench.changes

    def _is_awaited(self, value: object) -> bool:
        return any(
            loaded.namespace.get(name) is value
            for loaded, steps in self.pending.items()
            for step in steps
            for name in step.statement.reads
        )


def pin_source(loaded: Loaded) -> None:
    """Tracebacks show the lines that run, not those of an edit that is not in effect."""
    if loaded.content is not None and loaded.name in sys.modules:
        lines = [f"{line}\n" for line in decode_source(loaded.content).split("\n")]
        linecache.cache[loaded.path] = (len(loaded.content), None, lines, loaded.path)
