"""A bounded list of entries, and the window on it that a page shows."""

from __future__ import annotations

import asyncio
import bisect
from dataclasses import dataclass
from functools import cached_property
from operator import attrgetter
from typing import NamedTuple, NotRequired, TypedDict

from repld_cli.dashboard.changes import Revisions
from repld_cli.dashboard.search import Search, search_for
from repld_kernel.protocol.views import Record
from repld_kernel.wording import counted

ENTRIES = 5000
STEP = 50
WINDOW = 300


class Question(TypedDict):
    prompt: str
    ending: str
    """How its gate closed. Empty while that is open."""


class Item(Record):
    questions: NotRequired[dict[str, Question]]
    """By gate id: those that a task asked, or a gate's own."""


@dataclass(frozen=True)
class Entry:
    """It is replaced, never changed, so a thread may read it."""

    number: int
    """The revision that added it. The journal's own numbers start again if its folder is deleted."""
    revision: int
    item: Item

    @cached_property
    def searchable(self) -> str:
        item = self.item
        words = [item.get("code"), item.get("text")]
        if task := item.get("task"):
            words += [task["kind"], task["label"], task["task_id"], task["client"], task["state"], task["error"]]
            words += [f"[{task['cell']}]"] if task["cell"] else []
        if event := item.get("event"):
            meta = {"kind": "notify", **event["meta"]}
            words += [event["content"], *(f"{key}={value}" for key, value in meta.items())]
        for gate_id, question in item.get("questions", {}).items():
            words += ["question", gate_id, question["prompt"], question["ending"]]
        return "\n".join(filter(None, words)).casefold()


class Window(NamedTuple):
    entries: list[Entry]
    earlier: int
    later: int
    earlier_from: int
    """The `first` that shows a step more of what came earlier."""
    unsearched: str
    """What the filter could not look at."""


class Timeline:
    def __init__(self, revisions: Revisions) -> None:
        self.revision = revisions.next()
        self._revisions = revisions
        self._entries: dict[str | int, Entry] = {}
        self._forgotten = 0

    def find(self, key: str) -> Item | None:
        entry = self._entries.get(key)
        return entry.item if entry else None

    def put(self, item: Item, key: str = "") -> None:
        """Add an entry, or update the one with this key in its place."""
        number = self.revision = self._revisions.next()
        if known := self._entries.get(key):
            number, item = known.number, {**known.item, **item}
        self._entries[key or number] = Entry(number, self.revision, item)
        if len(self._entries) > ENTRIES:
            del self._entries[next(iter(self._entries))]
            self._forgotten += 1

    async def window(self, first: int | None, text: str) -> Window:
        """The matching entries from the one numbered `first`, or else the latest."""
        matches, unsearched = list(self._entries.values()), ""
        if (search := search_for(text)).words:
            matches, unsearched = await asyncio.to_thread(self._matching, matches, search)
        start = len(matches) if first is None else bisect.bisect_left(matches, first, key=attrgetter("number"))
        if start == len(matches):
            start = max(start - STEP, 0)
        shown = matches[start : start + WINDOW]
        earlier_from = matches[max(start - STEP, 0)].number if matches else 0
        return Window(shown, start, len(matches) - start - len(shown), earlier_from, unsearched)

    def _matching(self, entries: list[Entry], search: Search) -> tuple[list[Entry], str]:
        matches = [entry for entry in entries if search.finds(entry.searchable, entry.item.get("task"))]
        gaps = [f"all but the latest {ENTRIES:,} entries (see `repld log`)"] if self._forgotten else []
        if incomplete := sum(task_id in self._entries for task_id in search.incomplete.copy()):
            gaps.append(f"output of {counted(incomplete, 'task')} that is no longer kept")
        return matches, f"Not searched: {'; '.join(gaps)}." if gaps else ""
