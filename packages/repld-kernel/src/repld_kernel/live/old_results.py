"""Names the module variables that hold results of old code, until they no longer do."""

from __future__ import annotations

import re
import sys
from itertools import islice
from typing import Any

from repld_kernel.live.loaded import mark_of
from repld_kernel.live.reading.harmless import is_a
from repld_kernel.live.reading.lookup import MISSING
from repld_kernel.live.updating.changes import OldResult
from repld_kernel.protocol.live import Stale

_SAMPLED = 20
_RELOAD = "`importlib.reload` of its module resets it."


class OldResults:
    def __init__(self) -> None:
        self._caches: dict[str, tuple[OldResult, object, set[object]]] = {}

    def take(self, found: list[OldResult]) -> None:
        for each in found:
            value = each.loaded.namespace.get(each.name, MISSING)
            self._caches[each.title] = each, mark_of(value), _sample(value)

    def lines(self, cell: str) -> list[Stale]:
        """`cell` is about to run. It may empty a cache and fill it again with equal values."""
        for title, (memo, mark, sample) in list(self._caches.items()):
            value = memo.loaded.namespace.get(memo.name, MISSING)
            is_reset = re.search(rf"\b{re.escape(title)}(\.clear\(\)| = )", cell)
            is_gone = sys.modules.get(memo.loaded.name) is not memo.loaded.module
            if is_reset or is_gone or mark_of(value) != mark or (sample and sample.isdisjoint(_sample(value))):
                del self._caches[title]
        return [
            Stale(
                reason=f"`{title}` still holds what the old code computed.",
                step=f"`import {memo.loaded.name}; {memo.reset}` resets it." if memo.reset else _RELOAD,
            )
            for title, (memo, _, _) in self._caches.items()
        ]


def _sample(value: Any) -> set[object]:
    if is_a(value, dict):
        return {(mark_of(key), mark_of(each)) for key, each in list(islice(dict.items(value), _SAMPLED))}
    return set(map(mark_of, value[:_SAMPLED])) if type(value) is list else set()
