"""Holds a cell back while an earlier one may still change what it uses, or use what it changes."""

from __future__ import annotations

import traceback
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from repld_kernel import clock
from repld_kernel.control.thread import Control, Timer, spawn
from repld_kernel.execution.whereabouts import Whereabouts
from repld_kernel.output.router import Output
from repld_kernel.protection import protected
from repld_kernel.tasks.register import Tasks
from repld_kernel.work.cells.cell import Cell

if TYPE_CHECKING:
    from repld_kernel.work.cells.ordering.footprint import Footprint

# A running cell gets past its statements without saying so, so those behind it are reviewed on a timer.
_REVIEW_SECONDS = 0.05
_SHARE_OF_TIME = 0.05


@dataclass(eq=False)
class _Entry:
    cell: Cell
    start: Callable[[], object] | None
    """None once it has been let go."""
    behind: list[_Entry] = field(default_factory=list)
    """The earlier cells that it may yet have to wait for."""


@protected
class CellQueue:
    """Needs the kernel's lock. Reviews read the user's values, so they run on a thread of their own."""

    def __init__(self, control: Control, tasks: Tasks, output: Output, whereabouts: Whereabouts) -> None:
        self._control = control
        self._tasks = tasks
        self._output = output
        self._whereabouts = whereabouts
        self._unfinished: list[_Entry] = []
        self._reviewing = self._review_again = False
        self._timer: Timer | None = None

    def admit(self, cell: Cell, start: Callable[[], object]) -> None:
        """Call `start`, with the lock, once nothing stands in the cell's way."""
        waits = bool(self._unfinished) and not cell.now
        entry = _Entry(cell, start if waits else None, list(self._unfinished) if waits else [])
        self._unfinished.append(entry)
        cell.task.on_done.insert(0, lambda: self._leave(entry))
        if waits:
            self._review_soon()
        else:
            start()

    def _leave(self, entry: _Entry) -> None:
        self._unfinished.remove(entry)
        entry.start, entry.behind = None, []
        self._review_soon()

    def _review_soon(self) -> None:
        if self._reviewing:
            self._review_again = True
        elif any(entry.start for entry in self._unfinished):
            self._control.cancel(self._timer)
            self._timer = self._control.call_later(_REVIEW_SECONDS, self._review_soon)  # in case no thread starts
            spawn(self._review)
            self._reviewing = True

    def _review(self) -> None:
        started = clock.monotonic()
        with self._control.lock:
            self._review_again = False
            waiting = [entry for entry in self._unfinished if entry.start]
            for entry in self._unfinished:
                if entry.cell.task.state != "queued":
                    entry.cell.note_progress(self._whereabouts.stack(entry.cell.task))
        known: dict[Cell, Footprint] = {}
        try:
            for entry in waiting:
                # Only cells that succeeded are dropped. A cell that failed before this one arrived is not listed.
                entry.behind = [each for each in entry.behind if each.cell.task.state != "done"]
                conflicts = _conflicts(entry, known)
                with self._control.lock:
                    self._decide(entry, conflicts)
        except Exception:
            with self._control.lock:
                self._control.on_bug(traceback.format_exc())
        finally:
            with self._control.lock:
                self._reviewing = False
                self._control.cancel(self._timer)
                pause = max(_REVIEW_SECONDS, (clock.monotonic() - started) / _SHARE_OF_TIME)
                self._timer = self._control.call_later(0 if self._review_again else pause, self._review_soon)

    def _decide(self, entry: _Entry, conflicts: list[tuple[_Entry, str]]) -> None:
        if entry.start is None:
            return
        task = entry.cell.task
        earlier = [(each.cell.task, reason) for each, reason in conflicts]
        if failed := next(((each, why) for each, why in earlier if each.done and each.state != "done"), None):
            ending = "failed" if failed[0].state == "failed" else "was cancelled"
            error = f"Not run: it waited for task {failed[0]}, which {failed[1]} and {ending}."
            self._output.write_error(error, task)
            self._tasks.finish(task, "cancelled", error)
        elif blocker := next(((each, why) for each, why in reversed(earlier) if not each.done), None):
            self._tasks.hold(task, behind=blocker[0], reason=blocker[1])
        elif earlier:
            self._review_again = True  # they have just ended, and may have changed what its names stand for
        else:
            start, entry.start, entry.behind = entry.start, None, []
            self._tasks.release(task)
            start()


def _conflicts(entry: _Entry, known: dict[Cell, Footprint]) -> list[tuple[_Entry, str]]:
    """The earlier cells that it has to wait for, each with the reason. It adds to the `known` footprints."""
    try:
        known |= {each.cell: each.cell.footprint() for each in entry.behind if each.cell not in known}
        mine = known[entry.cell] = entry.cell.footprint([known[each.cell] for each in entry.behind])
    except Exception:  # such as code that is nested too deeply to read
        return [(each, "came first") for each in entry.behind]
    return [(each, reason) for each in entry.behind if (reason := mine.conflict_with(known[each.cell]))]
