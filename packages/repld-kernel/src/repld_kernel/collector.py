"""Keeps the garbage collector from searching millions of objects, again and again, while many more are made."""

from __future__ import annotations

import gc
from collections.abc import Iterator
from contextlib import contextmanager

_NEVER = 2**30


@contextmanager
def without_collections() -> Iterator[None]:
    """What is made meanwhile counts as old from then on, or the next collection would search all of it."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if not gc.get_freeze_count():  # or the user's frozen objects would be let go too
            gc.freeze()
            gc.unfreeze()  # into the oldest generation
        if enabled:
            gc.enable()


@contextmanager
def without_full_collections() -> Iterator[None]:
    """Young objects are still collected, in short steps, so that no long one is left for the next cell."""
    young, middle, old = gc.get_threshold()
    gc.set_threshold(young, middle, _NEVER)
    try:
        yield
    finally:
        if gc.get_threshold()[2] == _NEVER:  # or a cell has set its own meanwhile
            gc.set_threshold(*gc.get_threshold()[:2], old)
