"""Finds a task by its id or its label."""

from __future__ import annotations

import re
from collections.abc import Collection

from repld_kernel import limits
from repld_kernel.client.client import Client
from repld_kernel.errors import RepldError
from repld_kernel.paths import KernelPaths
from repld_kernel.protocol.views import AMBIENT
from repld_kernel.records.history import History

_LISTED = 10


def kernel_of_task(project: str, name: str, kernels: Collection[str] | None = None) -> str:
    """The name of the kernel that has a task with this id or label, or else that of the main one, which is empty.

    An id is looked for in all the project's kernels, and a label in the main one and `kernels`.
    """
    named = [] if name == AMBIENT else KernelPaths.named(project)
    if not named:
        return ""
    main = KernelPaths.of(project)
    if _is_id(name):
        return next((paths.kernel for paths in (main, *named) if History(paths).task(name)), "")
    searched = [main, *(paths for paths in named if kernels is None or paths.kernel in kernels)]
    found = {paths.kernel: task for paths in searched if (task := History(paths).labelled(name))}
    running = [task["task_id"] for task in found.values() if not task["done"]]
    if len(running) > 1:
        raise RepldError(f"Tasks in several kernels have the label {name!r}. Give an id: {', '.join(running)}.")
    return max(found, key=lambda kernel: (not found[kernel]["done"], found[kernel]["started"]), default="")


def _is_id(name: str) -> bool:
    return bool(re.fullmatch(r"t[0-9a-f]{8}", name))


async def task_id_of(client: Client, name: str) -> str:
    """A label means its running task, or else the latest that has ended. Any other name is taken for an id."""
    if name == AMBIENT or _is_id(name):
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
