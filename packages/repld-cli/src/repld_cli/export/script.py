"""Cells as a script that plain Python runs."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from repld_cli.export import source
from repld_cli.export.prelude import KERNEL, prelude
from repld_cli.export.reading import Reading
from repld_cli.export.replay import RESTARTED, Replay, Step
from repld_kernel.records.preview import one_line

_POSTPONE = "from __future__ import annotations"
# Inside a function, these would see its locals in place of the cells' variables.
_USE_THE_NAMESPACE = {"exec", "locals", "vars", "dir"}


def as_script(replay: Replay) -> str:
    postponed = list(_postpone_annotations(replay.steps))
    file_postpones = any(postponed)
    sections = [
        "\n".join(_lines(step, _code_of(step, postpones, file_postpones=file_postpones), replay))
        for step, postpones in zip(replay.steps, postponed, strict=True)
    ]
    has_loop = "defer" in replay.surroundings.words or any(f"{KERNEL}.run(" in section for section in sections)
    # Python would take "coding:" on the second line for the file's encoding.
    opening = "\n".join(["Cells exported from repld.", "", *(f"Not replayed as it was: {gap}." for gap in replay.gaps)])
    stand_in = prelude(replay.surroundings, ["own_loop()"] * has_loop + replay.set_up, sections)
    return "\n\n".join([source.commented(opening), *[_POSTPONE] * file_postpones, stand_in, *sections]) + "\n"


def _lines(step: Step, code: str, replay: Replay) -> Iterator[str]:
    if step.restarts:
        yield f"# {RESTARTED}"
    yield f"# %% {one_line(replay.shown(step.heading), 200)}"
    yield from step.before
    yield code
    if step.cell.task["images"] and "matplotlib" in replay.surroundings.words:
        yield f"{KERNEL}.close_figures()"
    if step.after:
        yield f"{KERNEL}.run({step.after})"


def _code_of(step: Step, postpones: bool, *, file_postpones: bool) -> str:
    """The cell as it is, else as a coroutine, else as a string: the first that means the same in this file."""
    code, reading = step.code, step.reading
    if _misplaced(reading):
        for statement in sorted(_misplaced(Reading(code)), key=source.start_of, reverse=True):
            code = source.replace(code, statement, "pass")
    needs_loop = reading.needs_loop()
    if (needs_loop and reading.read & _USE_THE_NAMESPACE) or (postpones != file_postpones and _annotates(reading)):
        text = f"{_POSTPONE}\n{code}" if postpones else code
        literal = repr(text) if '"""' in text else f'r"""\n{text}\n"""'
        return f"{KERNEL}.run({KERNEL}.evaluate_on_loop({literal}))" if needs_loop else f"{KERNEL}.evaluate({literal})"
    if needs_loop:
        name = f"_cell_{step.cell.task['cell'] or 'init'}"
        return f"{source.as_coroutine(code, name)}\n{KERNEL}.run({name}())"
    return code


def _postpone_annotations(steps: list[Step]) -> Iterator[bool]:
    """For each step. In a kernel, the future import holds from its own cell on."""
    postpones = False
    for step in steps:
        imported = any(alias.name == "annotations" for each in _futures(step.reading) for alias in each.names)
        yield (postpones := imported or (postpones and not step.restarts))


def _annotates(reading: Reading) -> bool:
    return any(getattr(node, "annotation", None) or getattr(node, "returns", None) for node in reading.nodes)


def _futures(reading: Reading) -> list[ast.ImportFrom]:
    return [each for each in reading.tree.body if isinstance(each, ast.ImportFrom) and each.module == "__future__"]


def _misplaced(reading: Reading) -> list[ast.stmt]:
    """What a cell may start with, and the middle of a file may not."""
    return [*_futures(reading), *(each for each in reading.tree.body if isinstance(each, ast.Global))]
