"""Weaves journal records and the output of concurrent tasks into one readable column."""

from __future__ import annotations

import os
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import filterfalse

from repld_cli.following import CleanLines, SpillReader
from repld_cli.terminal import Paint
from repld_cli.transcript import wording
from repld_kernel.paths import KernelPaths
from repld_kernel.protocol.views import AMBIENT, GateView, KernelInfo, OutputGrew, Record, Status, TaskSummary, TaskView
from repld_kernel.records.history import code_of, is_echo
from repld_kernel.records.parts import TaskOutput, result_of
from repld_kernel.records.preview import clean, decode
from repld_kernel.wording import counted

_BACKLOG_BYTES = 256 * 1024
_KEPT_BYTES = 4 * 1024
_CODE_LINES = 200
_ENTRIES_AT_ONCE = 50


@dataclass
class _Stream:
    name: str
    reader: SpillReader
    lines: CleanLines = field(default_factory=CleanLines)


def _task_of(record: Record) -> str:
    if "gate" in record:
        return record["gate"]["task_id"] or ""
    return record["task"]["task_id"] if "task" in record else ""


class Transcript:
    """With `keeps_up`, it skips output and entries that come too fast to read, and says where to find them."""

    def __init__(
        self,
        paths: KernelPaths,
        write: Callable[[str], object],
        paint: Paint,
        *,
        highlight: Callable[[str], str] = str,
        keeps_up: bool = False,
    ) -> None:
        self._paths = paths
        self._write = write
        self._paint = paint
        self._highlight = highlight
        self._keeps_up = keeps_up
        self._streams: dict[str, _Stream] = {}
        self._grown: set[str] = set()
        self._unwritten: list[str] = []
        self._open_gates: set[str] = set()
        self._opened = time.time()
        self._current_stream: _Stream | None = None
        self._replay_chars: int | None = None

    def replay(self, records: list[Record], output_chars: int) -> None:
        """Show the past, with the head and tail of each task's output."""
        self._replay_chars = output_chars
        self._show_records(records)
        self._replay_chars = None

    def resume(self, kernel: KernelInfo | None) -> None:
        """Follow the ambient output, apart from what a kernel that was running already has written."""
        if kernel:
            reader = self._follow_ambient(kernel["pid"]).reader
            if kernel["started"] < self._opened:
                reader.skip(0)

    def note_output(self, output: OutputGrew) -> None:
        self._grown.add(output["task_id"])

    def note_unwritten(self, task: TaskView) -> None:
        """Output that a full disk would not take is in no file. The next `show` ends with it."""
        if task["unwritten"]:
            self._unwritten.append(self._paint(f"┆ {wording.task_name(task)}", "dim"))
            self._unwritten.append(decode(task["unwritten"].encode(errors="surrogateescape")).strip("\n"))

    def catch_up(self, status: Status) -> None:
        """Follow the tasks and show the gates that began before the replayed history."""
        for task in status["running"]:
            if task["started"] < self._opened and task["kind"] != "every" and task["task_id"] not in self._streams:
                self._open(task["task_id"], wording.task_name(task), status["pid"]).reader.skip(0)
        for gate in status["gates"]:
            self._show_gate(gate, None)

    def show(self, records: list[Record]) -> None:
        """Show new records, and the output that has appeared."""
        self._show_records(self._thinned(records) if self._keeps_up else records)
        for task_id in sorted(self._grown):
            self._show_so_far(task_id)
        while self._unwritten:
            self.say(self._unwritten.pop(0))

    def say(self, text: str) -> None:
        """Add an entry. The caller has cleaned its text."""
        self._write(text + "\n")
        self._current_stream = None

    def open_lines(self) -> list[str]:
        """Output that awaits its newline."""
        return [line for stream in self._streams.values() if (line := stream.lines.partial)]

    def _show_records(self, records: list[Record]) -> None:
        ends = {record["task"]["task_id"]: record["task"] for record in records if record["type"] == "end"}
        askers = {record["gate"]["task_id"] for record in records if record["type"] == "gate"}
        for record in filterfalse(is_echo, records):
            task_id = _task_of(record)
            if record["type"] == "start":
                # A task that has already ended is shown in one piece, unless it asked a question on the way.
                ended = None if task_id in askers else ends.pop(task_id, None)
                self._start(ended or record["task"], record)
                if ended:
                    self._end(ended, record["pid"])
                elif task_id not in ends:
                    self._show_so_far(task_id)
            elif record["type"] != "end":
                # What was printed before an event or a question comes first.
                for each in self._grown.union([task_id]).difference(ends):
                    self._show_so_far(each)
                self._announce(record)
            elif task_id in ends:
                self._end(record["task"], record["pid"])
                self.say(wording.task_heading(record["task"], self._paint, opens=False))

    def _announce(self, record: Record) -> None:
        if "event" in record:
            self.say(wording.event_text(record["event"], self._paint))
        elif "gate" in record:
            self._show_gate(record["gate"], record["time"])
        else:
            self.say(self._paint(f"── {clean(record['text'])} · {wording.clock(record['time'])}", "dim"))
            if self._replay_chars is None:
                self._follow_ambient(record["pid"])

    def _show_gate(self, gate: GateView, moment: float | None) -> None:
        if gate["state"] != "open":
            self._open_gates.discard(gate["gate_id"])
        elif gate["gate_id"] in self._open_gates:
            return
        else:
            self._open_gates.add(gate["gate_id"])
        self.say(wording.gate_text(gate, moment, self._paint))

    def _start(self, task: TaskSummary, record: Record) -> None:
        self.say(wording.task_heading(task, self._paint, opens=True))
        if task["kind"] in ("cell", "tool") and record["code"]:
            self._show_code(code_of(record))
        if task["kind"] != "every":
            self._current_stream = self._open(task["task_id"], wording.task_name(task), record["pid"])

    def _show_so_far(self, task_id: str) -> None:
        self._grown.discard(task_id)
        if stream := self._streams.get(task_id):
            if self._replay_chars is not None:
                self._skip(stream, self._replay_chars)
            self._copy(stream)

    def _show_code(self, code: str) -> None:
        lines = clean(code).split("\n")
        most = _CODE_LINES if self._keeps_up else len(lines)
        for number, line in enumerate(self._highlight("\n".join(lines[:most])).split("\n")):
            self._write(f"{self._paint('...' if number else '>>>', 'dim')} {line}\n")
        if len(lines) > most:
            self._write(self._paint(f"[… {counted(len(lines) - most, 'more line')} in `repld log` …]", "dim") + "\n")

    def _end(self, task: TaskSummary, pid: int) -> None:
        stream = self._streams.pop(task["task_id"], None)
        if not task["size"]:
            return
        stream = stream or self._stream(task["task_id"], wording.task_name(task), pid)
        budget = self._replay_chars
        if (budget is not None and task["size"] > budget) or not os.path.exists(stream.reader.path):
            for part in TaskOutput(task).parts(budget or _KEPT_BYTES):
                text = (part.label + clean(part.text)).removesuffix("\n") + "\n"
                self._emit(stream, text, "red" if part.kind == "error" else "")
            return
        result = result_of(task)
        self._copy(stream, result["start"] if result else task["size"])
        self._emit(stream, stream.lines.finish())
        style = "" if task["state"] == "done" else "red"
        self._copy(stream, style=style)
        self._emit(stream, stream.lines.finish(), style)

    def _copy(self, stream: _Stream, end: int | None = None, style: str = "") -> None:
        reader = stream.reader
        if self._keeps_up and reader.unread() > _BACKLOG_BYTES:
            self._skip(stream, _KEPT_BYTES)
        end = reader.unread() + reader.offset if end is None else end
        while reader.offset < end and (data := reader.read(min(end - reader.offset, _BACKLOG_BYTES))):
            self._emit(stream, stream.lines.feed(data), style)

    def _skip(self, stream: _Stream, keep: int) -> None:
        if skipped := stream.reader.skip(keep):
            note = f"[… {skipped:,} bytes skipped; see {clean(stream.reader.path)} …]\n"
            self._emit(stream, stream.lines.finish())
            self._emit(stream, note, "dim")

    def _emit(self, stream: _Stream, lines: str, style: str = "") -> None:
        if not lines:
            return
        if self._current_stream is not stream:
            self.say(self._paint(f"┆ {stream.name}", "dim"))
        self._current_stream = stream
        self._write(self._paint(lines[:-1], style) + "\n")

    def _follow_ambient(self, pid: int) -> _Stream:
        self._grown.add(AMBIENT)
        return self._open(AMBIENT, "background", pid)

    def _open(self, task_id: str, name: str, pid: int) -> _Stream:
        stream = self._streams[task_id] = self._stream(task_id, name, pid)
        return stream

    def _stream(self, task_id: str, name: str, pid: int) -> _Stream:
        return _Stream(name, SpillReader(self._paths.spill(pid, task_id)))

    def _thinned(self, records: list[Record]) -> list[Record]:
        """The latest events and the latest tasks of a flood. Questions and a followed task's end always stay."""
        events = [record for record in records if "event" in record and record["event"]["rank"] == "normal"]
        ended = [record["task"]["task_id"] for record in records if record["type"] == "end"]
        passed_events = {record["seq"] for record in events[:-_ENTRIES_AT_ONCE]}
        passed_tasks = set(ended[:-_ENTRIES_AT_ONCE]) - self._streams.keys()
        if passed := len(passed_events) + len(passed_tasks):
            self.say(self._paint(f"[… {passed:,} more in `repld log -n {len(records)}` …]", "dim"))
        return [
            record
            for record in records
            if record["seq"] not in passed_events and not ("task" in record and _task_of(record) in passed_tasks)
        ]
