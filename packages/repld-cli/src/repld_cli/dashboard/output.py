"""A task's output as the page shows it: printed text, pictures and the result, in order."""

from __future__ import annotations

import os
import re
from typing import Literal, TypedDict

from repld_cli.following import SpillReader
from repld_kernel import limits
from repld_kernel.protocol.views import TaskSummary
from repld_kernel.records.preview import clean, preview

EXPANDED_CHARS = 200_000


class Part(TypedDict):
    kind: Literal["printed", "value", "error", "picture"]
    text: str
    """For a picture, its name."""


class Output(TypedDict):
    parts: list[Part]
    truncated: bool


def output_of(task: TaskSummary, budget: int = limits.INLINE_CHARS) -> Output:
    text, truncated = preview(task["spill_path"], error=task["error"], budget=budget)
    result = _result_in(text, task, budget)
    pictures = {f"[picture: {clean(path)}]": picture_name(path) for path in task["images"]}
    parts = [
        *_parts("printed", text[: len(text) - len(result)], pictures),
        *_parts("value" if task["state"] == "done" else "error", result, pictures),
    ]
    placed = {part["text"] for part in parts if part["kind"] == "picture"}
    parts += [Part(kind="picture", text=name) for name in pictures.values() if name not in placed]
    # The journal has the error's headline even when the file has gone.
    if task["error"] and task["error"].rstrip("…") not in " ".join(text.split()) and not result:
        parts.append(Part(kind="error", text=task["error"]))
    return Output(parts=parts, truncated=truncated)


def picture_name(path: str) -> str:
    return os.path.basename(path)


def _result_in(text: str, task: TaskSummary, budget: int) -> str:
    """The end of `text` that is the value or the traceback, if it can be told apart."""
    start, path = task["result_at"], task["spill_path"]
    if start is None or path is None:
        return ""
    if start == 0:
        return text
    result = clean(SpillReader(path, start).read(4 * budget).decode("utf-8", "backslashreplace"))
    return result if text.endswith(result) else ""


def _parts(kind: Literal["printed", "value", "error"], text: str, pictures: dict[str, str]) -> list[Part]:
    """Only a marker that names one of the task's own pictures becomes a picture."""
    pieces = re.split(f"({'|'.join(map(re.escape, pictures))})\n?", text) if pictures else [text]
    return [
        Part(kind="picture", text=pictures[piece]) if piece in pictures else Part(kind=kind, text=piece)
        for piece in pieces
        if piece
    ]
