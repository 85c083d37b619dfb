"""The shape of what cloudpickle reduces a function to."""

from __future__ import annotations

from typing import Any


def with_globals(reduced: tuple[Any, ...], stand_in: object) -> tuple[tuple[Any, ...], list[str]]:
    """The same function, to be rebuilt on the dict that `stand_in` unpickles to, and the globals that it names."""
    make, (code, _, *rest), (attributes, slots), *ending = reduced
    state = attributes, {**slots, "__globals__": {}}
    return (make, (code, stand_in, *rest), state, *ending), list(slots["__globals__"])
