"""Every way to restore one kernel's variables. It imports nothing that only saving needs."""

from __future__ import annotations

import os
from collections.abc import Collection
from contextlib import suppress

from repld_kernel.errors import RepldError
from repld_kernel.handle import Kernel
from repld_kernel.savefiles.folder import AUTOSAVE_PREFIX
from repld_kernel.savefiles.layout import holds_secrets, left_out
from repld_kernel.saving import generators, in_modules, reports, restoring
from repld_kernel.saving.activity import Activity
from repld_kernel.saving.assignments import Assignment
from repld_kernel.saving.ledger import Ledger
from repld_kernel.saving.reports import Outcome, of_kernel
from repld_kernel.wording import ago, as_of, listed


class Restorer:
    def __init__(self, kernel: Kernel, activity: Activity, ledger: Ledger) -> None:
        self._kernel = kernel
        self._activity = activity
        self._ledger = ledger
        self._folder = ledger.folder

    def restore(self, name: str | None, only: Collection[str] | None) -> str:
        save = self._left_by_earlier() if name is None else name
        try:
            outcome = self._load(save, only)
        except RepldError as error:
            if name is None and only is None and (others := self._earlier()[1:]):
                raise RepldError(f"{error} repld.restore({others[0]!r}) tries the save before it.") from None
            raise
        index = outcome.index
        source = f"kernel {index['pid']}'s autosave" if save.startswith(AUTOSAVE_PREFIX) else f"checkpoint {save!r}"
        return reports.restored(outcome, f" from {source} ({as_of(index['cell'])}, {ago(index['time'])})")

    def carry_over(self, save: str) -> bool:
        """Restore the save of a `keep`. False if the file may not stay on as an autosave, and is gone."""
        outcome = self._load(save, None)
        index, lines = outcome.index, [reports.restored(outcome, "")]
        if index["directory"] not in ("", self._kernel.project):
            with suppress(OSError):
                os.chdir(index["directory"])
                lines.append(f"The working directory is still {index['directory']}")
        never_saved = left_out(index)
        if unloaded := [name for name in outcome.failed if name not in never_saved]:
            lines.append(f"Once the cause is fixed, repld.restore(only={unloaded[:30]}) tries again.")
        self._kernel.display.note("\n".join(lines))
        if unloaded or (self._kernel.settings.autosave and not holds_secrets(index)):
            return True
        self._ledger.discard(save)
        return False

    def _load(self, save: str, only: Collection[str] | None) -> Outcome:
        namespace = self._kernel.namespace
        try:
            outcome = restoring.restore(self._kernel, self._folder, save, only)
        except OSError as error:
            raise RepldError(f"Cannot read {self._folder.file_of(save)}: {error.strerror}.") from None
        index = outcome.index
        for name, source in outcome.restored.items():
            self._ledger.held[name] = namespace.authors.of(name, namespace.names.get(name)), source
            if (entry := index["variables"].get(name)) and "target" in entry:
                self._ledger.assignments.recorded[name] = Assignment(
                    of_kernel(entry["place"], index["pid"]), entry["target"]["after"]
                )
        if only is None:
            outcome.lost_in_modules = in_modules.lost(index) + generators.resume(index.get("generators", {}))
        origins = self._activity.origins
        for kernel, time in (*index.get("origins", {}).items(), (index["kernel"], index["time"])):
            origins[kernel] = max(time, origins.get(kernel, 0))
        if only is None and not self._ledger.has_autosave:
            self._ledger.offer(None if [save] == self._earlier()[:1] else save, self._activity.cell, [])
        return outcome

    def _earlier(self) -> list[str]:
        return self._folder.left_before(self._kernel.paths.kernel, self._activity.started)

    def _left_by_earlier(self) -> str:
        if saves := self._earlier():
            return saves[0]
        named = [repr(view["name"]) for view in self._folder.views() if not view["automatic"]]
        advice = f" Name one of the checkpoints: {listed(named, 20)}." if named else ""
        raise RepldError(f"No earlier kernel left anything to restore.{advice}")
