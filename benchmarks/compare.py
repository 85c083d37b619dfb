"""repld beside repld-tool and ipykernel: `uv run benchmarks/compare.py --python 3.13`.

All three are installed into throwaway environments on one Python, and measured in turn, round after
round. Each figure is the median of the rounds.
"""

from __future__ import annotations

import argparse
import json
import statistics
import subprocess
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from pathlib import Path

import cells
import linting
import rig
import samples
from rig import Install, milliseconds

Figures = dict[str, float]
HERE = Path(__file__).parent

# name: (description, target as a share of repld-tool's)
ROWS: dict[str, tuple[str, float | None]] = {
    "exec": ("`exec` of `41 + 1`, ms", 0.7),
    "await": ("The same with an `await`, ms", 0.7),
    "first": ("First `exec`, which starts the kernel, ms", 0.5),
    "command": ('`repld exec "41 + 1"`, whole process, ms', 0.4),
    "prints": ("50,000 `print` calls, ms", 0.2),
    "bulk": ("50 MB in 1 MB pieces, ms", 0.6),
    "tool": ("A gist tool call, with 100 gists, ms", 0.35),
    "list": ("`tools/list` with those, ms", 1.0),
    "cold": ("Bridge start to first result, with a `.venv`, ms", 1.0),
    "memory": ("Kernel memory when idle, MB", 0.6),
    "context": ("Instructions and `tools/list`, characters", 0.15),
    **{f"lint {count}": (f"`gist lint --local` on {count} gists, ms", linting.TARGET) for count in linting.COUNTS},
    "handshake": ("Bridge start to handshake, ms", None),
    "bridge": ("Bridge memory, MB", None),
}


def measure_cells(install: Install) -> Figures:
    with rig.project(install) as project, project.session() as session:
        session.request("tools/list", {})
        figures = {"first": milliseconds(lambda: session.exec(*cells.TRIVIAL))}
        listing = session.request("tools/list", {})  # repld-tool lists more once its kernel is up
        figures["context"] = len(session.hello.get("instructions", "")) + len(json.dumps(listing))
        figures["memory"] = rig.resident_mb(session.number("__import__('os').getpid()"))
        if install.name == "repld":
            figures["keeper"] = rig.resident_mb(session.number("__import__('os').getppid()"))
        session.exec("import asyncio, sys")
        for name, (cell, repeats) in cells.TIMED.items():
            figures[name] = milliseconds(partial(session.exec, *cell), repeats, warm_up=1)

        def command() -> None:
            assert "42" in project.cli("exec", "41 + 1")

        return figures | {"command": milliseconds(command, 10, warm_up=1)}


def measure_gists(install: Install) -> Figures:
    with rig.project(install) as project:
        samples.write_gists(project.path / "gists", 100)
        with project.session() as session:
            session.exec(*cells.TRIVIAL)

            def list_tools() -> None:
                assert "add_99" in {tool["name"] for tool in session.request("tools/list", {})["tools"]}

            figures = {"list": milliseconds(list_tools, 30, warm_up=1)}
            figures["tool"] = milliseconds(lambda: session.call("add_57", "42", a=40, b=2), 300, warm_up=1)
        return figures


def measure_start(install: Install) -> Figures:
    with rig.project(install) as project:
        figures = _handshake(project)
        (project.path / "pyproject.toml").write_text('[project]\nname = "app"\nversion = "1"\n')
        rig.uv("sync", "--quiet", "--no-active", "--python", install.program("python"), cwd=project.path)
        times = []
        for _ in range(3):
            start = time.perf_counter()
            with project.session() as session:
                session.exec(*cells.TRIVIAL)
                times.append((time.perf_counter() - start) * 1000)
            project.cli("stop")
        return figures | {"cold": statistics.median(times[1:])}


def measure_bare_server(install: Install) -> Figures:
    with rig.project(install) as project:
        return _handshake(project, install.program("python"), str(HERE / "bare_server.py"))


def _handshake(project: rig.Project, *command: str) -> Figures:
    times = []
    for _ in range(3):
        start = time.perf_counter()
        with project.session(*command) as session:
            times.append((time.perf_counter() - start) * 1000)
            memory = rig.resident_mb(session.pid)
    return {"handshake": statistics.median(times), "bridge": memory}


def measure_jupyter(install: Install) -> Figures:
    with tempfile.TemporaryDirectory() as home:
        command = [install.program("python"), str(HERE / "jupyter_probe.py"), f"{home}/socket"]
        return dict(json.loads(subprocess.check_output(command, cwd=home, env={"HOME": home})))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--python", default="3.13", help="3.12 or newer, for repld-tool's sake")
    parser.add_argument("--rounds", type=int, default=5)
    arguments = parser.parse_args()
    found: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    with tempfile.TemporaryDirectory() as scratch:
        ours = Install.of_checkout(Path(scratch), arguments.python)
        tool = Install.of_peer(Path(scratch), arguments.python)
        jupyter = Install.create("ipykernel", Path(scratch), arguments.python, "ipykernel", "jupyter_client", "uv")
        turns: list[tuple[str, Install, Callable[[Install], Figures]]] = [
            (install.name, install, measure)
            for measure in (measure_cells, measure_gists, linting.measure, measure_start)
            for install in (ours, tool)
        ]
        turns += [("bare", ours, measure_bare_server), ("ipykernel", jupyter, measure_jupyter)]
        for name, install, measure in turns * arguments.rounds:
            for row, value in measure(install).items():
                found[row][name].append(value)
    report({row: {name: statistics.median(values) for name, values in by.items()} for row, by in found.items()})


def report(medians: dict[str, Figures]) -> None:
    rows = []
    for row, (description, target) in ROWS.items():
        by = medians[row]
        ratio = by["repld"] / by["repld-tool"]
        verdict = "" if target is None else f"{target} {'met' if ratio <= target else 'missed'}"
        figures = [rig.figure(by.get(name)) for name in ("repld", "repld-tool", "ipykernel")]
        rows.append([description, *figures, f"{ratio:.2f}", verdict])
    rig.print_table(["Work", "repld", "repld-tool", "ipykernel", "Share of repld-tool's", "Target"], rows)
    print(f"The kernel's keeper process: {rig.figure(medians['keeper']['repld'])} MB more.")
    for row in ("handshake", "bridge"):
        by = medians[row]
        print(f"{ROWS[row][0]}: {by['repld'] / by['bare']:.2f} times a bare SDK server's {rig.figure(by['bare'])}.")


if __name__ == "__main__":
    main()
