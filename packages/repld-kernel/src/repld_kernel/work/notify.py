"""`notify`: turns whatever the user passes into an event that any host accepts."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping

from repld_kernel import limits
from repld_kernel.control.events import Events
from repld_kernel.control.thread import Control
from repld_kernel.execution.interrupts import Interrupts
from repld_kernel.protection import call_user, protected
from repld_kernel.records.preview import clean

# Hosts own `source`, and repld counts a flood in `coalesced`.
_RESERVED_KEYS = ("source", "coalesced")


@protected
class Notifier:
    def __init__(self, control: Control, events: Events, interrupts: Interrupts) -> None:
        self._control = control
        self._events = events
        self._interrupts = interrupts

    def notify(self, content: object, meta: Mapping[str, object]) -> None:
        self._interrupts.checkpoint()
        text = _as_text(content)
        fields: dict[str, str] = {}
        for key, value in meta.items():
            name = re.sub(r"[^A-Za-z0-9_]", "_", key) or "_"
            while name in fields or name in _RESERVED_KEYS:
                name += "_"
            fields[name] = clean(_as_text(value))
        size = len(text) + sum(len(name) + len(value) for name, value in fields.items())
        if size > limits.NOTIFY_CHARS:
            raise ValueError(
                f"This notification has {size:,} characters; the limit is {limits.NOTIFY_CHARS:,}. "
                "Save it to a file, and send the path."
            )
        self._control.hand_over(lambda: self._events.notify(text, fields))


def _as_text(value: object) -> str:
    """Data goes as JSON, and anything else as `str` shows it."""
    if isinstance(value, bool | dict | list | tuple) or value is None:
        try:
            return call_user(json.dumps, value, ensure_ascii=False, default=str)
        except Exception:
            pass  # odd keys or a cycle, which `str` can show
    try:
        return call_user(str, value)
    except Exception:
        return f"<unprintable {type(value).__name__}>"
