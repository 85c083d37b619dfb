"""Remembers a comprehension's variables at the moment of an exception.

From Python 3.12 a comprehension has no frame of its own, and its variables are unbound as the exception
leaves it. So `[row["n"] for row in rows]` could not say which row, unless they are read as it is raised.
"""

from __future__ import annotations

import dis
import sys
import weakref
from collections import deque
from contextlib import suppress
from functools import partial
from types import CodeType, TracebackType
from typing import Any

from repld_kernel.execution import frames
from repld_kernel.protection import protected

# Python reserves 0, 1, 2 and 5 for debuggers, coverage, profilers and optimizers.
_TOOL = 4
# By id, since hashing a code object is slow. An entry goes when its code does.
_tables: dict[int, tuple[weakref.ref[CodeType], dict[int, list[str]]]] = {}
_latest: deque[tuple[int, int, dict[str, Any]]] = deque(maxlen=4)


def install() -> None:
    if monitoring := getattr(sys, "monitoring", None):
        with suppress(ValueError):  # another tool has the number
            monitoring.use_tool_id(_TOOL, "repld")
            monitoring.register_callback(_TOOL, monitoring.events.RAISE, _on_raise)
            monitoring.set_events(_TOOL, monitoring.events.RAISE)


def uninstall() -> None:
    if (monitoring := getattr(sys, "monitoring", None)) and monitoring.get_tool(_TOOL) == "repld":
        monitoring.set_events(_TOOL, 0)
    _latest.clear()


def erased_from(entry: TracebackType, error: BaseException) -> dict[str, Any]:
    # An exception that was caught earlier may have had the same id, so the place has to fit as well.
    names = _variables_at(entry.tb_frame.f_code, entry.tb_lasti) if _latest else []
    wanted = [id(entry.tb_frame), id(error)]
    return dict(next((values for *key, values in reversed(_latest.copy()) if names and key == wanted), {}))


@protected
def _on_raise(code: CodeType, offset: int, error: BaseException) -> None:
    try:
        if names := _variables_at(code, offset):
            frame = sys._getframe(1)
            local = frame.f_locals
            _latest.append((id(frame), id(error), {name: local[name] for name in names if name in local}))
    except (RecursionError, MemoryError):
        pass  # it would take the place of the user's exception


def _variables_at(code: CodeType, offset: int) -> list[str] | None:
    if (known := _tables.get(id(code))) is None:
        table = _variables_by_offset(code) if frames.is_users(code.co_filename) else {}
        known = _tables[id(code)] = weakref.ref(code, partial(_tables.pop, id(code))), table
    return known[1].get(offset)


def _variables_by_offset(code: CodeType) -> dict[int, list[str]]:
    """The instruction that saves a variable for a comprehension has the whole comprehension as its position."""
    spans = [
        (each, ((at.lineno, at.col_offset or 0), (at.end_lineno or 0, at.end_col_offset or 0)))
        for each in dis.get_instructions(code)
        if (at := each.positions) and at.lineno
    ]
    table: dict[int, list[str]] = {}
    for saving, (start, end) in (span for span in spans if span[0].opname == "LOAD_FAST_AND_CLEAR"):
        for each, (its_start, its_end) in spans:
            if start <= its_start and its_end <= end:
                # A specialised call reports the offset of one of its cache entries.
                for offset in range(each.offset, getattr(each, "end_offset", each.offset + 20), 2):
                    table.setdefault(offset, []).append(saving.argval)
    return table
