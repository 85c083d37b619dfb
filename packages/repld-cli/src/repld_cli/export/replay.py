"""Rewrites recorded cells so that they run again without a kernel, and lists what cannot."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from repld_cli.export import source
from repld_cli.export.gaps import gaps_of
from repld_cli.export.prelude import KERNEL, offered_names
from repld_cli.export.session import Cell, ran_to_its_end, ran_whole
from repld_cli.export.stopped import remains_of
from repld_cli.export.surroundings import Surroundings, surroundings_of
from repld_cli.transcript.wording import task_name
from repld_kernel.known_secrets import MASK
from repld_kernel.records.parts import result_of

RESTARTED = "The kernel was restarted here."
_LATEST_VALUES = ("_", "__", "___")


@dataclass
class Step:
    cell: Cell
    code: str
    tree: ast.Module | None
    """Of `code` before it was given a value to keep. None if it is written for a newer Python than this one."""
    restarts: bool
    before: list[str] = field(default_factory=list)
    """Statements that prepare for it."""

    @property
    def heading(self) -> str:
        task = self.cell.task
        ending = "" if task["state"] == "done" else task["error"] or task["state"] if task["done"] else "still running"
        return task_name(task) + (ending and f" ({ending})")

    @property
    def after(self) -> str:
        """A call to await once it has run, if any."""
        jobs = self.cell.ended_jobs
        return f"{KERNEL}.finish({', '.join(map(repr, jobs))})" if jobs else ""


class Replay(NamedTuple):
    steps: list[Step]
    surroundings: Surroundings
    set_up: list[str]
    """The calls of the stand-in that come before the first cell."""
    gaps: list[str]


def replay_of(project: str, cells: list[Cell]) -> Replay:
    steps, gaps = [], []
    for before, cell in zip([cells[0], *cells], cells, strict=False):
        code, gap = _remains(cell)
        steps.append(Step(cell, code, _parsed(code), restarts=cell.kernel != before.kernel))
        gaps.append([gap] if gap else [])
    surroundings = surroundings_of(project, [step.tree for step in steps if step.tree])
    named = [
        f"{task_name(step.cell.task)} {gap}"
        for step, own in zip(steps, gaps, strict=True)
        for gap in (*own, *gaps_of(step.cell, step.tree, surroundings))
    ]
    _keep_values(steps)
    for step in steps:
        step.code = step.code.strip("\n")
        step.before += _preparations(step, surroundings)
    return Replay(steps, surroundings, list(_set_up(steps, surroundings.words)), named)


def _remains(cell: Cell) -> tuple[str, str]:
    if MASK in cell.code:
        return source.commented(cell.code), "had a secret in its code, and is left out"
    if (tree := _parsed(cell.code)) and (cell.task.get("at") or _steers(tree)):
        changed = source.names_changed(tree) - {"repld"}
        gap = f"may have changed {min(changed)} while debugging, and is left out" if changed else ""
        return source.commented(cell.code), gap
    try:
        return remains_of(cell)
    except SyntaxError:
        return source.commented(cell.code), "needs a newer Python than repld's own, and is left out"


def _steers(tree: ast.Module) -> bool:
    """Whether it sends a paused task on."""
    calls = (node.func for node in source.nodes_run_with(tree) if isinstance(node, ast.Call))
    return any(ast.unparse(call) in ("repld.step", "repld.resume") for call in calls)


def _parsed(code: str) -> ast.Module | None:
    try:
        return ast.parse(code)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def _keep_values(steps: list[Step]) -> None:
    """Bind the values that a cell goes on to read, as `_3` or as one of the latest."""
    trees = [step.tree for step in steps if step.tree]
    everywhere = source.names_read(node for tree in trees for node in ast.walk(tree))
    at_once = {id(node) for tree in trees for node in source.nodes_run_with(tree)}
    in_functions = source.names_read(node for tree in trees for node in ast.walk(tree) if id(node) not in at_once)
    wanted = 0
    for step in reversed(steps):
        task, last = step.cell.task, step.tree.body[-1] if step.tree and step.tree.body else None
        if ran_whole(task) and task["cell"] and isinstance(last, ast.Expr):
            read = wanted or f"_{task['cell']}" in everywhere or in_functions.intersection(_LATEST_VALUES)
            prints = isinstance(last.value, ast.Call) and getattr(last.value.func, "id", None) == "print"
            if read and not prints:
                opening, closing = ("(", ")") if isinstance(last.value, ast.Tuple) else ("", "")
                step.code = source.surround(step.code, last, f"{KERNEL}.keep({task['cell']}, {opening}", f"{closing})")
            wanted -= wanted > 0 and result_of(task) is not None
        names = source.names_read(ast.walk(step.tree)) if step.tree else set()
        wanted = max([wanted, *(len(name) for name in _LATEST_VALUES if name in names)])


def _preparations(step: Step, surroundings: Surroundings) -> Iterator[str]:
    if step.restarts:
        yield f"{KERNEL}.restart()"
    if step.cell.task["kind"] == "init" and "__file__" in step.code:
        yield f"__file__ = {surroundings.project + '/' + step.cell.task['label']!r}"
    if jobs := step.cell.jobs:
        yield f"{KERNEL}.expect({', '.join(repr(job['task_id'] if ran_to_its_end(job) else None) for job in jobs)})"


def _set_up(steps: list[Step], words: set[str]) -> Iterator[str]:
    built_in, others = offered_names(words)
    if built_in or "repld" in words:
        yield f"provide({built_in}, {others})"
    if {"pyplot", "savefig"} <= words:
        yield "save_closed_figures()"
    if "breakpoint" in words:
        yield "skip_breakpoints()"
    if words & {"multiprocessing", "ProcessPoolExecutor"} and "set_start_method" not in words:
        yield "fork_workers()"
    if "checkpoint" in others or any(step.restarts for step in steps):
        yield "note_start()"
