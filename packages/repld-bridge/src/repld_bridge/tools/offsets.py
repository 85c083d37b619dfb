"""A task's output from an offset on, so that a second look at a server repeats none of its log."""

from __future__ import annotations

from repld_kernel import limits
from repld_kernel.errors import RepldError
from repld_kernel.protocol.views import AMBIENT, TaskView
from repld_kernel.records.parts import TaskOutput
from repld_kernel.records.preview import cut_between, decode

_WINDOW_BYTES = 128 * 1024


def since(task: TaskView, offset: int) -> TaskView:
    """The offset counts bytes, and the next one is the task's `size`."""
    if offset > task["size"] and task["task_id"] != AMBIENT:  # whose file starts again when it is full
        raise RepldError(f"The offset {offset:,} is past the {task['size']:,} bytes of {task['task_id']}'s output.")
    # The file of a running task stops growing at its limit. Then only the kernel's own preview has the newest lines.
    is_full = not task["done"] and (task["dropped"] or task["size"] >= limits.SPILL_HEAD_BYTES)
    if not 0 < offset <= task["size"] or is_full:
        return task
    output, end = TaskOutput(task), task["size"] + len(task["unwritten"].encode(errors="surrogateescape"))

    def read(start: int, stop: int) -> str:
        return decode(b"".join(output.pieces(start, stop)))

    if end - offset > 2 * _WINDOW_BYTES:
        head, tail = read(offset, offset + _WINDOW_BYTES), read(end - _WINDOW_BYTES, end)
    elif len(head := read(offset, end)) > limits.INLINE_CHARS:
        tail = head
    else:
        return task if output.deleted else {**task, "text": head, "truncated": False}
    note = f"cut; {task['size']:,} bytes in {task['spill_path']}"
    return {**task, "text": cut_between(head, tail, note, limits.INLINE_CHARS), "truncated": True}
