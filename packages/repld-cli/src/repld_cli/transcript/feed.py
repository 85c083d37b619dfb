"""Every journal record once and in order, across restarts and however far the reader falls behind."""

from __future__ import annotations

from repld_kernel.client import Client
from repld_kernel.errors import KernelBusy
from repld_kernel.protocol.requests import Follow
from repld_kernel.protocol.views import KernelInfo, Record


class Feed:
    """The kernel pushes records, and the journal on disk has those that it could not."""

    def __init__(self, client: Client) -> None:
        self._client = client
        self._latest: Record | None = None
        self._pushed: list[Record] = []
        self._followed: KernelInfo | None = None
        client.on_record = self.receive

    def receive(self, record: Record) -> None:
        self._pushed.append(record)

    def history(self, entries: int) -> list[Record]:
        """The records of the latest entries; a task's start and end are one. `take` carries on from here."""
        records, self._latest = self._client.history.entries(entries)
        return records

    def connect(self) -> KernelInfo | None:
        """Follow the kernel, if one is running."""
        try:
            if not self._client.attach():
                return None
        except KernelBusy:
            return None
        if self._followed is not self._client.info:  # each connection has its own `info`
            self._followed = self._client.info
            self._client.tell(Follow())
        return self._followed

    def take(self) -> list[Record]:
        """The records since the last call."""
        pushed, self._pushed = self._pushed, []
        written = self._client.history.newer(self._is_new)
        by_number = {record["seq"]: record for record in (*filter(self._is_new, pushed), *written)}
        records = [by_number[seq] for seq in sorted(by_number)]
        self._latest = records[-1] if records else self._latest
        return [record for record in records if not record.get("carried")]

    def _is_new(self, record: Record) -> bool:
        latest = self._latest
        if latest is None or record["seq"] > latest["seq"]:
            return True
        # The numbers start again if the runtime folder was deleted.
        return record["pid"] != latest["pid"] and record["time"] > latest["time"]
