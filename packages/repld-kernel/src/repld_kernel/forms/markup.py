"""The words of HTML or SVG as compact text: a line for each block, and a table's cells between bars."""

from __future__ import annotations

import re
from html.parser import HTMLParser

_UNSEEN = ("script", "style", "template", "noscript", "title", "defs", "metadata")
_HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
_BLOCKS = (
    *_HEADINGS,
    *("p", "div", "br", "hr", "li", "dt", "dd", "pre", "blockquote", "section", "article", "summary"),
    *("table", "caption", "tr", "figcaption", "text"),
)
_MEDIA = ("img", "iframe", "video", "audio")


def text_of(markup: str) -> str:
    reader = _Reader()
    reader.feed(markup)
    reader.close()
    reader.end_line()
    return "\n".join(reader.lines)


class _Reader(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.lines: list[str] = []
        self._line = ""
        self._cells: list[str] = []
        self._span = 1
        self._unseen = self._preformatted = 0

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        attributes = dict(attrs)
        self._unseen += tag in _UNSEEN
        if self._unseen:
            return
        if tag in _BLOCKS:
            self._break(tag)
            self._preformatted += tag == "pre"
            self._write("- " if tag == "li" else "#" * int(tag[1]) + " " if tag in _HEADINGS else "")
        elif tag in ("td", "th"):
            # A cell that spans columns is followed by empty ones, so that each stays under its heading.
            self._cells += [""] * self._span
            span = attributes.get("colspan") or ""
            self._span = min(int(span[:3]), 100) or 1 if span.isdecimal() else 1
        elif tag in _MEDIA:
            source = attributes.get("src") or ""
            name = attributes.get("alt") or ("" if source.startswith("data:") else source)
            self._write(f"[{tag}: {name}]" if name else f"[{tag}]")

    def handle_endtag(self, tag: str) -> None:
        if self._unseen:
            self._unseen -= tag in _UNSEEN
        elif tag in _BLOCKS:
            self._break(tag)
            self._preformatted -= tag == "pre" and self._preformatted > 0

    def handle_data(self, data: str) -> None:
        if not self._unseen:
            self._write(data)

    def end_line(self) -> None:
        if self._cells:
            line = " | ".join(" ".join(cell.split()) for cell in self._cells).strip()
        else:
            line = self._line.strip("\n") if self._preformatted else " ".join(self._line.split())
        if re.search(r"[^\s|]", line):
            self.lines.append(line)
        self._line, self._cells, self._span = "", [], 1

    def _break(self, tag: str) -> None:
        if self._cells and tag not in ("tr", "table"):
            self._write(" ")
        else:
            self.end_line()

    def _write(self, text: str) -> None:
        if self._cells:
            self._cells[-1] += text
        else:
            self._line += text
