"""Finds a task by its id or its label."""

from __future__ import annotations

import re

from repld_kernel import limits
from repld_kernel.client.client import Client
from repld_kernel.errors import RepldError
from repld_kernel.protocol.views import AMBIENT

_LISTED = 10


async def task_id_of(client: Client, name: str) -> str:
    """A label means its running task, or else the latest that has ended. Any other name is taken for an id."""
    if name == AMBIENT or re.fullmatch(r"t[0-9a-f]{8}", name):
        return name
    for finished in (0, limits.FINISHED_TASKS):
        tasks = await client.tasks(finished)
        found = [task["task_id"] for task in tasks if task["task_id"] == name]
        found = found or [task["task_id"] for task in tasks if task["label"] == name]
        if len(found) > 1 and not finished:
            ids = ", ".join(found[:_LISTED])
            raise RepldError(f"{len(found):,} running tasks have the label {name!r}. Give an id: {ids}.")
        if found:
            return found[-1]
    return name
