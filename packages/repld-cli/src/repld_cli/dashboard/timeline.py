"""A bounded list of entries, and the window on it that a page shows."""

from __future__ import annotations

import bisect
from dataclasses import dataclass
from typing import NamedTuple

from repld_cli.dashboard.changes import Revisions
from repld_kernel.protocol.views import Record

ENTRIES = 5000
STEP = 50
WINDOW = 300


@dataclass(slots=True)
class Entry:
    """`record` is replaced, never changed, so a thread may read it."""

    record: Record
    revision: int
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

    def find(self, key: str | int) -> Entry | None:
        return self._entries.get(key)

    def put(self, key: str | int, record: Record, searchable: str = "") -> None:
        """Add an entry, or update it in its place. Its `searchable` text adds up."""
        if known := self._entries.get(key):
            record = {**known.record, **record, "seq": known.record["seq"], "time": known.record["time"]}
            searchable = f"{known.searchable}\n{searchable}" if searchable else known.searchable
        self.revision = self._revisions.next()
        self._entries[key] = Entry(record, self.revision, searchable.casefold())
        if len(self._entries) > ENTRIES:
            del self._entries[next(iter(self._entries))]

    def clear(self) -> None:
        self._entries.clear()
        self.revision = self._revisions.next()

    def window(self, first: int | None, search: str) -> Window:
        """The matching entries from the one numbered `first`, or else the latest."""
        wanted = search.casefold()
        matches = [entry for entry in self._entries.values() if wanted in entry.searchable]
        start = len(matches) if first is None else bisect.bisect_left(matches, first, key=_number)
        if start == len(matches):
            start = max(start - STEP, 0)
        shown = matches[start : start + WINDOW]
        earlier_from = _number(matches[max(start - STEP, 0)]) if matches else 0
        return Window(shown, start, len(matches) - start - len(shown), earlier_from)


def _number(entry: Entry) -> int:
    return entry.record["seq"]
