"""Which pending statements an import would run, and which cells have to be told of them."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterable
from types import FunctionType

from repld_kernel.live.cells import CellNames
from repld_kernel.live.loaded import Loaded, Modules
from repld_kernel.live.patching.searching import reachable
from repld_kernel.live.reading.harmless import is_a
from repld_kernel.live.reading.lookup import class_of
from repld_kernel.live.reading.outlines import Step
from repld_kernel.live.updating.engine import Engine
from repld_kernel.live.wording import RESTART, listed, quoted, relative
from repld_kernel.protection import nested_code
from repld_kernel.protocol.live import Stale

_MOST_OBJECTS_EACH = 200
_REACH_ANY_NAME = {"getattr", "vars", "eval"}


class Pending:
    def __init__(self, engine: Engine, modules: Modules, cells: CellNames, project: str) -> None:
        self._engine = engine
        self._modules = modules
        self._cells = cells
        self._project = project
        self._said: list[Stale] = []

    def steps(self) -> dict[Loaded, list[Step]]:
        current, found = self._modules.by_name, self._engine.pending.items()
        return {each: steps for each, steps in found if current.get(each.name) is each and each.name in sys.modules}

    def asked_for(self, name: str, wanted: Iterable[str]) -> list[Loaded]:
        """The modules whose pending statements an import would run."""
        startable = [each for each, steps in self.steps().items() if not all(one.tables or one.waits for one in steps)]
        named = self.named_by(name, wanted) if startable else set()
        return [each for each in startable if each in named]

    def named_by(self, name: str, wanted: Iterable[str]) -> set[Loaded]:
        """The module, the packages around it, and the modules inside it. For a gist, the gists that it imports."""
        modules = self._modules
        submodules = [f"{name}.{each}" for each in wanted if f"{name}.{each}" in sys.modules]
        inside = tuple(f"{each}." for each in submodules or [name])
        if name in modules.by_name and modules.by_name[name].gist_loader:
            return {each for each in modules.family([name]) if each.gist_loader}
        every = modules.by_name.copy().values()
        return {each for each in every if f"{each.name}.".startswith(inside) or f"{name}.".startswith(f"{each.name}.")}

    def lines(self) -> dict[Loaded, Stale]:
        pending = self.steps()
        has_start = any(not step.waits for steps in pending.values() for step in steps)
        return {loaded: self._describe(loaded, steps, has_start) for loaded, steps in pending.items()}

    def lines_for_task(self) -> list[Stale]:
        """Each line comes once, and then only for code that may use what is pending. A tool may use anything."""
        pending, lines = self.steps(), self.lines()
        soon = {each for name, wanted in self._cells.first_imports for each in self.asked_for(name, wanted)}
        for loaded, steps in pending.items():
            if not any(step.tables for step in steps) and (loaded in soon or (soon and all(s.waits for s in steps))):
                del lines[loaded]  # the cell starts with the import that runs them
        said, self._said = self._said, [*lines.values()]
        used = self._names_used() if lines else set()
        is_general = not self._cells.latest or not used.isdisjoint(_REACH_ANY_NAME)
        return [
            line
            for loaded, line in lines.items()
            if line not in said
            or is_general
            or any(step.tables for step in pending[loaded])
            or not used.isdisjoint(self._engine.awaiting(loaded))
        ]

    def _names_used(self) -> set[str]:
        """The words of the latest cell, and the names of the functions and classes that its variables lead to."""
        cells = self._cells
        found: set[str] = set()
        words = re.findall(r"\w+", cells.latest)
        while words:
            if (word := words.pop()) in found:
                continue
            found.add(word)
            words += cells.imported.get(word, ())[1:]
            for each in reachable([cells.main.get(word)], _MOST_OBJECTS_EACH):
                if not is_a(each, FunctionType):
                    words += [base.__name__ for base in class_of(each).__mro__]
                elif each.__globals__ is cells.main:
                    words += [name for code in nested_code(each.__code__) for name in code.co_names]
                else:
                    words.append(each.__code__.co_qualname.partition(".")[0])
        return found

    def _describe(self, loaded: Loaded, steps: list[Step], has_start: bool) -> Stale:
        file = relative(loaded.path, self._project)
        if tables := [name for step in steps for name in step.tables]:
            reason = f"In {file}, {listed(tables)} cannot change once mapped to a table."
            return Stale(reason=reason, step=f"Use {RESTART}.")
        remedy = f"`import {loaded.name}` runs it."
        if all(each.waits for each in steps):
            remedy = "It waits for the rest." if has_start else "`importlib.reload` runs the whole file."
        statements = (f"line {step.statement.line} {quoted(step.statement.lines[0])}" for step in steps)
        return Stale(reason=f"Pending in {file}: {listed(statements)}.", step=remedy)
