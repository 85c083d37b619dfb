"""Decides how much of a cell that did not succeed has to run again, to leave things as the kernel had them."""

from __future__ import annotations

import ast
import os
from typing import NamedTuple

from repld_cli.export import source
from repld_cli.export.prelude import KERNEL
from repld_cli.export.session import Cell, ran_to_its_end, ran_whole
from repld_cli.export.surroundings import changed_since
from repld_kernel.protocol.views import Stopped
from repld_kernel.records.preview import one_line

_ONE_STEP = (ast.Expr, ast.Assign, ast.AugAssign, ast.AnnAssign, ast.Assert, ast.Raise)
_EFFECTS = (ast.Call, ast.NamedExpr, ast.Await)
_REPEATS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)


class Remains(NamedTuple):
    code: str
    gap: str = ""
    """What the cell may have done that this code does not."""


def remains_of(cell: Cell) -> Remains:
    """The statements that were completed, and the one that failed if it may have changed something first."""
    task, stopped = cell.task, cell.task.get("stopped_at")
    if ran_whole(task):
        return Remains(cell.code)
    if stopped is None:
        unknown = "ended with its kernel" if task["state"] == "lost" else "" if task["done"] else "is still running"
        return Remains(source.commented(cell.code), unknown and f"{unknown}, and is left out")
    start, end = (stopped["line"], stopped["column"]), (stopped["end_line"], stopped["end_column"])
    last = next((each for each in ast.parse(cell.code).body if source.end_of(each) > start), None)
    if last is None:  # it was stopped while its value was being shown
        return Remains(source.silenced(cell.code))
    done, rest = source.split(cell.code, source.start_of(last))
    done, place = done.rstrip().removesuffix(";"), f"`{one_line(rest.splitlines()[0], 60)}`"
    if not ran_to_its_end(task):
        gap = f"was stopped in {place}, which is left out"
    elif _had_no_effect(last, stopped, start, end):
        gap = ""
    elif edited := [os.path.basename(path) for path in stopped["files"] if changed_since(path, task["started"])]:
        gap = f"failed in {place}, which is left out since {edited[0]} has changed"
    else:
        guard = ast.parse(f"with {KERNEL}.fails({stopped['error']!r}): pass").body[0]
        assert isinstance(guard, ast.With)
        guard.body = [last]
        rest = source.split(cell.code, source.end_of(last))[1].lstrip("; ")
        return Remains("\n".join(filter(None, [done, ast.unparse(guard), source.commented(rest)])))
    return Remains("\n".join(filter(None, [done, source.commented(rest)])), gap)


def _had_no_effect(statement: ast.stmt, stopped: Stopped, start: source.Position, end: source.Position) -> bool:
    """Then it is not tried again. What it lacked may be there by now, and a later cell will have repeated it."""
    if isinstance(statement, ast.Import | ast.ImportFrom):
        return len(statement.names) == 1
    if not isinstance(statement, _ONE_STEP) or stopped["files"] or len(getattr(statement, "targets", ())) > 1:
        return False
    nodes = list(source.nodes_run_with(statement))
    spans = [(source.start_of(node), source.end_of(node)) for node in nodes if isinstance(node, _EFFECTS)]
    if spans and any(isinstance(node, _REPEATS) for node in nodes):
        return False
    # A call around the place that failed was never made. The one at that place may have done half its work.
    return all(first <= start and (end < last or (end == last and stopped["external"])) for first, last in spans)
