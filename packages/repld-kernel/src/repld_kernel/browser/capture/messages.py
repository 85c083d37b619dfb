"""A tab's latest WebSocket messages and server-sent events."""

from __future__ import annotations

import re
import time
from collections import deque
from typing import Any, NamedTuple

from repld_kernel.browser import limits
from repld_kernel.browser.cdp.connection import Json
from repld_kernel.browser.page_values import PageBytes, PageDict, from_body
from repld_kernel.masking import mask, mask_text
from repld_kernel.records.preview import one_line

_LINE_CHARS = 200
_LINE_END = re.compile(rb"\r\n|\n|\r")


class Message(NamedTuple):
    request: int
    time: float
    sent: bool
    event: str
    """A server-sent event's type."""
    data: str | bytes

    def holds(self, text: str) -> bool:
        data = self.data.decode(errors="replace") if isinstance(self.data, bytes) else self.data
        return text.lower() in f"{self.event} {data}".lower()

    def row(self) -> PageDict:
        return PageDict(self._asdict(), data=_value(self.data))


class Messages:
    def __init__(self) -> None:
        self.dropped = 0
        self._messages: deque[Message] = deque()
        self._size = 0

    def all(self) -> list[Message]:
        return list(self._messages)

    def add(self, request: int, data: str | bytes, *, sent: bool = False, event: str = "") -> None:
        self._messages.append(Message(request, time.time(), sent, event, data))
        self._size += len(data)
        while len(self._messages) > limits.STREAM_MESSAGES or self._size > limits.TRANSFER_BYTES:
            self._size -= len(self._messages.popleft().data)
            self.dropped += 1


class EventStream:
    """Reads server-sent events from a reply that the page reads with `fetch`. Chrome parses only `EventSource`'s."""

    def __init__(self) -> None:
        self._line = bytearray()
        self._after_cr = False
        self._event = ""
        self._data: list[str] = []

    def feed(self, chunk: bytes) -> list[tuple[str, str]]:
        """The type and the data of each event that `chunk` completes."""
        *ends, rest = _LINE_END.split(chunk.removeprefix(b"\n") if self._after_cr else chunk)
        self._after_cr = chunk.endswith(b"\r") if chunk else self._after_cr
        events = []
        for end in ends:
            line = (self._line + end).decode("utf-8-sig", "replace")
            self._line.clear()
            field, _, value = line.partition(":")
            if field == "data":
                self._data.append(value.removeprefix(" "))
            elif field == "event":
                self._event = value.removeprefix(" ")
            elif not line:
                if self._data:
                    events.append((self._event or "message", "\n".join(self._data)))
                self._event, self._data = "", []
        self._line += rest[: limits.TRANSFER_BYTES - len(self._line)]
        return events


def stream_line(row: Json, find: str) -> str:
    """A row in one line, which shows the part of a long message that holds `find`."""
    data, size = row["data"], ""
    if isinstance(data, PageBytes):
        text, size = data.readable(), f" {len(data):,} bytes"
    else:
        text = mask_text(data) if isinstance(data, str) else repr(mask(data))
    start = max(text.lower().find(find.lower()) - _LINE_CHARS // 2, 0)
    shown = "…" * bool(start) + one_line(text[start : start + 10 * _LINE_CHARS], _LINE_CHARS)
    event = "" if row["event"] in ("", "message") else f" {one_line(row['event'], 40)}"
    return f"{row['request']} {'sent' if row['sent'] else 'got'}{event}{size}: {shown}"


def _value(data: str | bytes) -> Any:
    if isinstance(data, bytes):
        return PageBytes(data)
    return from_body(data, "application/json" if data.startswith(("{", "[")) else "text/plain")
