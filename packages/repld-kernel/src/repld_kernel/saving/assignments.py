"""Notes what cells assign inside modules, as in `config.SETTINGS["x"] = 1`, so that a save can carry or name it."""

from __future__ import annotations

import re
from typing import NamedTuple

from repld_kernel.tasks.task import Task
from repld_kernel.work.imports import Import, import_of
from repld_kernel.work.namespace import Namespace

ENVIRONMENT = "os.environ["
# A match in a string does little harm: the save looks at what is really there.
_TARGET = re.compile(r"(?:^|[;:]) *(\w+)((?:\.\w+|\[[^][\n]{1,80}\])+) *[-+*/|&]?=(?!=)", re.MULTILINE)
_ENVIRONMENT_CALL = re.compile(r"\benviron\.(?:setdefault|update)\(([^)]*)")
_KEY = re.compile(r"""(\w+)(?:=|["'] *[:,])""")


class Assignment(NamedTuple):
    place: str
    after: list[str]
    """The modules that cells had imported by then. One that came later may have read the new value as it loaded."""


class Assignments:
    def __init__(self, namespace: Namespace) -> None:
        self.recorded: dict[str, Assignment] = {}
        """By an expression that starts with a module's full name, oldest first."""
        self._namespace = namespace
        self._running: dict[Task, list[re.Match[str]]] = {}

    def targets(self) -> dict[str, Assignment]:
        """With those of running cells, which may save before they end."""
        targets = self.recorded.copy()
        for task, matches in self._running.copy().items():
            if task.state != "queued":
                self._note(task, matches, targets)
        return targets

    def follow(self, task: Task) -> None:
        if not task.done:
            if task.cell and "=" in task.code and (found := list(_TARGET.finditer(task.code))):
                self._running[task] = found
            if task.cell and "environ." in task.code:
                for name in _KEY.findall(" ".join(_ENVIRONMENT_CALL.findall(task.code))):
                    self.recorded[f"{ENVIRONMENT}{name!r}]"] = Assignment(f"cell {task.cell}", [])
        elif matches := self._running.pop(task, None):
            self._note(task, matches, self.recorded)

    def _note(self, task: Task, matches: list[re.Match[str]], targets: dict[str, Assignment]) -> None:
        inside = [(match, source) for match in matches if (source := self._import_of(match[1]))]
        imported = self._imported(task) if inside else []
        for match, source in inside:
            expression = ".".join(filter(None, source)) + match[2].replace('"', "'")
            after = [module for module, position in imported if position < match.start(1)]
            targets.pop(expression, None)
            targets[expression] = Assignment(f"cell {task.cell}", after)

    def _imported(self, task: Task) -> list[tuple[str, int]]:
        """Each imported module, with where this cell first names its variable, or -1 if an earlier cell bound that."""
        names, found = self._namespace.names, []
        known = self._namespace.authors.known() | set(re.findall(r"\w+", task.code))  # none once it has ended
        for name in [each for each in names.copy() if each in known]:
            if source := self._import_of(name):
                author = self._namespace.authors.of(name, names.get(name))
                first = re.search(rf"\b{re.escape(name)}\b", author.imports) if author.cell == task.cell else None
                found.append((source.module, first.start() if first else -1))
        return found

    def _import_of(self, name: str) -> Import | None:
        value = self._namespace.names.get(name)
        return import_of(name, value, self._namespace.authors.of(name, value).imports)
