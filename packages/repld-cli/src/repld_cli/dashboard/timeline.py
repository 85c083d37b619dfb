"""A bounded list of entries, and the window on it that a page shows."""

from __future__ import annotations

import bisect
from dataclasses import dataclass
from operator import attrgetter
from typing import NamedTuple

from repld_cli.dashboard.changes import Revisions
from repld_kernel.protocol.views import Record

ENTRIES = 5000
STEP = 50
WINDOW = 300


@dataclass(frozen=True, slots=True)
class Entry:
    """It is replaced, never changed, so a thread may read it."""

    number: int
    """The revision that added it. The journal's own numbers start again if its folder is deleted."""
    revision: int
    record: Record
    searchable: str


class Window(NamedTuple):
    entries: list[Entry]
    earlier: int
    later: int
    earlier_from: int
    """The `first` that shows a step more of what came earlier."""


class Timeline:
    def __init__(self, revisions: Revisions) -> None:
        self.revision = revisions.next()
        self._revisions = revisions
        self._entries: dict[str | int, Entry] = {}

    def find(self, task_id: str) -> Entry | None:
        return self._entries.get(task_id)

    def put(self, record: Record, searchable: str = "") -> None:
        """Add an entry, or update a task's in its place. Its `searchable` text adds up."""
        number = self.revision = self._revisions.next()
        key = record["task"]["task_id"] if "task" in record else number
        if known := self._entries.get(key):
            number, record = known.number, {**known.record, **record}
            searchable = f"{known.searchable}\n{searchable}" if searchable else known.searchable
        self._entries[key] = Entry(number, self.revision, record, searchable.casefold())
        if len(self._entries) > ENTRIES:
            del self._entries[next(iter(self._entries))]

    def window(self, first: int | None, search: str) -> Window:
        """The matching entries from the one numbered `first`, or else the latest."""
        wanted = search.casefold()
        matches = [entry for entry in self._entries.values() if wanted in entry.searchable]
        start = len(matches) if first is None else bisect.bisect_left(matches, first, key=attrgetter("number"))
        if start == len(matches):
            start = max(start - STEP, 0)
        shown = matches[start : start + WINDOW]
        earlier_from = matches[max(start - STEP, 0)].number if matches else 0
        return Window(shown, start, len(matches) - start - len(shown), earlier_from)
