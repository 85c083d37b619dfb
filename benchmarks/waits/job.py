"""What an agent reads, and how often it calls, in one job: load, fail, find the bad row, edit, retry, test.

Each side takes one call a step, and skips a step whose answer it has already read. The shell cuts every output down to
the lines that it needs, which takes knowing them beforehand, so the job also runs with the output left as it comes.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import rig
from rig import Install, Project, Row, Session

LIBRARIES = ("pytest",)
_LIMIT = 0.5
_USUAL_ROWS = 100_000
_BAD_ROW = "61803"
_REPORT = "{'north': 12.5, 'south': 12.5}"

_MODULE = """\
import csv


def load():
    with open("orders.csv", newline="") as file:
        return list(csv.DictReader(file))


def unit_price(row):
    return float(row["amount"]) / int(row["units"])


def report(rows):
    highest = {}
    for row in rows:
        highest[row["region"]] = max(highest.get(row["region"], 0), unit_price(row))
    return highest
"""
_TESTS = """\
from orders import report, unit_price


def test_unit_price():
    assert unit_price({"amount": "6", "units": "3"}) == 2


def test_a_refund_has_no_units():
    assert report([{"region": "north", "amount": "0", "units": "0"}]) == {"north": 0}
"""
# Both sides make the edit in the same way.
_EDIT = """sed -i 's/int(row."units".)/(& or 1)/' orders.py"""


class Cost(NamedTuple):
    characters: int
    calls: int
    milliseconds: float


def cost_of(steps: Iterator[str]) -> Cost:
    replies: list[str] = []
    elapsed = rig.milliseconds(lambda: replies.extend(steps))
    return Cost(sum(map(len, replies)), len(replies), elapsed)


def by_repld(project: Project, session: Session, rows: int) -> Iterator[str]:
    yield session.exec("import orders; rows = orders.load(); len(rows)", str(rows))
    yield session.exec("orders.report(rows)", _BAD_ROW, fails=True)  # the failure shows its row
    yield project.shell(_EDIT)
    yield session.exec("orders.report(rows)", _REPORT)
    yield session.exec("import pytest; pytest.main(['-q']);", "2 passed")


def by_shell(project: Project, rows: int, *, cut: bool) -> Iterator[str]:
    def last(lines: int) -> str:
        return f" 2>&1 | tail -n {lines}" if cut else ""

    report = "python -c 'import orders; print(orders.report(orders.load()))'"
    yield project.shell("python -c 'import orders; print(len(orders.load()))'", str(rows))
    yield project.shell(report + last(4), "in unit_price")
    yield project.shell("grep ',0$' orders.csv", _BAD_ROW)
    yield project.shell(_EDIT)
    yield project.shell(report, _REPORT)
    yield project.shell("pytest -q" + last(1), "2 passed")


@contextmanager
def orders_project(install: Install, rows: int) -> Iterator[Project]:
    lines = (f"{n},{('north', 'south')[n % 2]},{'0,0' if str(n) == _BAD_ROW else '37.5,3'}\n" for n in range(rows))
    with rig.project(install) as project:
        (project.path / ".venv").symlink_to(install.folder)
        (project.path / "orders.py").write_text(_MODULE)
        (project.path / "test_orders.py").write_text(_TESTS)
        (project.path / "orders.csv").write_text("id,region,amount,units\n" + "".join(lines))
        yield project


def measure(install: Install, scale: int) -> Iterator[Row]:
    rows = _USUAL_ROWS * scale
    with orders_project(install, rows) as project, project.session() as session:
        ours = cost_of(by_repld(project, session, rows))
    with orders_project(install, rows) as project:
        cut = cost_of(by_shell(project, rows, cut=True))
    with orders_project(install, rows) as project:
        plain = cost_of(by_shell(project, rows, cut=False))
    job = f"A job on {rows:,} rows"
    yield Row(f"{job}, characters read", "a shell, cut by `tail`", ours.characters, cut.characters, _LIMIT)
    yield Row(f"{job}, characters read", "a shell, uncut", ours.characters, plain.characters)
    yield Row(f"{job}, calls", "a shell", ours.calls, cut.calls, _LIMIT)
    yield Row(f"{job}, with the kernel's start, ms", "a shell", ours.milliseconds, cut.milliseconds)
