"""What only a named kernel does: it counts against a bound, and stops itself when nobody uses it."""

from __future__ import annotations

import os
from collections.abc import Callable
from contextlib import suppress

from repld_kernel import clock, limits
from repld_kernel.client.project import named_kernels
from repld_kernel.control.thread import spawn
from repld_kernel.errors import RepldError
from repld_kernel.handle import Kernel
from repld_kernel.records import files
from repld_kernel.saving.activity import Activity
from repld_kernel.saving.autosave import Objection

_IDLE = "stopped because it was idle"
_LOOK_SECONDS = 1.0


def install(kernel: Kernel, activity: Activity, save: Callable[[Objection], bool]) -> None:
    """`save` says whether it saved all that can be saved."""
    others = [name for name in named_kernels(kernel.project) if name != kernel.paths.kernel]
    if len(others) >= limits.NAMED_KERNELS:
        raise RepldError(
            f"This project has {len(others)} named kernels, which is the limit: {', '.join(others)}. "
            "Use one of those, or end one with `repld stop --kernel NAME`."
        )
    # A restart's new kernel is installed while the old one lives, whose start has told of this already.
    ending = files.read_json(kernel.paths.ending)
    if ending and ending.get("how") == _IDLE and ending.get("restorable") and not os.path.exists(kernel.paths.info):
        name = kernel.paths.kernel
        kernel.emit("state", f"The kernel {name!r} had been {_IDLE}. `repld.restore()` brings back its variables.")
    if kernel.settings.autosave:
        kernel.repeat(_LOOK_SECONDS, _Retirement(kernel, activity, save).consider)


class _Retirement:
    def __init__(self, kernel: Kernel, activity: Activity, save: Callable[[Objection], bool]) -> None:
        self._kernel = kernel
        self._activity = activity
        self._save = save
        self._tried_after = 0.0

    def consider(self) -> None:
        """A chore. A kernel that could not be saved stays, until it has been used again."""
        last_change = self._activity.last_change
        is_idle = not self._activity.running and clock.monotonic() - last_change > limits.NAMED_KERNEL_IDLE_SECONDS
        if is_idle and self._tried_after != last_change:
            self._tried_after = last_change
            spawn(self._retire)

    def _retire(self) -> None:
        def objection() -> str | None:
            return None if self._activity.last_change == self._tried_after else "a cell came"

        with suppress(RepldError):
            if self._save(objection) and not objection():
                self._kernel.stop(_IDLE)
