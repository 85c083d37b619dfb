"""The parts of a recorded task: its code, what it printed, and its value or traceback."""

from __future__ import annotations

from typing import NamedTuple

from repld_kernel.protocol.requests import as_compiled
from repld_kernel.protocol.views import Record, TaskSummary, TaskView
from repld_kernel.records import files


class Results(NamedTuple):
    output: str
    value: str | None
    traceback: str | None


def code_of(start: Record) -> str:
    """With its lines as Python reads them, so that a carriage return hides none."""
    return as_compiled(start["code"]).strip("\n")


def printed_size(task: TaskSummary) -> int:
    """How much of the spill file comes before the value or the traceback."""
    return task["size"] if task["result_at"] is None else task["result_at"]


def label_size(task: TaskSummary) -> int:
    """The length of the `_3 = ` that introduces a value."""
    if task["state"] != "done" or task["result_at"] is None or task["kind"] not in ("cell", "defer"):
        return 0
    return len(_label(task)) + 1


def _label(task: TaskSummary) -> str:
    return f"_{task['cell'] or task['task_id']} ="


def unwritten_parts(task: TaskView) -> tuple[str, str]:
    """Of what a full disk would not take: the rest of what was printed, and the rest of the result."""
    text = task["unwritten"]
    if task["result_at"] is not None:
        return "", text[max(task["result_at"] + label_size(task) - task["size"], 0) :]
    printed, label, value = text.rpartition(_label(task))
    return (printed, value[1:]) if label and task["state"] == "done" and printed[-1:] in "\n" else (text, "")


def lost_output(task: TaskView) -> bool:
    """Whether it wrote more than could be kept, so that its output has a gap."""
    return task["dropped"] > 0


def read_results(task: TaskSummary, unwritten: tuple[str, str] = ("", "")) -> Results:
    data = files.read_bytes(task["spill_path"]) if task["spill_path"] else b""
    if task["size"] and not data:
        return Results("[The output is no longer kept.]\n", None, task["error"])
    split = printed_size(task)
    output = data[:split].decode(errors="backslashreplace") + unwritten[0]
    result = (data[split + label_size(task) :].decode(errors="backslashreplace") + unwritten[1]).removesuffix("\n")
    if task["state"] == "done":
        return Results(output, result or None, None)
    return Results(output, None, result or task["error"])
