"""What one kernel knows of its saves: which has each variable, and which a crash report is to offer."""

from __future__ import annotations

import os
from contextlib import suppress

from repld_kernel import clock
from repld_kernel.handle import Kernel
from repld_kernel.protocol.state import LastSave
from repld_kernel.records import files
from repld_kernel.savefiles.folder import SaveFolder
from repld_kernel.savefiles.layout import Older
from repld_kernel.saving.assignments import Assignments
from repld_kernel.work.authors import Author


class Ledger:
    def __init__(self, kernel: Kernel, assignments: Assignments) -> None:
        self.assignments = assignments
        self.folder = SaveFolder(kernel.project)
        self.held: dict[str, tuple[Author, Older]] = {}
        """The latest save that has each variable. It counts for as long as the variable has that author."""
        self.has_autosave = False
        self._paths = kernel.paths

    def offer(self, name: str | None, cell: int, left_out: list[str]) -> None:
        """Record that `repld.restore(name)` would bring the variables back, were the kernel to end now."""
        call = f"repld.restore({'' if name is None else repr(name)})"
        with suppress(OSError):
            files.write_json(
                self._paths.last_save, LastSave(call=call, time=clock.now(), cell=cell, left_out=left_out[:100])
            )

    def discard(self, save: str) -> None:
        """Remove the save of a `keep`, which may hold secrets."""
        self.held.clear()
        for path in (self.folder.file_of(save), self._paths.last_save):
            with suppress(OSError):
                os.unlink(path)
