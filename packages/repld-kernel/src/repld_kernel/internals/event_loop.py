"""Opens up asyncio's loop, so that its callbacks can be run one at a time, from more than one thread."""

from __future__ import annotations

import asyncio
import heapq
import itertools
import selectors
import sys
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from repld_kernel import clock
from repld_kernel.protection import call_user, protected

# Bound now, since nest_asyncio puts the second in place of the first.
Task = asyncio.Task
TASK_CLASSES = (asyncio.Task, asyncio.tasks._PyTask)  # type: ignore[attr-defined]
run_handle: Callable[[asyncio.Handle], None] = asyncio.Handle._run

_LONGEST_WAIT_SECONDS = 86400
_CANCELLED_TIMERS_KEPT = 100


def failure_is_unread(future: asyncio.Future[Any]) -> bool:
    return future._log_traceback


def peek_failure(future: asyncio.Future[Any]) -> BaseException | None:
    """Its exception, without counting as having read it."""
    return future._exception


@contextmanager
def outside_asyncio() -> Iterator[None]:
    """Within this block, the thread is in no loop and no task, though it may be in the middle of a task's step."""
    loop = asyncio._get_running_loop()
    task = asyncio.current_task() if loop else None
    if loop and task:
        asyncio.tasks._leave_task(loop, task)
    asyncio._set_running_loop(None)
    try:
        yield
    finally:
        asyncio._set_running_loop(loop)
        if loop and task:
            asyncio.tasks._enter_task(loop, task)


@protected
class OpenLoop(asyncio.SelectorEventLoop):
    """Only the thread that has the turn may call `collect`, `add_timer`, or take from `ready`."""

    # nest_asyncio leaves a loop with this mark alone. Its version would let two threads run this one at once.
    _nest_patched = True

    def __init__(self) -> None:
        self._polled = selectors.DefaultSelector()
        super().__init__(self._polled)
        self.ready: deque[asyncio.Handle] = self._ready  # type: ignore[attr-defined]
        self.wake: Callable[[], None] = self._write_to_self  # type: ignore[attr-defined]
        self._timers: list[tuple[float, int, asyncio.TimerHandle]] = []
        self._timer_numbers = itertools.count()
        self._cancelled_timers = 0

    def time(self) -> float:
        return clock.monotonic()

    def add_timer(self, timer: asyncio.TimerHandle) -> None:
        heapq.heappush(self._timers, (timer.when(), next(self._timer_numbers), timer))

    def collect(self) -> None:
        """Add the callbacks of ready descriptors and due timers to `ready`, waiting for one if it is empty."""
        timers = self._timers
        if self._cancelled_timers > _CANCELLED_TIMERS_KEPT + len(timers) // 2:
            timers[:] = sorted(entry for entry in timers if not entry[2].cancelled())
            self._cancelled_timers = 0
        if self.ready:
            events = self._polled.select(0)
        else:
            wait = min(timers[0][0] - clock.monotonic(), _LONGEST_WAIT_SECONDS) if timers else None
            events = call_user(self._polled.select, wait)
        if events:
            self._process_events(events)  # type: ignore[attr-defined]
        if timers:
            now = clock.monotonic()
            while timers and timers[0][0] <= now:
                self.ready.append(heapq.heappop(timers)[2])

    @contextmanager
    def running_here(self, close_generator: Callable[[Any], None]) -> Iterator[None]:
        """Be this thread's running loop. Playwright's blocking API leaves one of its own in that place."""
        outer_loop, outer_hooks = asyncio._get_running_loop(), sys.get_asyncgen_hooks()
        asyncio._set_running_loop(self)
        sys.set_asyncgen_hooks(self._asyncgen_firstiter_hook, close_generator)  # type: ignore[attr-defined]
        try:
            yield
        finally:
            asyncio._set_running_loop(outer_loop)
            sys.set_asyncgen_hooks(*outer_hooks)

    if sys.version_info < (3, 14):

        async def _make_subprocess_transport(self, *args: Any, **options: Any) -> Any:
            """asyncio asks the policy for a child watcher, which uvloop's does not have."""
            policy = asyncio.get_event_loop_policy()
            if not isinstance(policy, asyncio.DefaultEventLoopPolicy):
                vars(policy).setdefault("get_child_watcher", asyncio.ThreadedChildWatcher)
            return await super()._make_subprocess_transport(*args, **options)  # type: ignore[misc]

    def _timer_handle_cancelled(self, handle: asyncio.TimerHandle) -> None:
        self._cancelled_timers += 1
