"""Which task a name means. The kernel and its clients go by this one rule."""

from __future__ import annotations

from collections.abc import Sequence

from repld_kernel.errors import RepldError
from repld_kernel.protocol.views import TaskSummary
from repld_kernel.wording import listed

_LISTED = 10


def task_named(name: str, tasks: Sequence[TaskSummary]) -> TaskSummary | None:
    """The task with this id, else the unfinished one with this label, else the last of `tasks` that had it."""
    found = [task for task in tasks if task["task_id"] == name] or [task for task in tasks if task["label"] == name]
    running = [task for task in found if not task["done"]]
    if len(running) > 1:
        ids = listed([task["task_id"] for task in running], _LISTED)
        raise RepldError(f"{len(running):,} running tasks have the label {name[:80]!r}. Give an id: {ids}.")
    return next(reversed(running or found), None)
