"""Saved state: checkpoints, the autosave, and what a restart keeps. What pickles is loaded on first use."""

from __future__ import annotations

from contextlib import suppress
from typing import TYPE_CHECKING, ClassVar

from repld_kernel import clock
from repld_kernel.control.thread import spawn
from repld_kernel.handle import Job, Kernel
from repld_kernel.importing.lazy import Lazy
from repld_kernel.protocol.state import CarryOver, ListFirstImports, Parting, PrepareRestart
from repld_kernel.records import files
from repld_kernel.saving.activity import Activity
from repld_kernel.saving.assignments import Assignments
from repld_kernel.saving.autosave import Autosave, Objection
from repld_kernel.tasks.task import Task
from repld_kernel.wording import listed

if TYPE_CHECKING:
    from repld_kernel.saving.ledger import Ledger
    from repld_kernel.saving.restorer import Restorer
    from repld_kernel.saving.saver import Saver

_CHORE_SECONDS = 1.0
_HOOK_SECONDS = 2.0  # within the patience that a client has beyond the time for the save
_FIRST_PRUNE_SECONDS = 10
_PRUNE_SECONDS = 3600


class Saving:
    active: ClassVar[Saving]

    def __init__(self, kernel: Kernel) -> None:
        self.saver = Lazy(self._make_saver)
        self.restorer = Lazy(self._make_restorer)
        self._kernel = kernel
        self._activity = Activity()
        self._assignments = Assignments(kernel.namespace)
        self._autosave = Autosave(kernel, self._activity, lambda *terms: self.saver().autosave_while_idle(*terms))
        self._ledger = Lazy(self._make_ledger)
        self._next_prune = clock.monotonic() + _FIRST_PRUNE_SECONDS
        self._may_lack_kept = True

    @property
    def origins(self) -> dict[str, float]:
        return self._activity.origins.copy()

    def install(self) -> None:
        kernel = self._kernel
        kernel.on_task_change(self._activity.follow)
        kernel.on_task_change(self._assignments.follow)
        kernel.on_task_change(self._tell_of_unfinished_keep)
        kernel.hooks.before_code.append(lambda task: self._autosave.give_way())
        kernel.repeat(_CHORE_SECONDS, self._prune_if_due)
        if kernel.settings.autosave:
            kernel.repeat(_CHORE_SECONDS, self._autosave.consider)
        if kernel.paths.kernel:
            from repld_kernel.saving import named

            named.install(kernel, self._activity, self._save_to_retire)
        kernel.serve(ListFirstImports, self._first_imports)
        kernel.serve(PrepareRestart, self._prepare_restart)
        kernel.serve_as_task(CarryOver, self._carrying_over)

    def _make_ledger(self) -> Ledger:
        from repld_kernel.saving.ledger import Ledger

        return Ledger(self._kernel, self._assignments)

    def _make_saver(self) -> Saver:
        from repld_kernel.saving.saver import Saver

        return Saver(self._kernel, self._activity, self._ledger())

    def _make_restorer(self) -> Restorer:
        from repld_kernel.saving.restorer import Restorer

        return Restorer(self._kernel, self._activity, self._ledger())

    def _first_imports(self, request: ListFirstImports) -> list[str]:
        from repld_kernel.saving.first_imports import first_imports

        return first_imports(self._kernel.namespace, self._activity.first_path, self._assignments.targets())

    def _prune_if_due(self) -> None:
        def prune() -> None:
            with suppress(OSError):
                self._ledger().folder.prune(self._kernel.paths.kernel)

        if clock.monotonic() > self._next_prune:
            self._next_prune = clock.monotonic() + _PRUNE_SECONDS
            spawn(prune)

    def _prepare_restart(self, request: PrepareRestart) -> Parting:
        parting = Parting(refusal=self._refusal(request), save="", problem="", cells={})
        if not parting["refusal"] and self._holds_anything() and (request.keep or self._kernel.settings.autosave):
            with self._autosave.suspension():
                problems = [hook(_HOOK_SECONDS) for hook in self._kernel.hooks.before_last_save]
                if request.keep:
                    parting["save"], problem = self.saver().save_to_keep(request.seconds)
                    parting["problem"] = "\n".join(filter(None, (*problems, problem)))
                else:
                    self.saver().save_to_undo(request.seconds)
            parting["refusal"] = self._refusal(request)  # work may have come meanwhile
            if parting["refusal"] and parting["save"]:
                self._ledger().discard(parting["save"])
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

    def _carrying_over(self, request: CarryOver) -> Job:
        def carry_over(task: Task) -> None:
            if not self.restorer().carry_over(request.save):
                self._autosave.hasten()

        self._may_lack_kept = False
        return Job("tool", "restore", "repld.restore()", carry_over)

    def _tell_of_unfinished_keep(self, task: Task) -> None:
        """The client that restarts is the one to ask for the restore, and it may have been interrupted before that."""
        if self._may_lack_kept and task.cell:
            self._may_lack_kept = False
            ending = files.read_json(self._kernel.paths.ending) or {}
            if ending.get("kept") and "repld.restore(" not in task.code:
                self._kernel.emit(
                    "state", "A restart saved the variables, and has not restored them. `repld.restore()` does."
                )

    def _save_to_retire(self, objection: Objection) -> bool:
        for hook in self._kernel.hooks.before_last_save:
            hook(_HOOK_SECONDS)
        return not self._holds_anything() or self.saver().save_to_retire(objection)

    def _holds_anything(self) -> bool:
        namespace = self._kernel.namespace
        return any(not namespace.authors.of(name, value).is_init for name, value in namespace.variables().items())


def install(kernel: Kernel) -> None:
    Saving.active = Saving(kernel)
    Saving.active.install()
