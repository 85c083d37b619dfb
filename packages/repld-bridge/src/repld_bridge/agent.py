"""One agent's connection to a kernel, and the events that come over it."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import anyio
from anyio.abc import TaskGroup

from repld_bridge.hosts import Host
from repld_bridge.inbox import EventQueue, Inbox
from repld_kernel.client import Client
from repld_kernel.client.aio import AsyncioConnection
from repld_kernel.errors import RepldError
from repld_kernel.protocol.events import kernel_event, policy_of
from repld_kernel.protocol.requests import Seen
from repld_kernel.protocol.views import Event
from repld_kernel.records.mailbox import HeldEvents


class Agent:
    def __init__(self, project: str, python: str | None) -> None:
        self.client = Client(project, "agent", python=python, connection=AsyncioConnection)
        self.inbox = Inbox()
        self._listeners: list[EventQueue] = []
        self.present = False
        """An agent is really there, and not just a host's probe."""
        self.host = Host()
        self.reply_within: float | None = math.inf
        """None leaves it to what is known of the host."""
        self.calls: Counter[str] = Counter()
        """How many calls it has made: in all, under "", and by the id of each session that gives one."""
        self.answering = 0
        """How many calls are under way."""
        self._starting = anyio.Lock()
        self._read_from_disk: set[tuple[int, float]] = set()
        self._unexplained: set[int] = set()
        self._notices = 0
        self.client.on_event = self._receive
        self.client.on_retract = self.inbox.mailbox.discard

    @property
    def patience(self) -> float:
        """The seconds that one call may take."""
        return self.host.patience if self.reply_within is None else self.reply_within

    def run_in(self, tasks: TaskGroup) -> None:
        def on_lost(pid: int) -> None:
            self._unexplained.add(pid)
            tasks.start_soon(self.report_endings)

        self.client.on_lost = on_lost
        tasks.start_soon(self._keep_attached)

    @contextmanager
    def listening(self) -> Iterator[EventQueue]:
        queue = EventQueue()
        self._listeners.append(queue)
        try:
            yield queue
        finally:
            self._listeners.remove(queue)

    def arrive(self) -> None:
        """Join a running kernel, if there is one. This starts none."""
        self.present = True
        with suppress(RepldError):  # the next tool call reports it
            self.client.attach()

    async def catch_up(self) -> None:
        """Join a running kernel, or else read the events that wait for the next one."""
        if not self.client.attach():
            await self.client.record_ending()
            for event in HeldEvents(self.client.paths).peek():
                self._receive(event, from_disk=True)

    async def start(self) -> None:
        """Calls that arrive during a boot keep their order."""
        if not self.client.connected or self._starting.locked():
            async with self._starting:
                await self.client.start()

    async def restart(self) -> str | None:
        """Returns what the old kernel took with it, if there was one."""
        async with self._starting:
            ending = await self.client.restart()
        if ending is None:
            return None
        self._receive(ending["event"])
        self.inbox.mark_shown(lambda event: event["seq"] == ending["event"]["seq"])
        return ending["losses"]

    def confirm(self, task_id: str) -> None:
        """A reply has reached the host. Until then, its result and its events would pass to the next agent."""
        self.client.tell(Seen(seqs=self.inbox.take_shown(), task_id=task_id))

    async def report_endings(self) -> None:
        """Put the cause of each hang-up into the inbox."""
        for pid in list(self._unexplained):
            self._receive((await self.client.ending_of(pid))["event"])
            self._unexplained.discard(pid)

    def notice(self, kind: str, content: str) -> None:
        """Tell the agent something in its next reply."""
        self._notices += 1
        seq = -(1 << 32) - self._notices  # clear of the journal's numbers
        self._receive({**kernel_event(kind, content, seq), "rank": "notice"})

    def _receive(self, event: Event, *, from_disk: bool = False) -> None:
        # What we read from disk, as we do every ending, the next kernel sends again.
        if (key := (event["seq"], event["time"])) in self._read_from_disk:
            self.client.tell(Seen(seqs=[event["seq"]]))
            return
        if from_disk or policy_of(event).ending:
            self._read_from_disk.add(key)
        self.inbox.add(event)
        if event["rank"] != "notice":
            for listener in self._listeners:
                listener.add(event)

    async def _keep_attached(self) -> None:
        """Someone else may start the kernel, and its events should reach this agent too."""
        while True:
            await anyio.sleep(1)
            if self.present and not self._starting.locked():
                self.arrive()
