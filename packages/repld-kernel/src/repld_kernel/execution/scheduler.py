"""Decides which thread runs a blocking cell, and which runs the loop.

The main thread does both, one at a time, so sqlite and signals behave as in a script. When a cell
keeps it, a standby thread borrows the loop, and further cells get threads of their own.
"""

from __future__ import annotations

import asyncio
import os
import threading
from collections import deque
from collections.abc import Callable
from typing import NoReturn

from repld_kernel import clock
from repld_kernel.control.thread import Control, Timer, spawn
from repld_kernel.execution.loop import KernelLoop
from repld_kernel.protection import protected

Job = Callable[[], None]

_LOAN_SECONDS = 0.02
# Longer, since a busy machine can stall any round of callbacks, and a cell is best off on the main thread.
_STUCK_LOOP_SECONDS = 0.2


@protected
class Scheduler:
    def __init__(self, loop: KernelLoop, control: Control) -> None:
        self.main_thread = threading.get_ident()
        self.on_escape: Callable[[BaseException], None] = lambda error: None
        self._loop = loop
        self._lock = control.lock
        self._control = control
        self._changed = threading.Condition(control.lock)
        self._waiting: deque[Job] = deque()
        self._held_since: float | None = None
        self._lent = False
        self._borrowed = False
        self._standby: threading.Thread | None = None
        self._review_timer: Timer | None = None
        self._pid = os.getpid()

    def submit(self, job: Job) -> None:
        """Run `job` on the main thread if it is free, else on a new one. The job calls `vacate` as it ends."""
        self._waiting.append(job)
        if self._borrowed:
            self._changed.notify_all()
        else:
            self._loop.halt()
        self._review()

    def vacate(self) -> None:
        """Called before a job's result goes out, so that the next cell finds the main thread free."""
        if threading.get_ident() == self.main_thread and self._held_since is not None:
            self._held_since = None
            if self._lent:
                self._lent = False
                self._loop.halt()
            if not self._waiting:
                self._control.cancel(self._review_timer)

    def lend_loop(self) -> None:
        """Have the standby thread run the loop, if a job holds the main thread."""
        if self._held_since is not None and not self._lent:
            self._lent = True
            if self._standby is None:
                standby = threading.Thread(target=self._stand_by, name="repld-standby", daemon=True)
                standby.start()
                self._standby = standby
            self._changed.notify_all()

    def serve_forever(self) -> NoReturn:
        """The main thread's life."""
        while True:
            try:
                self._take_turn()
            except BaseException as error:
                self._escaped(error)

    def _take_turn(self) -> None:
        job = None
        with self._lock:
            self.vacate()
            while self._borrowed and not self._waiting:
                self._changed.wait()
            may_drive = not self._borrowed
            if may_drive and len(self._waiting) > 1:
                self._loop.halt()  # a queue of cells still leaves the loop a round between any two
            if self._waiting and (not may_drive or len(self._waiting) == 1):
                job = self._claim()
        if job is None:
            self._loop.drive()
            with self._lock:
                job = self._claim() if self._waiting else None
        if job is not None:
            asyncio.set_event_loop(self._loop)
            job()

    def _claim(self) -> Job:
        self._held_since = clock.monotonic()
        return self._waiting.popleft()

    def _stand_by(self) -> None:
        while True:
            with self._lock:
                self._borrowed = False
                self._changed.notify_all()
                while not self._lent:
                    self._changed.wait()
                self._borrowed = True
            try:
                self._loop.drive()
            except BaseException as error:
                self._escaped(error)

    def _escaped(self, error: BaseException) -> None:
        if os.getpid() != self._pid:
            os._exit(0)
        self.on_escape(error)

    def _review(self) -> None:
        now = clock.monotonic()
        if self._held_since is not None:
            held = now - self._held_since >= _LOAN_SECONDS
        else:
            held = self._loop.driver == self.main_thread and self._loop.busy_for() >= _STUCK_LOOP_SECONDS
        self._control.cancel(self._review_timer)
        if self._waiting or (self._held_since is not None and not held):
            due = now + _LOAN_SECONDS if held else (self._held_since or now) + _LOAN_SECONDS
            self._review_timer = self._control.call_at(due, self._review)
        if held:
            self.lend_loop()
            while self._waiting:
                spawn(self._waiting[0])
                self._waiting.popleft()
