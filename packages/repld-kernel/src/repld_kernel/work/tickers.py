"""`@every`: starts tickers, and decides which running one a new one replaces."""

from __future__ import annotations

import functools
import gc
import inspect
import itertools
from collections.abc import Callable
from contextvars import copy_context
from typing import Any, NamedTuple

from repld_kernel import limits
from repld_kernel.control.events import Events
from repld_kernel.control.thread import Control
from repld_kernel.execution.cancelling import Cancelling
from repld_kernel.execution.interrupts import Interrupts
from repld_kernel.execution.runner import Runner
from repld_kernel.execution.tracebacks import Explain
from repld_kernel.output.router import Output
from repld_kernel.protection import protected
from repld_kernel.records.preview import shorten
from repld_kernel.tasks.register import Tasks
from repld_kernel.tasks.task import Task, current_task
from repld_kernel.work.display import Display
from repld_kernel.work.ticker import EveryHandle, TickerServices


class _Identity(NamedTuple):
    name: str
    labelled: bool
    bound: tuple[object, ...]
    """What tells two functions of one name apart: a partial's arguments, a closure's values, a method's object."""
    cell: Task | None
    source: str

    def replaces(self, older: _Identity) -> bool:
        if self.name != older.name or self.labelled or older.labelled:
            return self.name == older.name
        if self.cell is not None and self.cell is older.cell:
            return False  # a loop is starting several
        return self.bound == older.bound or bool(self.source and self.source == older.source)


@protected
class Tickers:
    def __init__(
        self,
        control: Control,
        tasks: Tasks,
        runner: Runner,
        cancelling: Cancelling,
        interrupts: Interrupts,
        display: Display,
        output: Output,
        events: Events,
        explain: Explain,
    ) -> None:
        self._lock = control.lock
        self._tasks = tasks
        self._runner = runner
        self._cancelling = cancelling
        self._output = output
        self._events = events
        self._running: dict[EveryHandle, _Identity] = {}
        self._services = TickerServices(
            sleep=lambda seconds: interrupts.latch().wait(seconds),
            call_and_await=runner.call_and_await,
            cancel=self._cancel,
            render=display.render,
            push=self._push,
            explain=explain,
            lock=control.lock,
        )

    def active(self) -> list[EveryHandle]:
        with self._lock:
            return [handle for handle in self._running if handle.active]

    def start(self, function: Callable[[], Any], seconds: float, label: str | None, delay: float) -> EveryHandle:
        starter = current_task.get()
        cell = starter if starter is not None and starter.in_foreground else None
        name = str(label or _name_of(function))
        identity = _Identity(name, bool(label), _bound_values(function), cell, cell.code if cell else "")
        with self._lock:
            replaced = [each for each, older in self._running.items() if each.active and identity.replaces(older)]
            taken = {each.label for each in self.active() if each not in replaced}
            unique = next(each for n in itertools.count(1) if (each := f"{name} #{n}" if n > 1 else name) not in taken)
            task = self._tasks.open("every", unique, None, endless=True)
            for older_ticker in replaced:
                older_ticker.retire()
            handle = EveryHandle(self._services, task, function, unique, seconds)
            self._running[handle] = identity
            task.on_done.append(lambda: self._running.pop(handle))
            if inspect.iscoroutinefunction(function):
                self._runner.start_on_loop(task, lambda: handle.run_on_loop(delay, replaced), copy_context())
            else:
                self._runner.start_on_thread(task, lambda: handle.run_blocking(delay, replaced), copy_context())
        return handle

    def _cancel(self, task: Task) -> None:
        with self._lock:
            self._cancelling.cancel(task)

    def _push(self, content: str, meta: dict[str, str]) -> None:
        if len(content) > limits.PUSH_CHARS:
            self._output.write_line(content)
            content = shorten(content, limits.PUSH_CHARS, f"see {self._output.ambient.path}")
        with self._lock:
            self._events.emit("every", content.rstrip(), meta)


def _name_of(function: Any) -> str:
    if isinstance(function, functools.partial):
        return _name_of(function.func)
    name = getattr(function, "__name__", None) or type(function).__name__
    if name != "<lambda>":
        return str(name)
    # Two different lambdas must not replace each other, but one that is run again must.
    code = function.__code__
    return f"<lambda {hash((code.co_code, code.co_names, repr(code.co_consts))) & 0xFFFFFF:06x}>"


def _bound_values(function: Any) -> tuple[object, ...]:
    """Nothing for a function that a cell defines by name, since an edit of it has to replace it."""
    values: list[object] = []
    if isinstance(function, functools.partial):
        values = [*function.args, *function.keywords.values(), _bound_values(function.func)]
    elif inspect.isfunction(function):
        if "<" in function.__qualname__:
            # This passes over a variable that is not yet assigned, such as the decorated function's own name.
            values = [*gc.get_referents(*function.__closure__ or ()), *(function.__defaults__ or ())]
    else:
        values = [getattr(function, "__self__", function)]
    return tuple(map(_comparable, values))


def _comparable(value: object) -> object:
    """Equal for equal plain values, without calling an `__eq__` of the user's."""
    if type(value) is tuple:
        return tuple(map(_comparable, value))
    is_plain = type(value) in (str, bytes, int, float, bool, type(None)) or type(value).__module__.startswith("pathlib")
    return value if is_plain else id(value)
