"""The text of `repld.history()`."""

from __future__ import annotations

import os

from repld_kernel.paths import KernelPaths
from repld_kernel.records.history import Cell, History
from repld_kernel.records.preview import shorten
from repld_kernel.tasks.task import current_task
from repld_kernel.wording import counted

_TOTAL_CHARS = 6000
_CELL_CHARS = 4000
_UNASKED_CELLS = 10


def describe(paths: KernelPaths, text: str) -> str:
    asking = current_task.get()
    cells = [
        cell
        for cell in History(paths).cells(None if text else 3 * _UNASKED_CELLS)
        if text in cell.code and not (asking and cell.task["task_id"] == asking.id) and not _only_looks_back(cell)
    ]
    cells = cells if text else cells[-_UNASKED_CELLS:]
    shown: list[str] = []
    room = _TOTAL_CHARS
    for cell in reversed(cells):
        entry = f"{_heading(cell)}\n{shorten(cell.code, _CELL_CHARS, '`repld log` has it all')}"
        if (room := room - len(entry) - 2) < 0:
            break
        shown.insert(0, entry)
    if len(shown) < len(cells):
        shown.insert(0, f"# {counted(len(cells) - len(shown), 'earlier cell')} left out; a longer text narrows it.")
    return "\n\n".join(shown) or (f"No cell contains {text!r:.80}." if text else "No cell has run yet.")


def _only_looks_back(cell: Cell) -> bool:
    return "\n" not in cell.code and cell.code.removeprefix("print(").startswith("repld.history(")


def _heading(cell: Cell) -> str:
    task = cell.task
    place = f"cell {task['cell']}" if task["cell"] else task["label"]
    kernel = "" if cell.kernel == os.getpid() else f" of kernel {cell.kernel}"
    return f"# {place}{kernel}, {task['client']}{'' if task['state'] == 'done' else ', ' + task['state']}"
