"""Remembers which bytes of a task's output are its value, its error or something that it displayed."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from repld_kernel import limits
from repld_kernel.protocol.views import Mark, PartKind

_KEPT_MARKS = 2 * limits.PICTURES_PER_TASK


class Tag(NamedTuple):
    """What a piece of text is."""

    kind: PartKind
    label: str = ""
    """The start of the text that only introduces it."""
    forms: Mapping[str, str] = {}
    """The files that hold its richer forms, by MIME type."""


class Marks:
    """Positions count every byte that the task wrote, also those that were dropped from the middle."""

    def __init__(self, written: int = 0) -> None:
        self.written = written
        self._marks: list[Mark] = []

    def add(self, tag: Tag, start: int) -> None:
        """Mark what has been written since `start`."""
        body = start + len(tag.label.encode())
        self._marks.append(Mark(kind=tag.kind, start=start, body=body, end=self.written, forms=dict(tag.forms)))
        del self._marks[:-_KEPT_MARKS]

    def whole(self) -> list[Mark]:
        return list(self._marks)

    def around_gap(self, head: int, tail: int, size: int) -> list[Mark]:
        """Their places in `size` bytes that hold the first `head` bytes, a notice of the gap, and the last `tail`.

        A part that lost its start or its end takes in the notice.
        """

        def place(position: int, in_gap: int) -> int:
            from_end = self.written - position
            return position if position <= head else size - from_end if from_end <= tail else in_gap

        return [
            {**mark, "start": place(mark["start"], head), "body": place(mark["body"], head), "end": end}
            for mark in self._marks
            if (end := place(mark["end"], size - tail if mark["start"] < head else 0))
        ]
