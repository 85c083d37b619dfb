"""From saving an edit: to the new result, beside IPython's autoreload, and to pytest's verdict, beside a shell."""

from __future__ import annotations

import itertools
import json
import statistics
from collections.abc import Callable, Iterator
from pathlib import Path

import rig
from rig import Install, Row, Session, milliseconds

LIBRARIES = ("ipython", "pandas", "pytest", "scikit-learn")
_EDITS = 15

# Modules form a tree: each imports its parent, so an edit near the root concerns most of the others.
_MODULE = '''"""Part {number} of the shop."""

import functools
from dataclasses import dataclass, field

{parent}

RATE = {number} % 7 + 1
LIMITS = {{"low": RATE, "high": RATE * 10}}


@dataclass
class Order{number}:
    name: str
    lines: list = field(default_factory=list)

    def total(self):
        return sum(price * count for price, count in self.lines) * RATE

    @property
    def is_large(self):
        return self.total() > LIMITS["high"]


def result{number}():
    return "version 0"


@functools.cache
def rate{number}():
    return RATE + {parent_rate}
'''
_FUNCTION = '''

def step{number}_{index}(rows, limit=10):
    """Keep the rows that matter."""
    kept = [row for row in rows if row["size"] < limit + {index}]
    if not kept:
        raise ValueError(f"nothing under {{limit}}")
    return sorted(kept, key=lambda row: row["name"])
'''
# IPython runs in the process that times it, and so has no round trip to pay for.
_IPYTHON = """
import json, pathlib, re, sys, time
from IPython.core.interactiveshell import InteractiveShell
sys.path.insert(0, "")
shell = InteractiveShell.instance()
for line in ("%load_ext autoreload", "%autoreload 2", sys.argv[1], "pass"):
    shell.run_cell(line).raise_error()
times = []
for version, number in enumerate(json.loads(sys.argv[2]), 1000):
    path = pathlib.Path(f"shop/part{number}.py")
    source = re.sub(r"version \\d+", f"version {version}", path.read_text())
    shell.run_cell(sys.argv[3]).raise_error()
    time.sleep(0.02)
    start = time.perf_counter()
    path.write_text(source)
    shell.run_cell(f"found = shop.part{number}.result{number}()")
    times.append((time.perf_counter() - start) * 1000)
    assert shell.user_ns["found"] == f"version {version}"
print(json.dumps(times))
"""
_MODEL = """
import pandas as pd
from sklearn.linear_model import LinearRegression

def slope(rows):
    table = pd.DataFrame(rows, columns=["x", "y"])
    return round(LinearRegression().fit(table[["x"]], table["y"]).coef_[0]) + {error}
"""
_TESTS = """
from model import slope
""" + "".join(f"\ndef test_{n}():\n    assert slope([(0, 0), (1, {n})]) == {n}\n" for n in range(4))


def measure(install: Install, scale: int) -> Iterator[Row]:
    yield from _to_result(install, 200 * scale)
    yield _to_verdict(install, 5 * scale)


def _to_result(install: Install, count: int) -> Iterator[Row]:
    imports = f"import importlib, shop\nfor n in range({count}): importlib.import_module(f'shop.part{{n}}')"
    fill = f"for n in range({count}): getattr(getattr(shop, f'part{{n}}'), f'rate{{n}}')()"
    edited = {
        "another module each time": [count - 1 - n * (count // (_EDITS + 1)) for n in range(_EDITS)],
        "the same module again": [count // 2] * _EDITS,
        "a function that all modules' caches depend on": [0] * _EDITS,
    }
    with rig.project(install) as project, project.session() as session:
        _write_shop(project.path / "shop", count)
        before = _cost_of_a_cell(session)
        session.exec(imports)
        added = _cost_of_a_cell(session) - before
        yield Row(f"Added to a cell by {count:,} unchanged modules, ms of CPU", "1 ms", max(added, 0), 1, 1)
        versions = itertools.count(1)

        def edit(number: int) -> float:
            path, version = project.path / f"shop/part{number}.py", f"version {next(versions)}"
            before, _, after = path.read_text().partition('"version ')
            source = f'{before}"{version}{after.lstrip("0123456789")}'
            call = f"shop.part{number}.result{number}()"
            session.exec(fill)
            taken = milliseconds(lambda: (path.write_text(source), session.exec(call, version)))
            last = f"shop.part{count - 1}.rate{count - 1}"
            session.exec(f"print('kept', {last}.cache_info().currsize)", f"kept {int(number != 0)}")
            return taken

        ours = [edit(number) for numbers in edited.values() for number in numbers]
        (project.path / "probe.py").write_text(_IPYTHON)
        every = [number for numbers in edited.values() for number in numbers]
        theirs = json.loads(project.shell(f'python probe.py "{imports}" "{every}" "{fill}"').splitlines()[-1])
    title, beside = f"Edit to result among {count:,} modules", "IPython's autoreload"
    yield Row(f"{title}, the very first edit, ms", beside, ours[0], theirs[0])
    for index, what in enumerate(edited):
        medians = (statistics.median(times[index * _EDITS :][:_EDITS]) for times in (ours, theirs))
        yield Row(f"{title}, {what}, ms", beside, next(medians), next(medians), 1.0)


def _cost_of_a_cell(session: Session) -> float:
    """In the kernel's own CPU time, since the difference is far below the noise of a round trip."""
    session.exec("import time")
    start = session.number("time.process_time()")
    for _ in range(200):
        session.exec("pass")
    return (session.number("time.process_time()") - start) * 1000 / 200


def _write_shop(folder: Path, count: int) -> None:
    folder.mkdir()
    (folder / "__init__.py").touch()
    for number in range(count):
        above = (number - 1) // 4
        parent, rate = (
            (f"from shop.part{above} import rate{above}", f"rate{above}()") if number else ("", "len(result0())")
        )
        functions = (_FUNCTION.format(number=number, index=index) for index in range(8))
        source = _MODULE.format(number=number, parent=parent, parent_rate=rate) + "".join(functions)
        (folder / f"part{number}.py").write_text(source)


def _to_verdict(install: Install, files: int) -> Row:
    with rig.project(install) as project, project.session() as session:
        for number in range(files):
            (project.path / f"test_{number}.py").write_text(_TESTS)
        errors = itertools.cycle(("0", "0 + 0"))

        def timed(run: Callable[[], str]) -> float:
            def once() -> None:
                (project.path / "model.py").write_text(_MODEL.format(error=next(errors)))
                if f"{4 * files} passed" not in (report := run()):
                    raise RuntimeError(report)

            return milliseconds(once, 3, warm_up=1)

        ours = timed(lambda: session.exec("import pytest; pytest.main(['-q'])"))
        theirs = timed(lambda: project.shell("python -m pytest -q"))
    return Row(f"Edit to the verdict of {4 * files} tests, ms", "pytest in a shell", ours, theirs, 0.2)
