"""Saved state: checkpoints, the autosave, and what a restart keeps. What pickles is loaded on first use."""

from __future__ import annotations

from contextlib import suppress
from typing import TYPE_CHECKING, ClassVar

from repld_kernel import clock
from repld_kernel.control.thread import spawn
from repld_kernel.handle import Job, Kernel
from repld_kernel.importing.shadowing import standard_library_first
from repld_kernel.protocol.state import CarryOver, Parting, PrepareRestart
from repld_kernel.saving.activity import Activity
from repld_kernel.saving.autosave import Autosave, Objection
from repld_kernel.wording import listed

if TYPE_CHECKING:
    from repld_kernel.saving.saver import Saver

_CHORE_SECONDS = 1.0
_FIRST_PRUNE_SECONDS = 10
_PRUNE_SECONDS = 3600


class Saving:
    active: ClassVar[Saving]

    def __init__(self, kernel: Kernel) -> None:
        self._kernel = kernel
        self._activity = Activity()
        self._autosave = Autosave(kernel, self._activity, lambda *terms: self.saver().autosave_while_idle(*terms))
        self._saver: Saver | None = None
        self._next_prune = clock.monotonic() + _FIRST_PRUNE_SECONDS

    def install(self) -> None:
        kernel = self._kernel
        kernel.on_task_change(self._activity.follow)
        kernel.hooks.before_code.append(lambda task: self._autosave.give_way())
        kernel.repeat(_CHORE_SECONDS, self._prune_if_due)
        if kernel.settings.autosave:
            kernel.repeat(_CHORE_SECONDS, self._autosave.consider)
        if kernel.paths.kernel:
            from repld_kernel.saving import named

            named.install(kernel, self._activity, self._save_to_retire)
        kernel.serve(PrepareRestart, self._prepare_restart)
        kernel.serve_as_task(
            CarryOver, lambda request: Job("tool", "restore", "repld.restore()", lambda task: self._carry_over(request))
        )

    def saver(self) -> Saver:
        if self._saver is None:
            with standard_library_first(self._kernel.project):
                from repld_kernel.saving.saver import Saver
            self._saver = self._saver or Saver(self._kernel, self._activity)
        return self._saver

    def _prune_if_due(self) -> None:
        def prune() -> None:
            with suppress(OSError), standard_library_first(self._kernel.project):
                from repld_kernel.savefiles.folder import SaveFolder

                SaveFolder(self._kernel.project).prune(self._kernel.paths.kernel)

        if clock.monotonic() > self._next_prune:
            self._next_prune = clock.monotonic() + _PRUNE_SECONDS
            spawn(prune)

    def _prepare_restart(self, request: PrepareRestart) -> Parting:
        parting = Parting(refusal=self._refusal(request), save="", problem="", cells={})
        if not parting["refusal"] and self._holds_anything() and (request.keep or self._kernel.settings.autosave):
            with self._autosave.suspension():
                if request.keep:
                    parting["save"], parting["problem"] = self.saver().save_to_keep(request.seconds)
                else:
                    self.saver().save_to_undo(request.seconds)
            parting["refusal"] = self._refusal(request)  # work may have come meanwhile
            if parting["refusal"] and parting["save"]:
                self.saver().discard(parting["save"])
                self._autosave.hasten()
        parting["cells"] = {task.id: cell for task, cell in self._activity.running.copy().items() if cell}
        return parting

    def _refusal(self, request: PrepareRestart) -> str:
        others = [
            f"{task} of {client.name}"
            for task in self._activity.running.copy()
            if (client := task.client) and client.left is None and client.pid != request.pid
        ]
        if request.force or not others:
            return ""
        return (
            f"The kernel was not restarted, since another client has work running: {listed(others, 5)}. "
            "Wait for it, use a named kernel of your own, or restart with force."
        )

    def _carry_over(self, request: CarryOver) -> None:
        if not self.saver().carry_over(request.save):
            self._autosave.hasten()

    def _save_to_retire(self, objection: Objection) -> bool:
        return not self._holds_anything() or self.saver().save_to_retire(objection)

    def _holds_anything(self) -> bool:
        namespace = self._kernel.namespace
        return any(not namespace.authors.of(name, value).is_init for name, value in namespace.variables().items())


def install(kernel: Kernel) -> None:
    Saving.active = Saving(kernel)
    Saving.active.install()
