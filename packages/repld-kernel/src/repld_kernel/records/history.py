"""Answers questions about a project's past from its journal, with or without a live kernel."""

import json
from collections.abc import Callable, Iterator
from itertools import islice, takewhile
from typing import NamedTuple

from repld_kernel.errors import RepldError
from repld_kernel.paths import KernelPaths
from repld_kernel.protocol.events import kind_of, policy_of
from repld_kernel.protocol.labels import task_named
from repld_kernel.protocol.requests import as_compiled
from repld_kernel.protocol.views import Event, GateView, Record, TaskSummary, TaskView
from repld_kernel.records.journal import newest_first
from repld_kernel.records.preview import preview


class Cell(NamedTuple):
    code: str
    task: TaskSummary
    kernel: int
    """The pid of the kernel that ran it."""


class History:
    """Each call reads the journal from its end, and only as far as it needs. Lists are oldest first."""

    def __init__(self, paths: KernelPaths) -> None:
        self._paths = paths

    def task(self, task_id: str) -> TaskSummary | None:
        """The task as it was last recorded."""
        tasks = (record["task"] for record in self._with("task", "task_id", task_id))
        return next((task for task in tasks if task["task_id"] == task_id), None)

    def labelled(self, label: str) -> TaskSummary | None:
        """The task that this label means."""
        latest: dict[str, TaskSummary] = {}
        for record in self._with("task", "label", json.dumps(label)[1:-1]):
            latest.setdefault(record["task"]["task_id"], record["task"])
        return task_named(label, [*reversed(latest.values())])

    def finished_task(self, task_id: str) -> TaskView:
        """A task that has ended, in this kernel or an earlier one."""
        if (task := self.task(task_id)) and task["done"]:
            return view_of(task)
        raise RepldError(f"There is no task {task_id[:80]!r}. `repld tasks` and repld://tasks list the known ones.")

    def finished_tasks(self, latest: int) -> list[TaskSummary]:
        return [record["task"] for record in islice(self._with("task", "type", "end"), max(latest, 0))][::-1]

    def lost_tasks(self, pid: int) -> list[TaskSummary]:
        """What the latest kernel, which was `pid`, left unfinished."""
        latest: dict[str, TaskSummary] = {}
        for record in self.newer(lambda record: record["pid"] == pid and record["type"] != "boot")[::-1]:
            if "task" in record:
                latest.setdefault(record["task"]["task_id"], record["task"])
        return [task for task in reversed(latest.values()) if not task["done"] or task["state"] == "lost"]

    def cells(self, latest: int | None = None) -> list[Cell]:
        """The init file counts as a cell, since the others build on it."""
        ends: dict[str, TaskSummary] = {}
        cells: list[Cell] = []
        for record in newest_first(self._paths, '"task":{'):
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

    def gate(self, gate_id: str) -> GateView | None:
        """The gate as it was last recorded."""
        return next((record["gate"] for record in self._with("gate", "gate_id", gate_id)), None)

    def crash(self) -> Event | None:
        """The report of a crash, if that is the last thing that happened."""
        event = (latest := self.last_record()) and latest.get("event")
        return event if event and kind_of(event) == "kernel_crashed" else None

    def last_record(self) -> Record | None:
        return next(newest_first(self._paths), None)

    def newer(self, is_new: Callable[[Record], bool]) -> list[Record]:
        """The records after the last one that is not new."""
        return list(takewhile(is_new, newest_first(self._paths)))[::-1]

    def entries(self, latest: int) -> tuple[list[Record], Record | None]:
        """The records of the latest entries of the log, where a task's start and end are one; and the last record."""
        records: list[Record] = []
        unstarted: set[str] = set()
        last = None
        for record in newest_first(self._paths):
            last = last or record
            task_id = record["task"]["task_id"] if "task" in record else None
            if record.get("carried"):
                continue
            if task_id in unstarted:
                unstarted.remove(task_id)
                records.append(record)
            elif latest > 0:
                latest -= not is_echo(record)
                records.append(record)
                if task_id and record["type"] == "end":
                    unstarted.add(task_id)
            elif not unstarted:
                break
        return records[::-1], last

    def _with(self, subject: str, field: str, value: str) -> Iterator[Record]:
        """The records about a task or a gate that have this field, newest first. Other lines are not parsed."""
        return (record for record in newest_first(self._paths, f'"{field}":"{value}"') if subject in record)


def is_echo(record: Record) -> bool:
    """Whether it only repeats another record, for an agent's or a crash report's sake."""
    if "event" in record:
        return policy_of(record["event"]).echo
    return record["type"] == "exit" or record.get("carried", False)


def code_of(start: Record) -> str:
    """With its lines as Python reads them, so that a carriage return hides none."""
    return as_compiled(start["code"]).strip("\n")


def view_of(task: TaskSummary) -> TaskView:
    """A recorded task with a preview of its output."""
    text, truncated = preview(task["spill_path"], dropped=task["dropped"], error=task["error"])
    return {
        **task,
        "text": text,
        "truncated": truncated,
        "unwritten": "",
        "where": None,
        "waits_for": None,
        "also_running": [],
        "leftovers": [],
        "interrupted": False,
        "stopped": task["done"],
    }
