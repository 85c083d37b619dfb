"""Waits for a task, and meanwhile passes its output to stdout, and its traceback and repld's notes to stderr."""

from __future__ import annotations

import os
import sys
import time
from collections.abc import Callable

from repld_cli.following import CleanLines
from repld_cli.terminal import say
from repld_kernel.answers import how_to_answer
from repld_kernel.client import Client, run_blocking
from repld_kernel.errors import RepldError
from repld_kernel.protocol.events import kind_of, policy_of
from repld_kernel.protocol.requests import ListGates
from repld_kernel.protocol.views import Event, TaskView
from repld_kernel.records.parts import TaskOutput, result_of
from repld_kernel.records.preview import decode

FIRST_WAIT = 0.05
_LONGEST_WAIT = 0.25
_GATES_AT_ONCE = 3
# A shorter wait for another task is not worth a line.
_QUIET_SECONDS = 0.5


def say_if_needed(event: Event) -> None:
    """Show an event that whoever runs a command has to know of."""
    if event["rank"] == "notice" or policy_of(event).for_commands:
        say(event["content"])


class Relay:
    """A pipe or a file gets the bytes as they are. A terminal gets clean text."""

    def __init__(self, client: Client, *, streams: bool) -> None:
        self._client = client
        self._streams = streams
        self._terminal = _TerminalOutput() if os.isatty(1) else None
        self._write: Callable[[bytes], None] = self._terminal.write if self._terminal else _write_bytes
        self._copied = 0
        self._missed = False
        self._said_gates: set[str] = set()
        self._said_wait = ""
        self._has_new_gates = True
        client.on_event = self._on_event

    def follow(self, task: TaskView, give_up: Callable[[], bool], deadline: float = float("inf")) -> TaskView:
        """Returns once the task has ended or paused, `give_up()` is true or the deadline has passed."""
        wait = FIRST_WAIT
        while True:
            grew = self._copy(task)
            left = deadline - time.monotonic()
            if task["done"] or task["state"] == "paused" or left <= 0 or give_up():
                return task
            self._say_gates(task)
            self._say_wait(task)
            wait = FIRST_WAIT if grew else min(wait * 1.5, _LONGEST_WAIT)
            task = run_blocking(self._client.get_task(task["task_id"], min(wait, left)))

    def conclude(self, task: TaskView) -> bool:
        """Show how the task ended. True if it succeeded and all of its output was there."""
        self._copy(task)
        if self._terminal:
            self._terminal.finish()
        if self._streams and task["done"] and task["state"] != "done":
            sys.stderr.write(_traceback(task) or f"{task['error'] or task['state'].capitalize()}\n")
        if task["state"] == "paused":
            say(
                f"Task {task['task_id']} stays paused. In the pane, `%at` enters its frame and `%resume` lets it go on."
            )
        whole = not task["dropped"] and not self._missed
        if task["done"] and not whole:
            say(f"Part of the output of task {task['task_id']} was not kept. Have large output written to a file.")
        return whole and task["state"] == "done"

    def _copy(self, task: TaskView) -> bool:
        """Pass on what is new, apart from a traceback and a value's label. True if there was any."""
        output, before = TaskOutput(task), self._copied
        for span in output.spans() if self._streams else ():
            start = max(span["body"], self._copied)
            if span["kind"] != "error" and start < span["end"]:
                write = _write_note if span["kind"] == "note" else self._write
                for data in output.pieces(start, span["end"]):
                    write(data)
                    start += len(data)
                self._missed |= start < span["end"]
                self._copied = span["end"]
        return self._copied > before

    def _on_event(self, event: Event) -> None:
        self._has_new_gates |= kind_of(event) == "awaiting_human"
        say_if_needed(event)

    def _say_wait(self, task: TaskView) -> None:
        if task["waits_for"] and task["waits_for"] != self._said_wait and task["seconds"] > _QUIET_SECONDS:
            self._said_wait = task["waits_for"]
            say(f"Task {task['task_id']}: {task['where']}.")

    def _say_gates(self, task: TaskView) -> None:
        """Tell of the gates that the task waits for: its own, or any while it is queued."""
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
        if new:  # what was printed before a question may be what it is about
            self._copy(run_blocking(self._client.get_task(task["task_id"])))
        for gate in new[:_GATES_AT_ONCE]:
            where = "They answer in the pane, or in another terminal:"
            say(f"Waiting for a human: {gate['prompt']}\n{where}\n{how_to_answer(gate)}")
        if len(new) > _GATES_AT_ONCE:
            say(f"`repld gate` lists {len(new) - _GATES_AT_ONCE:,} more.")


def as_json(task: TaskView) -> dict[str, object]:
    """A task with its whole output, in place of the preview."""
    fields = ("task_id", "cell", "state", "done", "seconds", "error", "images", "spill_path")
    parts = TaskOutput(task).parts()
    last_of = {part.kind: part.text.removesuffix("\n") for part in parts}
    return {name: value for name, value in task.items() if name in fields} | {
        "output": "".join(part.text for part in parts if part.kind in ("output", "display")),
        "value": last_of.get("value"),
        "traceback": last_of.get("error"),
        "notes": [part.text.removesuffix("\n") for part in parts if part.kind == "note"],
    }


def _traceback(task: TaskView) -> str:
    lines, mark = CleanLines(), result_of(task)
    pieces = TaskOutput(task).pieces(mark["body"], mark["end"]) if mark and mark["kind"] == "error" else ()
    return "".join(map(lines.feed, pieces)) + lines.finish()


def _write_bytes(data: bytes) -> None:
    sys.stdout.buffer.write(data)
    sys.stdout.buffer.flush()


def _write_note(data: bytes) -> None:
    print(decode(data), end="", file=sys.stderr, flush=True)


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
