"""The text of each kind of entry. Whatever came from a kernel is cleaned here."""

from __future__ import annotations

import re
import time

from repld_cli.terminal import Paint, duration
from repld_kernel.answers import outcome
from repld_kernel.protocol.events import listed_meta, policy_of
from repld_kernel.protocol.state import Memory
from repld_kernel.protocol.views import Event, GateView, TaskSummary
from repld_kernel.records.preview import clean, one_line
from repld_kernel.wording import counted, in_bytes

_MARKS = {
    "done": ("✓", "green"),
    "failed": ("✗", "red"),
    "cancelled": ("✗", "yellow"),
    "lost": ("✗", "red"),
}
_KINDS = {"defer": "deferred", "every": "ticker", "tool": "tool"}
# These tell a model which words came from a web page. A person has no use for them.
_PAGE_MARKERS = re.compile("</?page-content>")


def clock(moment: float) -> str:
    then = time.localtime(moment)
    return time.strftime("%H:%M:%S" if then[:3] == time.localtime()[:3] else "%Y-%m-%d %H:%M:%S", then)


def task_name(task: TaskSummary) -> str:
    if task["kind"] == "cell":
        return f"cell {task['cell']}"
    return one_line(f"{_KINDS.get(task['kind'], '')} {task['label']}", 40)


def task_heading(task: TaskSummary, paint: Paint, *, opens: bool) -> str:
    """The line that opens a task's entry, or the one that closes it. One that has ended already needs just one."""
    mark, colour = _MARKS.get(task["state"], ("▸", "cyan"))
    details = [one_line(task["client"], 24)] if task["client"] != "kernel" else []
    if opens:
        details += [f"at {one_line(task['at'], 24)}"] if task.get("at") else []
        details.append(clock(task["started"]))
    if task["done"]:
        took = duration(task["seconds"])
        details.append(took if task["state"] == "done" else f"{task['state']} after {took}")
    else:
        details.append(task["task_id"])
    return paint(f"{mark} {task_name(task)}", f"bold {colour}") + paint(" · ".join(["", *details]), "dim")


def activity(running: list[TaskSummary]) -> list[str]:
    """A few words on each of the paused or newest tasks, and a count of the rest."""
    tasks = [task for task in running if task["kind"] != "every" or task["state"] == "paused"]
    tasks.sort(key=lambda task: task["state"] == "paused")
    parts = [f"{task_name(task)} {_doing(task)}" for task in tasks[-2:]]
    parts += [f"{len(tasks) - 2} more"] if len(tasks) > 2 else []
    return parts + ([counted(len(running) - len(tasks), "ticker")] if len(running) > len(tasks) else [])


def _doing(task: TaskSummary) -> str:
    seconds = max(int(time.time() - task["started"]), 1)
    return f"for {duration(seconds)}" if task["state"] == "running" else task["state"]


def memory_text(memory: Memory) -> str:
    free = "" if memory["available"] is None else f", {in_bytes(memory['available'])} free"
    return f"{in_bytes(memory['used'])} used{free}"


def is_trouble(event: Event) -> bool:
    meta = event["meta"]
    return policy_of(event).alarm or meta.get("error") == "true" or meta.get("state") == "failed"


def event_content(event: Event) -> str:
    return clean(_PAGE_MARKERS.sub("", event["content"]) if event["origin"] == "kernel" else event["content"])


def event_text(event: Event, paint: Paint) -> str:
    kind, content = event["meta"].get("kind", "notify"), event_content(event)
    if policy_of(event).quotes_output:
        content = content.partition("\n")[0]
    colour = "red" if is_trouble(event) else "magenta"
    details = " · ".join(["", clock(event["time"]), *filter(None, [one_line(" ".join(listed_meta(event)), 200)])])
    heading = paint(f"● {one_line(kind, 40)}", f"bold {colour}") + paint(details, "dim")
    return f"{heading}\n{indented(content)}" if "\n" in content or len(content) > 50 else f"{heading}  {content}"


def gate_text(gate: GateView, moment: float | None, paint: Paint) -> str:
    if gate["state"] == "open":
        heading = paint(f"? question {gate['gate_id']}", "bold yellow")
        heading += paint(f" · {clock(moment)}", "dim") if moment else ""
        return f"{heading}\n{question_text(gate)}"
    return paint(f"? {gate['gate_id']} {gate_ending(gate)}", "yellow")


def gate_ending(gate: GateView) -> str:
    """How a closed gate ended, where, and with what."""
    if gate["state"] == "answered" and gate["answer"] is not None:
        return f"{outcome(gate)}: {answer_text(gate['answer'])}"
    if gate["state"] == "expired" and gate["default"] is not None:
        return f"{outcome(gate)}, so the default holds: {answer_text(gate['default'])}"
    return outcome(gate)


def question_text(gate: GateView) -> str:
    """The whole prompt, the options, and what happens if nobody answers."""
    lines = [gate["prompt"], *(f"{number:>3}) {option}" for number, option in enumerate(gate["options"], 1))]
    if gate["expires"] is not None:
        default = "" if gate["default"] is None else f", and then the answer is {answer_text(gate['default'])}"
        lines.append(f"It expires at {clock(gate['expires'])}{default}.")
    elif gate["kind"] == "ask" and gate["default"] is not None:
        lines.append(f"An empty answer means {answer_text(gate['default'])}.")
    return indented(clean("\n".join(lines)))


def answer_text(value: object) -> str:
    return ("yes" if value else "no") if isinstance(value, bool) else one_line(str(value), 200) or '""'


def indented(text: str) -> str:
    return "\n".join(f"  {line}" for line in text.rstrip("\n").split("\n"))
