"""Requests about what a kernel holds, and about saving it."""

from typing import TypedDict

from repld_kernel.protocol.requests import StartTask
from repld_kernel.protocol.wire import Request


class SaveView(TypedDict):
    """A checkpoint or an autosave."""

    name: str
    automatic: bool
    time: float
    bytes: int
    kernel: str
    cell: int
    variables: list[str]
    problem: str | None
    """Why it cannot be read."""


class LastSave(TypedDict):
    """What would bring a kernel's variables back if it ended now."""

    call: str
    """Such as `repld.restore()`."""
    time: float
    cell: int
    """The kernel's last cell before it."""
    left_out: list[str]


class Memory(TypedDict):
    """In bytes. The limit is the machine's, or the control group's if that leaves less."""

    used: int
    available: int | None
    limit: int


class Health(TypedDict):
    memory: Memory
    last_save: LastSave | None
    autosave: bool


class Parting(TypedDict):
    save: str
    """The save that the next kernel is to restore, if any."""
    text: str
    """What to tell the one who asked."""


class GetHealth(Request[Health]):
    pass


class DescribeState(Request[str]):
    """The text of `repld.state()`."""


class PrepareRestart(Request[Parting]):
    """Saves the variables. It is refused if they were to be kept and cannot be, or if others have work running."""

    keep: bool
    force: bool
    pid: int
    """The client's, whose own work is no obstacle."""


class CarryOver(StartTask):
    """Restores what `PrepareRestart` saved."""

    save: str
