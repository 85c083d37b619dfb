"""repld beside repld-tool and ipykernel, measured in turn, round after round. Each figure is the rounds' median."""

from __future__ import annotations

import json
import statistics
import subprocess
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from pathlib import Path

import rig
import samples
from peers import cells
from rig import Install, milliseconds

Figures = dict[str, float]
HERE = Path(__file__).parent
LINTED = (5, 100)

# name: (description, the most that it should be, as a share of repld-tool's)
ROWS: dict[str, tuple[str, float | None]] = {
    "exec": ("`exec` of `41 + 1`, ms", 1.3),
    "await": ("The same with an `await`, ms", None),
    "first": ("First `exec`, which starts the kernel, ms", 0.5),
    "command": ('`repld exec "41 + 1"`, whole process, ms', 0.4),
    "prints": ("50,000 `print` calls, ms", 0.25),
    "bulk": ("50 MB in 1 MB pieces, ms", None),
    "tool": ("A gist tool call, with 100 gists, ms", None),
    "list": ("`tools/list` with those, ms", None),
    "cold": ("Bridge start to first result, with a `.venv`, ms", 0.9),
    "memory": ("Kernel memory when idle, MB", 0.7),
    "context": ("Instructions and `tools/list`, characters", 0.13),
    **{f"lint {count}": (f"`gist lint --local` on {count} gists, ms", 2.5) for count in LINTED},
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


def measure_lint(install: Install) -> Figures:
    figures = {}
    for count in LINTED:
        with rig.project(install) as project:
            samples.write_gists(project.path / "gists", count)
            figures[f"lint {count}"] = milliseconds(partial(project.cli, "gist", "lint", "--local"), 2, warm_up=1)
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
        command = [install.program("python"), "-m", "peers.jupyter_probe", f"{home}/socket"]
        environment = {"HOME": home, "PYTHONPATH": str(HERE.parent)}
        return dict(json.loads(subprocess.check_output(command, cwd=home, env=environment)))


def run(ours: Install, python: str, rounds: int) -> None:
    tool = Install.of_peer(ours.folder.parent, python)
    jupyter = Install.create("ipykernel", ours.folder.parent, python, "ipykernel", "jupyter_client", "uv")
    turns: list[tuple[str, Install, Callable[[Install], Figures]]] = [
        (install.name, install, measure)
        for measure in (measure_cells, measure_gists, measure_lint, measure_start)
        for install in (ours, tool)
    ]
    turns += [("bare", ours, measure_bare_server), ("ipykernel", jupyter, measure_jupyter)]
    found: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for name, install, measure in turns * rounds:
        for row, value in measure(install).items():
            found[row][name].append(value)
    report({row: {name: statistics.median(values) for name, values in by.items()} for row, by in found.items()})


def report(medians: dict[str, Figures]) -> None:
    rows = []
    for row, (description, limit) in ROWS.items():
        by = medians[row]
        ratio = by["repld"] / by["repld-tool"]
        figures = [rig.figure(by.get(name)) for name in ("repld", "repld-tool", "ipykernel")]
        rows.append([description, *figures, f"{ratio:.2f}", rig.verdict(ratio, limit)])
    rig.print_table(["Work", "repld", "repld-tool", "ipykernel", "Share of repld-tool's", "At most"], rows)
    print(f"\nThe kernel's keeper process: {rig.figure(medians['keeper']['repld'])} MB more.")
    for row in ("handshake", "bridge"):
        by = medians[row]
        print(f"{ROWS[row][0]}: {by['repld'] / by['bare']:.2f} times a bare SDK server's {rig.figure(by['bare'])}.")
