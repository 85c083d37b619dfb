"""Takes the place of a function that is written in C."""

from __future__ import annotations

import functools
from collections.abc import Callable
from types import ModuleType
from typing import Any


def stand_in(module: ModuleType, name: str, replacement: Callable[..., Any]) -> Any:
    """It is named and pickled as the original is. Unlike a Python function, it does not bind in a class."""
    members = {
        "__module__": module.__name__,
        "__call__": staticmethod(replacement),
        "__reduce__": lambda _: name,
        "__repr__": lambda _: f"<built-in function {name}>",
    }
    return functools.update_wrapper(
        type(name, (), members)(), getattr(module, name), ("__name__", "__qualname__", "__doc__")
    )
