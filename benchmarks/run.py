"""Prints the main tables of docs/performance.md: `uv run benchmarks/run.py [PART...]`.

Every program is installed into a throwaway environment on one Python. It needs Linux. It exits 1 if
something grew in the soak that should not.
"""

from __future__ import annotations

import argparse
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType

import rig
import soak
from peers import compare
from rig import Install, Row
from waits import awaits, editing, job, saving

WAITS = {"editing": editing, "saving": saving, "awaits": awaits, "job": job}
PARTS = [*WAITS, "peers", "soak"]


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
    parser.add_argument("--cells", type=int, default=48_000, help="of the soak")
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
    if {"peers", "soak"} & set(parts):
        with tempfile.TemporaryDirectory() as scratch:
            install = Install.of_checkout(Path(scratch), arguments.python)
            if "peers" in parts:
                compare.run(install, arguments.python, arguments.rounds)
                print()
            if "soak" in parts:
                sys.exit("; ".join(soak.run(install, arguments.cells)) or 0)


if __name__ == "__main__":
    main()
