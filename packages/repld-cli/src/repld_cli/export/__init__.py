"""Turns the cells in a project's journal into a script or a notebook that runs again without repld."""

from __future__ import annotations

import gc
import os
import warnings

from repld_cli.export.notebook import as_notebook
from repld_cli.export.replay import replay_of
from repld_cli.export.script import as_script
from repld_cli.export.session import cells_in
from repld_cli.terminal import say
from repld_kernel.client import Client
from repld_kernel.errors import RepldError

_GAPS_SAID = 20


def export(client: Client, path: str, *, latest: int | None, replace: bool, with_secrets: bool) -> int:
    """Write all the cells, or the `latest` few, and return how many."""
    if os.path.lexists(path) and not replace:
        raise RepldError(f"{path} exists already. Choose another name, or pass --force to replace it.")
    gc.disable()  # the records and their trees all last until the command ends, so collecting would only cost time
    cells = cells_in(client.history.newer(lambda record: True))
    cells = cells if latest is None else cells[max(len(cells) - latest, 0) :]
    if not cells:
        raise RepldError("There are no cells to export. Check --project, or run some first.")
    with warnings.catch_warnings(action="ignore"):  # the kernel showed them when it compiled the code
        replay = replay_of(client.project, cells, with_secrets=with_secrets)
        if latest is None and (first := cells[0].task["cell"] or 1) > 1:
            replay.gaps.insert(0, f"the cells before number {first} are no longer in the journal")
        text = as_notebook(replay) if path.endswith(".ipynb") else as_script(replay)
    try:
        with open(path, "w", encoding="utf-8", errors="backslashreplace") as file:
            file.write(text)
    except OSError as error:
        raise RepldError(f"Cannot write {path}: {error.strerror}. Choose another place.") from error
    if replay.gaps:
        more = ["… the file lists the rest"] * (len(replay.gaps) > _GAPS_SAID)
        say("\n  ".join(["This will not be replayed as it was:", *replay.gaps[:_GAPS_SAID], *more]))
    return len(cells)
