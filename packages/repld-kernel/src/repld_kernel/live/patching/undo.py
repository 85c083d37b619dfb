"""Makes changes, and remembers how to take each back."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

from repld_kernel.live.reading.lookup import MISSING
from repld_kernel.protection import protected

_UNDELETABLE = {"__doc__": None, "__type_params__": ()}


class Undo:
    def __init__(self) -> None:
        self._steps: list[Callable[[], object]] = []

    def __len__(self) -> int:
        return len(self._steps)

    def later(self, step: Callable[..., object], *arguments: object) -> None:
        """Call this before the change that `step` takes back, since a cancel may come between the two."""
        self._steps.append(functools.partial(step, *arguments))

    def assign(self, target: object, name: str, value: object) -> None:
        self.later(setattr, target, name, getattr(target, name))
        setattr(target, name, value)

    def put(self, namespace: dict[str, Any], name: str, value: object) -> None:
        """MISSING deletes."""
        self.later(_put, namespace, name, namespace.get(name, MISSING))
        _put(namespace, name, value)

    def put_member(self, owner: type, name: str, value: object) -> None:
        """MISSING deletes. The class's metaclass has no say."""
        self.later(_put_member, owner, name, vars(owner).get(name, MISSING))
        _put_member(owner, name, value)

    def keep_contents(self, container: Any) -> None:
        self.later(refill, container, list(container.items() if isinstance(container, dict) else container))

    @protected
    def roll_back(self, length: int = 0) -> None:
        while len(self._steps) > length:
            self._steps.pop()()


def refill(container: Any, contents: list[Any]) -> None:
    if isinstance(container, list):
        container[:] = contents
    else:
        container.clear()
        container.update(dict(contents) if isinstance(container, dict) else contents)


def _put(namespace: dict[str, Any], name: str, value: object) -> None:
    if value is MISSING:
        namespace.pop(name, None)
    else:
        namespace[name] = value


def _put_member(owner: type, name: str, value: object) -> None:
    if value is not MISSING:
        type.__setattr__(owner, name, value)
    elif name in _UNDELETABLE:
        type.__setattr__(owner, name, _UNDELETABLE[name])
    elif name in vars(owner):
        type.__delattr__(owner, name)
