"""Records in a fetched file where it came from."""

from __future__ import annotations

import codecs
import re

# Python's own pattern, from PEP 263.
_CODING_LINE = re.compile(rb"[ \t\f]*#.*?coding[:=][ \t]*[-\w.]+")


def stamp(data: bytes, source: str) -> bytes:
    """`data` with a `# source:` comment, below the things that only count at the very top."""
    mark = codecs.BOM_UTF8 if data.startswith(codecs.BOM_UTF8) else b""
    lines = data.removeprefix(mark).splitlines(keepends=True)
    ending = re.search(rb"\r\n|\r|\n", data)
    newline = ending[0] if ending else b"\n"
    header = b"".join(lines[: _header_length(lines)])
    rest = data[len(mark) + len(header) :]
    if header and not header.endswith((b"\r", b"\n")):
        header += newline
    return mark + header + b"# source: " + source.encode("ascii") + newline + rest


def _header_length(lines: list[bytes]) -> int:
    first, second, *_ = [*lines[:2], b"", b""]
    if _CODING_LINE.match(second) and first.strip()[:1] in (b"", b"#"):
        return 2
    return 1 if first.startswith(b"#!") or _CODING_LINE.match(first) else 0
