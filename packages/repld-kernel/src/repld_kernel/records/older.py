"""Fills in what the files of a kernel of protocol 1 lack. They outlast it, and an upgraded repld reads them."""

from __future__ import annotations

from typing import Any, cast

from repld_kernel.protocol.views import Ending, Event, Mark, Record


def event(stored: dict[str, Any]) -> Event:
    stored.setdefault("origin", "user" if stored["rank"] == "normal" else "kernel")
    return cast(Event, stored)


def ending(stored: dict[str, Any]) -> Ending:
    return cast(Ending, {"losses": "", **stored, "event": event(stored["event"])})


def record(stored: dict[str, Any]) -> Record:
    if "event" in stored:
        event(stored["event"])
    elif "task" in stored and "marks" not in (task := stored["task"]):
        start, done = task.pop("result_at"), task["state"] == "done"
        label = f"_{task['cell'] or task['task_id']} = " if done and task["kind"] != "tool" else ""
        task["marks"] = []
        if not task["done"]:
            task["state"] = "running"  # it did not record when a task began
        if start is not None:
            body, end = start + len(label), task["size"]
            task["marks"].append(Mark(kind="value" if done else "error", start=start, body=body, end=end, forms={}))
    return cast(Record, stored)
