"""Prints the main tables of docs/performance.md: `uv run benchmarks/run.py [PART...]`.

Every program is installed into a throwaway environment on one Python. It needs Linux.
"""

from __future__ import annotations

import argparse
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType

import rig
from peers import compare
from rig import Install, Row
from waits import awaits, job, saving

WAITS = {"saving": saving, "awaits": awaits, "job": job}
PARTS = [*WAITS, "peers"]


def measure(waits: list[ModuleType], install: Install, scales: list[int]) -> Iterator[Row]:
    for wait in waits:
        for scale in scales:
            print(f"Measuring {wait.__name__} at {scale} times the usual size", file=sys.stderr)
            yield from wait.measure(install, scale)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"{', '.join(PARTS)} (default: all)")
    parser.add_argument("--python", default="3.13", help="3.12 or newer, for repld-tool's sake")
    parser.add_argument("--scales", type=int, nargs="+", default=[1, 10], help="multiples of the usual size")
    parser.add_argument("--rounds", type=int, default=5, help="of the comparison with peers")
    arguments = parser.parse_args()
    parts = arguments.parts or PARTS
    if unknown := set(parts) - set(PARTS):
        parser.error(f"no such part: {', '.join(sorted(unknown))}")
    if waits := [WAITS[part] for part in parts if part in WAITS]:
        with tempfile.TemporaryDirectory() as scratch:
            libraries = {library for wait in waits for library in wait.LIBRARIES}
            install = Install.of_checkout(Path(scratch), arguments.python, *libraries)
            rig.print_rows(measure(waits, install, arguments.scales))
        print()
    if "peers" in parts:
        with tempfile.TemporaryDirectory() as scratch:
            compare.run(Install.of_checkout(Path(scratch), arguments.python), arguments.python, arguments.rounds)


if __name__ == "__main__":
    main()
