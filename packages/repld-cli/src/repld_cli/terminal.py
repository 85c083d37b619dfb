"""How the commands speak to a person: colour where it is wanted, and only text that has been cleaned."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Sequence

from repld_kernel.records.preview import clean

INTERRUPTED = 130

Paint = Callable[[str, str], str]
"""Takes clean text and a style: names from `_STYLES`, separated by spaces."""

_STYLES = {"bold": "1", "dim": "2", "red": "31", "green": "32", "yellow": "33", "magenta": "35", "cyan": "36"}


def has_terminal() -> bool:
    """Whether a person can be prompted."""
    return os.isatty(0) and os.isatty(1) and os.environ.get("TERM") != "dumb"


def wants_colour(descriptor: int = 1) -> bool:
    return os.isatty(descriptor) and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


def painter() -> Paint:
    """Styles text for stdout."""
    return _coloured if wants_colour() else lambda text, style: text


def _coloured(text: str, style: str) -> str:
    codes = ";".join(_STYLES[name] for name in style.split())
    return f"\x1b[{codes}m{text}\x1b[0m" if text and codes else text


def say(message: str) -> None:
    """Print a message of repld's own on stderr."""
    print(f"repld: {clean(message)}", file=sys.stderr, flush=True)


def print_table(rows: Sequence[Sequence[str]]) -> None:
    """Aligned columns under a first row of headings."""
    rows = [[clean(cell).replace("\n", " ") for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    heading, *lines = ("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
    print(painter()(heading, "dim"), *lines, sep="\n")


def duration(seconds: float) -> str:
    if seconds < 1:
        return f"{max(round(seconds * 1000), 1)} ms"
    if seconds < 60:
        return f"{round(seconds, 1):g} s"
    minutes, second = divmod(round(seconds), 60)
    hours, minute = divmod(minutes, 60)
    days, hour = divmod(hours, 24)
    return f"{days} d {hour} h" if days else f"{hour} h {minute} min" if hour else f"{minute} min {second} s"
