"""An agent's connection to one kernel."""

from __future__ import annotations

from collections.abc import Callable

import anyio

from repld_kernel.client import Client, Restarted, restart
from repld_kernel.protocol.events import policy_of
from repld_kernel.protocol.requests import Seen
from repld_kernel.protocol.views import Event
from repld_kernel.records.mailbox import HeldEvents

# Each kernel numbers its own events, so in the one inbox each gets a range of this size around its base.
_RANGE = 1 << 40


class Link:
    def __init__(
        self, client: Client, number: int, deliver: Callable[[Event], None], retract: Callable[[list[int]], None]
    ) -> None:
        self.client = client
        self.unexplained: set[int] = set()
        """The pids of kernels that have hung up, and whose end the agent has not been told."""
        self._base = number * _RANGE
        self._deliver = deliver
        self._retract = retract
        self._starting = anyio.Lock()
        self._read_from_disk: set[tuple[int, float]] = set()
        client.on_event = self._receive
        client.on_retract = lambda seqs: retract([self._base + seq for seq in seqs])

    @property
    def starting(self) -> bool:
        return self._starting.locked()

    async def catch_up(self) -> None:
        """Join a running kernel, or else read the events that wait for the next one."""
        if not self.client.attach():
            await self.client.record_ending()
            for event in HeldEvents(self.client.paths).peek():
                self._receive(event, from_disk=True)

    async def start(self) -> None:
        """Calls that arrive during a boot keep their order."""
        if not self.client.connected or self.starting:
            async with self._starting:
                await self.client.start()

    async def restart(self, *, keep: bool, force: bool, seconds: float) -> Restarted:
        """The report tells of the old kernel's end, so no event does, unless it crashed."""
        async with self._starting:
            with anyio.CancelScope(shield=True):  # stopped halfway, it would leave the variables behind
                restarted = await restart(self.client, keep=keep, force=force, seconds=seconds)
        if ending := restarted.ending:
            self._receive(ending["event"])
            if not ending["crashed"]:
                self._retract([self._base + ending["event"]["seq"]])
        return restarted

    def confirm(self, shown: list[int], task_id: str) -> None:
        own = [seq - self._base for seq in shown if abs(seq - self._base) < _RANGE // 2]
        self.client.tell(Seen(seqs=own, task_id=task_id))

    async def report_endings(self) -> None:
        for pid in list(self.unexplained):
            self._receive((await self.client.ending_of(pid))["event"])
            self.unexplained.discard(pid)

    def _receive(self, event: Event, *, from_disk: bool = False) -> None:
        # The next kernel sends again the events that we have read from disk, which include every ending.
        if (key := (event["seq"], event["time"])) in self._read_from_disk:
            self.client.tell(Seen(seqs=[event["seq"]]))
            return
        if from_disk or policy_of(event).ending:
            self._read_from_disk.add(key)
        if kernel := self.client.paths.kernel:
            event = {**event, "seq": self._base + event["seq"], "meta": {**event["meta"], "kernel": kernel}}
        self._deliver(event)
