"""The lint beside repld-tool's, as whole commands: `uv run benchmarks/linting.py --python 3.13`."""

from __future__ import annotations

import argparse
import resource
import statistics
import tempfile
from functools import partial
from pathlib import Path

import rig
import samples
from rig import Install

COUNTS = (5, 100)
TARGET = 2.5
_REPEATS = 3


def measure(install: Install) -> dict[str, float]:
    figures = {}
    for count in COUNTS:
        with rig.project(install) as project:
            samples.write_gists(project.path / "gists", count)
            lint = partial(project.cli, "gist", "lint", "--local")
            lint()
            before = _children_cpu_ms()
            figures[f"lint {count}"] = rig.milliseconds(lint, _REPEATS)
            figures[f"lint {count}, CPU"] = (_children_cpu_ms() - before) / _REPEATS
    return figures


def _children_cpu_ms() -> float:
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return (used.ru_utime + used.ru_stime) * 1000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--python", default="3.13", help="3.12 or newer, for repld-tool's sake")
    parser.add_argument("--rounds", type=int, default=5)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        installs = [create(Path(scratch), arguments.python) for create in (Install.of_checkout, Install.of_peer)]
        rounds = [[measure(install) for install in installs] for _ in range(arguments.rounds)]
    rows = []
    for name in rounds[0][0]:
        ours, theirs = (statistics.median(each[side][name] for each in rounds) for side in (0, 1))
        verdict = f"{TARGET} {'met' if ours / theirs <= TARGET else 'missed'}"
        rows.append([name.removeprefix("lint "), rig.figure(ours), rig.figure(theirs), f"{ours / theirs:.2f}", verdict])
    rig.print_table(["Gists", "repld, ms", "repld-tool, ms", "Ratio", "Target"], rows)


if __name__ == "__main__":
    main()
