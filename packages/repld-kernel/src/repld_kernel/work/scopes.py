"""Lets a cell run in a frame: that of the latest failure, or of a task that is paused or running."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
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

    @contextmanager
    def names(self, main: dict[str, Any]) -> Iterator[dict[str, Any]]:
        """One dict with all that the frame sees, so that comprehensions see its locals too.

        What the cell assigns goes to the frame if it is a local there, else to the frame's module if that
        has the name, else to `__main__`.
        """
        frame, code = self.place.frame, self.place.frame.f_code
        local = self.place.local_values()
        local_names = {*local, *code.co_varnames, *code.co_cellvars, *code.co_freevars}
        if not local and frame.f_globals is main:
            yield main
            return
        before = {**main, **frame.f_globals, **local}
        names = dict(before)
        try:
            yield names
        finally:
            assigned = {name: value for name, value in names.items() if before.get(name, NOTHING) is not value}
            for name, value in assigned.items():
                if name not in local_names:
                    (frame.f_globals if name in frame.f_globals else main)[name] = value
            self._assign({name: value for name, value in assigned.items() if name in local_names})

    def _assign(self, local: dict[str, Any]) -> None:
        if local and (self.is_running or (self.pause and self.pause.over)):
            raise RuntimeError(f"Only a paused task's locals can be set, so {', '.join(local)} did not change.")
        if self.pause is None:
            self.place.erased.update(local)  # the frame has ended, and only later cells will look
        elif local:
            set_locals(self.place.frame, local)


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
        if not task.done and (found := places.of_stack(self._whereabouts.stack(task))):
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
