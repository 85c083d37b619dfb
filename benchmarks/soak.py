"""Is the kernel bounded? Many cells, with edits, failures, jobs and autosaves among them; then a flood, and idling."""

from __future__ import annotations

import itertools
import json
import os
import statistics
import time
from pathlib import Path
from typing import NamedTuple

import rig
from rig import Install, Project, Session, figure, milliseconds

_SAMPLES = 6
_CELLS_PER_EDIT = 100
_CELLS_PER_FAILURE = 20
_CELLS_PER_JOB = 25
# Enough to fill each bounded record and cache: the kernel's 4,096 names of files in which something was raised, and
# the bridge's last 1,000 completions.
_WARM_UP_CELLS, _WARM_UP_FAILURES, _WARM_UP_JOBS = 2000, 4200, 1100
# Each cell interns a name or two. When those have used up CPython's table of them, near 25,000 cells, it is rebuilt
# once with three slots for each live string, which takes 0.9 MB.
_KERNEL_GROWTH_MB = 1.5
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
    blocks: int
    """Python's count of its allocations in the kernel, which shows a leak long before resident memory does."""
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
        session.exec("import asyncio, shop, time; order = shop.Order(); rows = [{'id': n} for n in range(10_000)]")

    def cell(self) -> None:
        count = self.cells = self.cells + 1
        if count % _CELLS_PER_EDIT == 0:
            self._module.write_text(_MODULE.format(edit=count))
            self._session.exec("order.total()", f"= {count}")
        elif count % _CELLS_PER_FAILURE == 0:
            self.fail()
        elif count % _CELLS_PER_JOB == 0:
            self.job()
        else:
            self._session.exec(f"def f(): return {count}\nprint('line', f())\nf() + 1", f"line {count}")

    def fail(self) -> None:
        self._session.exec("shop.check(order, b'x' * 100_000)", "ValueError", fails=True)

    def job(self) -> None:
        self._session.exec("defer(asyncio.sleep(0, 'job done'));")
        self._session.wait_for_push("job done")

    def warm_up(self) -> None:
        for step, count in ((self.fail, _WARM_UP_FAILURES), (self.job, _WARM_UP_JOBS), (self.cell, _WARM_UP_CELLS)):
            for _ in range(count):
                step()
        self.cells = 0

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
    work.warm_up()
    samples = []
    for _ in range(_SAMPLES):
        for _ in range(2):
            latency = milliseconds(work.cell, cells // _SAMPLES // 2)
            work.autosave()
        descriptors, threads = (len(os.listdir(f"/proc/{kernel}/{each}")) for each in ("fd", "task"))
        session.exec("import gc, sys; gc.collect(); sys._clear_type_cache()")
        blocks = int(session.number("sys.getallocatedblocks()"))
        memory = [rig.resident_mb(pid) for pid in (kernel, session.pid)]
        on_disk = [folder_mb(folder) for folder in (project.runtime, Path(project.env["HOME"], ".local/state"))]
        samples.append(Sample(work.cells, latency, blocks, *memory, descriptors, threads, *on_disk))
    header = ["Cells", "Median ms", "Blocks", "Kernel MB", "Bridge MB", "Descriptors", "Threads"]
    header += ["Runtime folder MB", "Saves MB"]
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

    first, last = samples[0], samples[-1]
    new_blocks = statistics.median(later.blocks - earlier.blocks for earlier, later in itertools.pairwise(samples))
    checks = {
        "latency grew by over 20%": last.median_ms > first.median_ms * 1.2,
        # Edits are the rarest of the steps, and one object kept by each would be twice this.
        "the kernel keeps objects": new_blocks > first.cells / _CELLS_PER_EDIT / 2,
        "the kernel's memory grew": last.kernel_mb - first.kernel_mb > _KERNEL_GROWTH_MB,
        "the bridge's memory grew": last.bridge_mb - first.bridge_mb > 1,
        # The thread of the last autosave may not have ended yet.
        "descriptors or threads grew": last.descriptors > first.descriptors or last.threads > first.threads + 1,
        "autosaves pile up": last.saves_mb > first.saves_mb * 1.2,
        "output cost over 30 MB": flood > 30,
        "idling costs over 0.5% of a core": sum(idle) > 0.005,
    }
    return [problem for problem, found in checks.items() if found]


def run(install: Install, cells: int) -> list[str]:
    """Prints the table, and gives what grew that should not."""
    with rig.project(install) as project, project.session() as session:
        return soak(project, session, cells)
