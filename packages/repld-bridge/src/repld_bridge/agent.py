"""One agent's connections to a project's kernels, and the events that come over them."""

from __future__ import annotations

import math
import os
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import anyio
from anyio.abc import TaskGroup

from repld_bridge.hosts import Host
from repld_bridge.inbox import EventQueue, Inbox
from repld_bridge.links import Link
from repld_kernel.client import Client, kernel_of_task
from repld_kernel.client.aio import AsyncioConnection
from repld_kernel.errors import RepldError
from repld_kernel.paths import KernelPaths
from repld_kernel.protocol.events import kernel_event
from repld_kernel.protocol.views import Event, TaskSummary


class Agent:
    def __init__(self, project: str, python: str | None) -> None:
        self.inbox = Inbox()
        self._listeners: list[EventQueue] = []
        self.present = False
        """An agent is really there, and not just a host's probe."""
        self.host = Host()
        self.reply_within: float | None = math.inf
        """The seconds that its user allows a call. None leaves that to what is known of the host."""
        self.calls: Counter[str] = Counter()
        """How many calls it has made: in all, under "", and by the id of each session that gives one."""
        self.answering = 0
        """How many calls are under way."""
        self._project = project
        self._python = python
        self._notices = 0
        self._has_started = False
        self._tasks: TaskGroup | None = None
        self.links: dict[str, Link] = {}
        """By the kernel's name: the main kernel, whose name is empty, and each that this agent has used."""
        self.client = self.link().client
        """That of the main kernel."""

    @property
    def patience(self) -> float:
        """The seconds that one call may take."""
        return self.host.patience if self.reply_within is None else self.reply_within

    def run_in(self, tasks: TaskGroup) -> None:
        self._tasks = tasks
        tasks.start_soon(self._keep_attached)

    @contextmanager
    def listening(self) -> Iterator[EventQueue]:
        queue = EventQueue()
        self._listeners.append(queue)
        try:
            yield queue
        finally:
            self._listeners.remove(queue)

    def link(self, kernel: str = "") -> Link:
        kernel = KernelPaths.of(self._project, kernel).kernel
        if kernel not in self.links:
            name = self.client.name if kernel else ""
            client = Client(
                self._project, "agent", name=name, kernel=kernel, python=self._python, connection=AsyncioConnection
            )
            link = self.links[kernel] = Link(client, len(self.links), self._receive, self.inbox.mailbox.discard)
            client.on_lost = lambda pid: self._on_lost(link, pid)
        return self.links[kernel]

    def client_with(self, task: str) -> Client:
        """The client of the kernel that has the task with this id or label."""
        return self.link(self.kernel_of(task)).client

    def kernel_of(self, task: str) -> str:
        return kernel_of_task(self._project, task, self.links) if task not in ("", "error") else ""

    def arrive(self) -> None:
        """Join the kernels that are running. This starts none."""
        self.present = True
        for link in self.links.values():
            if not link.starting:
                with suppress(RepldError):  # the next tool call reports it
                    link.client.attach()

    async def catch_up(self) -> None:
        for link in list(self.links.values()):
            await link.catch_up()

    async def start(self, kernel: str = "") -> Client:
        link = self.link(kernel)
        await link.start()
        self.note_interpreter(link.client)
        return link.client

    def note_interpreter(self, client: Client) -> None:
        """Say once if the project has no environment, as in a new worktree, where imports would fail unexplained."""
        if not self._has_started and client.info:
            self._has_started = True
            if not (self._python or os.environ.get("REPLD_PYTHON") or os.path.exists(f"{self._project}/.venv")):
                self.notice("venv", f"This project has no .venv, so the kernel runs {client.info['python']}.")

    def confirm(self, task_id: str) -> None:
        """A reply has reached the host. Until then, its result and its events would pass to the next agent."""
        shown = self.inbox.take_shown()
        for link in self.links.values():
            link.confirm(shown, task_id)

    async def report_endings(self) -> None:
        """Put the cause of each hang-up into the inbox."""
        for link in list(self.links.values()):
            await link.report_endings()

    async def running(self) -> list[TaskSummary]:
        """The unfinished tasks of the kernels that it uses."""
        return [task for link in list(self.links.values()) for task in await link.client.tasks(0)]

    def close(self) -> None:
        for link in self.links.values():
            link.client.close()

    def notice(self, kind: str, content: str) -> None:
        """Tell the agent something in its next reply."""
        self._notices += 1
        seq = -(1 << 32) - self._notices  # far from any number that the journal uses
        self._receive({**kernel_event(kind, content, seq), "rank": "notice"})

    def _on_lost(self, link: Link, pid: int) -> None:
        link.unexplained.add(pid)
        if self._tasks is not None:
            self._tasks.start_soon(link.report_endings)

    def _receive(self, event: Event) -> None:
        self.inbox.add(event)
        if event["rank"] != "notice":
            for listener in self._listeners:
                listener.add(event)

    async def _keep_attached(self) -> None:
        """Someone else may start the kernel, and its events should reach this agent too."""
        while True:
            await anyio.sleep(1)
            if self.present:
                self.arrive()
