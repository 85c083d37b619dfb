"""The control thread: sockets, pipes and timers. It never runs user code."""

from __future__ import annotations

import os
import select
import threading
import traceback
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from threading import Thread

from repld_kernel import clock
from repld_kernel.internals.interpreter import is_held_here
from repld_kernel.protection import protected

# Bound now, so that a cell's mock of it does not reach the kernel's threads.
_start = Thread.start
# Long enough for any holder that is not itself waiting for the caller.
_HAND_OVER_SECONDS = 0.02


@dataclass(eq=False, slots=True)
class Timer:
    due: float
    callback: Callable[[], object]


def spawn(job: Callable[[], object]) -> None:
    """Run `job` on a new thread of the kernel's own."""
    _start(Thread(target=job, name="repld-task", daemon=True))


@protected
class Control:
    """Any thread that holds the lock may call these methods. Callbacks run on this thread, with the lock."""

    def __init__(self) -> None:
        self.idle = False
        self.on_bug: Callable[[str], object] = print
        self.lock = threading.RLock()
        """Guards the state of every part of the kernel. User code is never called while it is held."""
        self.forked = False
        """This is a forked child, which has neither the thread nor a right to the kernel's files."""
        self.backlog: deque[Callable[[], object]] = deque()
        """Jobs that were handed over while the lock was taken."""
        self._watched: dict[int, tuple[int, Callable[[int], object]]] = {}
        self._poller = select.poll()
        self._stale = True
        self._timers: set[Timer] = set()
        self._sleeps_until = 0.0
        self._woken, self._wakeup = os.pipe()
        os.set_blocking(self._wakeup, False)
        self.watch(self._woken, lambda _: os.read(self._woken, 4096))

    def start(self) -> int:
        """Returns the thread's id in the operating system."""
        thread = Thread(target=self._run, name="repld-control", daemon=True)
        thread.start()
        return thread.native_id or 0

    def mark_forked(self) -> None:
        self.forked = True

    def hand_over(self, job: Callable[[], object]) -> bool:
        """Have `job` run with the lock, soon and in order, without the caller depending on getting it.

        A finalizer can run under the lock, on any thread, and wait there for logging's lock, whose holder
        may be calling `print`. So whatever the user calls at such moments comes this way. True if the job has run.
        """
        if is_held_here(self.lock) or not self.lock.acquire(timeout=0 if self.backlog else _HAND_OVER_SECONDS):
            self.backlog.append(job)
            self._ring()
            return False
        try:
            self.catch_up()
            job()
        finally:
            self.lock.release()
        return True

    def catch_up(self) -> None:
        """Run the jobs that have been handed over."""
        for _ in range(len(self.backlog)):
            if self.backlog:
                self._guarded(self.backlog.popleft())

    def watch(self, fd: int, callback: Callable[[int], object], mask: int = select.POLLIN) -> None:
        self._watched[fd] = mask, callback
        self._stale = True
        self._wake()

    def unwatch(self, fd: int) -> None:
        self._watched.pop(fd, None)
        self._stale = True
        self._wake()

    def call_at(self, due: float, callback: Callable[[], object]) -> Timer:
        timer = Timer(due, callback)
        self._timers.add(timer)
        if due < self._sleeps_until:
            self._wake()
        return timer

    def call_later(self, delay: float, callback: Callable[[], object]) -> Timer:
        return self.call_at(clock.monotonic() + delay, callback)

    def repeat(self, interval: float, callback: Callable[[], object]) -> None:
        """Call at each multiple of `interval`, so that chores share their wake-ups."""

        def tick() -> None:
            self.repeat(interval, callback)
            callback()

        self.call_at((clock.monotonic() // interval + 1) * interval + 1e-6, tick)

    def cancel(self, timer: Timer | None) -> None:
        self._timers.discard(timer)

    def _wake(self) -> None:
        if self._sleeps_until:
            self._sleeps_until = 0.0
            self._ring()

    def _ring(self) -> None:
        with suppress(BlockingIOError):
            os.write(self._wakeup, b"\0")

    def _run(self) -> None:
        ready: list[tuple[int, int]] = []
        while True:
            try:
                ready = self._wait(self._serve(ready))
            except BaseException:  # out of memory, or something that a cell has patched
                ready = []
                clock.sleep(0.01)

    def _serve(self, ready: list[tuple[int, int]]) -> float:
        """Returns when the next timer is due."""
        with self.lock:
            self._sleeps_until = 0.0
            self.catch_up()
            for fd, mask in ready:
                if fd in self._watched:
                    self._guarded(self._watched[fd][1], mask)
            now = clock.monotonic()
            for timer in sorted([each for each in self._timers if each.due <= now], key=lambda each: each.due):
                if timer in self._timers:
                    self._timers.remove(timer)
                    self._guarded(timer.callback)
            if self._stale:
                self._poller = select.poll()
                for fd, (mask, _) in self._watched.items():
                    self._poller.register(fd, mask)
                self._stale = False
            self._sleeps_until = due = min([now + 60, *[timer.due for timer in self._timers]])
            return due

    def _wait(self, due: float) -> list[tuple[int, int]]:
        self.idle = True
        try:
            return self._poller.poll(max(due - clock.monotonic(), 0) * 1000)
        finally:
            self.idle = False

    def _guarded(self, callback: Callable[..., object], *args: int) -> None:
        try:
            callback(*args)
        except Exception:
            with suppress(Exception):
                self.on_bug(traceback.format_exc())
