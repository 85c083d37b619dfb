"""Completion from the live namespace, for the pane's prompt."""

from typing import TypedDict

from repld_kernel.protocol.wire import Request


class Completions(TypedDict):
    prefix: str
    """The end of the line that each match would replace."""
    matches: list[str]


class Complete(Request[Completions]):
    line: str
    """The line being typed, up to the cursor."""
