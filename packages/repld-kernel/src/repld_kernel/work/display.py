"""Shows values: as text in the task's output, or as pictures saved beside it."""

from __future__ import annotations

from collections.abc import Callable, Mapping

from repld_kernel import pictures
from repld_kernel.control.thread import Control
from repld_kernel.execution import tracebacks
from repld_kernel.execution.hints import hint_for
from repld_kernel.output.marks import Tag
from repld_kernel.output.router import Output
from repld_kernel.protection import call_user, protected
from repld_kernel.tasks.task import Task, current_task

_MIME_TYPES = {"png": "image/png", "jpg": "image/jpeg"}


class Rendered(str):
    """The text of a value that also has richer forms."""

    forms: Mapping[str, str]
    """The files that hold them, by MIME type."""


@protected
class Display:
    """Rendering is user code, so call these without the lock."""

    def __init__(self, control: Control, output: Output) -> None:
        self._lock = control.lock
        self._output = output

    def show(self, value: object) -> None:
        text = self.render(value)
        self._output.write_line(text, tag=Tag("display", forms=text.forms) if isinstance(text, Rendered) else None)

    def note(self, text: str) -> None:
        """Tell the running task's reader something, on a line of its own."""
        self._output.write_line(text, tag=Tag("note"))

    def result(self, task: Task, text: str, label: str = "") -> None:
        """Show a task's final value, as `render` gave it."""
        label += "" if not label else "\n" if "\n" in text else " "
        forms = text.forms if isinstance(text, Rendered) else {}
        self._output.write_line(label + text, task, Tag("value", label, forms))

    def render(self, value: object, as_text: Callable[[object], str] = repr) -> str:
        """The value's text. A picture is saved, and its text names the file."""
        if type(value) is Rendered:
            return value
        try:
            picture = call_user(pictures.picture_of, value)
        except Exception as error:
            self.note(f"[No picture: {tracebacks.describe(error).headline}]")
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
        with self._lock:
            spill = self._output.spill_of(current_task.get())
            try:
                path = spill.save_picture(*picture)
            except OSError as error:
                return f"[The picture could not be saved: {error}]"
        text = Rendered(f"[picture: {path}]")
        text.forms = {_MIME_TYPES[picture.extension]: path}
        return text
