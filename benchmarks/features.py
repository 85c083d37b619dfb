"""Every other feature, at a usual size and at ten times that: `uv run benchmarks/features.py`.

The last column repeats the usual size with a million names and objects in `__main__`.
"""

from __future__ import annotations

import json
import os
import pty
import select
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

import rig
import samples
from rig import Install, Project, Session, milliseconds

CROWD = "globals().update({f'name_{n}': [n] for n in range(1_000_000)})"


def push(project: Project, session: Session, scale: int) -> float:
    """`notify` to its push, with 1 KB of text"""

    def once() -> None:
        session.exec(f"notify('x' * {1000 * scale} + 'marker')")
        session.wait_for_push("marker")

    return milliseconds(once, 30)


def defer(project: Project, session: Session, scale: int) -> float:
    """20 deferred jobs, to the last one's push"""

    def once() -> None:
        session.exec(f"import asyncio\nfor n in range({20 * scale}): defer(asyncio.sleep(0), f'job {{n + 1}}.')")
        session.wait_for_push(f"job {20 * scale}.")

    return milliseconds(once, 5)


def cancel(project: Project, session: Session, scale: int) -> float:
    """`cancel` of a busy loop, beside 10 tickers"""
    session.exec(f"for n in range({10 * scale}): every(1, f'ticker {{n}}')(lambda: None)")
    times = []
    for _ in range(7):
        task = json.loads(session.call("exec", code="while True: pass", timeout=0.05))["task_id"]
        times.append(milliseconds(lambda task=task: session.call("cancel", '"cancelled": true', task_id=task)))
    return sorted(times)[3]


def reload(project: Project, session: Session, scale: int) -> float:
    """Import of an edited gist, among 20"""
    samples.write_gists(project.path / "gists", 20 * scale)
    gist = project.path / "gists" / "service_3.py"
    source = gist.read_text()

    def once() -> None:
        gist.write_text(f"{source}\nEDIT = {(stamp := time.time_ns())}\n")
        session.exec("import service_3; service_3.EDIT", str(stamp))

    return milliseconds(once, 20, warm_up=1)


def gate(project: Project, session: Session, scale: int) -> float:
    """`repld gate answer` to the task's end, with 10 gates open"""
    session.exec(f"for n in range({10 * scale}): defer(confirm('Go?'), f'gate {{n}}.')")
    while len(gates := json.loads(project.cli("gate", "--json"))) < 10 * scale:
        pass

    def once() -> None:
        asked = gates.pop()
        project.cli("gate", "answer", asked["gate_id"], "yes")
        session.call("get_task", "True", task_id=asked["task_id"], wait=30)

    return milliseconds(once, 7)


def _after_cells(project: Project, session: Session, count: int, *command: str) -> float:
    for n in range(count):
        session.exec(f"value = {n}\nprint('cell', value)")
    return milliseconds(lambda: project.cli(*command), 7)


def log(project: Project, session: Session, scale: int) -> float:
    """`repld log`, after 500 cells"""
    return _after_cells(project, session, 500 * scale, "log")


def export(project: Project, session: Session, scale: int) -> float:
    """`repld log --export` of 500 cells"""
    return _after_cells(project, session, 500 * scale, "log", "--export", "cells.ipynb", "--force")


def status(project: Project, session: Session, scale: int) -> float:
    """`repld status`, after 500 cells"""
    return _after_cells(project, session, 500 * scale, "status")


def variables(project: Project, session: Session, scale: int) -> float:
    """`repld://vars`, with 100 variables"""
    session.exec(f"globals().update({{f'table_{{n}}': list(range(1000)) for n in range({100 * scale})}})")
    return milliseconds(lambda: session.request("resources/read", {"uri": "repld://vars"}), 5)


def assignment(project: Project, session: Session, scale: int) -> float:
    """A cell of 20 lines that binds new names"""
    cells = ("\n".join(f"v{cell}_{n} = sum([{n}, 1])" for n in range(20 * scale)) for cell in range(50))
    return milliseconds(lambda: session.exec(next(cells)), 50)


def pane(project: Project, session: Session, scale: int) -> float:
    """The pane, to the last of 50,000 printed lines"""
    screen, terminal = pty.openpty()
    command = [project.install.program("repld")]
    environment = project.env | {"TERM": "xterm", "PROMPT_TOOLKIT_NO_CPR": "1"}
    streams = {"stdin": terminal, "stdout": terminal, "stderr": terminal}

    def see(text: str) -> None:
        seen = b""
        while text.encode() not in seen:
            assert select.select([screen], [], [], 60)[0], f"the pane never showed {text!r}"
            seen = seen[-100:] + os.read(screen, 65536)

    def once() -> None:
        stamp = time.time_ns()
        session.call("exec", code=f"for n in range({50_000 * scale}): print(n)\nprint({stamp} + 1)", timeout=0)
        see(str(stamp + 1))

    with subprocess.Popen(command, cwd=project.path, env=environment, **streams) as process:
        try:
            see("idle")
            return milliseconds(once, 3)
        finally:
            process.kill()


def restart(project: Project, session: Session, scale: int) -> float:
    """`restart`, with 10 tasks running"""
    session.exec(f"import asyncio\nfor _ in range({10 * scale}): defer(asyncio.sleep(600))")
    return milliseconds(lambda: session.call("restart", "fresh kernel"))


def measure(feature: Callable[[Project, Session, int], float], scale: int, set_up: str) -> str:
    with rig.project(Install("repld", Path(sys.prefix))) as project, project.session() as session:
        session.exec(set_up)
        return rig.figure(feature(project, session, scale))


def main() -> None:
    features = [push, defer, cancel, reload, gate, log, export, status, variables, assignment, pane, restart]
    chosen = [feature for feature in features if feature.__name__ in sys.argv[1:]] or features
    rows = [
        [str(feature.__doc__), measure(feature, 1, "1"), measure(feature, 10, "1"), measure(feature, 1, CROWD)]
        for feature in chosen
    ]
    rig.print_table(["Work, in ms", "Usual", "Ten times that", "A million objects"], rows)


if __name__ == "__main__":
    main()
