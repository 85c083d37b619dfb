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
    refusal: str
    """Why the kernel is not to be restarted."""
    save: str
    """The save that the next kernel is to restore, if any."""
    problem: str
    """Why nothing was saved."""
    cells: dict[str, int]
    """The cell that started each unfinished task, by the task's id."""


class StopReason(TypedDict):
    how: str
    """Completes "The kernel was …"."""
    kept: bool
    """Its variables pass to the next kernel."""
    cells: dict[str, int]


class GetHealth(Request[Health]):
    pass


class DescribeState(Request[str]):
    """The text of `repld.state()`."""


class ListFirstImports(Request[list[str]]):
    """The modules that restoring the variables would import, in order, before it ran any code of the user's."""


class PrepareRestart(Request[Parting]):
    """Saves the variables: for `keep` all that can be, and otherwise as the autosave would."""

    keep: bool
    force: bool
    seconds: float
    pid: int
    """The client's, whose own work is no obstacle."""


class CarryOver(StartTask):
    """Restores what `PrepareRestart` saved."""

    save: str
