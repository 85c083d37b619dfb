"""Records which task, and so which cell and client, last set each name in `__main__`."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass
from itertools import islice
from typing import Any

from repld_kernel.control.server import Peer
from repld_kernel.protection import protected
from repld_kernel.tasks.task import NOTHING, Task

_ALL_NAMES = 5000
_NEWEST_NAMES = 500
_WORD = re.compile(r"\w+")
_ASSIGNED = re.compile(r"^(\w+) *[-+*/|&]?=(?!=)", re.MULTILINE)


@dataclass(frozen=True, eq=False, slots=True)
class Author:
    place: str
    """Such as "cell 3" or "repld_init.py"."""
    client: str = ""
    cell: int | None = None
    is_init: bool = False
    peer: Peer | None = None
    imports: str = ""
    """Its code, if that imports anything."""


UNKNOWN = Author("unknown code")


@protected
class Authors:
    """A name has changed when it holds another object. Only ids are kept, so nothing is kept alive."""

    def __init__(self, names: dict[str, Any], is_variable: Callable[[str, object], bool]) -> None:
        self.on_rebind: list[Callable[[Task, dict[str, Author]], object]] = []
        """Called with the lock, with the earlier author of each name that a finished task has set or deleted."""
        self._names = names
        self._is_variable = is_variable
        self._ids: dict[str, int] = {}
        self._authors: dict[str, Author] = {}
        self._running: dict[Task, str] = {}

    def of(self, name: str, value: object) -> Author:
        if self._ids.get(name) == id(value):
            return self._authors.get(name, UNKNOWN)
        task = self._running_with(name)
        return _author(task, self._running.get(task, "")) if task else UNKNOWN

    def known(self) -> set[str]:
        """The names that have been credited to a task."""
        return set(self._authors.copy())

    def assign(self, name: str, value: object, author: Author) -> None:
        """Bind a name on behalf of another author than the running task."""
        self._ids[name], self._authors[name] = id(value), author
        self._names[name] = value

    def follow(self, task: Task) -> None:
        """Call it, with the lock, as each task is opened and as it finishes."""
        if not task.done:
            if task.code:
                self._running[task] = task.code
            return
        code = self._running.pop(task, "")
        ids = self._ids
        names, gone = self._look(code)
        changed = [name for name, value in names.items() if ids.get(name) != id(value)] + gone
        if task.state == "done":
            # `n = 1` and `rows += more` can leave the same object there.
            changed += (name for name in _ASSIGNED.findall(code) if name in names)
        has_run = task.kind != "cell" or task.state == "done" or task.stopped_at is not None
        author, earlier = _author(task, code), {}
        for name in dict.fromkeys(changed):
            if self._running and self._running_with(name) and not (has_run and _may_bind(code, name)):
                continue  # a task that is still running may have set it, and is credited when it ends
            if name in self._authors:
                earlier[name] = self._authors.pop(name)
            if name not in names:
                del ids[name]
                continue
            ids[name] = id(names[name])
            if self._is_variable(name, names[name]):
                self._authors[name] = author
        if earlier:
            for listener in self.on_rebind:
                listener(task, earlier)

    def _look(self, code: str) -> tuple[dict[str, Any], list[str]]:
        """The bindings to compare, and the names that have gone. Among very many, only the likely ones."""
        if len(self._names) <= _ALL_NAMES:
            names = self._names.copy()
            return names, [] if self._ids.keys() <= names.keys() else list(self._ids.keys() - names.keys())
        names = dict(list(islice(reversed(self._names.items()), _NEWEST_NAMES)))
        mentioned = {word: self._names.get(word, NOTHING) for word in _WORD.findall(code)}
        names |= {word: value for word, value in mentioned.items() if value is not NOTHING}
        return names, [word for word in mentioned if word in self._ids and word not in names]

    def _running_with(self, name: object) -> Task | None:
        for task, code in self._running.copy().items():
            if task.state != "queued" and type(name) is str and name in code and name in _WORD.findall(code):
                return task
        return None


def _may_bind(code: str, name: str) -> bool:
    """Whether the name stands after a keyword that binds, or before an `=`. Code that only reads it set nothing."""
    word = rf"\b{re.escape(name)}\b"
    after_keyword = rf"\b(?:def|class|import|as|for|del)\b[\w ,.(]{{0,200}}{word}"
    return name in code and bool(re.search(rf"{after_keyword}|{word}[^\n;=(]{{0,200}}(?<![!<>])=(?!=)", code))


def _author(task: Task, code: str) -> Author:
    return Author(
        place=f"cell {task.cell}" if task.cell else task.label if task.kind == "init" else f"task {task.id}",
        client=task.client.name if task.client else "",
        cell=task.cell,
        is_init=task.kind == "init",
        peer=task.client,
        imports=code if "import" in code else "",
    )
