"""Decides when an idle kernel is worth saving, and how long that may take."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

from repld_kernel import clock
from repld_kernel.control.thread import spawn
from repld_kernel.errors import RepldError
from repld_kernel.handle import Kernel
from repld_kernel.saving.activity import Activity

Objection = Callable[[], str | None]

_WORTH_SECONDS = 2.0
_SHARE = 0.1
_DEBT_SECONDS = 1.0
_FIRST_PAUSE = 0.5
_LAST_PAUSE = 4.0
_GIVE_WAY_SECONDS = 0.02

_thread_time = partial(time.thread_time)


class Autosave:
    """Cells earn it a tenth of their time, and each save spends what it took, finished or not."""

    def __init__(self, kernel: Kernel, activity: Activity, save: Callable[[float, Objection], object]) -> None:
        self._suspended = False
        self._kernel = kernel
        self._activity = activity
        self._save = save
        self._saved_work = 0.0
        self._spent = 0.0
        self._pause = _FIRST_PAUSE
        self._complaint = ""
        self._resting = threading.Event()
        self._resting.set()

    def consider(self) -> None:
        """A chore."""
        activity = self._activity
        is_due = activity.work_seconds - self._saved_work >= _WORTH_SECONDS
        is_due = is_due and self._spent < activity.work_seconds * _SHARE + _DEBT_SECONDS
        is_idle = not activity.busy and clock.monotonic() - activity.quiet_since >= self._pause
        if is_due and is_idle and self._resting.is_set() and not self._suspended:
            self._resting.clear()
            spawn(partial(self._run, activity.work_seconds, activity.quiet_since))

    def give_way(self) -> None:
        """A save under way ends by itself when a cell comes. Until then it holds buffers, which cannot be resized."""
        if not self._resting.is_set():
            self._resting.wait(_GIVE_WAY_SECONDS)

    @contextmanager
    def suspension(self) -> Iterator[None]:
        """For a save that takes the autosave's place."""
        self._suspended = True
        try:
            yield
            self._saved_work = self._activity.work_seconds
        finally:
            self._suspended = False

    def hasten(self) -> None:
        """The variables are in no save, though no cell of this kernel has worked for them."""
        self._activity.work_seconds += 10 * _WORTH_SECONDS

    def _run(self, work: float, quiet_since: float) -> None:
        def objection() -> str | None:
            activity = self._activity
            return "a cell came" if activity.busy or activity.quiet_since != quiet_since or self._suspended else None

        began = _thread_time()
        complaint = ""
        try:
            # An earlier save may have overspent the time budget. The second term still lets cheap values be saved.
            self._save(max(work * _SHARE - self._spent, (work - self._saved_work) * _SHARE / 4), objection)
        except Exception as error:
            complaint = str(error) if isinstance(error, RepldError) else repr(error)
        if complaint and (objection() or self._kernel.stopping):
            self._pause = min(2 * self._pause, _LAST_PAUSE)
        else:
            if complaint not in ("", self._complaint):
                self._kernel.emit("state", f"The autosave failed. {complaint}")
            self._saved_work, self._pause, self._complaint = work, _FIRST_PAUSE, complaint
        self._spent += _thread_time() - began
        self._resting.set()
