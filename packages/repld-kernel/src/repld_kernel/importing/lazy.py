"""The part of a feature that is imported and made on first use."""

from __future__ import annotations

import threading
from collections.abc import Callable
from typing import Generic, TypeVar

T = TypeVar("T")


class Lazy(Generic[T]):
    """Calling it gives the part, which is made only once, whichever threads ask."""

    def __init__(self, make: Callable[[], T]) -> None:
        self.loaded: T | None = None
        self._make = make
        self._making = threading.RLock()

    def __call__(self) -> T:
        with self._making:
            if self.loaded is None:
                self.loaded = self._make()
            return self.loaded
