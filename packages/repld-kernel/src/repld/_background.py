from __future__ import annotations

import builtins
import functools
import inspect
from collections.abc import Awaitable, Callable
from typing import Any, Protocol, TypeVar, cast

from repld._kernel import check_seconds, running_kernel
from repld._portable import by_name
from repld_kernel.work.ticker import EveryHandle

__all__ = ["EveryHandle", "defer", "every", "notify"]

Result = TypeVar("Result", covariant=True)


def notify(content: object, /, **meta: object) -> None:
    """Push `content` to every attached agent, or to the next one. Keywords become the event's metadata."""
    running_kernel("notify").notifier.notify(content, meta)


def defer(coro: Awaitable[Any] | Callable[[], Any], label: str | None = None) -> str:
    """Run an awaitable on the loop, or a callable on a thread. Returns the task's id at once.

    A `task_done` event follows, and a value other than None is bound to `_<task id>`.
    """
    return running_kernel("defer").deferred.start(coro, label)


class Ticking(Protocol[Result]):
    """A function that `@every` is running."""

    def __call__(self) -> Result: ...

    def cancel(self) -> None: ...


class _Every:
    def __call__(
        self, seconds: float, label: str | None = None, delay: float = 0
    ) -> Callable[[Callable[[], Result]], Ticking[Result]]:
        """Run the decorated function after `delay`, and then every `seconds`.

        A value other than None, or an error, is pushed as an `every` event. A ticker replaces any
        other with its label, which by default is the function's name.
        """
        if callable(seconds):
            raise TypeError("@every needs an interval, as in @every(60).")
        period = check_seconds("The interval", seconds, allow_zero=False)
        first = check_seconds("delay", delay, allow_zero=True)

        def start(function: Callable[[], Result]) -> Ticking[Result]:
            if not callable(function):
                raise TypeError(f"@every needs a function, not {type(function).__name__}.")
            handle = running_kernel("every").tickers.start(function, period, label, first)
            # Methods and built-ins take no attributes.
            ticking: Any = function if inspect.isfunction(function) else functools.partial(function)
            ticking.cancel = handle.cancel
            return cast(Ticking[Result], ticking)

        return start

    def list(self) -> builtins.list[EveryHandle]:
        """The active tickers."""
        return running_kernel("every").tickers.active()

    def __reduce__(self) -> tuple[Any, ...]:
        return by_name("every")

    def cancel_all(self) -> None:
        for handle in self.list():
            handle.cancel()


every = _Every()
