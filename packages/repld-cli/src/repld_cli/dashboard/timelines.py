"""The journal, sorted into two timelines: what ran, and the events."""

from __future__ import annotations

from repld_cli.dashboard.changes import Revisions
from repld_cli.dashboard.timeline import Timeline
from repld_kernel import limits
from repld_kernel.protocol.events import policy_of
from repld_kernel.protocol.views import Event, OutputGrew, Record, TaskSummary
from repld_kernel.records.preview import clean, shorten

_CODE_CHARS = 20_000
_WHOLE = "`repld log` has it all"


class Timelines:
    def __init__(self, revisions: Revisions) -> None:
        self.cells = Timeline(revisions)
        self.events = Timeline(revisions)
        self.ending: Event | None = None
        """How the last kernel ended, unless another has started since."""

    def task(self, task_id: str) -> TaskSummary | None:
        entry = self.cells.find(task_id)
        return entry.record["task"] if entry else None

    def add(self, record: Record) -> None:
        if "task" in record:
            self._add_task(record)
        elif "event" in record:
            self._add_event(record)
        elif record["type"] == "boot":
            self.ending = None
            self.cells.put(record)

    def note_output(self, output: OutputGrew) -> None:
        if task := self.task(output["task_id"]):
            self.note_progress({**task, "spill_path": output["spill_path"], "size": output["size"]})

    def note_progress(self, task: TaskSummary) -> None:
        """The journal has only a task's start and its end."""
        entry = self.cells.find(task["task_id"])
        if entry is None or (known := entry.record["task"])["done"]:
            return
        if {**task, "seconds": known["seconds"]} != known:
            self.cells.put({**entry.record, "task": task})

    def _add_task(self, record: Record) -> None:
        task = record["task"]
        if task["kind"] == "every":
            return
        if "code" in record:
            record["code"] = shorten(clean(record["code"]), _CODE_CHARS, _WHOLE)
        words = (record.get("code"), task["label"], task["task_id"], task["client"], task["error"])
        self.cells.put(record, "\n".join(filter(None, words)))

    def _add_event(self, record: Record) -> None:
        event = record["event"]
        event["content"] = shorten(event["content"], limits.INLINE_CHARS, _WHOLE)
        words = "\n".join([event["content"], *event["meta"].values()])
        self.events.put(record, words)
        if policy_of(event).ending:
            self.ending = event
            self.cells.put(record, words)
