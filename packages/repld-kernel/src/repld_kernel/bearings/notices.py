"""One-line notices for a client that is new to the kernel, or whose work another client has touched."""

from __future__ import annotations

import os
from types import ModuleType
from weakref import WeakSet

from repld_kernel.control.server import Peer
from repld_kernel.handle import Kernel
from repld_kernel.paths import working_directory
from repld_kernel.tasks.task import Task
from repld_kernel.wording import counted, listed
from repld_kernel.work.authors import Author
from repld_kernel.work.cells.init_file import INIT_FILE

_NAMES = 8


class Notices:
    """Its methods are called with the kernel's lock."""

    def __init__(self, kernel: Kernel) -> None:
        self._kernel = kernel
        self._agents: WeakSet[Peer] = WeakSet()
        self._directory = kernel.project

    def follow(self, task: Task) -> None:
        client = task.client
        if not task.done:
            if client and client.role == "agent" and client not in self._agents:
                self._agents.add(client)
                self._greet(client)
        elif (directory := working_directory()) not in ("", self._directory):
            self._directory = directory
            for agent in self._agents:
                if client and agent is not client:
                    self._tell(agent, f"{_who(task)} changed the working directory to {directory}")

    def report_rebinding(self, task: Task, earlier: dict[str, Author]) -> None:
        if task.client is None:
            return
        changes: dict[Peer, list[str]] = {}
        for name, author in earlier.items():
            if author.peer and author.peer is not task.client and author.peer.role == "agent":
                changes.setdefault(author.peer, []).append(name)
        for agent, names in changes.items():
            deleted = not any(name in self._kernel.namespace.names for name in names)
            self._tell(agent, f"{_who(task)} {'deleted' if deleted else 'rebound'} your {listed(names, _NAMES)}.")

    def _greet(self, agent: Peer) -> None:
        kernel, sentences = self._kernel, []
        namespace = kernel.namespace
        variables, authors = namespace.variables(), namespace.authors
        for name in authors.known() & variables.keys():
            if issubclass(type(variables[name]), ModuleType) or authors.of(name, variables[name]).is_init:
                del variables[name]
        if variables:
            held = f"{counted(len(variables), 'variable')} ({listed(list(reversed(variables)), _NAMES)})"
            sentences.append(f"This kernel already holds {held}; repld.state() describes them.")
        if kernel.paths.kernel and os.path.exists(f"{kernel.project}/{INIT_FILE}"):
            sentences.append(f"{INIT_FILE} does not run in a named kernel.")
        if self._directory != kernel.project:
            sentences.append(f"Its working directory is {self._directory}.")
        if sentences:
            self._tell(agent, " ".join(sentences))

    def _tell(self, agent: Peer, text: str) -> None:
        if agent.left is None:
            self._kernel.emit("state", text, to=agent)


def _who(task: Task) -> str:
    where = f"cell {task.cell}" if task.cell else f"task {task.id}"
    return f"Another client ({task.client.name if task.client else 'kernel'}, {where})"
