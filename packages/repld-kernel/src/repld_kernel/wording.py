"""Amounts and lists as a reply words them."""

from __future__ import annotations

from collections.abc import Collection
from itertools import islice

from repld_kernel import clock


def in_bytes(size: float) -> str:
    for unit, factor in (("GB", 1 << 30), ("MB", 1 << 20), ("KB", 1 << 10)):
        if size >= factor:
            return f"{size / factor:,.{int(size < 10 * factor)}f} {unit}"
    return f"{size:.0f} B"


def ago(time: float) -> str:
    seconds = max(clock.now() - time, 0)
    for unit, length in (("days", 86400), ("h", 3600), ("min", 60)):
        if seconds >= 2 * length:
            return f"{seconds / length:.0f} {unit} ago"
    return f"{seconds:.0f} s ago"


def as_of(cell: int) -> str:
    """The moment that a save holds. Before any cell, that is what a restart carried over."""
    return f"as of cell {cell}" if cell else "as of the kernel's start"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listed(items: Collection[str], most: int, separator: str = ", ") -> str:
    more = f"{separator}and {len(items) - most:,} more" if len(items) > most else ""
    return separator.join(islice(items, most)) + more
