"""Lets a signal handler's exception reach a cell that is awaiting, as it would reach one that blocks."""

from __future__ import annotations

import asyncio
from collections.abc import Coroutine, Generator
from typing import Any

from repld_kernel.protection import protected


@protected
class Alarmable(Coroutine[Any, Any, Any]):
    """Wraps a task's coroutine. asyncio can break into an `await` only with a cancel, so the error takes its place."""

    def __init__(self, coroutine: Coroutine[Any, Any, Any]) -> None:
        self._coroutine = coroutine
        self._error: BaseException | None = None
        # In place of the method, so that a step costs no call of ours.
        self.send = coroutine.send  # type: ignore[assignment, method-assign]

    def raise_in(self, task: asyncio.Task[Any], error: BaseException) -> None:
        """Call it on the loop, with the task that runs this coroutine."""
        if task.cancel():
            self._cancelled, self._error = task, error

    def throw(self, error: Any, *_: Any) -> Any:
        if self._error is not None and isinstance(error, asyncio.CancelledError):
            error, self._error = self._error, None
            self._cancelled.uncancel()
        return self._coroutine.throw(error)

    def send(self, value: Any) -> Any:
        return self._coroutine.send(value)

    def close(self) -> None:
        self._coroutine.close()

    def __await__(self) -> Generator[Any, None, Any]:
        return self._coroutine.__await__()

    def __getattr__(self, name: str) -> Any:
        return getattr(self._coroutine, name)
