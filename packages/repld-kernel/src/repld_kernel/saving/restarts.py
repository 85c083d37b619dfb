"""The kernel's part in a restart: saving on the way out, and restoring on the way in."""

from __future__ import annotations

import os
from collections.abc import Callable
from contextlib import suppress

from repld_kernel import clock, limits
from repld_kernel.errors import RepldError
from repld_kernel.handle import Kernel
from repld_kernel.protocol.state import Parting
from repld_kernel.savefiles.layout import holds_secrets
from repld_kernel.saving import reports
from repld_kernel.saving.saver import Saver


def save_to_keep(saver: Saver) -> Parting:
    try:
        return Parting(save=saver.save_to_carry_over(_after(limits.KEEP_SECONDS)), text="")
    except RepldError as error:
        raise RepldError(f"The kernel was not restarted, and has all its variables. {error}") from None


def save_to_undo(saver: Saver) -> Parting:
    try:
        saver.autosave(limits.RESTART_SAVE_SECONDS / 3, _after(limits.RESTART_SAVE_SECONDS))
    except RepldError as error:
        return Parting(save="", text=str(error))
    return Parting(save="", text="")


def carry_over(kernel: Kernel, saver: Saver, save: str) -> bool:
    """True if that leaves the variables in no save."""
    outcome = saver.load(save, None)
    lines = [reports.restored(outcome, "")]
    if (directory := outcome.index["directory"]) not in ("", kernel.project):
        with suppress(OSError):
            os.chdir(directory)
            lines.append(f"The working directory is still {directory}")
    if unloaded := [name for name in outcome.failed if name not in reports.left_out(outcome.index)]:
        lines.append(f"Once the cause is fixed, repld.restore(only={unloaded[:30]}) tries again.")
    kernel.display.note("\n".join(lines))
    is_unwanted = not unloaded and (holds_secrets(outcome.index) or not kernel.settings.autosave)
    if is_unwanted:
        saver.discard(save)
    return is_unwanted


def _after(seconds: float) -> Callable[[], str | None]:
    deadline = clock.monotonic() + seconds
    return lambda: f"it took over {seconds:g} s" if clock.monotonic() > deadline else None
