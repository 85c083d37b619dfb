"""Turns the cells in a project's journal into a script or a notebook."""

from __future__ import annotations

import os

from repld_cli.export.notebook import as_notebook
from repld_cli.export.script import as_script
from repld_cli.terminal import say
from repld_kernel.errors import RepldError
from repld_kernel.records.history import History


def export(history: History, path: str, *, latest: int | None, replace: bool) -> int:
    """Write all the cells, or the `latest` few, and return how many."""
    if os.path.lexists(path) and not replace:
        raise RepldError(f"{path} exists already. Choose another name, or pass --force to replace it.")
    cells = history.cells(latest)
    if not cells:
        raise RepldError("There are no cells to export. Check --project, or run some first.")
    if latest is None and (first := cells[0].task["cell"] or 1) > 1:
        say(f"The journal no longer has the cells before number {first}.")
    text = as_notebook(cells) if path.endswith(".ipynb") else as_script(cells)
    try:
        with open(path, "w", encoding="utf-8", errors="backslashreplace") as file:
            file.write(text)
    except OSError as error:
        raise RepldError(f"Cannot write {path}: {error.strerror}. Choose another place.") from error
    return len(cells)
