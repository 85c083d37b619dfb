"""Answers a page's question: what has changed, among the things that it shows?"""

from __future__ import annotations

import asyncio
import time
from dataclasses import dataclass

from repld_cli.dashboard.board import Board
from repld_cli.dashboard.changes import POLL_SECONDS, Content, Panel, wait_at_most
from repld_cli.dashboard.output import output_of
from repld_cli.dashboard.timeline import Entry, Timeline, Window
from repld_cli.transcript.wording import event_content, is_trouble
from repld_kernel import limits
from repld_kernel.records.preview import clean, shorten

_CODE_CHARS = 20_000
_WHOLE = "`repld log` has it all"


@dataclass(frozen=True)
class Poll:
    since: int
    panels: list[str]
    timeline: Timeline | None
    first: int | None
    search: str
    tab: str


async def changes(board: Board, poll: Poll) -> Content:
    panels = {name: board.panel(name, poll.search, poll.tab) for name in poll.panels}
    watched: list[Panel | Timeline] = [*panels.values(), *filter(None, [poll.timeline])]
    deadline = time.monotonic() + POLL_SECONDS
    while all(each.revision <= poll.since for each in watched) and (left := deadline - time.monotonic()) > 0:
        await wait_at_most(left, board.revisions.changed)
    reply = {
        "revision": board.revisions.latest,
        "panels": {name: panel.content for name, panel in panels.items() if panel.revision > poll.since},
    }
    if poll.timeline and poll.timeline.revision > poll.since:
        window = await poll.timeline.window(poll.first, poll.search)
        reply["timeline"] = await asyncio.to_thread(_window_view, window, poll.since)
    return reply


def _window_view(window: Window, since: int) -> Content:
    return {
        **window._asdict(),
        "entries": [_entry_view(entry) for entry in window.entries if entry.revision > since],
        "order": [entry.number for entry in window.entries],
    }


def _entry_view(entry: Entry) -> Content:
    item = entry.item
    view = {**item, "number": entry.number, "revision": entry.revision}
    if "task" in item:
        view |= {"output": output_of(item["task"]), "code": shorten(clean(item.get("code", "")), _CODE_CHARS, _WHOLE)}
    if event := item.get("event"):
        content = shorten(event_content(event), limits.INLINE_CHARS, _WHOLE)
        view |= {"event": {**event, "content": content}, "trouble": is_trouble(event)}
    return view
