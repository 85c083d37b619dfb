"""Shows values: as text in the task's output, or as pictures saved beside it."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from repld_kernel import pictures
from repld_kernel.runtime import tracebacks
from repld_kernel.runtime.frames import call_user
from repld_kernel.runtime.hints import hint_for
from repld_kernel.runtime.task import Task, current_task

if TYPE_CHECKING:
    from repld_kernel.runtime.kernel import Kernel


class Display:
    """Rendering is user code, so call these without the lock."""

    def __init__(self, kernel: Kernel) -> None:
        self._kernel = kernel

    def show(self, value: object) -> None:
        self._kernel.output.write_line(self.render(value))

    def result(self, task: Task, text: str, label: str = "") -> None:
        """Show a task's final value, as `render` gave it."""
        separator = "" if not label else "\n" if "\n" in text else " "
        with self._kernel.lock:
            task.result_at = self._kernel.output.write_line(label + separator + text, task)

    def render(self, value: object, as_text: Callable[[object], str] = repr) -> str:
        """The value's text. A picture is saved, and its text names the file."""
        try:
            picture = call_user(pictures.picture_of, value)
        except Exception as error:
            self._kernel.output.write_line(f"[No picture: {tracebacks.describe(error).headline}]")
            picture = None
        if picture is not None:
            return self._save(picture)
        try:
            return call_user(as_text, value)
        except Exception as error:
            headline = tracebacks.describe(error).headline
            hint = hint_for(error, headline)
            return f"<{type(value).__name__} whose repr raised {headline}>" + (f"\nHint: {hint}" if hint else "")

    def _save(self, picture: pictures.Picture) -> str:
        with self._kernel.lock:
            spill = self._kernel.output.spill_of(current_task.get())
            try:
                return f"[picture: {spill.save_picture(*picture)}]"
            except OSError as error:
                return f"[The picture could not be saved: {error}]"
