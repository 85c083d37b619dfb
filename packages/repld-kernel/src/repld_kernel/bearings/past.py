"""The text of `repld.history()`."""

from __future__ import annotations

import os

from repld_kernel.handle import Kernel
from repld_kernel.paths import KernelPaths
from repld_kernel.records.history import Cell, History
from repld_kernel.records.preview import shorten
from repld_kernel.tasks.task import current_task
from repld_kernel.wording import counted

_TOTAL_CHARS = 6000
_CELL_CHARS = 4000
_UNASKED_CELLS = 10


def describe(kernel: Kernel, text: str, origins: dict[str, float]) -> str:
    """`origins` names the kernels whose state was restored here. Their cells count up to the time of the save."""
    until = origins | {kernel.paths.kernel: float("inf")}
    found = [(name, cell) for name in until for cell in _cells(KernelPaths.of(kernel.project, name), text, until[name])]
    found.sort(key=lambda pair: pair[1].task["started"])
    cells = found if text else found[-_UNASKED_CELLS:]
    shown: list[str] = []
    room = _TOTAL_CHARS
    for name, cell in reversed(cells):
        heading = _heading(cell, "" if name == kernel.paths.kernel else name or "main")
        entry = f"{heading}\n{shorten(cell.code, _CELL_CHARS, '`repld log` has it all')}"
        if (room := room - len(entry) - 2) < 0:
            break
        shown.insert(0, entry)
    if len(shown) < len(cells):
        shown.insert(0, f"# {counted(len(cells) - len(shown), 'earlier cell')} left out; a longer text narrows it.")
    return "\n\n".join(shown) or (f"No cell contains {text!r:.80}." if text else "No cell has run yet.")


def _cells(paths: KernelPaths, text: str, until: float) -> list[Cell]:
    asking = current_task.get()
    needs_only_the_end = not text and until == float("inf")
    return [
        cell
        for cell in History(paths).cells(3 * _UNASKED_CELLS if needs_only_the_end else None)
        if text in cell.code and cell.task["started"] <= until and not _only_looks_back(cell)
        if not (asking and cell.task["task_id"] == asking.id)
    ]


def _only_looks_back(cell: Cell) -> bool:
    return "\n" not in cell.code and cell.code.removeprefix("print(").startswith("repld.history(")


def _heading(cell: Cell, other_kernel: str) -> str:
    task = cell.task
    place = f"cell {task['cell']}" if task["cell"] else task["label"]
    kernel = "" if cell.kernel == os.getpid() else f" of kernel {cell.kernel}"
    kernel += f" ({other_kernel})" if other_kernel else ""
    return f"# {place}{kernel}, {task['client']}{'' if task['state'] == 'done' else ', ' + task['state']}"
