"""Lets a cell run in a frame: that of the latest failure, or of a task that is paused or running."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import Context
from dataclasses import dataclass
from typing import Any

from repld_kernel.errors import RepldError
from repld_kernel.execution.pauses import Pause, Pauses
from repld_kernel.execution.whereabouts import Whereabouts
from repld_kernel.failures import places
from repld_kernel.failures.latest import Failures
from repld_kernel.failures.places import Place
from repld_kernel.internals.interpreter import set_locals
from repld_kernel.tasks.register import Tasks
from repld_kernel.tasks.task import NOTHING

_LISTED_FRAMES = 10


@dataclass(frozen=True)
class Scope:
    place: Place
    pause: Pause | None = None
    is_running: bool = False

    @property
    def context(self) -> Context | None:
        """The frame's context variables, such as Flask's request."""
        return self.pause.context if self.pause else self.place.context

    @contextmanager
    def names(self, main: dict[str, Any]) -> Iterator[dict[str, Any]]:
        if self.place.frame.f_globals is main and not self.place.local_values():
            yield main
            return
        names = _FrameNames(self, main)
        try:
            yield names
        finally:
            names.pass_on(*names)
        names.drop_copies()  # a failure's report still reads them

    def set_local(self, name: str, value: object) -> None:
        if self.is_running or (self.pause and self.pause.over):
            raise RuntimeError(f"Only a paused task's locals can be set, so {name} did not change.")
        if self.pause is None:
            self.place.erased[name] = value  # the frame has ended, and only later cells will look
        else:
            set_locals(self.place.frame, {name: value})


class _FrameNames(dict[str, Any]):
    """All that a frame sees, as the globals of a cell, so that its comprehensions and functions see the locals too.

    A name lives in the frame if it is a local there, else in the frame's module if that has it, else in
    `__main__`. Reads and writes go there at once. The dict's own items are only copies, for class bodies
    and `global` statements, which bypass these methods.
    """

    def __init__(self, scope: Scope, main: dict[str, Any]) -> None:
        frame, code = scope.place.frame, scope.place.frame.f_code
        self._scope, self._module, self._main = scope, frame.f_globals, main
        self._local = {"locals": scope.place.local_values} | scope.place.local_values()
        self._local_names = {*self._local, *code.co_varnames, *code.co_cellvars, *code.co_freevars}
        self._copies = main | self._module | self._local
        super().__init__(self._copies)

    def __contains__(self, name: object) -> bool:
        return name in self._local or name in self._module or name in self._main

    def __getitem__(self, name: str) -> Any:
        self.pass_on(name)
        return self._home_of(name)[name]

    def __setitem__(self, name: str, value: object) -> None:
        if name in self._local_names:
            self._scope.set_local(name, value)
        self._home_of(name)[name] = self._copies[name] = value
        super().__setitem__(name, value)

    def __delitem__(self, name: str) -> None:
        del self._home_of(name)[name]
        self._copies.pop(name, None)
        self.pop(name, None)

    def pass_on(self, *names: str) -> None:
        """Send home what `global` statements have assigned to these."""
        for name in names:
            value = self.get(name, NOTHING)
            if value is not NOTHING and value is not self._copies.get(name, NOTHING):
                self[name] = value

    def drop_copies(self) -> None:
        """Or a function that the cell has defined would keep every variable's old value alive."""
        for name in [each for each in self if each[:2] != "__"]:
            self._copies.pop(name, None)
            self.pop(name)

    def _home_of(self, name: str) -> dict[str, Any]:
        return self._local if name in self._local_names else self._module if name in self._module else self._main


class Scopes:
    """Needs the kernel's lock."""

    def __init__(self, tasks: Tasks, whereabouts: Whereabouts, pauses: Pauses, failures: Failures) -> None:
        self._tasks = tasks
        self._whereabouts = whereabouts
        self._pauses = pauses
        self._failures = failures

    def find(self, at: str) -> Scope:
        """`at` is "error" or a task, and may end in ":N" for the Nth caller."""
        name, colon, number = at.rpartition(":")
        name, depth = (name, int(number)) if colon and number.isdecimal() and len(number) < 9 else (at, 0)
        latest = self._failures.latest
        if name == "error":
            if latest is None:
                raise RepldError('Nothing has failed in this kernel, so at="error" has no frame.')
            return Scope(_pick(latest.places, depth))
        task = self._tasks.named(name)
        stack = [] if task.done else [*self._whereabouts.stack(task), *self._whereabouts.branches(task)]
        if found := places.of_stack(stack):
            pause = self._pauses.open.get(task)
            return Scope(_pick(found, depth), pause, is_running=pause is None)
        if latest is not None and latest.task_id == task.id:
            return Scope(_pick(latest.places, depth))
        why = "Only the latest failure's frames are kept" if task.done else "It is not in any code of yours just now"
        raise RepldError(f"Task {task} has no frames ({task.state}). {why}.")


def _pick(found: list[Place], depth: int) -> Place:
    if depth >= len(found):
        listed = "\n".join(f"  {number}: {place}" for number, place in enumerate(found[:_LISTED_FRAMES]))
        raise RepldError(f"There is no frame {depth}. From the innermost, there are {len(found)}:\n{listed}")
    return found[depth]
