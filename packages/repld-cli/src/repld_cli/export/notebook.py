"""Cells as a Jupyter notebook (format 4.5), with their output and pictures."""

from __future__ import annotations

import base64
import json
import re
from collections.abc import Iterator
from typing import Any

from repld_cli.export.cells import RESTARTED, Cell
from repld_cli.results import read_results
from repld_kernel.protocol.views import TaskSummary
from repld_kernel.records import files
from repld_kernel.records.preview import clean, shorten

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
    output, value, traceback = read_results(task)
    pictures = {f"[picture: {path}]": path for path in task["images"]}
    for part in re.split(r"(?m)^(\[picture: .*\])\n", output):
        if picture := _picture(pictures.get(part)):
            yield {"output_type": "display_data", "data": picture, "metadata": {}}
        elif part:
            yield {"output_type": "stream", "name": "stdout", "text": _lines(part)}
    if value is not None:
        data = _picture(pictures.get(value)) or {"text/plain": _lines(value)}
        yield {"output_type": "execute_result", "execution_count": task["cell"], "data": data, "metadata": {}}
    if traceback is not None:
        name, _, message = (task["error"] or task["state"]).partition(": ")
        lines = [line.rstrip("\n") for line in _lines(traceback)]
        yield {"output_type": "error", "ename": name, "evalue": message, "traceback": lines}


def _picture(path: str | None) -> Json | None:
    if path is None or not (data := files.read_bytes(path)):
        return None
    return {"image/png" if path.endswith(".png") else "image/jpeg": base64.b64encode(data).decode()}


def _lines(text: str) -> list[str]:
    return clean(shorten(text, _TEXT_CHARS, "too long for a notebook")).splitlines(keepends=True)
