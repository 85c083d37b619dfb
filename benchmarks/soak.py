"""Is the kernel bounded? `uv run benchmarks/soak.py` runs many printing cells, floods it, and lets it idle.

It reads /proc, so it needs Linux. It exits 1 if something grew that should not.
"""

from __future__ import annotations

import argparse
import os
import sys
import time
from pathlib import Path

import rig
from rig import Install, figure, milliseconds

_WINDOW = 1000
_IDLE_SECONDS = 20


def status_mb(pid: int, field: str) -> float:
    line = next(line for line in Path(f"/proc/{pid}/status").read_text().splitlines() if line.startswith(field))
    return int(line.split()[1]) / 1024


def cpu_seconds(pid: int) -> float:
    return sum(int(path.read_text().split()[0]) for path in Path(f"/proc/{pid}/task").glob("*/schedstat")) / 1e9


def soak(project: rig.Project, session: rig.Session, cells: int) -> list[str]:
    kernel = int(session.number("__import__('os').getpid()"))
    count = 0

    def cell() -> None:
        nonlocal count
        count += 1
        session.exec(f"def f(): return {count}\nprint('line', f())\nf() + 1", f"line {count}")

    samples = []
    for window in range(1, cells // _WINDOW + 1):
        latency = milliseconds(cell, _WINDOW)
        if window == 1 or window % 10 == 0:
            on_disk = sum(path.stat().st_size for path in project.runtime.rglob("*") if path.is_file()) / 2**20
            descriptors, threads = (len(os.listdir(f"/proc/{kernel}/{each}")) for each in ("fd", "task"))
            memory = [rig.resident_mb(pid) for pid in (kernel, session.pid)]
            samples.append((count, latency, *memory, descriptors, threads, on_disk))
    header = ["Cells", "Median ms", "Kernel MB", "Bridge MB", "Descriptors", "Threads", "Runtime folder MB"]
    rig.print_table(header, [list(map(figure, sample)) for sample in samples])

    before = status_mb(kernel, "VmHWM")
    session.exec("for _ in range(200): print('x' * 1_000_000)")
    flood = status_mb(kernel, "VmHWM") - before
    print(f"200 MB of output raised the kernel's peak memory by {flood:.1f} MB.")

    spent = [cpu_seconds(pid) for pid in (kernel, session.pid)]
    time.sleep(_IDLE_SECONDS)
    idle = [(cpu_seconds(pid) - was) / _IDLE_SECONDS for pid, was in zip((kernel, session.pid), spent, strict=True)]
    print(f"Idle, the kernel uses {idle[0]:.3%} of a core and the bridge {idle[1]:.3%}.")

    first, middle, last = samples[0], samples[len(samples) // 2], samples[-1]
    checks = {
        "latency grew by over 20%": last[1] > first[1] * 1.2,
        "memory has not levelled off": last[2] - middle[2] > 1 or last[3] - middle[3] > 1,
        # The standby thread starts at the first cell that is slow enough to need it.
        "descriptors or threads grew": last[4] > first[4] or last[5] > first[5] + 1,
        "output cost over 30 MB": flood > 30,
        "idling costs over 0.5% of a core": sum(idle) > 0.005,
    }
    return [problem for problem, found in checks.items() if found]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cells", type=int, default=50_000)
    with rig.project(Install("repld", Path(sys.prefix))) as project, project.session() as session:
        problems = soak(project, session, parser.parse_args().cells)
    sys.exit("; ".join(problems) or 0)


if __name__ == "__main__":
    main()
