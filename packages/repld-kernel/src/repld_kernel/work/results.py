"""The results that cells leave behind, as `_`, `__`, `___` and `_N`, within a budget of memory."""

from __future__ import annotations

import builtins
from collections import deque
from typing import Any

from repld_kernel import limits
from repld_kernel.protection import protected
from repld_kernel.tasks.task import NOTHING
from repld_kernel.wording import in_bytes
from repld_kernel.work.sizes import measure

_SHORTHANDS = ("_", "__", "___")
_WORTH_COUNTING_BYTES = 16 * 1024
_VISITS = 300  # few, since the reply waits for it


@protected
class Results:
    """Call these without the lock: dropping a result can run its `__del__`."""

    def __init__(self, names: dict[str, Any]) -> None:
        self._names = names
        self._latest: deque[object] = deque(maxlen=len(_SHORTHANDS))
        self._shorthands: dict[str, object] = {}
        self._kept: dict[str, None] = {}
        self._large: dict[str, int] = {}
        self._dropped: dict[str, str] = {}

    def __len__(self) -> int:
        return len(self._kept) + len(self._shorthands)

    def holds(self, name: str, value: object) -> bool:
        """Whether this binding is a result, and not a variable of the user's."""
        return name in self._kept or self._shorthands.get(name, NOTHING) is value

    def bind(self, cell: int, value: object) -> None:
        self._latest.appendleft(value)
        for name, result in zip(_SHORTHANDS, list(self._latest), strict=False):
            if not self._is_taken(name):
                self._names[name] = self._shorthands[name] = result
        self.remember(f"_{cell}", value)

    def remember(self, name: str, value: object) -> None:
        """Bind a result for as long as it is among the latest."""
        self._names[name] = value
        self._kept[name] = None
        if (size := measure(value, _VISITS).bytes) >= _WORTH_COUNTING_BYTES:
            self._large[name] = size
        if len(self._kept) > limits.RESULT_HISTORY:
            self._drop(next(iter(self._kept)), f"only the last {limits.RESULT_HISTORY:,} results are kept")
        self.trim()

    def trim(self) -> None:
        """Drop the oldest of the large results that no variable holds, down to the budget."""
        for name in _SHORTHANDS:
            if self._is_taken(name) and self._names.get(name, NOTHING) is self._shorthands.pop(name, None):
                del self._names[name]  # it would hide the one in `builtins`
        large = self._large.copy()
        if sum(large.values()) <= limits.RESULT_BYTES:
            return
        names, kept = self._names.copy(), list(self._kept)
        free = {id(names.get(name)) for name in kept[-len(_SHORTHANDS) :]}
        free |= {id(value) for name, value in names.items() if not self.holds(name, value)}
        total = 0
        for name, size in reversed(large.items()):
            if name not in names or id(names[name]) in free:
                continue
            if total + size <= limits.RESULT_BYTES:
                total += size
                free.add(id(names[name]))
            else:
                self._drop(
                    name,
                    f"it took {in_bytes(size)}, and older results share {in_bytes(limits.RESULT_BYTES)}",
                )

    def forget(self) -> None:
        for name, value in self._names.copy().items():
            if self.holds(name, value):
                self._names.pop(name, None)
        for held in (self._latest, self._shorthands, self._kept, self._large):
            held.clear()

    def why_gone(self, name: str) -> str | None:
        reason = self._dropped.get(name)
        return reason and f"{name} was dropped: {reason}. Assign a result to a name to keep it."

    def _is_taken(self, name: str) -> bool:
        """A function there is the user's, as gettext's `_` is. Anything else is a loop's or an unpacking's leftover."""
        value = self._names.get(name, NOTHING)
        if value is NOTHING or self._shorthands.get(name, NOTHING) is value:
            value = vars(builtins).get(name)
        return callable(value)

    def _drop(self, name: str, reason: str) -> None:
        self._kept.pop(name, None)
        self._large.pop(name, None)
        self._names.pop(name, None)
        self._dropped[name] = reason
        if len(self._dropped) > limits.RESULT_HISTORY:
            self._dropped.pop(next(iter(self._dropped)), None)
