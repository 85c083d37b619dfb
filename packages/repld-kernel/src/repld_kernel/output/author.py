"""What output needs to know of the task that writes it."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, Protocol

from repld_kernel.output.spill import Spill


@dataclass(slots=True)
class Redirected:
    """What one task has sent elsewhere."""

    streams: dict[str, list[Any]] = field(default_factory=dict)
    """For "stdout" and "stderr", what it has assigned, the current one last."""
    descriptors: set[int] = field(default_factory=set)


class Source(Protocol):
    @property
    def sink(self) -> Spill:
        """Where its output goes now."""


class Author(Source, Protocol):
    redirected: Redirected
