"""Cells as a script that plain Python runs."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from repld_cli.export import source
from repld_cli.export.prelude import KERNEL, prelude
from repld_cli.export.reading import Reading
from repld_cli.export.replay import RESTARTED, Replay, Step


def as_script(replay: Replay) -> str:
    sections = ["\n".join(_lines(step, replay)) for step in replay.steps]
    has_loop = "defer" in replay.surroundings.words or any(f"{KERNEL}.run(" in section for section in sections)
    # Python would take "coding:" on the second line for the file's encoding.
    opening = "\n".join(["Cells exported from repld.", "", *(f"Not replayed as it was: {gap}." for gap in replay.gaps)])
    futures = sorted({alias.name for step in replay.steps for each in _futures(step.reading) for alias in each.names})
    return (
        "\n\n".join(
            [
                source.commented(opening),
                *([f"from __future__ import {', '.join(futures)}"] if futures else []),
                prelude(replay.surroundings, ["own_loop()"] * has_loop + replay.set_up, sections),
                *sections,
            ]
        )
        + "\n"
    )


def _lines(step: Step, replay: Replay) -> Iterator[str]:
    if step.restarts:
        yield f"# {RESTARTED}"
    yield f"# %% {replay.shown(step.heading)}"
    yield from step.before
    code = step.code
    if _misplaced(step.reading):
        for statement in sorted(_misplaced(Reading(code)), key=source.start_of, reverse=True):
            code = source.replace(code, statement, "pass")
    if step.reading.needs_loop():
        name = f"_cell_{step.cell.task['cell'] or 'init'}"
        code = f"{source.as_coroutine(code, name)}\n{KERNEL}.run({name}())"
    yield code
    if step.cell.task["images"] and "matplotlib" in replay.surroundings.words:
        yield f"{KERNEL}.close_figures()"
    if step.after:
        yield f"{KERNEL}.run({step.after})"


def _futures(reading: Reading) -> list[ast.ImportFrom]:
    return [each for each in reading.tree.body if isinstance(each, ast.ImportFrom) and each.module == "__future__"]


def _misplaced(reading: Reading) -> list[ast.stmt]:
    """What a cell may start with, and the middle of a file may not. The futures have moved to the top."""
    return [*_futures(reading), *(each for each in reading.tree.body if isinstance(each, ast.Global))]
