"""Runs the engine, makes the cells' names follow it, and puts into words what it did and left undone."""

from __future__ import annotations

import linecache
import traceback
from collections import deque
from collections.abc import Iterable
from types import FunctionType

from repld_kernel import clock
from repld_kernel.execution import tracebacks
from repld_kernel.handle import Kernel
from repld_kernel.live.cells import CellNames
from repld_kernel.live.leftovers import Leftovers
from repld_kernel.live.loaded import Loaded, deep_mark_of, namespace_of
from repld_kernel.live.old_results import OldResults
from repld_kernel.live.pending import Pending
from repld_kernel.live.reading.harmless import is_a
from repld_kernel.live.tracker import Tracker
from repld_kernel.live.updating.changes import Changes
from repld_kernel.live.updating.engine import Engine, pin_source
from repld_kernel.live.updating.following import follow
from repld_kernel.live.updating.workbench import Failed
from repld_kernel.live.wording import RESTART, listed, quoted, relative
from repld_kernel.protocol.live import Reload, Stale

_REMEMBERED = 20
_UNEXPECTED = "repld could not apply the edit"


class Reloader:
    """One thread at a time."""

    def __init__(self, kernel: Kernel, tracker: Tracker, cells: CellNames) -> None:
        self.history: deque[Reload] = deque(maxlen=_REMEMBERED)
        self._kernel = kernel
        self._tracker = tracker
        self._cells = cells
        self._engine = Engine(tracker.modules, cells, tracker.lru_caches)
        self._pending = Pending(self._engine, tracker.modules, cells, kernel.project)
        self._leftovers = Leftovers(kernel, tracker.modules)
        self._old_results = OldResults()

    def reload(self, edited: list[Loaded]) -> dict[Loaded, Failed]:
        news = [each for each in edited if each.behind and not each.failed]
        changes, failures = self._engine.apply(edited)
        for loaded, failure in failures.items():
            loaded.error = self._describe(failure).removeprefix(f"{self._file(loaded)}, ")
            if failure.unexpected:
                loaded.error = _UNEXPECTED
                self._kernel.report_bug("".join(traceback.format_exception(failure.error)))
            pin_source(loaded)
        done = [each for each in news if each not in failures]
        for loaded in edited:
            self._tracker.recount(loaded)
        files = {
            verb: [self._file(each) for each in done if (each.content is None) == gone]
            for verb, gone in (("reloaded", False), ("unloaded", True))
        }
        if changes:
            self._finish(changes, [f"{verb} {listed(each)}" for verb, each in files.items() if each])
        return failures

    def settle(self, names: Iterable[str]) -> None:
        if self._engine.current:
            self._engine.current.settle(names)

    def before_import(self, name: str, wanted: Iterable[str], *, by_cell: bool) -> None:
        """Raise what a fresh import would. For a cell, also run what is pending."""
        edited = self._tracker.edited
        family = self._tracker.modules.family([name, *(f"{name}.{each}" for each in wanted)]) if edited else []
        behind = [each for each in family if each.name in edited and each.loading_on is None]
        if not self._kernel.settings.reload:
            behind = [each for each in behind if each.gist_loader]
        if behind and (failures := self.reload([*{*behind, *(each for each in edited.values() if each.error)}])):
            for failure in filter(None, map(failures.get, behind)):
                if not failure.unexpected:
                    linecache.cache.pop(failure.loaded.path, None)
                    raise failure.error
        if by_cell and (asked := self._pending.asked_for(name, wanted)):
            before = self._pending.steps()
            try:
                changes = self._engine.run_pending(self._pending.named_by(name, wanted))
            except Failed as failure:
                error = failure.error
            else:
                said = [f"ran what was pending in {listed(map(self._file, asked))}"]
                if left := [self._file(each) for each in self._pending.steps() if each in asked or each not in before]:
                    said.append(f"more is pending in {listed(left)}")
                self._finish(changes, said)
                return
            raise error

    def link_copy(self, function: FunctionType) -> None:
        self._engine.link_copy(function)

    def stale(self, *, for_task: bool) -> list[Stale]:
        broken: dict[str, list[str]] = {}
        for loaded in self._tracker.edited.copy().values():
            if loaded.error:
                pin_source(loaded)
                broken.setdefault(loaded.error, []).append(self._file(loaded))
        lines = [
            Stale(
                reason=f"{listed(files)} did not reload ({why}), so the old code still runs.",
                step=f"Use {RESTART}." if why == _UNEXPECTED else "Fix that line.",
            )
            for why, files in broken.items()
        ]
        lines += self._pending.lines_for_task() if for_task else self._pending.lines().values()
        return lines + self._leftovers.lines() + self._old_results.lines(self._cells.latest)

    def _finish(self, changes: Changes, said: list[str]) -> None:
        self._follow(changes)
        self._leftovers.take(changes, self._cells)
        classes = (each for each in changes.retired if is_a(each, type))
        if replaced := [each.__name__ for each in classes if each.__name__ in namespace_of(each.__module__)]:
            said.append(f"{listed(replaced)} had to be replaced, and old instances remain")
        if changes.not_undone:
            said.append(
                f"what the old {listed(quoted(each.lines[0]) for each in changes.not_undone)} did is not undone"
            )
        if changes.emptied:
            said.append(f"emptied {listed(f'`{each}`' for each in changes.emptied)}")
        if records := [f"`{each}`" for each in changes.records if each not in changes.emptied]:
            said.append(f"what the old code stored in {listed(records)} stays until you reset it")
        self._old_results.take(changes.old_results)
        if said:
            self.history.append(Reload(time=clock.now(), text="; ".join(said)))
            self._kernel.display.note(self.history[-1]["text"])

    def _follow(self, changes: Changes) -> None:
        """A name that follows keeps its author, by whose code a save knows it for an import."""
        main, authors, modules = self._cells.main, self._kernel.namespace.authors, self._tracker.modules
        names = {*self._cells.imported, *(name for _, name in changes.before)}
        before = {name: (main[name], authors.of(name, main[name])) for name in names if name in main}
        follow(self._cells, changes, modules)
        for name, (was, author) in before.items():
            if main.get(name, was) is not was:
                authors.assign(name, main[name], author)
        for key, name in changes.before:
            if loaded := modules.by_namespace.get(key):
                loaded.marks[name] = deep_mark_of(name, loaded.namespace.get(name))

    def _describe(self, failure: Failed) -> str:
        error = failure.error
        places = [(frame.f_code.co_filename, line) for frame, line in traceback.walk_tb(error.__traceback__)]
        if failure.line:
            places.append((failure.loaded.path, failure.line))
        if isinstance(error, SyntaxError):
            places.append((error.filename or failure.loaded.path, error.lineno or 1))
        path, line = next(
            (each for each in places[::-1] if self._tracker.is_own(each[0]) and each[0][:1] == "/"), ("", 0)
        )
        where = f"{relative(path, self._kernel.project)}, line {line}" if path else self._file(failure.loaded)
        return f"{where}: {tracebacks.describe(error).headline}"

    def _file(self, loaded: Loaded) -> str:
        return relative(loaded.path, self._kernel.project)
