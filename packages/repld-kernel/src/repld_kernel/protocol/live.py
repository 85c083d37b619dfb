"""What live code has reloaded, and what it could not."""

from typing import TypedDict

from repld_kernel.protocol.wire import Request


class Stale(TypedDict):
    reason: str
    """What is old or pending, as a sentence."""
    step: str
    """How an agent mends it, as another."""


class Reload(TypedDict):
    time: float
    text: str
    """As in "reloaded shop/prices.py"."""


class LiveCode(TypedDict):
    stale: list[Stale]
    edited: list[str]
    """Files that have changed since the last cell. Paths in the project are relative to it."""
    reloads: list[Reload]
    """The latest, oldest first."""
    failed_imports: dict[str, str]
    """By absolute path: the error of each file whose import failed, and which has not been edited since."""


class GetLiveCode(Request[LiveCode]):
    """It reloads nothing, and runs none of the user's code."""
