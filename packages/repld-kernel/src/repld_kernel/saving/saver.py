"""Every way to save and restore one kernel's variables."""

from __future__ import annotations

import os
import shutil
import threading
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress

from repld_kernel import clock, limits
from repld_kernel.errors import RepldError
from repld_kernel.handle import Kernel
from repld_kernel.protocol.state import LastSave
from repld_kernel.records import files
from repld_kernel.savefiles.folder import AUTOSAVE_PREFIX, SaveFolder
from repld_kernel.savefiles.layout import Index, Older, holds_secrets
from repld_kernel.saving import reports, restoring
from repld_kernel.saving.activity import Activity
from repld_kernel.saving.autosave import Objection
from repld_kernel.saving.snapshot import NO_ROOM, Plan, Snapshot
from repld_kernel.saving.writer import Abandoned, Rules
from repld_kernel.wording import ago, as_of, counted, in_bytes, listed
from repld_kernel.work.authors import Author

_CALL = "repld.restore()"
_KEEP_TRIES = 3


class Saver:
    def __init__(self, kernel: Kernel, activity: Activity) -> None:
        self.folder = SaveFolder(kernel.project)
        self._kernel = kernel
        self._activity = activity
        self._writing = threading.Lock()
        self._held: dict[str, tuple[Author, Older]] = {}
        """The latest save that has each variable. It counts for as long as the variable has that author."""
        self._has_autosave = False

    def checkpoint(self, name: str, only: Iterable[str] | None) -> str:
        self.folder.file_of(name)
        if name.startswith(AUTOSAVE_PREFIX):
            raise RepldError(f"Names that start with {AUTOSAVE_PREFIX!r} are for autosaves, which expire.")
        names = _names_in(only)
        if unknown := [each for each in names or () if each not in self._kernel.namespace.variables()]:
            raise RepldError(f"There is no variable {listed(unknown, 10)}, so nothing was saved.")
        rules = Rules(inert_only=False, secrets=True, check=self._guard(None, limits.CHECKPOINT_SPARE_BYTES))
        _, index = self._save(name, Plan(rules, only=names, with_init=True, durable=True))
        kept, size = reports.saved_names(index), in_bytes(os.path.getsize(self.folder.file_of(name)))
        lines = [f"Saved {counted(len(kept), 'variable')} ({size}) as checkpoint {name!r}."]
        if holds_secrets(index):
            lines.append(f"It holds secrets: {listed(index['secret_names'], 10) or 'an answer to ask()'}")
        lines += reports.set_in_modules("Not saved:", index)
        return "\n".join(lines + reports.failures("Not saved:", reports.left_out(index), index))

    def autosave_while_idle(self, seconds: float, objection: Objection) -> None:
        self.folder.settle(self._autosave(seconds, objection)[0])
        self.folder.prune(self._kernel.paths.kernel)

    def save_to_retire(self, objection: Objection) -> bool:
        """False if there was no room for something."""
        name, index = self._autosave(float("inf"), objection, inert_only=False)
        self.folder.settle(name)
        return not any(reason.startswith(NO_ROOM) for reason in reports.left_out(index).values())

    def save_to_undo(self, seconds: float) -> None:
        self._autosave(seconds / 3, _after(seconds))

    def save_to_keep(self, seconds: float) -> tuple[str, str]:
        """The save, and what is amiss with it. Work that ends meanwhile counts as done, so it has to be in there."""
        objection, save = _after(seconds), ""
        for _ in range(_KEEP_TRIES):
            if save:
                self.discard(save)
            work, check = self._activity.work_seconds, self._guard(objection, limits.CHECKPOINT_SPARE_BYTES)
            save = self._save(None, Plan(Rules(inert_only=False, secrets=True, check=check)))[0]
            if self._activity.work_seconds == work:
                return save, ""
        return save, "Tasks kept ending while the variables were saved, so what the last of them set is missing."

    def discard(self, save: str) -> None:
        """Remove what `save_to_keep` saved, which may hold secrets."""
        self._held.clear()
        for path in (self.folder.file_of(save), self._kernel.paths.last_save):
            with suppress(OSError):
                os.unlink(path)

    def carry_over(self, save: str) -> bool:
        """Restore what `save_to_keep` saved. False if the file may not stay on as an autosave, and is gone."""
        outcome = self._load(save, None)
        index, lines = outcome.index, [reports.restored(outcome, "")]
        lines += reports.set_in_modules("Not restored:", index)
        if index["directory"] not in ("", self._kernel.project):
            with suppress(OSError):
                os.chdir(index["directory"])
                lines.append(f"The working directory is still {index['directory']}")
        if unloaded := [name for name in outcome.failed if name not in reports.left_out(index)]:
            lines.append(f"Once the cause is fixed, repld.restore(only={unloaded[:30]}) tries again.")
        self._kernel.display.note("\n".join(lines))
        if unloaded or (self._kernel.settings.autosave and not holds_secrets(index)):
            return True
        self.discard(save)
        return False

    def restore(self, name: str | None, only: Iterable[str] | None) -> str:
        names = _names_in(only)
        save = self._left_by_earlier() if name is None else name
        try:
            outcome = self._load(save, names)
        except RepldError as error:
            others = [f"repld.restore({each!r})" for each in self._earlier()[1:2] if name is None and not names]
            raise RepldError(f"{error} {others[0]} tries the save before it." if others else str(error)) from None
        index = outcome.index
        source = f"kernel {index['pid']}'s autosave" if save.startswith(AUTOSAVE_PREFIX) else f"checkpoint {save!r}"
        return reports.restored(outcome, f" from {source} ({as_of(index['cell'])}, {ago(index['time'])})")

    def _load(self, save: str, only: Collection[str] | None) -> restoring.Outcome:
        namespace = self._kernel.namespace
        try:
            outcome = restoring.restore(namespace, self.folder, save, only)
        except OSError as error:
            raise RepldError(f"Cannot read {self.folder.file_of(save)}: {error.strerror}.") from None
        for name, source in outcome.restored.items():
            self._held[name] = namespace.authors.of(name, namespace.names.get(name)), source
            if attribute := (entry := outcome.index["variables"][name]).get("attribute"):
                for hook in self._kernel.hooks.import_restored:
                    hook(name, entry["module"], attribute)
        if only is None and not self._has_autosave:
            is_latest = [save] == self._earlier()[:1]
            self._note(_CALL if is_latest else f"repld.restore({save!r})", self._activity.cell, [])
        return outcome

    def _autosave(self, seconds: float, objection: Objection, *, inert_only: bool = True) -> tuple[str, Index]:
        """Save what is no secret, and takes about `seconds` at most. `objection` can end it, with a reason."""
        room = min(self._free_bytes() - limits.AUTOSAVE_SPARE_BYTES, limits.AUTOSAVE_BYTES)
        check = self._guard(objection, limits.AUTOSAVE_SPARE_BYTES, limits.AUTOSAVE_BYTES)
        return self._save(None, Plan(Rules(inert_only, secrets=False, check=check), seconds=seconds, bytes=room * 0.9))

    def _save(self, checkpoint: str | None, plan: Plan) -> tuple[str, Index]:
        def older_of(name: str) -> Older | None:
            author, older = self._held.get(name, (None, None))
            return older if author is snapshot.authors[name] and not checkpoint else None

        try:
            while not self._writing.acquire(timeout=0.05):
                plan.rules.check(0)
            try:
                name = checkpoint or self.folder.new_autosave_name(self._kernel.paths.kernel)
                snapshot = Snapshot(self._kernel, self._activity, plan)
                index = snapshot.write(self.folder.file_of(name), older_of)
            finally:
                self._writing.release()
        except (Abandoned, OSError) as error:
            raise RepldError(f"Nothing was saved: {getattr(error, 'strerror', None) or error}.") from None
        for variable in reports.saved_names(index):
            self._held[variable] = snapshot.authors[variable], Older(save=name, time=index["time"])
        self._held = {variable: held for variable, held in self._held.items() if variable in snapshot.values}
        if not checkpoint:
            self._has_autosave = True
            entries = index["variables"]
            lacking = [each for each in reports.left_out(index) if not entries[each].keys() & {"older", "init"}]
            self._note(_CALL, index["cell"], lacking)
        return name, index

    def _guard(self, objection: Objection | None, spare: int, cap: float = float("inf")) -> Callable[[int], None]:
        room = self._free_bytes() - spare

        def check(size: int) -> None:
            if objection and (reason := objection()):
                raise Abandoned(reason)
            if objection and self._kernel.stopping:  # its variables are being finalized, one by one
                raise Abandoned("the kernel is stopping")
            if size > room:
                raise Abandoned(f"it would leave less than {in_bytes(spare)} free on the disk of {self.folder.path}")
            if size > cap:
                raise Abandoned(f"it is over the limit of {in_bytes(cap)} for an autosave")

        return check

    def _free_bytes(self) -> int:
        try:
            self.folder.create()
            return shutil.disk_usage(self.folder.path).free
        except OSError as error:
            raise RepldError(f"Cannot save in {self.folder.path}: {error.strerror}. Check XDG_STATE_HOME.") from None

    def _earlier(self) -> list[str]:
        return self.folder.left_before(self._kernel.paths.kernel, self._activity.started)

    def _left_by_earlier(self) -> str:
        if saves := self._earlier():
            return saves[0]
        named = [repr(view["name"]) for view in self.folder.views() if not view["automatic"]]
        advice = f" Name one of the checkpoints: {listed(named, 20)}." if named else ""
        raise RepldError(f"No earlier kernel left anything to restore.{advice}")

    def _note(self, call: str, cell: int, left_out: list[str]) -> None:
        with suppress(OSError):
            files.write_json(
                self._kernel.paths.last_save, LastSave(call=call, time=clock.now(), cell=cell, left_out=left_out[:100])
            )


def _after(seconds: float) -> Objection:
    deadline = clock.monotonic() + seconds
    return lambda: f"it took over {seconds:g} s" if clock.monotonic() > deadline else None


def _names_in(only: Iterable[str] | None) -> list[str] | None:
    if only is None:
        return None
    names = [only] if isinstance(only, str) else list(only) if isinstance(only, list | tuple | set | dict) else []
    if not names or not all(isinstance(name, str) for name in names):
        raise TypeError('`only` takes the names of variables, as in only=["df", "model"].')
    return names
