"""A task's output as the page shows it: printed text, pictures and the result, in order."""

from __future__ import annotations

from os.path import basename
from typing import Literal, NotRequired, TypedDict

from repld_kernel import limits
from repld_kernel.protocol.views import TaskSummary
from repld_kernel.records.parts import BUNDLE_TYPE, TaskOutput

EXPANDED_CHARS = 200_000

Kind = Literal["printed", "value", "error", "note", "picture"]


class Part(TypedDict):
    kind: Kind
    text: str
    """For a picture, its name."""
    rich: NotRequired[str]
    """The name of its rich form."""


class Output(TypedDict):
    parts: list[Part]
    truncated: bool


def output_of(task: TaskSummary, budget: int = limits.INLINE_CHARS) -> Output:
    parts = TaskOutput(task).parts(budget)
    shown = []
    for part in parts:
        kind: Kind = "printed" if part.kind == "output" or part.kind == "display" else part.kind
        bundle = part.forms.get(BUNDLE_TYPE)
        if not part.picture and not bundle:
            shown.append(Part(kind=kind, text=part.label + part.text))
            continue
        shown += [Part(kind=kind, text=part.label)] if part.label else []
        shown.append(
            Part(kind="picture", text=basename(part.picture)) if part.picture else Part(kind=kind, text=part.text)
        )
        if bundle:
            shown[-1]["rich"] = basename(bundle)
    # A picture inside a tool's JSON, or in a ticker's event, has no place of its own.
    placed = {part.picture for part in parts}
    shown += [Part(kind="picture", text=basename(path)) for path in task["images"] if path not in placed]
    return Output(parts=shown, truncated=any(part.truncated for part in parts))
