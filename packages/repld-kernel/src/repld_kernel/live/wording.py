"""Pieces of the lines that live code adds to a reply."""

from __future__ import annotations

from collections.abc import Iterable

RESTART = "`restart(keep=true)`"
_MOST_NAMED = 6


def listed(names: Iterable[str]) -> str:
    every = list(names)
    more = f" and {len(every) - _MOST_NAMED} more" if len(every) > _MOST_NAMED else ""
    return ", ".join(every[:_MOST_NAMED]) + more


def relative(path: str, project: str) -> str:
    return path.removeprefix(project + "/")
