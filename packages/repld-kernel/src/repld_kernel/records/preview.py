"""Views of a spill file that fit a character budget. A large file is never read whole."""

import os
import re
from typing import NamedTuple

from repld_kernel import limits

# Far more than the budget, since colour codes and progress bars shrink when cleaned.
_WINDOW_BYTES = 128 * 1024
_ESCAPE_SEQUENCE = r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)|[()][0-9A-Z]|[78=>cM])"
_CONTROL = r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]"


class Preview(NamedTuple):
    text: str
    truncated: bool


def clean(text: str) -> str:
    """Text that is safe for a terminal and for JSON.

    Escape sequences go, a line redrawn with `\\r` keeps its last state, and other controls are spelled out.
    """
    if text.replace("\n", "").isprintable():
        return text
    text = re.sub(_ESCAPE_SEQUENCE, "", text)
    if "\r" in text:
        text = "\n".join(line.rstrip("\r").rpartition("\r")[2] for line in text.split("\n"))
    return re.sub(_CONTROL, lambda found: ascii(found[0])[1:-1], text)


def one_line(text: str, width: int) -> str:
    """The start of `text`, cleaned and on one line."""
    line = " ".join(clean(text[: width * 20]).split())
    return line if len(line) <= width else line[: width - 1] + "…"


def shorten(text: str, budget: int, whole: str) -> str:
    """`text`, or its head and tail around a marker that says where the `whole` is."""
    return text if len(text) <= budget else cut_between(text, text, f"cut; {whole}", budget)


def preview(
    path: str | None,
    *,
    unwritten: bytes = b"",
    dropped: int = 0,
    error: str | None = None,
    budget: int = limits.INLINE_CHARS,
) -> Preview:
    """The output in `path` followed by `unwritten`. An `error` line is kept whatever else is cut."""
    head, tail, size = _read_ends(path) if path else (b"", None, 0)
    if tail is None:
        start = end = decode(head + unwritten)
        if len(start) <= budget:
            return Preview(start, False)
    else:
        start, end = decode(head), decode(tail + unwritten)
    marker = f"cut; {size:,} bytes in {path}" if path else "cut"
    if dropped:
        marker += f"; {dropped:,} bytes dropped"
    text = cut_between(start, end, marker, budget)
    if error and error.rstrip("…") not in text:
        text = cut_between(start, end, marker, budget - len(error) - 1).rstrip("\n") + "\n" + error
    return Preview(text, True)


def decode(data: bytes) -> str:
    return clean(data.decode("utf-8", "backslashreplace"))


def _read_ends(path: str) -> tuple[bytes, bytes | None, int]:
    try:
        file = os.open(path, os.O_RDONLY)
    except OSError as error:
        return f"[The output is no longer kept: {path}: {error.strerror}]\n".encode(errors="replace"), None, 0
    try:
        size = os.lseek(file, 0, os.SEEK_END)
        if size <= 2 * _WINDOW_BYTES:
            return os.pread(file, size, 0), None, size
        # A window's edge may fall inside a character; those few bytes belong to the cut.
        head = os.pread(file, _WINDOW_BYTES, 0).rstrip(bytes(range(0x80, 0xC0)))[:-1]
        tail = os.pread(file, _WINDOW_BYTES, size - _WINDOW_BYTES).lstrip(bytes(range(0x80, 0xC0)))
        return head, tail, size
    finally:
        os.close(file)


def cut_between(start: str, end: str, note: str, budget: int) -> str:
    """The head of `start` and the tail of `end`, around a note."""
    marker = f"\n[… {clean(note)} …]\n"
    room = max(budget - len(marker), 2)
    head = start[: room * 2 // 5]
    tail = end[len(head) - room :]
    # Cut between lines where that costs little.
    if (last_break := head.rfind("\n", -200)) > 0:
        head = head[:last_break]
    if 0 <= (first_break := tail.find("\n", 0, 200)) < len(tail) // 2:
        tail = tail[first_break + 1 :]
    return head + marker + tail
