"""The events that no reply has shown yet. Hosts never acknowledge a push, so every event also waits here."""

from __future__ import annotations

from collections.abc import Callable
from typing import Self

import anyio

from repld_kernel import limits
from repld_kernel.protocol.events import kind_of, listed_meta
from repld_kernel.protocol.views import Event
from repld_kernel.records.mailbox import Mailbox, coalesced, count_of
from repld_kernel.records.preview import one_line, shorten

_DIGEST_ESSENTIAL = 20
_DIGEST_ORDINARY = 8
_DIGEST_LINE_CHARS = 240


class EventQueue:
    """A bounded queue, and an async iterator. What it drops when full is counted in the next ordinary event."""

    def __init__(self) -> None:
        self.mailbox = Mailbox()
        self._arrival: anyio.Event | None = None

    def add(self, event: Event) -> None:
        self.mailbox.add(event)
        if self._arrival is not None:
            self._arrival.set()
            self._arrival = None

    async def wait(self) -> None:
        while not self.mailbox:
            self._arrival = self._arrival or anyio.Event()
            await self._arrival.wait()

    def pop(self) -> Event:
        event = self.mailbox.oldest()
        self.mailbox.discard([event["seq"]])
        if self.mailbox.dropped and event["rank"] == "normal":
            event = coalesced(event, self.mailbox.dropped + count_of(event))
            self.mailbox.dropped = 0
        return event

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> Event:
        await self.wait()
        return self.pop()


class Inbox(EventQueue):
    def __init__(self) -> None:
        super().__init__()
        self._shown_seqs: list[int] = []

    def take_shown(self) -> list[int]:
        """The numbers of the events that have been put into replies since the last call."""
        seqs, self._shown_seqs = self._shown_seqs, []
        return seqs

    def mark_shown(self, matches: Callable[[Event], bool]) -> None:
        """Drop events that a reply has made redundant."""
        if self.mailbox:
            self._shown([event for event in self.mailbox.events() if matches(event)])

    def take_in_full(self) -> tuple[list[Event], str]:
        """The oldest events, as many as fit one reply, and their text."""
        taken: list[Event] = []
        room = limits.INLINE_CHARS
        while self.mailbox and (not taken or len(self.mailbox.oldest()["content"]) < room):
            taken.append(self.pop())
            room -= len(taken[-1]["content"]) + 20
        self._shown(taken)
        return taken, "\n".join([*(f"{_tag(event)} {event['content']}" for event in taken), *self._remainder()])

    def take_digest(self) -> str | None:
        """A short list for the end of a reply. Essential events that do not fit stay for the next."""
        if not self.mailbox:
            return None
        events = self.mailbox.events()
        essential = [event for event in events if event["rank"] != "normal"][:_DIGEST_ESSENTIAL]
        ordinary = [event for event in events if event["rank"] == "normal"]
        skipped = self.mailbox.dropped + sum(map(count_of, ordinary[:-_DIGEST_ORDINARY]))
        self.mailbox.dropped = 0
        self._shown(essential + ordinary)
        listed = sorted(essential + ordinary[-_DIGEST_ORDINARY:], key=lambda event: event["time"])
        earlier = [f"({skipped:,} earlier events are in `repld log`.)"] if skipped else []
        return "\n".join(["Events:", *earlier, *map(_digest_line, listed), *self._remainder()])

    def _remainder(self) -> list[str]:
        return [f"({len(self.mailbox):,} more; call `wait`.)"] if self.mailbox else []

    def _shown(self, events: list[Event]) -> None:
        if seqs := [event["seq"] for event in events]:
            self.mailbox.discard(seqs)
            self._shown_seqs += seqs


def _tag(event: Event) -> str:
    words = [event["meta"].get("kind", "notify"), *listed_meta(event)]
    return f"[{one_line(' '.join(words), _DIGEST_LINE_CHARS)}]"


def _digest_line(event: Event) -> str:
    content = event["content"]
    if kind_of(event) == "task_done":
        content = shorten(content, 2 * _DIGEST_LINE_CHARS, "`get_task` has the rest")
    elif event["rank"] == "normal":
        content = shorten(content, 3 * _DIGEST_LINE_CHARS, "`repld log` has the rest")
    return f"{_tag(event)} {content}"
