"""Events that wait to be shown to an agent."""

from __future__ import annotations

import os
from collections.abc import Iterable
from contextlib import suppress

from repld_kernel import limits
from repld_kernel.errors import RepldError
from repld_kernel.paths import KernelPaths, open_private
from repld_kernel.protocol import wire
from repld_kernel.protocol.views import Event
from repld_kernel.records import files, older


class Mailbox:
    """A bounded set of events. Ordinary and essential ones have separate limits, so a flood displaces no result."""

    def __init__(self) -> None:
        self._essential: dict[int, Event] = {}
        self._ordinary: dict[int, Event] = {}
        self.dropped = 0

    def __len__(self) -> int:
        return len(self._essential) + len(self._ordinary)

    def add(self, event: Event) -> None:
        if event["rank"] == "normal":
            shelf, room = self._ordinary, limits.MAILBOX_EVENTS
        else:
            shelf, room = self._essential, limits.MAILBOX_ESSENTIAL_EVENTS
        shelf[event["seq"]] = event
        if len(shelf) > room:
            self.dropped += count_of(shelf.pop(next(iter(shelf))))

    def discard(self, seqs: Iterable[int]) -> None:
        for seq in seqs:
            self._essential.pop(seq, None)
            self._ordinary.pop(seq, None)

    def oldest(self) -> Event:
        firsts = (next(iter(shelf.values())) for shelf in (self._essential, self._ordinary) if shelf)
        return min(firsts, key=lambda event: event["time"])

    def events(self) -> list[Event]:
        return sorted([*self._essential.values(), *self._ordinary.values()], key=lambda event: event["time"])


def count_of(event: Event) -> int:
    """How many events this one stands for."""
    count = event["meta"].get("coalesced", "")
    return int(count) if count.isascii() and count.isdigit() and len(count) < 16 else 1


def coalesced(latest: Event, count: int) -> Event:
    """One event that stands for `count`, and shows the latest of them."""
    if count == 1:
        return latest
    content = f"{count:,} events coalesced (`repld log` has each one). The latest: {latest['content']}"
    return {**latest, "content": content, "meta": {**latest["meta"], "coalesced": str(count)}}


class HeldEvents:
    """Events that no agent was there for. They are on disk too, so they outlast the kernel."""

    def __init__(self, paths: KernelPaths) -> None:
        self._path = paths.held_events
        self.load()

    def load(self) -> None:
        self._mailbox = Mailbox()
        self._lines = 0
        for line in files.read_bytes(self._path).splitlines():
            with suppress(RepldError):
                self._mailbox.add(older.event(wire.decode(line)))

    def add(self, event: Event) -> None:
        self._mailbox.add(event)
        self._lines += 1
        if self._lines > 2 * len(self._mailbox):
            self.save()
            return
        # On a full disk the copy in memory still serves.
        with suppress(OSError), open(self._path, "ab", opener=open_private) as file:
            file.write(wire.encode(event))

    def discard(self, seqs: list[int]) -> None:
        """Only in memory: call `save` to update the file."""
        self._mailbox.discard(seqs)

    def peek(self) -> list[Event]:
        events = self._mailbox.events()
        if self._mailbox.dropped and events:
            oldest = next((n for n, event in enumerate(events) if event["rank"] == "normal"), 0)
            events[oldest] = coalesced(events[oldest], self._mailbox.dropped + count_of(events[oldest]))
        return events

    def take(self) -> list[Event]:
        events = self.peek()
        self._mailbox = Mailbox()
        self._lines = 0
        with suppress(FileNotFoundError):
            os.unlink(self._path)
        return events

    def save(self) -> None:
        self._lines = len(self._mailbox)
        with suppress(OSError):
            files.write_bytes(self._path, b"".join(map(wire.encode, self.peek())))
