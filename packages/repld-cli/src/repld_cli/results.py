"""The parts of a recorded task: its code, what it printed, and its value or traceback."""

from __future__ import annotations

from typing import NamedTuple

from repld_kernel import limits
from repld_kernel.protocol.views import Record, TaskSummary
from repld_kernel.records import files


class Results(NamedTuple):
    output: str
    value: str | None
    traceback: str | None


def code_of(start: Record) -> str:
    """With its lines as Python reads them, so that a carriage return hides none."""
    return start["code"].removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n").strip("\n")


def printed_size(task: TaskSummary) -> int:
    """How much of the spill file comes before the value or the traceback."""
    return task["size"] if task["result_at"] is None else task["result_at"]


def label_size(task: TaskSummary) -> int:
    """The length of the `_3 = ` that introduces a value."""
    if task["state"] != "done" or task["result_at"] is None or task["kind"] not in ("cell", "defer"):
        return 0
    return len(f"_{task['cell'] or task['task_id']} = ")


def lost_output(task: TaskSummary) -> bool:
    """Whether it wrote more than a task may keep, so that its file has a gap."""
    return task["size"] > limits.SPILL_HEAD_BYTES + limits.SPILL_TAIL_BYTES


def read_results(task: TaskSummary) -> Results:
    data = files.read_bytes(task["spill_path"]) if task["spill_path"] else b""
    if task["size"] and not data:
        return Results("[The output is no longer kept.]\n", None, task["error"])
    split = printed_size(task)
    output = data[:split].decode(errors="backslashreplace")
    result = data[split + label_size(task) :].decode(errors="backslashreplace").removesuffix("\n")
    if task["state"] == "done":
        return Results(output, result or None, None)
    return Results(output, None, result or task["error"])
