"""What a cell did, or what went on beside it, that running its code again will not repeat."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator

from repld_cli.export.reading import Reading
from repld_cli.export.session import Cell, ran_to_its_end
from repld_cli.export.surroundings import Surroundings, changed_since
from repld_cli.transcript.wording import task_name
from repld_kernel.records.preview import one_line


def gaps_of(cell: Cell, reading: Reading, surroundings: Surroundings) -> Iterator[str]:
    """Each completes a sentence that starts with the cell's name."""
    for prompt in dict.fromkeys(gate["prompt"] for gate in cell.gates):
        yield f"asks {one_line(prompt, 60)!r}, which a person has to answer again"
    yield from dict.fromkeys(_of_other_tasks(cell))
    imported = {path for name in reading.imports() for path in surroundings.modules.get(name, ())}
    if edited := sorted(path for path in imported if changed_since(path, cell.task["started"] + cell.task["seconds"])):
        others = f" and {len(edited) - 1} more" * (len(edited) > 1)
        yield f"imported an older version of {os.path.basename(edited[0])}{others}"
    yield from _of_order(cell, reading)
    if any(call.startswith(("browser.", "repld.browser.")) for call in reading.calls):
        yield "uses the browser, which needs a kernel"
    if "breakpoint" in reading.read:
        yield "has a breakpoint(), which will not stop"
    if "repld.restore" in reading.calls:
        yield "restores saved variables; it gets those that the cells before it made, if any"


def _of_order(cell: Cell, reading: Reading) -> Iterator[str]:
    """A replay runs one cell at a time. That matters if this one may have changed what a slower one was using."""
    changed = reading.changed() if cell.overtook else set()
    for slower in cell.overtook:
        if ran_to_its_end(slower.task) and (shared := changed.intersection(re.findall(r"\w+", slower.code))):
            yield f"used {min(shared)} during {task_name(slower.task)}, and will now run after it"


def _of_other_tasks(cell: Cell) -> Iterator[str]:
    for task in cell.others:
        label = one_line(task["label"], 40)
        if task["kind"] == "every":
            yield f"starts the ticker {label}, which will not tick"
        elif task["kind"] == "tool":
            yield f"was followed by a call of the tool {label}, which is left out"
        elif not ran_to_its_end(task):
            yield f"defers {label}, which did not finish and will not be started"
