"""What `repld wait` and a bridge agree on.

Only a bridge knows what its agent has read, so each listens on a socket of its own. A waiter sends one `Waiter`, and
is sent a line with the `Headline`s of the unread events whenever there are new ones. The bridge hangs up on a waiter
that is not meant for it, and by ending, so no hook outlives its host.
"""

from __future__ import annotations

import os
from collections.abc import Iterable
from typing import NotRequired, TypedDict

from repld_kernel import processes
from repld_kernel.paths import wake_folder
from repld_kernel.protocol.events import kind_of
from repld_kernel.protocol.views import Event

# Shells and launchers through which a host may start a program. They are skipped in the search for the host.
_WRAPPERS = ("sh", "bash", "dash", "zsh", "fish", "env", "uv", "uvx")
_SUFFIX = "-wake"
_HEADLINES = 200


class Waiter(TypedDict):
    """A command gives `project`, and means all its agents. A hook gives the rest, and means its own session."""

    project: NotRequired[str]
    host: NotRequired[int]
    folder: NotRequired[str]
    session: NotRequired[str]
    while_busy: NotRequired[bool]
    """Give up once none of the agent's tasks is running."""


class Headline(TypedDict):
    key: str
    """The same in every bridge, which an event's number is not."""
    words: str


def own_socket() -> str:
    return f"{wake_folder(create=True)}/{os.getpid()}{_SUFFIX}"


def sockets() -> list[str]:
    """Those of every bridge, and of some that were killed."""
    folder = wake_folder()
    names = os.listdir(folder) if os.path.isdir(folder) else []
    return [f"{folder}/{name}" for name in names if name.endswith(_SUFFIX)]


def host_of(pid: int) -> int:
    """The program that started this process."""
    table = processes.living()
    while pid in table:
        pid = table[pid].parent
        if pid not in table or os.path.basename(table[pid].name) not in _WRAPPERS:
            break
    return pid


def headlines(events: Iterable[Event]) -> list[Headline]:
    """Most hosts hand a wake-up to the model as its user's words, so it holds nothing that a cell or a page wrote."""
    waking = [event for event in events if event["rank"] != "notice"][-_HEADLINES:]
    return [Headline(key=repr(event["time"]), words=_words(event)) for event in waking]


def _words(event: Event) -> str:
    kind, meta = kind_of(event), event["meta"]
    return "notify" if kind is None else f"{kind} {meta.get('gate_id') or meta.get('task_id') or ''}".rstrip()
