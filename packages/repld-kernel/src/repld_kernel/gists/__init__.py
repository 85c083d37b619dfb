from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from repld_kernel.runtime.kernel import Kernel


@contextmanager
def installed(kernel: Kernel) -> Iterator[None]:
    yield
