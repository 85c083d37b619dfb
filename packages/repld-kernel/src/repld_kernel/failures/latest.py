"""Keeps the latest failure, and no other, for `at="error"` and for `pdb.pm()`."""

from __future__ import annotations

import sys
from contextlib import suppress
from types import TracebackType
from typing import TYPE_CHECKING, NamedTuple

from repld_kernel.execution import tracebacks
from repld_kernel.failures import comprehensions
from repld_kernel.protection import protected

if TYPE_CHECKING:
    from repld_kernel.failures.places import Place

_IN_SYS = ("last_exc", "last_value", "last_type", "last_traceback")


class Kept(NamedTuple):
    error: BaseException
    headline: str
    places: list[Place]
    task_id: str | None


@protected
class Failures:
    """Call these without the lock: describing an error, and dropping the one before it, run user code."""

    def __init__(self, project: str) -> None:
        self.latest: Kept | None = None
        self._project = project

    def explain(
        self, error: BaseException, task_id: str | None, *, keep: bool = True, start: TracebackType | None = None
    ) -> tracebacks.Failure:
        """Its traceback, ending with the values on the failing line."""
        text, headline = tracebacks.describe(error)
        text = text.replace(f'  File "{self._project}/', '  File "')
        with suppress(Exception):  # no descriptors, memory or stack left to do it with
            from repld_kernel.failures import places, values  # late: boot stays lean

            found = places.of_error(error, start)
            if keep and found:
                self.latest = Kept(error, headline, found, task_id)
            if found and not isinstance(error, SystemExit):
                text += values.on_line(found[0])
        if keep and self.latest and self.latest.error is error:
            self.show_in_sys()
        return tracebacks.Failure(text, headline)

    def show_in_sys(self) -> None:
        if self.latest:
            error = self.latest.error
            vars(sys).update(zip(_IN_SYS, (error, error, type(error), error.__traceback__), strict=True))

    def forget(self) -> None:
        self.latest = None
        comprehensions.uninstall()
        for name in _IN_SYS:
            vars(sys).pop(name, None)
