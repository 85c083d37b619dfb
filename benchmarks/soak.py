"""Is the kernel bounded? Many cells, with edits, failures and autosaves among them; then a flood, and idling."""

from __future__ import annotations

import itertools
import json
import os
import time
from pathlib import Path
from typing import NamedTuple

import rig
from rig import Install, Project, Session, figure, milliseconds

_SAMPLES = 6
_CELLS_PER_EDIT = 100
_CELLS_PER_FAILURE = 20
_IDLE_SECONDS = 20
_AUTOSAVE_PATIENCE = 60

_MODULE = """
class Order:
    def total(self):
        return {edit}

def check(order, ballast):
    raise ValueError(order.total())
"""


class Sample(NamedTuple):
    cells: int
    median_ms: float
    kernel_mb: float
    bridge_mb: float
    descriptors: int
    threads: int
    runtime_mb: float
    saves_mb: float


class Work:
    """An agent's day. Every reply is checked."""

    def __init__(self, project: Project, session: Session) -> None:
        self.cells = 0
        self._project = project
        self._session = session
        self._module = project.path / "shop.py"
        self._module.write_text(_MODULE.format(edit=0))
        session.exec("import shop, time; order = shop.Order(); rows = [{'id': n} for n in range(10_000)]")

    def cell(self) -> None:
        count = self.cells = self.cells + 1
        if count % _CELLS_PER_EDIT == 0:
            self._module.write_text(_MODULE.format(edit=count))
            self._session.exec("order.total()", f"= {count}")
        elif count % _CELLS_PER_FAILURE == 0:
            self._session.exec("shop.check(order, b'x' * 100_000)", "ValueError", fails=True)
        else:
            self._session.exec(f"def f(): return {count}\nprint('line', f())\nf() + 1", f"line {count}")

    def autosave(self) -> None:
        """Run a cell that is slow enough to be worth saving, and wait until it is saved."""
        self._session.exec("rows.reverse(); time.sleep(2.1)")
        after = time.time()
        for waited in itertools.count():
            if any(save["time"] > after for save in json.loads(self._project.cli("checkpoints", "--json"))):
                return
            if waited > _AUTOSAVE_PATIENCE:
                raise RuntimeError("The kernel made no autosave.")
            time.sleep(1)


def status_mb(pid: int, field: str) -> float:
    line = next(line for line in Path(f"/proc/{pid}/status").read_text().splitlines() if line.startswith(field))
    return int(line.split()[1]) / 1024


def cpu_seconds(pid: int) -> float:
    return sum(int(path.read_text().split()[0]) for path in Path(f"/proc/{pid}/task").glob("*/schedstat")) / 1e9


def folder_mb(folder: Path) -> float:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file()) / 2**20


def soak(project: Project, session: Session, cells: int) -> list[str]:
    kernel = int(session.number("__import__('os').getpid()"))
    work = Work(project, session)
    samples = []
    for _ in range(_SAMPLES):
        for _ in range(2):
            latency = milliseconds(work.cell, cells // _SAMPLES // 2)
            work.autosave()
        descriptors, threads = (len(os.listdir(f"/proc/{kernel}/{each}")) for each in ("fd", "task"))
        memory = [rig.resident_mb(pid) for pid in (kernel, session.pid)]
        on_disk = [folder_mb(folder) for folder in (project.runtime, Path(project.env["HOME"], ".local/state"))]
        samples.append(Sample(work.cells, latency, *memory, descriptors, threads, *on_disk))
    header = ["Cells", "Median ms", "Kernel MB", "Bridge MB", "Descriptors", "Threads", "Runtime folder MB", "Saves MB"]
    rig.print_table(header, [list(map(figure, sample)) for sample in samples])

    Path(f"/proc/{kernel}/clear_refs").write_text("5")  # resets the peak
    before = status_mb(kernel, "VmHWM")
    session.exec("for _ in range(200): print('x' * 1_000_000)")
    flood = status_mb(kernel, "VmHWM") - before
    print(f"\n200 MB of output raised the kernel's peak memory by {flood:.1f} MB.")

    spent = [cpu_seconds(pid) for pid in (kernel, session.pid)]
    time.sleep(_IDLE_SECONDS)
    idle = [(cpu_seconds(pid) - was) / _IDLE_SECONDS for pid, was in zip((kernel, session.pid), spent, strict=True)]
    print(f"Idle, the kernel uses {idle[0]:.3%} of a core and the bridge {idle[1]:.3%}.")

    first, middle, last = samples[0], samples[_SAMPLES // 2 - 1], samples[-1]
    checks = {
        "latency grew by over 20%": last.median_ms > first.median_ms * 1.2,
        "memory has not levelled off": last.kernel_mb - middle.kernel_mb > 1 or last.bridge_mb - middle.bridge_mb > 1,
        # The thread of the last autosave may not have ended yet.
        "descriptors or threads grew": last.descriptors > first.descriptors or last.threads > first.threads + 1,
        "autosaves pile up": last.saves_mb > middle.saves_mb * 1.2,
        "output cost over 30 MB": flood > 30,
        "idling costs over 0.5% of a core": sum(idle) > 0.005,
    }
    return [problem for problem, found in checks.items() if found]


def run(install: Install, cells: int) -> list[str]:
    """Prints the table, and gives what grew that should not."""
    with rig.project(install) as project, project.session() as session:
        return soak(project, session, cells)
