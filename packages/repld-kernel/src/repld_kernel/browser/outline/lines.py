"""The outline's lines, and how they are joined, searched and cut."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from repld_kernel.browser.page_values import masked_line

_LINE_CHARS = 400


@dataclass
class Line:
    text: str
    children: list[Line] = field(default_factory=list)
    is_text: bool = False
    """It is the page's text, and no element."""
    name: str = ""
    """What its element is called, or its text."""
    has_ref: bool = False
    heads_table: bool = False


def shown(text: str, width: int) -> str:
    return masked_line(text[: width * 20], width)


def on_one_line(lines: list[Line]) -> str | None:
    """None if they are too many, or nested."""
    text = " ".join(each.text.strip() for each in lines)
    return None if (len(text) > _LINE_CHARS and len(lines) > 1) or any(each.children for each in lines) else text


def without_labels(lines: list[Line]) -> list[Line]:
    """The text beside a field is most often its name, which the field's own line has."""
    names = ["", *("" if each.is_text else each.name for each in lines), ""]
    kept, used = [], set()
    for place, line in enumerate(lines):
        beside = [each for each in (place, place + 2) if line.is_text and names[each] == line.text and each not in used]
        used.update(beside[:1])
        if not beside:
            kept.append(line)
    return kept


def matching(lines: list[Line], wanted: str) -> list[Line]:
    """The lines that hold `wanted`, under their ancestors and their table's header. A text brings the line after it."""
    needle = " ".join(wanted.casefold().split())
    kept: dict[int, Line] = {}
    for place, line in enumerate(lines):
        if needle in line.text.casefold():
            kept[place] = line
            if line.is_text and place + 1 < len(lines):
                kept[place + 1] = replace(lines[place + 1], children=[])
        elif inside := matching(line.children, wanted):
            kept[place] = line if line.text == "row" else replace(line, children=inside)
    if kept:
        kept |= {place: line for place, line in enumerate(lines) if line.heads_table}
    return [kept[place] for place in sorted(kept)]


def fitted(lines: list[Line], chars: int) -> tuple[list[str], bool]:
    """The indented lines that fit, and whether any were cut."""
    kept: list[str] = []
    for text in _indented(lines, ""):
        if len(text) > chars:
            # Never cut inside the mark of a ref.
            start = text[: max(chars, 0)]
            return [*kept, (start.rpartition("[\0")[0] if start.count("\0") % 2 else start) + "…"], True
        kept.append(text)
        chars -= len(text) + 1
    return kept, False


def _indented(lines: list[Line], indent: str) -> Iterator[str]:
    for line in lines:
        yield indent + line.text
        yield from _indented(line.children, indent + " ")
