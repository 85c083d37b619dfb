"""The shapes of replies, pushes and journal records."""

from typing import Any, Literal, NotRequired, TypedDict

Role = Literal["agent", "pane", "command", "dashboard"]
TaskKind = Literal["cell", "init", "tool", "defer", "every"]
TaskState = Literal["queued", "running", "paused", "done", "failed", "cancelled", "lost"]
GateKind = Literal["ask", "confirm", "choose"]
GateState = Literal["open", "answered", "expired", "withdrawn"]
# essential: never coalesced. normal: counted in a flood. notice: shown in the next reply, not pushed.
Rank = Literal["essential", "normal", "notice"]
# output: what was printed. value, error: the result. display: shown on the way. note: a remark of repld's.
PartKind = Literal["output", "value", "error", "display", "note"]

FOREGROUND_KINDS: tuple[TaskKind, ...] = ("cell", "init", "tool")
# `get_task` takes this id for output that belongs to no task.
AMBIENT = "ambient"


class KernelInfo(TypedDict):
    protocol: int
    pid: int
    keeper_pid: int
    project: str
    kernel: str
    """Its name, which is empty for the project's main kernel."""
    python: str
    python_version: str
    version: str
    """That of repld-kernel."""
    started: float
    control_thread: NotRequired[int]
    """Its id in the operating system."""


class Mark(TypedDict):
    """The bytes that one part has in a task's output, which is its spill file followed by `unwritten`."""

    kind: PartKind
    start: int
    body: int
    """Where its label, such as `_3 = `, ends."""
    end: int
    forms: dict[str, str]
    """The files that hold its richer forms, by MIME type."""


class Stopped(TypedDict):
    """The span of a cell's code, as `ast` counts, in which it failed or was cancelled."""

    line: int
    column: int
    end_line: int
    end_column: int
    error: str
    """The name of the exception's class."""
    external: bool
    """It lacked something outside the process, such as a file or a server."""
    files: list[str]
    """Of the user's own code that the span had called into."""


class TaskSummary(TypedDict):
    task_id: str
    kind: TaskKind
    label: str
    state: TaskState
    done: bool
    cell: int | None
    client: str
    started: float
    seconds: float
    spill_path: str | None
    size: int
    """Bytes in the spill file."""
    dropped: int
    """Bytes of output that there was no room to keep."""
    marks: list[Mark]
    """In order. What lies between them was printed."""
    images: list[str]
    error: str | None
    at: NotRequired[str]
    """The frame that a cell ran in, if not `__main__`."""
    stopped_at: NotRequired[Stopped]
    """Only for a cell that began to run and did not succeed."""


class TaskView(TaskSummary):
    text: str
    truncated: bool
    unwritten: str
    """The end of a finished task's output, if the disk would not take it, in `surrogateescape`. `text` includes it."""
    where: str | None
    """What an unfinished task is doing."""
    waits_for: str | None
    """The id of the task that keeps this one from starting, or from going on."""
    also_running: list[str]
    """The other unfinished cells, each as its id and label."""
    leftovers: list[str]
    """What a cancelled task started that still runs."""
    interrupted: bool
    """A cancel was raised in it, whatever it then did."""
    stopped: bool
    """It has ended, and if it was cancelled, so has the work that it gave to thread pools."""


class CancelView(TypedDict):
    task_id: str
    cancelled: bool
    done: bool
    message: str


class Event(TypedDict):
    seq: int
    time: float
    content: str
    meta: dict[str, str]
    rank: Rank
    origin: Literal["kernel", "user"]
    """`notify` can give an event any `kind`, so only the kernel's own have a meaning."""


class GateView(TypedDict):
    gate_id: str
    kind: GateKind
    prompt: str
    options: list[str]
    default: Any
    expires: float | None
    task_id: str | None
    command: str
    state: GateState
    answer: Any
    surface: str | None
    secret: NotRequired[bool]
    """Then `answer` and `default` are None, whatever they were."""


class Record(TypedDict):
    """A line of the journal. `start` and `end` have a task, `start` also its code, `event` an event."""

    seq: int
    time: float
    pid: int
    type: Literal["boot", "start", "end", "event", "gate", "exit"]
    task: NotRequired[TaskSummary]
    code: NotRequired[str]
    carried: NotRequired[bool]
    """A repeat of an older `start`, written when the task begins or pauses, and when the journal rotates."""
    event: NotRequired[Event]
    gate: NotRequired[GateView]
    text: NotRequired[str]


class OutputGrew(TypedDict):
    """Tells a follower to read on. An ambient file that has rotated starts again from 0."""

    task_id: str
    spill_path: str
    size: int


class Status(KernelInfo):
    cells: int
    running: list[TaskSummary]
    clients: list[str]
    gates: list[GateView]
    ambient_path: str
    threads: int
    operations: list[str]


class Variable(TypedDict):
    name: str
    type: str
    size: str
    """Its length or shape, or a number's value."""
    bytes: int
    """An estimate."""
    detail: str
    """A frame's columns, or a function's signature."""
    place: str
    """What last set it, such as "cell 3"."""
    client: str


class Variables(TypedDict):
    variables: list[Variable]
    matching: int
    total: int


class Ending(TypedDict):
    """How a kernel ended."""

    pid: int
    crashed: bool
    losses: str
    """The tasks and variables that went with it, in words."""
    how: NotRequired[str]
    """Completes "The kernel was …". Empty after a crash."""
    kept: NotRequired[bool]
    """A restart saved its variables for the next kernel."""
    restorable: NotRequired[bool]
    """A save can bring its variables back."""
    event: Event
