"""Every Python signal handler of the process: the kernel's own for cancels, and the user's.

A handler runs on the main thread between any two bytecodes, and the user's may raise. So theirs are kept
here, and one that falls due in protected code is put off until the main thread has left it. If that
thread is only waiting for the loop, the exception goes to a cell that is awaiting.
"""

from __future__ import annotations

import inspect
import itertools
import signal
import sys
from collections import deque
from threading import get_ident
from types import FrameType
from typing import Any

from repld_kernel import clock
from repld_kernel.control.thread import Control
from repld_kernel.execution import frames
from repld_kernel.execution.interrupts import Interrupts
from repld_kernel.execution.loop import KernelLoop
from repld_kernel.execution.tracebacks import Cancelled
from repld_kernel.importing.patching import replace
from repld_kernel.internals.interpreter import is_held_here
from repld_kernel.protection import call_user, is_protected, protected, unprotected_caller
from repld_kernel.tasks.task import Task, current_task

_RETRY_SECONDS = 0.001
_GIL_PAUSES = 25


@protected
class Signals:
    def __init__(self, loop: KernelLoop, control: Control, interrupts: Interrupts) -> None:
        self._loop = loop
        self._control = control
        self._interrupts = interrupts
        self._set_real, self._get_real = signal.signal, signal.getsignal
        self._handlers: dict[int, Any] = {signal.SIGINT: signal.default_int_handler, signal.SIGURG: signal.SIG_DFL}
        """What the user sees installed, where the real handler is ours."""
        self._setters: dict[int, Task | None] = {}
        self._postponed: deque[int] = deque()

    def install(self) -> None:
        # SIGURG is ignored by default, so one that strays to a reused pid harms nothing.
        self._set_real(signal.SIGURG, self._on_nudge)
        self._set_real(signal.SIGINT, self._on_signal)
        replace(signal, "signal", self._set)
        replace(signal, "getsignal", self._get)

    def checkpoint(self) -> None:
        """Run a handler that was put off, for code that spends nearly all its time in calls of protected code."""
        if self._postponed and get_ident() == self._loop.main_thread and not is_held_here(self._control.lock):
            self._run_postponed(unprotected_caller(sys._getframe()))

    def _run_postponed(self, frame: FrameType | None) -> bool:
        if not self._postponed or not self._is_safe(frame):
            return False
        signum = self._postponed.popleft()
        if callable(self._handlers[signum]):
            self._run_handler(signum, frame)
        return True

    def _run_handler(self, signum: int, frame: FrameType | None) -> None:
        try:
            call_user(self._handlers[signum], signum, frame)
        except BaseException as error:
            is_idle = self._loop.main_thread not in self._interrupts.on_thread and not self._is_in_callback()
            if not (is_idle and self._interrupts.raise_in_awaiting_cell(error, self._setters.get(signum))):
                raise

    def _get(self, signalnum: int) -> Any:
        real = self._get_real(signalnum)
        return self._handlers[signalnum] if real in (self._on_signal, self._on_nudge) else real

    def _set(self, signalnum: int, handler: Any) -> Any:
        previous = self._get(signalnum)
        if signalnum != signal.SIGURG:
            self._set_real(signalnum, self._on_signal if callable(handler) else handler)
        self._handlers[signalnum], self._setters[signalnum] = handler, current_task.get()
        return previous

    def _on_signal(self, signum: int, frame: FrameType | None) -> None:
        handler = self._handlers[signum]
        if self._control.forked or sys.is_finalizing():
            call_user(handler, signum, frame)
        elif handler is signal.default_int_handler and self._loop.main_thread not in self._interrupts.on_thread:
            self._interrupts.raise_in_awaiting_cell(KeyboardInterrupt(), None)  # background work takes no Ctrl-C
        elif self._is_safe(frame):
            self._run_handler(signum, frame)
        elif signum not in self._postponed:
            self._postponed.append(signum)
            self._control.hand_over(self._nudge_until_handled)

    def _is_safe(self, frame: FrameType | None) -> bool:
        return frames.interruptible(frame, on_loop=self._is_in_callback())

    def _is_in_callback(self) -> bool:
        return self._loop.driver == self._loop.main_thread and self._loop.running is not None

    def _nudge_until_handled(self) -> None:
        def nudge() -> None:
            if self._postponed:
                signal.pthread_kill(self._loop.main_thread, signal.SIGURG)
                self._nudge_until_handled()

        self._control.call_later(_RETRY_SECONDS, nudge)

    def _on_nudge(self, signum: int, frame: FrameType | None) -> None:
        if is_protected(frame) or sys.is_finalizing() or self._run_postponed(frame):
            return
        error = self._interrupts.take(self._loop.main_thread, frame)
        if error is None:
            # A client signals when a reply is overdue: a C call may be keeping the GIL from the control thread.
            for _ in range(_GIL_PAUSES):
                clock.sleep(_RETRY_SECONDS)
                if self._control.idle:
                    break
            error = self._interrupts.take(self._loop.main_thread, frame)
        if error is Cancelled and (handler := self._frameworks_ctrl_c(frame)):
            call_user(handler, signal.SIGINT, frame)
        elif error is not None:
            raise error

    def _frameworks_ctrl_c(self, frame: FrameType | None) -> Any:
        """Trio and Twisted are spoilt by an exception in their own frames, so a first cancel comes as their Ctrl-C."""
        handler = self._get(signal.SIGINT)
        task = self._interrupts.on_thread.get(self._loop.main_thread)
        module = getattr(handler, "__module__", None) if inspect.isroutine(handler) else None
        package = (module or "").partition(".")[0]
        if package not in ("trio", "twisted") or task is None or task.run.cancels > 1:
            return None
        # Twisted leaves its handler behind, where it would swallow the cancels of later cells.
        own = itertools.takewhile(lambda each: each.f_code is not call_user.__code__, frames.stack(frame))
        return handler if any(f"/{package}/" in each.f_code.co_filename for each in own) else None
