"""Cells as a Jupyter notebook (format 4.5), with their output and pictures."""

from __future__ import annotations

import base64
import json
from collections.abc import Iterator
from typing import Any

from repld_cli.export.script import RESTARTED
from repld_kernel.protocol.views import TaskSummary
from repld_kernel.records import files
from repld_kernel.records.history import Cell
from repld_kernel.records.parts import PICTURE_TYPES, Part, TaskOutput

_TEXT_CHARS = 1_000_000
_METADATA = {
    "kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"},
    "language_info": {"name": "python"},
}

Json = dict[str, Any]


def as_notebook(cells: list[Cell]) -> str:
    entries: list[Json] = []
    for before, cell in zip([cells[0], *cells], cells, strict=False):
        if cell.kernel != before.kernel:
            entries.append({"cell_type": "markdown", "source": [RESTARTED]})
        entries.append(
            {
                "cell_type": "code",
                "execution_count": cell.task["cell"],
                "source": cell.code.splitlines(keepends=True),
                "outputs": list(_outputs(cell.task)),
            }
        )
    numbered = [{"id": f"cell-{number}", "metadata": {}, **entry} for number, entry in enumerate(entries, 1)]
    notebook = {"cells": numbered, "metadata": _METADATA, "nbformat": 4, "nbformat_minor": 5}
    return json.dumps(notebook, indent=1, ensure_ascii=False) + "\n"


def _outputs(task: TaskSummary) -> Iterator[Json]:
    for part in TaskOutput(task).parts(_TEXT_CHARS):
        if part.kind == "error":
            name, _, message = (task["error"] or task["state"]).partition(": ")
            yield {"output_type": "error", "ename": name, "evalue": message, "traceback": part.text.splitlines()}
        elif part.kind == "value":
            yield {"output_type": "execute_result", "execution_count": task["cell"], **_bundle(part)}
        elif part.kind == "display":
            yield {"output_type": "display_data", **_bundle(part)}
        else:
            yield {"output_type": "stream", "name": "stdout", "text": part.text.splitlines(keepends=True)}


def _bundle(part: Part) -> Json:
    contents = {mime: files.read_bytes(path) for mime, path in part.forms.items() if mime in PICTURE_TYPES}
    pictures = {mime: base64.b64encode(content).decode() for mime, content in contents.items() if content}
    return {"data": pictures or {"text/plain": part.text.removesuffix("\n").splitlines(keepends=True)}, "metadata": {}}
