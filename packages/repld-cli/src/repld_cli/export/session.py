"""The recorded cells, each with what else went on in its kernel until the next one."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import partial
from itertools import takewhile
from operator import is_not

from repld_cli.export.prelude import KERNEL
from repld_kernel.protocol.requests import as_compiled
from repld_kernel.protocol.views import GateView, Record, TaskSummary

# The task with which a kernel takes over the variables that a restart kept.
_CARRYING_OVER = ("tool", "repld.restore()")


@dataclass
class Cell:
    code: str
    task: TaskSummary
    kernel: int
    """How many kernels had started."""
    gates: list[GateView] = field(default_factory=list)
    others: list[TaskSummary] = field(default_factory=list)
    """The jobs, tickers and tools that started, as they were last recorded."""
    ended_jobs: list[str] = field(default_factory=list)
    overtook: list[Cell] = field(default_factory=list)
    """The earlier cells that had not ended when this one did."""

    @property
    def jobs(self) -> list[TaskSummary]:
        return [task for task in self.others if task["kind"] == "defer"]


def cells_in(records: list[Record]) -> list[Cell]:
    """The init file counts as a cell, since the others build on it."""
    latest = {record["task"]["task_id"]: record["task"] for record in records if "task" in record}
    cells: dict[str, Cell] = {}
    unfinished: dict[str, Cell] = {}
    current, kernel = None, 0
    for record in records:
        if record["type"] == "boot":
            current, kernel = None, kernel + 1
        elif record["type"] == "gate":
            asker = cells.get(record["gate"]["task_id"] or "", current)
            if asker and record["gate"]["state"] == "open":
                asker.gates.append(record["gate"])
        elif "task" in record and not record.get("carried"):
            task = latest[record["task"]["task_id"]]
            if record["type"] == "end":
                if current and task["kind"] == "defer" and ran_to_its_end(task):
                    current.ended_jobs.append(task["task_id"])
                elif task["task_id"] in unfinished:
                    cell = unfinished[task["task_id"]]
                    cell.overtook = list(takewhile(partial(is_not, cell), unfinished.values()))
                    del unfinished[task["task_id"]]
            elif task["kind"] in ("cell", "init"):
                current = cells[task["task_id"]] = Cell(as_compiled(record["code"]), task, kernel)
                unfinished[task["task_id"]] = current
            elif (task["kind"], record["code"]) == _CARRYING_OVER:
                current = cells[task["task_id"]] = Cell(f"{KERNEL}.carry_over()", task, kernel)
            elif current:
                current.others.append(task)
    return list(cells.values())


def ran_to_its_end(task: TaskSummary) -> bool:
    return task["state"] in ("done", "failed")


def ran_whole(cell: TaskSummary) -> bool:
    """One that calls `sys.exit(0)` is done too, but not whole."""
    return cell["state"] == "done" and "stopped_at" not in cell
