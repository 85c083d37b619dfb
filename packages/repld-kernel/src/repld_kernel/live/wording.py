"""Pieces of the lines that live code adds to a reply."""

from __future__ import annotations

from collections.abc import Iterable

from repld_kernel.wording import first_of

RESTART = "`restart(keep=true)`"
_MOST_NAMED = 6


def listed(names: Iterable[str]) -> str:
    return first_of(list(names), _MOST_NAMED)


def relative(path: str, project: str) -> str:
    return path.removeprefix(project + "/")
