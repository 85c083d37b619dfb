"""The core operations. A deadline is a `time.monotonic()` value, which holds across processes."""

import os

from repld_kernel.protocol.views import GateView, Status, TaskSummary, TaskView, Variables
from repld_kernel.protocol.wire import Request


def new_task_id() -> str:
    return "t" + os.urandom(4).hex()


def as_compiled(code: str) -> str:
    """The code of an `Exec` as the kernel reads it: no BOM, one kind of line ending, and no common indent."""
    lines = code.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n").split("\n")
    first = next((line for line in lines if line.strip()[:1] not in ("", "#")), "")
    indent = first[: len(first) - len(first.lstrip(" \t"))]
    return "\n".join(line.removeprefix(indent) for line in lines)


class Hello(Request[None]):
    """Opens every connection. An agent then gets the events that were held for one."""

    protocol: int
    role: str
    name: str
    launched: bool = False
    """This client started the kernel, so it is shown what happened at boot."""


class StartTask(Request[TaskView]):
    """Replies when the task ends, or at the deadline; then its completion becomes an event."""

    task_id: str
    deadline: float


class Exec(StartTask):
    code: str
    now: bool = False
    """It waits for no other cell."""
    at: str = ""
    """The frame to run in: "error" or a task, with ":N" for the Nth caller."""


class GetTask(Request[TaskView]):
    task_id: str
    deadline: float = 0.0


class Cancel(Request[TaskView]):
    """Starts stopping a task, and replies at once."""

    task_id: str


class Announce(Request[None]):
    """Asks for a completion event, since the reply that held the result came too late."""

    task_id: str


class ListTasks(Request[list[TaskSummary]]):
    """Every unfinished task and ticker, after the latest finished tasks."""

    finished: int = 20


class Seen(Request[None]):
    """An agent has been given these events and this task's result, so they need not pass to its successor."""

    seqs: list[int]
    task_id: str = ""


class Follow(Request[int]):
    """Subscribes to journal records and to output. Replies with the latest record's number."""


class GetStatus(Request[Status]):
    pass


class ListWhereabouts(Request[dict[str, str]]):
    """By id, what unfinished tasks are doing or waiting for: cells and paused tasks first, and only a few others."""


class ListVariables(Request[Variables]):
    """The newest of those that have every word of `filter` in their name, type or author."""

    limit: int = 200
    filter: str = ""


class ListGates(Request[list[GateView]]):
    pass


class AnswerGate(Request[GateView]):
    gate_id: str
    answer: str


class Ping(Request[None]):
    pass


class Stop(Request[None]):
    pass
