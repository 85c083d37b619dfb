"""Pieces of the lines that live code adds to a reply."""

from __future__ import annotations

from collections.abc import Iterable

from repld_kernel import wording
from repld_kernel.records.preview import one_line

RESTART = "`restart(keep=true)`"
_MOST_NAMED = 6
_QUOTED_CHARS = 50


def listed(names: Iterable[str]) -> str:
    return wording.listed(list(names), _MOST_NAMED)


def quoted(line: str) -> str:
    return f"`{one_line(line.strip(), _QUOTED_CHARS)}`"


def relative(path: str, project: str) -> str:
    return path.removeprefix(project + "/")
