"""The cells that a journal remembers, from this kernel and earlier ones."""

from __future__ import annotations

from typing import NamedTuple

from repld_cli.results import code_of
from repld_kernel.paths import KernelPaths
from repld_kernel.protocol.views import TaskSummary
from repld_kernel.records import journal

RESTARTED = "The kernel was restarted here, and its variables were lost."


class Cell(NamedTuple):
    code: str
    task: TaskSummary
    kernel: int


def recorded_cells(paths: KernelPaths, latest: int | None) -> list[Cell]:
    """Oldest first. The init file counts as a cell, since the others build on it."""
    ends: dict[str, TaskSummary] = {}
    cells: list[Cell] = []
    for record in journal.newest_first(paths, '"task":{'):
        if len(cells) == latest:
            break
        task = record.get("task")
        if task is None or task["kind"] not in ("cell", "init") or record.get("carried"):
            continue
        if record["type"] == "end":
            ends[task["task_id"]] = task
        else:
            cells.append(Cell(code_of(record), ends.get(task["task_id"], task), record["pid"]))
    return cells[::-1]
