"""Shows values: as text in the task's output, with their pictures and richer forms saved beside it."""

from __future__ import annotations

import json
from collections.abc import Callable, Mapping
from typing import Any

from repld_kernel import known_secrets, limits
from repld_kernel.control.thread import Control
from repld_kernel.execution import tracebacks
from repld_kernel.execution.hints import hint_for
from repld_kernel.forms.choice import Forms, Picture, forms_of
from repld_kernel.output.marks import Tag
from repld_kernel.output.router import Output
from repld_kernel.protection import call_user, protected
from repld_kernel.records.parts import BUNDLE_TYPE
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
        """The value's most useful text. A picture is saved, and its text names the file."""
        if type(value) is Rendered:
            return value

        def plain() -> str:
            return self._plain(value, as_text)

        forms: Forms | None = self._attempt(
            f"Showing the {type(value).__name__}", lambda: forms_of(value, plain, self._attempt)
        )
        if forms is None:
            return plain()
        return forms.shown if isinstance(forms.shown, str) and not forms.rich else self._save(forms)

    def _attempt(self, name: str, call: Callable[[], Any]) -> Any:
        try:
            return call_user(call)
        except NotImplementedError:  # how a value says that it has no such form
            return None
        except Exception as error:
            self.note(f"[{name} failed: {tracebacks.describe(error).headline}]")
            return None

    def _plain(self, value: object, as_text: Callable[[object], str]) -> str:
        try:
            return call_user(as_text, value)
        except Exception as error:
            headline = tracebacks.describe(error).headline
            hint = hint_for(error, headline)
            return f"<{type(value).__name__} whose repr raised {headline}>" + (f"\nHint: {hint}" if hint else "")

    def _save(self, forms: Forms) -> str:
        shown, files = forms.shown, {}
        bundle = json.dumps(known_secrets.mask_within(forms.rich)).encode()
        with self._lock:
            spill = self._output.spill_of(current_task.get())
            try:
                if isinstance(shown, Picture):
                    path = files[_MIME_TYPES[shown.extension]] = spill.save_form(*shown)
                    shown = f"[picture: {path}]"
                if forms.rich and len(bundle) <= limits.RICH_FORMS_BYTES:
                    files[BUNDLE_TYPE] = spill.save_form(bundle, "json")
            except OSError as error:
                if isinstance(shown, Picture):
                    return f"[The picture could not be saved: {error}]"
        text = Rendered(shown)
        text.forms = files
        return text
