"""Cells as a Jupyter notebook (format 4.5), with their output in its richest forms."""

from __future__ import annotations

import base64
import json
from collections.abc import Callable, Iterator
from typing import Any

from repld_cli.export import source
from repld_cli.export.prelude import prelude
from repld_cli.export.replay import RESTARTED, Replay, Step
from repld_kernel import known_secrets
from repld_kernel.protocol.views import TaskSummary
from repld_kernel.records import files
from repld_kernel.records.parts import PICTURE_TYPES, Part, TaskOutput, read_bundle, result_of

_TEXT_CHARS = 1_000_000
_METADATA = {
    "kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"},
    "language_info": {"name": "python"},
}

Json = dict[str, Any]


def as_notebook(replay: Replay) -> str:
    entries = [entry for step in replay.steps for entry in _entries(step, replay.shown)]
    set_up = ["allow_inner_loops()", "drop_arguments()"]
    if "defer" in replay.surroundings.words:
        # Jupyter's loop stands still during a cell that blocks, so jobs use it only if cells may share their objects.
        shared = any(step.reading.needs_loop() for step in replay.steps)
        set_up.append("share_loop()" if shared else "own_loop()")
    code = prelude(replay.surroundings, set_up + replay.set_up, ("".join(entry["source"]) for entry in entries))
    entries.insert(0, _code(code) | {"metadata": {"jupyter": {"source_hidden": True}}})
    if replay.gaps:
        entries.insert(0, _markdown("Not replayed as it was:\n\n" + "\n".join(f"    {gap}" for gap in replay.gaps)))
    numbered = [{"id": f"cell-{number}", "metadata": {}, **entry} for number, entry in enumerate(entries, 1)]
    notebook = {"cells": numbered, "metadata": _METADATA, "nbformat": 4, "nbformat_minor": 5}
    return json.dumps(notebook, indent=1, ensure_ascii=False) + "\n"


def _entries(step: Step, shown: Callable[[str], str]) -> Iterator[Json]:
    task, code = step.cell.task, step.code
    if step.restarts:
        yield _markdown(RESTARTED)
    if step.before:
        yield _code("\n".join(step.before))
    if step.reading.parses and "no_display" in code and not result_of(task):
        code = source.silenced(code)
    yield _code(code) | {"execution_count": task["cell"], "outputs": list(_outputs(task, shown))}
    if step.after:
        yield _code(f"await {step.after}")


def _code(text: str) -> Json:
    return {"cell_type": "code", "execution_count": None, "source": text.splitlines(keepends=True), "outputs": []}


def _markdown(text: str) -> Json:
    return {"cell_type": "markdown", "source": text.splitlines(keepends=True)}


def _outputs(task: TaskSummary, shown: Callable[[str], str]) -> Iterator[Json]:
    for part in TaskOutput(task).parts(_TEXT_CHARS):
        if (text := shown(part.text)) != part.text and not part.picture:
            part = part._replace(text=text, forms={})  # its rich forms would have the secret too
        if part.kind == "error":
            name, _, message = shown(task["error"] or task["state"]).partition(": ")
            yield {"output_type": "error", "ename": name, "evalue": message, "traceback": part.text.splitlines()}
        elif part.kind == "value":
            yield {"output_type": "execute_result", "execution_count": task["cell"], **_bundle(part)}
        elif part.kind == "display":
            yield {"output_type": "display_data", **_bundle(part)}
        else:
            stream = "stderr" if part.kind == "note" else "stdout"
            yield {"output_type": "stream", "name": stream, "text": part.text.splitlines(keepends=True)}


def _bundle(part: Part) -> Json:
    contents = {mime: files.read_bytes(path) for mime, path in part.forms.items() if mime in PICTURE_TYPES}
    pictures = {mime: base64.b64encode(content).decode() for mime, content in contents.items() if content}
    plain = {"text/plain": part.text.removesuffix("\n").splitlines(keepends=True)}
    return {"data": (pictures or plain) | known_secrets.mask_within(read_bundle(part.forms)), "metadata": {}}
