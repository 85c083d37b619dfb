"""Reads a task's output back as typed parts: what it printed, what it displayed, and its value or error."""

import json
import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any, NamedTuple, cast

from repld_kernel.protocol.views import Mark, PartKind, TaskSummary, TaskView
from repld_kernel.records.preview import clean, cut_between, decode

PICTURE_TYPES = ("image/png", "image/jpeg")
# The file of a part's other forms, as the `data` of a notebook's output.
BUNDLE_TYPE = "application/vnd.repld.bundle+json"
_PIECE_BYTES = 1024 * 1024
_LEAST_CHARS = 200
# Colour codes and progress bars shrink when cleaned, so a preview reads far more bytes than it shows.
_BYTES_A_CHAR = 16


class Part(NamedTuple):
    kind: PartKind
    text: str
    label: str = ""
    """What introduces it, such as `_3 = `."""
    forms: Mapping[str, str] = {}
    """The files that hold its richer forms, by MIME type."""
    truncated: bool = False

    @property
    def picture(self) -> str | None:
        """The file of its PNG or JPEG form."""
        return next((self.forms[mime] for mime in PICTURE_TYPES if mime in self.forms), None)


def read_bundle(forms: Mapping[str, str]) -> dict[str, Any]:
    """A part's forms other than a picture, by MIME type. Empty once their file has gone."""
    with suppress(KeyError, OSError, ValueError), open(forms[BUNDLE_TYPE], "rb") as file:
        return dict(json.load(file))
    return {}


def result_of(task: TaskSummary) -> Mark | None:
    """Where its value or its traceback is."""
    return next((mark for mark in reversed(task["marks"]) if mark["kind"] in ("value", "error")), None)


class TaskOutput:
    """The output of a task as far as the given summary or view knows it."""

    def __init__(self, task: TaskSummary) -> None:
        self._task = task
        self._unwritten = cast(TaskView, task).get("unwritten", "").encode(errors="surrogateescape")
        self._size = task["size"] + len(self._unwritten)

    @property
    def deleted(self) -> bool:
        return self._task["spill_path"] is not None and not os.path.exists(self._task["spill_path"])

    def spans(self) -> Iterator[Mark]:
        """The marks, and what was printed between them."""
        position = 0
        for mark in (*self._task["marks"], None):
            start = min(mark["start"], self._size) if mark else self._size
            if start > position:
                yield Mark(kind="output", start=position, body=position, end=start, forms={})
            if mark:
                yield mark
                position = mark["end"]

    def pieces(self, start: int, end: int) -> Iterator[bytes]:
        """These bytes, a megabyte at a time. A file that has been deleted gives none."""
        path, in_file = self._task["spill_path"], self._task["size"]
        if path and start < (stop := min(end, in_file)):
            with suppress(FileNotFoundError), open(path, "rb", buffering=0) as file:
                for offset in range(start, stop, _PIECE_BYTES):
                    yield os.pread(file.fileno(), min(stop - offset, _PIECE_BYTES), offset)
        if end > in_file:
            yield self._unwritten[max(start - in_file, 0) : end - in_file]

    def parts(self, budget: int | None = None) -> list[Part]:
        """In order. With a budget in characters, their text is cleaned, and the longest lose their middles.

        A task that failed always has an error part.
        """
        if self.deleted:
            parts = [Part("note", "[The output is no longer kept.]\n")]
        else:
            spans = list(self.spans())
            room = budget and _fair_share([span["end"] - span["body"] for span in spans], budget)
            parts = [self._part(span, room) for span in spans]
        if self._task["error"] and not any(part.kind == "error" for part in parts):
            parts.append(Part("error", self._task["error"]))
        return parts

    def _part(self, span: Mark, room: int | None) -> Part:
        start, end = span["body"], span["end"]
        part = Part(span["kind"], "", decode(self._read(span["start"], start)), span["forms"])
        if room is None:
            return part._replace(text=self._read(start, end).decode(errors="backslashreplace"))
        window = room * _BYTES_A_CHAR
        if end - start > 2 * window:
            head, tail = decode(self._read(start, start + window)), decode(self._read(end - window, end))
        elif len(head := decode(self._read(start, end))) <= room:
            return part._replace(text=head)
        else:
            tail = head
        note = f"cut; {self._task['size']:,} bytes in {self._task['spill_path']}"
        text = cut_between(head, tail, note, room)
        if span["kind"] == "error" and (error := self._task["error"]) and error.rstrip("…") not in text:
            text += clean(error) + "\n"
        return part._replace(text=text, truncated=True)

    def _read(self, start: int, end: int) -> bytes:
        return b"".join(self.pieces(start, end))


def _fair_share(sizes: list[int], budget: int) -> int:
    """The most that any one may take, if the small ones are kept whole."""
    for number, size in enumerate(sorted(sizes)):
        if size > (share := budget // (len(sizes) - number)):
            return max(share, _LEAST_CHARS)
        budget -= size
    return budget + max(sizes, default=0)
