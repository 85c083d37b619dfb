"""Keeping a large state across a restart, and sharing it with a named kernel.

It needs Linux, and disk space of four times the size in the temporary folder.
"""

from __future__ import annotations

import os
import subprocess
import tempfile
import time
from collections.abc import Iterator

import rig
from rig import Install, Project, Row, milliseconds

LIBRARIES = ("numpy", "pandas", "polars", "pyarrow", "dill")
USUAL_MB = 75
IMPORTS = "import numpy as np, pandas as pd, polars as pl, pyarrow\n"
# By size: 45% a pandas frame, 30% an array, 10% a polars frame and 15% records.
STATE = """
rows = int({mb} * 0.45 * 2**20 / 56)
frame = pd.DataFrame({{name: np.random.rand(rows) for name in "abcd"}})
frame["when"] = pd.date_range("2026-01-01", periods=rows, freq="s")
frame["city"] = pd.Series(["Oslo", "Lima", "Nairobi", "Kathmandu"]).take(np.arange(rows) % 4).reset_index(drop=True)
array = np.random.rand(int({mb} * 0.3 * 2**20 / 800), 100)
table = pl.DataFrame({{name: np.random.rand(int({mb} * 0.1 * 2**20 / 16)) for name in "xy"}})
records = [{{"id": n, "name": f"name {{n}}", "score": n / 7}} for n in range(int({mb} * 0.15 * 2**20 / 310))]
"""
NAMES = "frame, array, table, records"
RESULT = "print('result', frame['a'].sum() + array.sum() + table['x'].sum() + len(records))\n"
STATUS = "int(open('/proc/self/status').read().partition('{}:')[2].split()[0]) / 1024"
PRIVATE_MB, RESIDENT_MB, PEAK_MB = (STATUS.format(field) for field in ("RssAnon", "VmRSS", "VmHWM"))


def script(project: Project, code: str) -> float:
    """The last number that a fresh process prints."""
    command = [project.install.program("python"), "-c", code]
    return float(subprocess.check_output(command, cwd=project.path, text=True).split()[-1])


def until_result(project: Project, code: str) -> tuple[float, float]:
    """The milliseconds from the start of a fresh process to its result, and its private memory then."""
    start = time.monotonic()
    program = f"{code}\n{RESULT}import os, time\nprint(time.monotonic(), {PRIVATE_MB}, flush=True); os._exit(0)"
    command = [project.install.program("python"), "-c", program]
    *_, end, memory = subprocess.check_output(command, cwd=project.path, text=True).split()
    return (float(end) - start) * 1000, float(memory)


def compare(project: Project, folder: str, mb: int) -> list[Row]:
    state = IMPORTS + STATE.format(mb=mb)
    libraries = script(project, f"{IMPORTS}print({PRIVATE_MB})")
    dumping = script(
        project,
        f"{state}import dill, os, pickle, time\n"
        f"with open('{folder}/pickle', 'wb') as file: pickle.dump(({NAMES}), file, 5)\n"
        "del file; os.sync(); start = time.monotonic()\n"
        f"dill.dump_module('{folder}/dill'); print(time.monotonic() - start)",
    )
    os.sync()  # before each timing, so that nobody waits for the disk to take another's files
    loading, _ = until_result(project, f"import dill; dill.load_module('{folder}/dill')")
    unpickling, unpickled_mb = until_result(
        project, f"import pickle; {NAMES} = pickle.load(open('{folder}/pickle', 'rb'))"
    )
    with project.session() as session:
        session.exec(state)
        resident = session.number(RESIDENT_MB)
        session.exec("with open('/proc/self/clear_refs', 'w') as file: file.write('5')\ndel file")  # resets the peak
        session.exec("repld.checkpoint('loaded')", "Saved")
        peak = session.number(PEAK_MB)
        os.sync()
        restarting = milliseconds(lambda: (session.call("restart", "Restored", keep=True), session.exec(RESULT)))
        peak = max(peak, session.number(PEAK_MB))

        def in_named(code: str) -> str:
            return session.call("exec", code=code, kernel="trial", timeout=120)

        os.sync()
        try:
            naming = milliseconds(lambda: in_named(f"repld.restore('loaded')\n{RESULT}"))
            named_mb = float(in_named(f"print({PRIVATE_MB})"))
        finally:
            project.cli("stop", "--kernel", "trial", check=False)
    keeping, named = f"`restart(keep=true)` with {mb} MB", f"A named kernel with {mb} MB"
    return [
        Row(f"{keeping}, to a result, ms", "dill's dump and load", restarting, dumping * 1000 + loading, 0.35),
        Row(f"{keeping}, peak MB", "the kernel at rest", peak, resident),
        Row(f"{named}, to a result, ms", "a process that loads a pickle", naming, unpickling, 0.7),
        Row(f"{named}, MB beyond the libraries", "the same", named_mb - libraries, unpickled_mb - libraries, 0.2),
    ]


def measure(install: Install, scale: int) -> Iterator[Row]:
    with rig.project(install) as project, tempfile.TemporaryDirectory(prefix="repld-bench-") as folder:
        project.env["XDG_STATE_HOME"] = folder  # on disk, as it is for a user
        yield from compare(project, folder, USUAL_MB * scale)
