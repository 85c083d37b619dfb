"""Taking figures, and printing them as Markdown."""

from __future__ import annotations

import statistics
import subprocess
import time
from collections.abc import Callable, Iterable
from typing import NamedTuple


class Row(NamedTuple):
    """One figure of repld's, and that of what an agent would use instead."""

    work: str
    beside: str
    ours: float
    theirs: float
    limit: float | None = None
    """The most that the ratio should be."""


def milliseconds(work: Callable[[], object], repeats: int = 1, warm_up: int = 0) -> float:
    """The median time of `work`."""
    times = []
    for _ in range(warm_up + repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return statistics.median(times[warm_up:]) * 1000


def resident_mb(pid: float) -> float:
    return int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(int(pid))])) / 1024


def figure(value: float | None) -> str:
    return "" if value is None else f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def verdict(ratio: float, limit: float | None) -> str:
    return "" if limit is None else f"{limit} {'met' if ratio <= limit else 'missed'}"


def print_table(header: list[str], rows: list[list[str]]) -> None:
    for row in (header, ["---"] * len(header), *rows):
        print(f"| {' | '.join(row)} |", flush=True)


def print_rows(rows: Iterable[Row]) -> None:
    table = []
    for work, beside, ours, theirs, limit in rows:
        ratio = ours / theirs
        table.append([work, figure(ours), beside, figure(theirs), f"{ratio:.2f}", verdict(ratio, limit)])
    print_table(["Work", "repld", "Beside", "Its figure", "Ratio", "At most"], table)
