"""Finds a task by its id or its label."""

from __future__ import annotations

import re
from collections.abc import Collection

from repld_kernel import limits
from repld_kernel.client.client import Client
from repld_kernel.paths import KernelPaths
from repld_kernel.protocol.labels import task_named
from repld_kernel.protocol.views import AMBIENT
from repld_kernel.records.history import History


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
    meant = task_named(name, sorted(found.values(), key=lambda task: task["started"]))
    return next((kernel for kernel, task in found.items() if task is meant), "")


async def task_id_of(client: Client, name: str) -> str:
    """A label means its running task, or else the latest that has ended. Any other name is taken for an id."""
    if name == AMBIENT or _is_id(name):
        return name
    task = task_named(name, await client.tasks(0)) or task_named(name, await client.tasks(limits.FINISHED_TASKS))
    return task["task_id"] if task else name


def _is_id(name: str) -> bool:
    return bool(re.fullmatch(r"t[0-9a-f]{8}", name))
