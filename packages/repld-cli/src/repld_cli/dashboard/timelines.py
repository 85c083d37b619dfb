"""The journal, sorted into two timelines: what ran, and the events."""

from __future__ import annotations

from typing import cast

from repld_cli.dashboard.changes import Revisions
from repld_cli.dashboard.timeline import Item, Question, Timeline
from repld_cli.transcript.wording import gate_ending
from repld_kernel.protocol.events import kind_of, policy_of
from repld_kernel.protocol.views import Event, GateView, OutputGrew, Record, TaskSummary
from repld_kernel.records.preview import clean


class Timelines:
    def __init__(self, revisions: Revisions) -> None:
        self.cells = Timeline(revisions)
        self.events = Timeline(revisions)
        self.ending: Event | None = None
        """How the last kernel ended, unless another has started since."""
        self.kernels: dict[int, float] = {}
        """When each pid was first heard of, oldest first."""
        self._open_gates: dict[str, Item] = {}

    def task(self, task_id: str) -> TaskSummary | None:
        item = self.cells.find(task_id)
        return item["task"] if item else None

    def add(self, record: Record) -> None:
        item = cast(Item, record)
        self.kernels.setdefault(item["pid"], item["time"])
        if "task" in item:
            self._add_task(item)
        elif "event" in item:
            self._add_event(item)
        elif "gate" in item:
            self._add_gate(item)
        else:
            while self._open_gates:
                self._show_question(self._open_gates.popitem()[1], "ended with its kernel")
            if item["type"] == "boot":
                self.ending = None
                self.cells.put(item)

    def note_output(self, output: OutputGrew) -> None:
        if task := self.task(output["task_id"]):
            self.note_progress({**task, "spill_path": output["spill_path"], "size": output["size"]})

    def note_progress(self, task: TaskSummary) -> None:
        """The journal has only a task's start and its end."""
        item = self.cells.find(task["task_id"])
        if item is None or (known := item["task"])["done"]:
            return
        if {**task, "seconds": known["seconds"]} != known:
            self.cells.put({**item, "task": task}, task["task_id"])

    def _add_task(self, item: Item) -> None:
        task = item["task"]
        if not task["done"]:
            task["state"] = "running"  # all are recorded as queued, and the kernel's status says which still are
        if task["kind"] != "every":
            self.cells.put(item, task["task_id"])

    def _add_event(self, item: Item) -> None:
        event = item["event"]
        if kind_of(event) != "awaiting_human":  # its gate has an entry that stays true
            self.events.put(item)
        if policy_of(event).ending:
            self.ending = event
            self.cells.put(item)

    def _add_gate(self, item: Item) -> None:
        gate: GateView = item["gate"]
        if gate["state"] == "open":
            self._open_gates[gate["gate_id"]] = item
            self._show_question(item, "")
        else:
            self._show_question(self._open_gates.pop(gate["gate_id"], item), gate_ending(gate))

    def _show_question(self, opening: Item, ending: str) -> None:
        gate = opening["gate"]
        questions = {gate["gate_id"]: Question(prompt=clean(gate["prompt"]), ending=ending)}
        self.events.put({**opening, "questions": questions}, gate["gate_id"])
        if asker := self.cells.find(task_id := gate["task_id"] or ""):
            self.cells.put({**asker, "questions": asker.get("questions", {}) | questions}, task_id)
