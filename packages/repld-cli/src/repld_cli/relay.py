"""Waits for a task, and meanwhile passes its output to stdout and its traceback to stderr."""

from __future__ import annotations

import os
import sys
import time
from collections.abc import Callable

from repld_cli.following import CleanLines, SpillReader
from repld_cli.results import label_size, lost_output, printed_size, read_results, unwritten_parts
from repld_cli.terminal import say
from repld_kernel.answers import how_to_answer
from repld_kernel.client import Client, run_blocking
from repld_kernel.errors import RepldError
from repld_kernel.protocol.requests import ListGates
from repld_kernel.protocol.views import Event, TaskView

FIRST_WAIT = 0.05
_LONGEST_WAIT = 0.25
_PIECE_BYTES = 1024 * 1024
_GATES_AT_ONCE = 3
_NEEDED_KINDS = ("init_error", "gist_deps")


def say_if_needed(event: Event) -> None:
    """Show an event that whoever runs a command has to know of."""
    if event["rank"] == "notice" or event["meta"].get("kind") in _NEEDED_KINDS:
        say(event["content"])


class Relay:
    """A pipe or a file gets the bytes as they are. A terminal gets clean text."""

    def __init__(self, client: Client, *, streams: bool) -> None:
        self._client = client
        self._streams = streams
        self._terminal = _TerminalOutput() if os.isatty(1) else None
        self._write: Callable[[bytes], None] = self._terminal.write if self._terminal else _write_bytes
        self._reader: SpillReader | None = None
        self._said_gates: set[str] = set()
        self._has_new_gates = True
        client.on_event = self._on_event

    def follow(self, task: TaskView, give_up: Callable[[], bool], deadline: float = float("inf")) -> TaskView:
        """Returns once the task has ended, `give_up()` is true or the deadline has passed."""
        wait = FIRST_WAIT
        while True:
            # Only as far as this view says, since what follows may be a traceback.
            grew = self._copy(task, printed_size(task), self._write)
            left = deadline - time.monotonic()
            if task["done"] or left <= 0 or give_up():
                return task
            self._say_gates(task)
            wait = FIRST_WAIT if grew else min(wait * 1.5, _LONGEST_WAIT)
            task = run_blocking(self._client.get_task(task["task_id"], min(wait, left)))

    def conclude(self, task: TaskView) -> bool:
        """Show how the task ended. True if it succeeded and all of its output was there."""
        if self._streams:
            self._show_ending(task)
        whole = not lost_output(task) and (self._reader is None or self._reader.offset >= task["size"])
        if task["done"] and not whole:
            say(f"Part of the output of task {task['task_id']} was not kept. Have large output written to a file.")
        return whole and task["state"] == "done"

    def _show_ending(self, task: TaskView) -> None:
        printed, result = (part.encode() for part in unwritten_parts(task))
        self._copy(task, printed_size(task), self._write)
        self._write(printed)
        if task["state"] == "done":
            if self._reader:
                self._reader.offset += label_size(task)
            self._copy(task, task["size"], self._write)
            self._write(result)
        if self._terminal:
            self._terminal.finish()
        if task["done"] and task["state"] != "done":
            lines, parts = CleanLines(), list[str]()
            self._copy(task, task["size"], lambda data: parts.append(lines.feed(data)))
            traceback = "".join(parts) + lines.feed(result) + lines.finish()
            sys.stderr.write(traceback or f"{task['error'] or task['state'].capitalize()}\n")

    def _copy(self, task: TaskView, end: int, write: Callable[[bytes], object]) -> bool:
        if not self._streams or task["spill_path"] is None:
            return False
        reader = self._reader = self._reader or SpillReader(task["spill_path"])
        start = reader.offset
        while reader.offset < end and (data := reader.read(min(end - reader.offset, _PIECE_BYTES))):
            write(data)
        return reader.offset > start

    def _on_event(self, event: Event) -> None:
        self._has_new_gates |= "gate_id" in event["meta"]
        say_if_needed(event)

    def _say_gates(self, task: TaskView) -> None:
        """Those that hold it up: its own, or any while it is queued behind the init file."""
        if not self._has_new_gates:
            return
        self._has_new_gates = False
        try:
            gates = run_blocking(self._client.request(ListGates(), patience=_LONGEST_WAIT))
        except RepldError:  # frozen or gone, which the next view of the task reports
            self._has_new_gates = True
            return
        in_the_way = [gate for gate in gates if gate["task_id"] == task["task_id"] or task["state"] == "queued"]
        new = [gate for gate in in_the_way if gate["gate_id"] not in self._said_gates]
        self._said_gates = {gate["gate_id"] for gate in in_the_way}
        for gate in new[:_GATES_AT_ONCE]:
            where = "They answer in the pane, or in another terminal:"
            say(f"Waiting for a human: {gate['prompt']}\n{where}\n{how_to_answer(gate)}")
        if len(new) > _GATES_AT_ONCE:
            say(f"`repld gate` lists {len(new) - _GATES_AT_ONCE:,} more.")


def as_json(task: TaskView) -> dict[str, object]:
    """A task with its whole output, in place of the preview."""
    fields = ("task_id", "cell", "state", "done", "seconds", "error", "images", "spill_path")
    results = read_results(task, unwritten_parts(task))
    return {name: value for name, value in task.items() if name in fields} | results._asdict()


def _write_bytes(data: bytes) -> None:
    sys.stdout.buffer.write(data)
    sys.stdout.buffer.flush()


class _TerminalOutput:
    """Shows a line before it has ended, and redraws it if it changes, so that progress bars work."""

    def __init__(self) -> None:
        self._lines = CleanLines()
        self._shown = ""

    def write(self, data: bytes) -> None:
        self._show(self._lines.feed(data) + self._lines.partial)

    def finish(self) -> None:
        self._show(self._lines.finish())

    def _show(self, text: str) -> None:
        sys.stdout.write(text[len(self._shown) :] if text.startswith(self._shown) else "\r\x1b[K" + text)
        sys.stdout.flush()
        self._shown = self._lines.partial
