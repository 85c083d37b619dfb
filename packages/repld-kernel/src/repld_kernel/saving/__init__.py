"""Saved state: checkpoints, the autosave, and what a restart keeps. What pickles is loaded on first use."""

from __future__ import annotations

from typing import TYPE_CHECKING, ClassVar

from repld_kernel import clock, limits
from repld_kernel.control.thread import spawn
from repld_kernel.errors import RepldError
from repld_kernel.handle import Job, Kernel
from repld_kernel.protocol.state import CarryOver, Parting, PrepareRestart
from repld_kernel.saving.activity import Activity
from repld_kernel.saving.autosave import Autosave
from repld_kernel.shadowing import standard_library_first
from repld_kernel.tasks.task import Task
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
        self._retiring = False

    def install(self) -> None:
        kernel = self._kernel
        kernel.on_task_change(self._activity.follow)
        kernel.hooks.before_code.append(lambda task: self._autosave.give_way())
        kernel.repeat(_CHORE_SECONDS, self._do_chores)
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

    def _do_chores(self) -> None:
        now, activity = clock.monotonic(), self._activity
        if now > self._next_prune:
            self._next_prune = now + _PRUNE_SECONDS
            spawn(self._prune)
        if not self._kernel.settings.autosave:
            return
        self._autosave.consider()
        is_idle = not activity.running and now - activity.last_change > limits.NAMED_KERNEL_IDLE_SECONDS
        if self._kernel.paths.kernel and is_idle and not self._retiring:
            self._retiring = True
            spawn(self._retire)

    def _prune(self) -> None:
        with standard_library_first(self._kernel.project):
            from repld_kernel.savefiles.folder import SaveFolder
        SaveFolder(self._kernel.project).prune(self._kernel.paths.kernel)

    def _retire(self) -> None:
        """Stop an idle named kernel, unless that would lose what a save could have held."""
        activity, last_change = self._activity, self._activity.last_change

        def objection() -> str | None:
            return None if activity.last_change == last_change else "a cell came"

        try:
            if self._holds_anything() and not self.saver().save_to_retire(objection):
                return
            if not objection():
                self._kernel.stop(f"stopped after {limits.NAMED_KERNEL_IDLE_SECONDS / 60:.0f} idle minutes")
        except RepldError:
            pass  # it could not be saved, so it stays
        finally:
            activity.last_change, self._retiring = clock.monotonic(), False

    def _prepare_restart(self, request: PrepareRestart) -> Parting:
        running = self._activity.running.copy()
        others = [task for task in running if _is_of_another(task, request.pid)]
        if others and not request.force:
            tasks = listed([f"{task} of {task.client and task.client.name}" for task in others], 5)
            raise RepldError(
                f"The kernel was not restarted, since another client has work running: {tasks}. "
                "Wait for it, use a named kernel of your own, or restart with force."
            )
        parting = Parting(save="", text="")
        if self._holds_anything() and (request.keep or self._kernel.settings.autosave):
            with self._autosave.suspension():
                saver = self.saver()
                from repld_kernel.saving import restarts

                parting = restarts.save_to_keep(saver) if request.keep else restarts.save_to_undo(saver)
        unfinished = [f"{task}{f' from cell {cell}' if cell else ''}" for task, cell in running.items() if cell]
        if request.keep and unfinished:
            parting["text"] = f"Stopped, and not started again: {listed(unfinished, 20)}"
        return parting

    def _carry_over(self, request: CarryOver) -> None:
        saver = self.saver()
        from repld_kernel.saving import restarts

        if restarts.carry_over(self._kernel, saver, request.save):
            self._autosave.hasten()

    def _holds_anything(self) -> bool:
        namespace = self._kernel.namespace
        return any(not namespace.authors.of(name, value).is_init for name, value in namespace.variables().items())


def _is_of_another(task: Task, pid: int) -> bool:
    return task.client is not None and task.client.left is None and task.client.pid != pid


def install(kernel: Kernel) -> None:
    Saving.active = Saving(kernel)
    Saving.active.install()
