"""Rewrites recorded cells so that they run again without a kernel, and lists what cannot."""

from __future__ import annotations

import ast
import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from repld_cli.export import source
from repld_cli.export.gaps import gaps_of
from repld_cli.export.prelude import KERNEL, offered_names
from repld_cli.export.reading import Reading
from repld_cli.export.secrets import Secrets
from repld_cli.export.session import Cell, ran_to_its_end, ran_whole
from repld_cli.export.stopped import Remains, remains_of
from repld_cli.export.surroundings import Surroundings, surroundings_of
from repld_cli.secret_literals import hide
from repld_cli.transcript.wording import task_name
from repld_kernel.client import env_file_of
from repld_kernel.known_secrets import MASK
from repld_kernel.records.parts import result_of

RESTARTED = "The kernel was restarted here."
_LATEST_VALUES = ("_", "__", "___")
_STEERING = {"repld.step", "repld.resume"}
_LOOKING = {"print", "display", "repr", "str", "len", "type", "dir", "vars", "locals", "isinstance", "sorted", "list"}


@dataclass
class Step:
    cell: Cell
    code: str
    reading: Reading
    """Of `code` before it was given a value to keep."""
    restarts: bool
    gaps: list[str]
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
    shown: Callable[[str], str]
    """Gives output or prose as the file may have it."""


def replay_of(project: str, cells: list[Cell], *, with_secrets: bool) -> Replay:
    env_file, variables = env_file_of(project)
    readings = [Reading(cell.code) for cell in cells]
    secrets = None if with_secrets else Secrets(readings, variables)
    kernels_before = [cell.kernel for cell in (cells[0], *cells[:-1])]
    steps = [_step(*each, secrets) for each in zip(cells, readings, kernels_before, strict=True)]
    surroundings = surroundings_of(project, [step.reading for step in steps])
    _keep_values(steps)
    set_up = [f"load_variables({env_file!r}, {list(variables)!r})"] if variables else []
    gaps = [f"it needs python-dotenv, or the variables of {os.path.basename(env_file)}"] if variables else []
    for previous, step in zip([None, *steps], steps, strict=False):
        step.code = step.code.strip("\n")
        step.before += _preparations(step, previous, surroundings)
        found = [*step.gaps, *gaps_of(step.cell, step.reading, surroundings)]
        gaps += [f"{task_name(step.cell.task)} {gap}" for gap in found]
    shown = str if with_secrets else hide
    return Replay(steps, surroundings, [*set_up, *_set_up(steps, surroundings.words)], [*map(shown, gaps)], shown)


def _step(cell: Cell, whole: Reading, kernel_before: int, secrets: Secrets | None) -> Step:
    code, gap = _remains(cell, whole)
    reading, gaps = whole if code == cell.code else Reading(code), [gap] if gap else []
    if secrets:
        code, variables = secrets.out_of_code(reading)
        gaps += [f"takes a secret from ${name}, or asks for it" for name in variables]
        reading = reading if code == reading.code else Reading(code)
    # A secret can be replaced only in code that parses. Where none is replaced, the kernel's mask must not be run.
    if (not reading.parses and hide(code) != code) if secrets else MASK in code:
        reading = Reading(source.commented(hide(code)))
        gaps = ["had a secret in its code, and is left out"]
    return Step(cell, reading.code, reading, cell.kernel != kernel_before, gaps)


def _remains(cell: Cell, reading: Reading) -> Remains:
    left_out = source.commented(cell.code)
    if MASK in cell.code and not (reading.parses and ran_whole(cell.task)):  # the mask has moved its columns
        return Remains(left_out, "had a secret in its code, and is left out")
    if cell.task.get("at") or reading.calls & _STEERING:
        calls = reading.calls - _STEERING - _LOOKING
        changed = min(reading.changed() - {"repld"}, default="something" if calls else "")
        return Remains(left_out, changed and f"may have changed {changed} while debugging, and is left out")
    try:
        return remains_of(cell)
    except SyntaxError:
        return Remains(left_out, "needs a newer Python than repld's own, and is left out")


def _keep_values(steps: list[Step]) -> None:
    """Bind the values that a cell goes on to read, as `_3` or as one of the latest."""
    read_anywhere = {name for step in steps for name in step.reading.read}
    keeps_all = any(step.reading.read_in_functions.intersection(_LATEST_VALUES) for step in steps)
    wanted = 0  # how many more of the latest values the later cells read
    for step in reversed(steps):
        task, last = step.cell.task, next(reversed(step.reading.tree.body), None)
        if ran_whole(task) and task["cell"] and isinstance(last, ast.Expr):
            prints = isinstance(last.value, ast.Call) and source.dotted_name(last.value.func) == "print"
            if (wanted or keeps_all or f"_{task['cell']}" in read_anywhere) and not prints:
                opening, closing = ("(", ")") if isinstance(last.value, ast.Tuple) else ("", "")
                step.code = source.surround(step.code, last, f"{KERNEL}.keep({task['cell']}, {opening}", f"{closing})")
            if wanted and result_of(task):
                wanted -= 1
        wanted = max([wanted, *(len(name) for name in _LATEST_VALUES if name in step.reading.read)])


def _redirects(step: Step) -> bool:
    assigned = (node for node in step.reading.nodes if isinstance(node, ast.Attribute) and type(node.ctx) is ast.Store)
    return "sys" in step.reading.read and any(node.attr in ("stdout", "stderr") for node in assigned)


def _preparations(step: Step, previous: Step | None, surroundings: Surroundings) -> Iterator[str]:
    if previous and _redirects(previous):
        yield f"{KERNEL}.end_redirects()"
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
    if any(map(_redirects, steps[:-1])):
        yield "note_streams()"
    if "breakpoint" in words:
        yield "skip_breakpoints()"
    if words & {"multiprocessing", "ProcessPoolExecutor"} and "set_start_method" not in words:
        yield "fork_workers()"
    if "checkpoint" in others or any(step.restarts for step in steps):
        yield "note_start()"
