"""Every way to save one kernel's variables."""

from __future__ import annotations

import os
import shutil
import threading
from collections.abc import Callable, Collection

from repld_kernel import clock, limits
from repld_kernel.errors import RepldError
from repld_kernel.handle import Kernel
from repld_kernel.savefiles.folder import AUTOSAVE_PREFIX
from repld_kernel.savefiles.layout import Index, Older, count_variables, holds_secrets, left_out, saved_names
from repld_kernel.saving import reports
from repld_kernel.saving.activity import Activity
from repld_kernel.saving.assignments import ENVIRONMENT
from repld_kernel.saving.autosave import Objection
from repld_kernel.saving.ledger import Ledger
from repld_kernel.saving.snapshot import Plan, Snapshot
from repld_kernel.saving.writer import Abandoned, Rules
from repld_kernel.wording import counted, in_bytes, listed

_KEEP_TRIES = 3


class Saver:
    def __init__(self, kernel: Kernel, activity: Activity, ledger: Ledger) -> None:
        self._kernel = kernel
        self._activity = activity
        self._ledger = ledger
        self._folder = ledger.folder
        self._writing = threading.Lock()

    def checkpoint(self, name: str, only: Collection[str] | None) -> str:
        self._folder.file_of(name)
        if name.startswith(AUTOSAVE_PREFIX):
            raise RepldError(f"Names that start with {AUTOSAVE_PREFIX!r} are for autosaves, which expire.")
        if unknown := sorted(set(only or ()) - self._kernel.namespace.variables().keys()):
            raise RepldError(f"There is no variable {listed(unknown, 10)}, so nothing was saved.")
        rules = Rules(inert_only=False, secrets=True, check=self._guard(None, limits.CHECKPOINT_SPARE_BYTES))
        _, index = self._save(name, Plan(rules, only=only, with_init=True, durable=True, with_generators=False))
        count, size = count_variables(index, saved_names(index)), in_bytes(os.path.getsize(self._folder.file_of(name)))
        lines = [f"Saved {counted(count, 'variable')} ({size}) as checkpoint {name!r}."]
        if holds_secrets(index):
            lines.append(f"It holds secrets: {listed(index['secret_names'], 10) or 'an answer to ask()'}")
        # Libraries set environment variables as they load, and only a restore can tell which of those are missing.
        unsaved = [each for each in index["set_in_modules"] if not each.startswith(ENVIRONMENT)]
        lines += reports.set_in_modules("Not saved:", unsaved)
        return "\n".join(lines + reports.failures("Not saved:", left_out(index), index))

    def autosave_while_idle(self, seconds: float, objection: Objection) -> None:
        self._folder.settle(self._autosave(seconds, objection)[0])
        self._folder.prune(self._kernel.paths.kernel)

    def save_to_retire(self, objection: Objection) -> bool:
        """False if there was no room for something."""
        name, index = self._autosave(float("inf"), objection, inert_only=False)
        self._folder.settle(name)
        return not any(entry.get("no_room") for entry in index["variables"].values())

    def save_to_undo(self, seconds: float) -> None:
        """Pickling gets half of the time, since a value may be pickled twice, and its arrays come after that."""
        self._autosave(seconds / 3, _after(seconds), deadline=clock.monotonic() + seconds / 2)

    def save_to_keep(self, seconds: float) -> tuple[str, str]:
        """The save, and what is amiss with it. Work that ends meanwhile counts as done, so it has to be in there."""
        objection, save = _after(seconds), ""
        for _ in range(_KEEP_TRIES):
            if save:
                self._ledger.discard(save)
            work, check = self._activity.work_seconds, self._guard(objection, limits.CHECKPOINT_SPARE_BYTES)
            save = self._save(None, Plan(Rules(inert_only=False, secrets=True, check=check)))[0]
            if self._activity.work_seconds == work:
                return save, ""
        return save, "Tasks kept ending while the variables were saved, so what the last of them set is missing."

    def _autosave(
        self, seconds: float, objection: Objection, *, inert_only: bool = True, deadline: float = float("inf")
    ) -> tuple[str, Index]:
        """Save what is no secret, and is expected to take `seconds` at most. `objection` can end it, with a reason."""
        room = min(self._free_bytes() - limits.AUTOSAVE_SPARE_BYTES, limits.AUTOSAVE_BYTES)
        check = self._guard(objection, limits.AUTOSAVE_SPARE_BYTES, limits.AUTOSAVE_BYTES)
        rules = Rules(inert_only, secrets=False, check=check, deadline=deadline)
        return self._save(None, Plan(rules, seconds=seconds, bytes=room * 0.9))

    def _save(self, checkpoint: str | None, plan: Plan) -> tuple[str, Index]:
        def older_of(name: str) -> Older | None:
            author, older = self._ledger.held.get(name, (None, None))
            return older if author is snapshot.authors[name] and not checkpoint else None

        try:
            while not self._writing.acquire(timeout=0.05):
                plan.rules.check(0)
            try:
                name = checkpoint or self._folder.new_autosave_name(self._kernel.paths.kernel)
                snapshot = Snapshot(self._kernel, self._activity, self._ledger.assignments.targets(), plan)
                index = snapshot.write(self._folder.file_of(name), older_of)
            finally:
                self._writing.release()
        except (Abandoned, OSError) as error:
            raise RepldError(f"Nothing was saved: {getattr(error, 'strerror', None) or error}.") from None
        held, this = self._ledger.held.copy(), Older(save=name, time=index["time"])
        held |= {variable: (snapshot.authors[variable], this) for variable in saved_names(index)}
        self._ledger.held = {variable: held[variable] for variable in held.keys() & snapshot.values.keys()}
        if not checkpoint:
            self._ledger.has_autosave = True
            entries = index["variables"]
            lacking = [each for each in left_out(index) if not entries[each].keys() & {"older", "init"}]
            self._ledger.offer(None, index["cell"], lacking)
        return name, index

    def _guard(self, objection: Objection | None, spare: int, cap: float = float("inf")) -> Callable[[int], None]:
        room = self._free_bytes() - spare

        def check(size: int) -> None:
            if objection and (reason := objection()):
                raise Abandoned(reason)
            if objection and self._kernel.stopping:  # its variables are being finalized, one by one
                raise Abandoned("the kernel is stopping")
            if size > room:
                raise Abandoned(f"it would leave less than {in_bytes(spare)} free on the disk of {self._folder.path}")
            if size > cap:
                raise Abandoned(f"it is over the limit of {in_bytes(cap)} for an autosave")

        return check

    def _free_bytes(self) -> int:
        try:
            self._folder.create()
            return shutil.disk_usage(self._folder.path).free
        except OSError as error:
            raise RepldError(f"Cannot save in {self._folder.path}: {error.strerror}. Check XDG_STATE_HOME.") from None


def _after(seconds: float) -> Objection:
    deadline = clock.monotonic() + seconds
    return lambda: f"it took over {seconds:g} s" if clock.monotonic() > deadline else None
