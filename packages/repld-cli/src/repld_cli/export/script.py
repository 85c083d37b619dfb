"""Cells as a script that plain Python runs."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from repld_cli.export import source
from repld_cli.export.prelude import KERNEL, prelude
from repld_cli.export.replay import RESTARTED, Replay, Step


def as_script(replay: Replay) -> str:
    sections = ["\n".join(_lines(step, replay)) for step in replay.steps]
    has_loop = "defer" in replay.surroundings.words or any(f"{KERNEL}.run(" in section for section in sections)
    # Python would take "coding:" on the second line for the file's encoding.
    opening = "\n".join(["Cells exported from repld.", "", *(f"Not replayed as it was: {gap}." for gap in replay.gaps)])
    futures = sorted({alias.name for step in replay.steps for each in _futures(step) for alias in each.names})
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
    yield f"# %% {step.heading}"
    yield from step.before
    code = step.code
    if _futures(step):  # they have moved to the top of the file
        code = ast.unparse(ast.Module([each for each in ast.parse(code).body if not _is_future(each)], []))
    if step.tree and source.needs_loop(code):
        name = f"_cell_{step.cell.task['cell'] or 'init'}"
        code = f"{source.as_coroutine(code, name)}\n{KERNEL}.run({name}())"
    yield code
    if step.cell.task["images"] and "matplotlib" in replay.surroundings.words:
        yield f"{KERNEL}.close_figures()"
    if step.after:
        yield f"{KERNEL}.run({step.after})"


def _futures(step: Step) -> list[ast.ImportFrom]:
    statements = step.tree.body if step.tree else []
    return [each for each in statements if isinstance(each, ast.ImportFrom) and _is_future(each)]


def _is_future(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.ImportFrom) and statement.module == "__future__"
