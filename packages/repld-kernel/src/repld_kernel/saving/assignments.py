"""Notes what cells assign inside modules, as in `config.SETTINGS["x"] = 1`, so that a save can carry or name it."""

from __future__ import annotations

import re

from repld_kernel.tasks.task import Task
from repld_kernel.work.imports import import_of
from repld_kernel.work.namespace import Namespace

ENVIRONMENT = "os.environ["
# A match in a string does little harm: the save looks at what is really there.
_TARGET = re.compile(r"(?:^|[;:]) *(\w+)((?:\.\w+|\[[^][\n]{1,80}\])+) *[-+*/|&]?=(?!=)", re.MULTILINE)


class Assignments:
    def __init__(self, namespace: Namespace) -> None:
        self.targets: dict[str, str] = {}
        """Each as an expression that starts with a module's full name, with the cell that last assigned to it."""
        self._namespace = namespace
        self._running: dict[Task, list[tuple[str, str]]] = {}

    def follow(self, task: Task) -> None:
        if not task.done:
            if task.cell and "=" in task.code and (found := _TARGET.findall(task.code)):
                self._running[task] = found
            return
        for name, steps in self._running.pop(task, ()):
            value = self._namespace.names.get(name)
            if source := import_of(name, value, self._namespace.authors.of(name, value).imports):
                self.targets[".".join(filter(None, source)) + steps.replace('"', "'")] = f"cell {task.cell}"
