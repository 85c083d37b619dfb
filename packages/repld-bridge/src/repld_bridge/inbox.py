"""The events that no reply has shown yet. Hosts never acknowledge a push, so every event also waits here."""

from __future__ import annotations

import json
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from typing import Self

import anyio

from repld_kernel import limits
from repld_kernel.protocol.events import kind_of, listed_meta, policy_of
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

    async def arrival(self) -> None:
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
        while not self.mailbox:
            await self.arrival()
        return self.pop()


class Inbox(EventQueue):
    def __init__(self) -> None:
        super().__init__()
        self.finished_in_digests: deque[Event] = deque(maxlen=limits.FINISHED_TASKS)
        """The completions that digests have shown since the last `wait`."""
        self.to_repeat: list[Event] = []
        """The events of a `wait` whose reply may never have been read."""
        self._shown_seqs: list[int] = []
        self._for_waiters: list[Event] = []

    def take_shown(self) -> list[int]:
        """The numbers of the events that have been put into replies since the last call."""
        seqs, self._shown_seqs = self._shown_seqs, []
        return seqs

    def mark_shown(self, matches: Callable[[Event], bool]) -> None:
        """Drop events that a reply has made redundant."""
        if self.mailbox:
            self._shown([event for event in self.mailbox.events() if matches(event)])

    async def wait_for_events(self, seconds: float) -> list[Event]:
        """The oldest events, once there are any. Calls that wait at the same time all get them."""
        events = self._for_waiters
        with anyio.move_on_after(seconds):
            while not events and not self.mailbox:
                await self.arrival()
        if not events:
            events += self._take_oldest()  # in place, for the others that hold this list
            if events:
                self._for_waiters = []
        return list(events)

    def in_full(self, events: list[Event]) -> str:
        return "\n".join([*_folded(events, lambda event: event["content"]), *self._remainder()])

    def take_repeated(self, unless: Sequence[Event] = ()) -> list[str]:
        events, self.to_repeat = self.to_repeat, []
        lines = _folded((event for event in events if event not in unless), _in_brief)
        return [f"(Again, in case `wait` was interrupted.) {line}" for line in lines]

    def take_digest(self, reply: str) -> str | None:
        """A short list for the end of this reply. Essential events that do not fit stay for the next."""
        if not self.mailbox and not self.to_repeat:
            return None
        events = self.mailbox.events()
        essential = [event for event in events if event["rank"] != "normal"][:_DIGEST_ESSENTIAL]
        ordinary = [event for event in events if event["rank"] == "normal"]
        latest = list(dict.fromkeys(map(_identity, reversed(ordinary))))[:_DIGEST_ORDINARY]
        left_out = [event for event in ordinary if _identity(event) not in latest]
        skipped = self.mailbox.dropped + sum(map(count_of, left_out))
        self.mailbox.dropped = 0
        self._shown(essential + ordinary)
        self.finished_in_digests += (event for event in essential if kind_of(event) == "task_done")
        listed = essential + [event for event in ordinary if _identity(event) in latest]
        lines = _folded(sorted(listed, key=lambda event: event["time"]), lambda event: _in_brief(event, reply))
        earlier = [f"({skipped:,} earlier events are in `repld log`.)"] if skipped else []
        return "\n".join(["Events:", *self.take_repeated(), *earlier, *lines, *self._remainder()])

    def _take_oldest(self) -> list[Event]:
        """As many as fit one reply."""
        taken: list[Event] = []
        distinct: set[tuple[str, ...]] = set()
        room = limits.INLINE_CHARS
        while self.mailbox:
            oldest = self.mailbox.oldest()
            if _identity(oldest) not in distinct:
                if taken and len(oldest["content"]) >= room:
                    break
                distinct.add(_identity(oldest))
                room -= len(oldest["content"]) + 20
            taken.append(self.pop())
        self._shown(taken)
        return taken

    def _remainder(self) -> list[str]:
        return [f"({len(self.mailbox):,} more; call `wait`.)"] if self.mailbox else []

    def _shown(self, events: list[Event]) -> None:
        if seqs := [event["seq"] for event in events]:
            self.mailbox.discard(seqs)
            self._shown_seqs += seqs


def _tag(event: Event, count: int) -> str:
    words = one_line(" ".join([event["meta"].get("kind", "notify"), *listed_meta(event)]), _DIGEST_LINE_CHARS)
    return f"[{words}]" if count == 1 else f"[{words} \N{MULTIPLICATION SIGN}{count}]"


def _identity(event: Event) -> tuple[str, ...]:
    return event["origin"], event["meta"].get("kind", ""), event["content"], *listed_meta(event)


def _folded(events: Iterable[Event], text_of: Callable[[Event], str]) -> list[str]:
    """Identical events become one line with a count, in the place of the latest, so "up, down, up" ends in "up"."""
    groups: dict[tuple[str, ...], list[Event]] = {}
    for event in events:
        groups[_identity(event)] = [*groups.pop(_identity(event), []), event]
    return [f"{_tag(group[0], len(group))} {text_of(group[0])}" for group in groups.values()]


def _in_brief(event: Event, reply: str = "") -> str:
    content = event["content"]
    if policy_of(event).ending:
        # The reply about a task that was lost has the kernel's last output too, as text or in JSON.
        cause, *rest = content.splitlines()
        unsaid = (line for line in rest if line not in reply and json.dumps(line)[1:-1] not in reply)
        return "\n".join([cause, *unsaid])
    if kind_of(event) == "task_done":
        return shorten(content, 2 * _DIGEST_LINE_CHARS, "`get_task` has the rest")
    if event["rank"] == "normal":
        return shorten(content, 3 * _DIGEST_LINE_CHARS, "`repld log` has the rest")
    return content
