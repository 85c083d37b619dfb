"""Two threads take turns at running the one event loop, so that no task ever changes thread.

The thread whose turn it is runs callbacks in order, until the next belongs to the other one. Then it
passes the turn, and sleeps. So callbacks never overlap, and a lone task pays for no hand-over. While a
blocking cell holds the main thread, the callbacks that belong there are set aside.
"""

from __future__ import annotations

import asyncio
import os
import sys
import threading
from collections.abc import Callable, Iterator, Sized
from contextlib import contextmanager
from contextvars import Context
from functools import partial
from queue import SimpleQueue
from typing import Any

from repld_kernel import clock
from repld_kernel.execution.loop import Home, KernelLoop
from repld_kernel.internals.event_loop import run_handle
from repld_kernel.protection import call_user, callees_interruptible, protected


@protected
class Turns:
    def __init__(self, loop: KernelLoop) -> None:
        self.main_serves = False
        """The main thread is free to take a turn."""
        self.on_escape: Callable[[BaseException], None] = lambda error: None
        self.holds_back: Callable[[asyncio.Handle], bool] | None = None
        """Takes the callbacks that must not run just now, as those of a paused task."""
        self._loop = loop
        self._turn = Home.LOOP
        self._bells: dict[Home, SimpleQueue[None]] = {home: SimpleQueue() for home in Home}
        self._offering = threading.Lock()
        """Keeps the turn from being passed to the main thread just as that leaves."""
        self._set_aside: list[asyncio.Handle] = []
        self._left_in_round = 0
        self._forked = False

    def start(self) -> None:
        threading.Thread(target=self._serve, args=(Home.LOOP, ()), name="repld-loop", daemon=True).start()

    def serve_main(self, until: Sized) -> None:
        """Take turns on the main thread until something is put into `until`, and `recall_main` is called."""
        with self._offering:
            self.main_serves = True
        try:
            if self._set_aside:
                self._loop.wake()
            self._serve(Home.MAIN, until)
        finally:
            with self._offering:
                self.main_serves = False
                if self._turn is Home.MAIN:
                    self._pass_to(Home.LOOP)

    def recall_main(self) -> None:
        self._bells[Home.MAIN].put(None)
        if self._turn is Home.MAIN:
            self._loop.wake()

    def let_handlers_run(self) -> None:
        """A signal does not wake the main thread if another takes it, or if it comes just as that goes to sleep."""
        if self._turn is Home.MAIN:
            self._loop.wake()
        elif self.main_serves:
            self._bells[Home.MAIN].put(None)

    def serve_loop_thread(self, until: Sized) -> None:
        """From a suspended callback on the loop's own thread. `recall_loop_thread` has it look at `until`."""
        self._serve(Home.LOOP, until)

    def recall_loop_thread(self) -> None:
        self._bells[Home.LOOP].put(None)
        self._loop.wake()

    @contextmanager
    def callback_suspended(self) -> Iterator[None]:
        """Within this block the running callback counts as over, so that others can run. Then it has the turn again."""
        loop, callback, here = self._loop, self._loop.running, self._turn
        loop.driver = loop.running = None
        try:
            yield
        finally:
            if here is Home.MAIN:
                self.main_serves = True
            reached: list[bool] = []
            loop.call_soon_at(here, reached.append, True)
            self._serve(here, reached)
            loop.driver, loop.running, loop.running_since = threading.get_ident(), callback, clock.monotonic()

    def mark_forked(self) -> None:
        self._forked = True
        if sys.version_info < (3, 12):  # later versions forget the parent's loop themselves
            asyncio.set_event_loop_policy(type(asyncio.get_event_loop_policy())())

    def _serve(self, here: Home, until: Sized) -> None:
        while not until:
            try:
                if self._turn is here:
                    with self._loop.running_here(partial(self._close_generator, here)):
                        other = self._take_turn(here, until)
                    if other is Home.LOOP:
                        self._pass_to(other)
                else:
                    call_user(self._bells[here].get)
            except BaseException as error:  # from a signal handler, or a callback's SystemExit
                self._exit_if_forked()
                self.on_escape(error)

    @callees_interruptible
    def _take_turn(self, here: Home, until: Sized) -> Home | None:
        """Returns the thread that the next callback belongs to, if that is why the turn ended."""
        loop, ready, now = self._loop, self._loop.ready, clock.monotonic
        loop.driver = thread = threading.get_ident()
        try:
            while not until:
                if not self._left_in_round:
                    if self._set_aside and self.main_serves:
                        ready.extendleft(reversed(self._set_aside))
                        self._set_aside.clear()
                    loop.collect()
                    self._left_in_round = len(ready)
                    continue
                handle = ready[0]
                home: Home | None = getattr(handle, "home", None)
                if home is not None and (home is not here or self._set_aside) and not handle.cancelled():
                    if home is Home.MAIN:
                        if self._offer_to_main(here):
                            return home
                        continue
                    if home is not here:
                        return home
                ready.popleft()
                self._left_in_round -= 1
                if not handle.cancelled() and not (self.holds_back and self.holds_back(handle)):
                    loop.running_since, loop.running = now(), handle
                    run_handle(handle)
                    loop.running = None
                    if self._forked:
                        self._exit_if_forked()
                del handle  # or it would keep its arguments alive while the loop waits
            return None
        finally:
            if loop.driver == thread:
                loop.driver = loop.running = None

    def _offer_to_main(self, here: Home) -> bool:
        """Pass the turn, or else set the next callback aside, behind any that were set aside before it."""
        with self._offering:
            if here is Home.LOOP and self.main_serves and not self._set_aside:
                self._loop.driver = None
                self._pass_to(Home.MAIN)
                return True
            self._set_aside.append(self._loop.ready.popleft())
            self._left_in_round -= 1
            return False

    def _pass_to(self, home: Home) -> None:
        self._turn = home
        self._bells[home].put(None)

    def _close_generator(self, home: Home, generator: Any) -> None:
        """An abandoned async generator runs its `finally` on the thread that it started on."""
        self._loop.call_soon_threadsafe(self._loop.start_task, generator.aclose(), home, Context())

    def _exit_if_forked(self) -> None:
        if self._forked:
            os._exit(0)  # a child that went on would take the parent's socket events
