"""When modules are brought up to date, and what the reply says about it."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterable
from types import FunctionType
from typing import TYPE_CHECKING, Any

from repld_kernel import clock
from repld_kernel.control.thread import spawn
from repld_kernel.handle import Kernel
from repld_kernel.importing.lazy import Lazy
from repld_kernel.live.cells import CellNames
from repld_kernel.live.tracker import Tracker
from repld_kernel.live.wording import RESTART, listed, relative
from repld_kernel.protection import call_user, protected
from repld_kernel.protocol.live import LiveCode, Stale
from repld_kernel.tasks.task import Task

if TYPE_CHECKING:
    from repld_kernel.live.reloader import Reloader

# An update that takes longer is running a slow statement, and other tasks go on without it.
_PATIENCE_SECONDS = 1.0
_BUSY = Stale(
    reason="Another task is still reloading, so edits may not be in effect.", step="Wait for it, or cancel it."
)
_TOO_SLOW = "The latest edits took too long to apply before the save, so caches in instances may hold old results."


class Session:
    def __init__(self, kernel: Kernel, tracker: Tracker) -> None:
        self._kernel = kernel
        self._tracker = tracker
        self._cells = CellNames(kernel.namespace.names)
        self._reloader = Lazy(self._make_reloader)
        self._lock = threading.Lock()
        self._holder: int | None = None
        self._held_since = 0.0
        self._has_news = False

    def before_code(self, task: Task) -> None:
        self._cells.read(task.code if task.kind != "tool" else "")

        def work() -> None:
            self._refresh()
            for each in self._stale(for_task=True):
                self._say(each)

        if not self._exclusively(work):
            self._say(_BUSY)

    def before_last_save(self, seconds: float) -> str:
        """Or instances would be saved with what the old code has cached in them. The save does not wait any longer."""
        done = threading.Event()

        def refresh() -> None:
            try:
                self._exclusively(self._refresh)
            finally:
                done.set()

        spawn(refresh)
        return "" if done.wait(seconds) else _TOO_SLOW

    def note_restored(self, alias: str, module: str, name: str) -> None:
        self._cells.imported[alias] = (module, name)

    def link_restored(self, function: FunctionType) -> None:
        if id(function.__globals__) in self._tracker.modules.by_namespace:
            self._exclusively(lambda: self._reloader().link_copy(function))

    def before_import(self, name: str, wanted: Iterable[str], importer: dict[str, Any], at_top: bool) -> None:
        modules = self._tracker.modules
        if self._holder == threading.get_ident():
            if reloader := self._reloader.loaded:
                reloader.settle([name, *(f"{name}.{each}" for each in wanted)])
            return
        by_cell = importer is self._cells.main
        is_gist = name in modules.by_name and modules.by_name[name].gist_loader is not None
        if (
            self._tracker.paused
            or self._kernel.forked
            or not (is_gist or (at_top and (by_cell or self._tracker.edited)))
        ):
            return

        def work() -> None:
            self._refresh()
            if self._tracker.edited or (self._reloader.loaded and by_cell):
                self._reloader().before_import(name, wanted, by_cell=by_cell)

        self._exclusively(work)

    def status(self) -> LiveCode:
        reloads = list(reloader.history) if (reloader := self._reloader.loaded) else []
        found = LiveCode(stale=[], edited=[], reloads=reloads, failed_imports={})

        def work() -> None:
            self._has_news |= self._tracker.look()
            found["stale"] = self._stale(for_task=False)
            for each in self._tracker.modules.by_name.copy().values():
                if each.failed and not each.behind:
                    found["failed_imports"][each.path] = each.failed
                elif each.behind and not each.failed and not each.error:
                    found["edited"].append(relative(each.path, self._kernel.project))

        if not self._exclusively(work):
            found["stale"] = [_BUSY]
        return found

    def _say(self, stale: Stale) -> None:
        self._kernel.display.note(f"{stale['reason']} {stale['step']}")

    def _refresh(self) -> None:
        self._has_news |= self._tracker.look()
        edited = self._tracker.edited.copy().values()
        ready = [each for each in edited if each.loading_on is None and (self._has_news or not each.error)]
        if ready and self._kernel.settings.reload and not self._tracker.paused:
            self._reloader().reload(ready)
            self._has_news = False

    def _stale(self, *, for_task: bool) -> list[Stale]:
        tracker = self._tracker
        lines = reloader.stale(for_task=for_task) if (reloader := self._reloader.loaded) else []
        if (tracker.paused or not self._kernel.settings.reload) and (
            behind := [each for each in tracker.edited.copy().values() if each.behind and not each.failed]
        ):
            files = listed(relative(each.path, self._kernel.project) for each in behind)
            step = "Wait for pytest to end." if tracker.paused else f"Reloading is off, so use {RESTART}."
            lines.append(Stale(reason=f"{files} changed on disk, but the old code still runs.", step=step))
        if tracker.unreloadable:
            packages = listed(dict.fromkeys(tracker.unreloadable.values()))
            reason = f"{packages} changed on disk and cannot reload, so the old version still runs."
            lines.append(Stale(reason=reason, step=f"Use {RESTART}."))
        return lines

    def _make_reloader(self) -> Reloader:
        from repld_kernel.live.reloader import Reloader

        return Reloader(self._kernel, self._tracker, self._cells)

    @protected
    def _exclusively(self, work: Callable[[], None]) -> bool:
        patience = self._held_since + _PATIENCE_SECONDS - clock.monotonic() if self._holder else _PATIENCE_SECONDS
        if not self._lock.acquire(timeout=max(patience, 0)):
            return False
        self._held_since, self._holder = clock.monotonic(), threading.get_ident()
        try:
            call_user(work)
        finally:
            self._holder = None
            self._lock.release()
        return True
