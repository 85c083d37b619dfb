"""Answers a page's question: what has changed, among the things that it shows?"""

from __future__ import annotations

import asyncio
import time
from dataclasses import dataclass

from repld_cli.dashboard.board import Board
from repld_cli.dashboard.changes import POLL_SECONDS, Content, Panel, wait_at_most
from repld_cli.dashboard.output import output_of
from repld_cli.dashboard.timeline import Entry, Timeline, Window
from repld_kernel.protocol.events import policy_of


@dataclass(frozen=True)
class Poll:
    since: int
    panels: list[str]
    timeline: Timeline | None
    first: int | None
    search: str


async def changes(board: Board, poll: Poll) -> Content:
    panels = {name: board.panel(name) for name in poll.panels}
    for panel in panels.values():
        panel.want()
    watched: list[Panel | Timeline] = [*panels.values(), *filter(None, [poll.timeline])]
    deadline = time.monotonic() + POLL_SECONDS
    while all(each.revision <= poll.since for each in watched) and (left := deadline - time.monotonic()) > 0:
        await wait_at_most(left, board.revisions.changed)
    reply = {
        "revision": board.revisions.latest,
        "panels": {name: panel.content for name, panel in panels.items() if panel.revision > poll.since},
    }
    if poll.timeline and poll.timeline.revision > poll.since:
        window = poll.timeline.window(poll.first, poll.search)
        reply["timeline"] = await asyncio.to_thread(_window_view, window, poll.since)
    return reply


def _window_view(window: Window, since: int) -> Content:
    return {
        **window._asdict(),
        "entries": [_entry_view(entry) for entry in window.entries if entry.revision > since],
        "order": [entry.number for entry in window.entries],
    }


def _entry_view(entry: Entry) -> Content:
    record = entry.record
    output = output_of(record["task"]) if "task" in record else None
    alarm = "event" in record and policy_of(record["event"]).alarm
    return {**record, "number": entry.number, "revision": entry.revision, "output": output, "alarm": alarm}
