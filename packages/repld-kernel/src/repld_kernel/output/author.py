"""What output needs to know of the task that writes it."""

from __future__ import annotations

from typing import Protocol

from repld_kernel.output.spill import Spill


class Author(Protocol):
    sink: Spill
    """Where its output goes now."""

    @property
    def cancelling(self) -> bool: ...
