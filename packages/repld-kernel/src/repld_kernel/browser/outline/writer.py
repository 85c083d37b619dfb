"""Turns the flow that js/library/reading.js gives into lines, with its secrets masked."""

from __future__ import annotations

import itertools
import re
from collections.abc import Callable, Iterator
from typing import Any

from repld_kernel.browser.acting.dom import Frame
from repld_kernel.browser.cdp.connection import Json
from repld_kernel.browser.globs import origin_of
from repld_kernel.browser.outline.lines import Line, on_one_line, shown, without_labels
from repld_kernel.browser.outline.tables import Table, row_line
from repld_kernel.masking import MASK, is_secret_name, mask, mask_text
from repld_kernel.records.preview import clean, one_line

_TABLES = {"table", "grid", "treegrid"}
_NAME_CHARS = 200
_VALUE_CHARS = 1000
_LABEL_CHARS = 80
# What a key or a card's number may look like, as prose does not.
_ONE_VALUE = re.compile(r"(?=.*[^A-Za-z.,!?:]|.{16})\S+|[\d -]+")


class Writer:
    def __init__(self, origin: str, find: str | None) -> None:
        self.cut_list = self.cut_page = False
        self.secrets: set[str] = set()
        """The texts that it has masked."""
        self._origin = origin
        self._find = find
        self._frames: list[Frame] = []
        self._handles: list[tuple[Frame, int]] = []
        self._tables = [Table()]
        self._label = ""
        """The text before the present piece, or its column's header, which may say that it is a secret."""

    def document(self, reading: Json) -> list[Line]:
        self.cut_page |= reading["cutPage"]
        self._frames.append(reading["frame"])
        lines = self._lines(reading["flow"])
        self._frames.pop()
        return lines

    def with_refs(self, text: str, ref: Callable[[Frame, int], str]) -> str:
        """Refs are given last, so that only what is shown has one. No text of the page's has a NUL left in it."""
        return re.sub(r"\0(\d+)\0", lambda mark: ref(*self._handles[int(mark[1])]), text)

    def _masked(self, text: str, label: str = "") -> str:
        masked: str = mask(text, label) if label else mask_text(text)
        if masked != text:
            self.secrets.update(_between(masked.split(MASK), text))
        return masked

    def _ref(self, node: Json) -> str:
        self._handles.append((self._frames[-1], node["handle"]))
        return f"[\0{len(self._handles) - 1}\0]"

    def _lines(self, flow: list[Any]) -> list[Line]:
        lines: list[Line] = []
        for is_text, pieces in itertools.groupby(flow, _is_text):
            if is_text:
                block = "\n".join(_text_lines(pieces))
                texts = self._masked(block).split("\n") if block else []  # a key may span lines
                lines += [Line(said, is_text=True, name=said) for text in texts if (said := self._said(text)).strip()]
            else:
                lines += [line for node in pieces if (line := self._node(node))]
        return without_labels(lines) if len(lines) > 1 else lines

    def _said(self, text: str) -> str:
        """`text`, masked if the label before it says so. It is then the label of what follows."""
        value, label = text.strip(), self._label
        is_value = _ONE_VALUE.fullmatch(value) or (label.endswith(":") and " " not in value)
        masked = self._masked(value, label) if label and is_value else value
        # A plural label heads a whole list, and advice may stand between a label and its secret.
        label_goes_on = label.rstrip(":").endswith("s") if masked != value else " " in value and value[-1] in ".!"
        if value and not (label_goes_on and is_secret_name(label)):
            self._label = value[-_LABEL_CHARS:]
        return text.replace(value, masked)

    def _node(self, node: Json) -> Line | None:
        if "more" in node:
            self.cut_list = True
            return Line(f"… {node['count']} more of {one_line(node['more'], 30)} in {self._ref(node)}", has_ref=True)
        role = node["role"]
        if role == "row" and any(isinstance(each, dict) and "span" in each for each in node["flow"]):
            return self._row(node)
        before = self._label
        name = self._said(self._masked(node["name"])) if node["name"] else ""
        if node["acts"] and "value" not in node:
            self._label = before  # a Copy button may stand between a label and its key
        inside = self._inside(node, name)
        if role == "heading" and not name and all(each.is_text for each in inside):
            name, inside = " ".join(each.text for each in inside), []
        is_bare = not (name or inside or node["acts"] or node.get("value"))
        if is_bare and role not in ("image", "canvas", "video", "audio", "progressbar"):
            return None
        if role == "listitem" and not node["acts"] and (text := on_one_line(inside)) is not None:
            marks = self._marks(node)
            return Line(f"- {marks}: {text}" if marks else f"- {text}", has_ref=any(each.has_ref for each in inside))
        if node.get("isEditor") and all(each.is_text for each in inside):
            node["value"], inside = "\n".join(each.text for each in inside), []
        text = " ".join(filter(None, [*self._head(node, name, before), self._marks(node)]))
        has_ref = "handle" in node or any(each.has_ref for each in inside)
        if len(inside) == 1 and not inside[0].children:
            text, inside = f"{text}: {inside[0].text.strip()}", []
        return Line(text, inside, name=name, has_ref=has_ref)

    def _inside(self, node: Json, name: str) -> list[Line]:
        if node["role"] == "iframe":
            reading = node.get("document")
            return self.document(reading) if reading else [Line("(this frame does not answer)")]
        if "options" in node:
            return self._options(node)
        if is_table := node["role"] in _TABLES:
            self._tables.append(Table())
        label = self._label
        inside = self._lines(node["flow"])
        if is_table:
            self._tables.pop()
        if not name or node.get("isEditor") or len(name) > _NAME_CHARS:
            return inside
        if not node["acts"]:
            return [each for each in inside if each.has_ref or each.name != name]
        self._label = label if not node["name"].endswith(":") else node["name"]
        return [each for each in inside if not _repeats(each, node["name"], node.get("isNamedByContent", False))]

    def _options(self, node: Json) -> list[Line]:
        options = [each for each in node["options"] if not self._find or self._find.casefold() in each.casefold()]
        left_out = node["optionCount"] - len(options)
        texts = [one_line(self._masked(each), 80).replace("|", "\\|") for each in options]
        texts += [f"… {left_out} more"] * (left_out > 0)
        return [Line(" | ".join(texts))] if texts else []

    def _row(self, node: Json) -> Line:
        table = self._tables[-1]
        cells = [each for each in node["flow"] if isinstance(each, dict) and "span" in each]
        is_header = any(each["role"] == "columnheader" for each in cells)
        columns: list[list[Line]] = []
        self._label = ""
        for column, cell in enumerate(table.place(cells)):
            if isinstance(cell, str):
                columns.append([Line(cell)])
                continue
            self._label = "" if is_header else table.headers.get(column) or self._label
            columns.append(self._cell(cell))
            if is_header:
                table.headers[column] = " ".join(each.name for each in columns[-1])
        if rest := self._lines([each for each in node["flow"] if not (isinstance(each, dict) and "span" in each)]):
            columns.append(rest)
        self._label = ""
        line = row_line(self._marks(node), columns)
        line.heads_table, line.has_ref = is_header, True
        return line

    def _cell(self, cell: Json) -> list[Line]:
        inside = self._lines(cell["flow"]) or [Line(shown(cell["name"], _NAME_CHARS))]
        marks = self._marks(cell)
        return [*inside, Line(marks)] if marks else inside

    def _head(self, node: Json, name: str, label: str) -> Iterator[str]:
        yield f"h{one_line(node['level'], 2)}" if "level" in node else one_line(node["role"], 30)
        if name:
            is_repeated = len(name) > _NAME_CHARS and node.get("isNamedByContent")
            yield f'"{one_line(name, 40 if is_repeated else _NAME_CHARS)}"'
        if hint := node.get("hint"):
            yield f"({shown(hint, 40)})"
        if value := node.get("value"):
            for each in (node["name"] or label, *node["purposes"]):
                value = self._masked(value, each)
            value = clean(value.replace("\r", "")).replace("\n", "\\n")
            yield f'= "{value[:_VALUE_CHARS]}"' + f"… {len(value) - _VALUE_CHARS} more" * (len(value) > _VALUE_CHARS)
        elif placeholder := node.get("placeholder"):
            yield f'placeholder="{one_line(self._masked(placeholder), 80)}"'
        if node.get("type"):
            yield f"type={node['type']}"
        if node.get("range"):
            yield one_line("range={}..{}".format(*node["range"]), 60)
        if node.get("size"):
            yield "{}x{}".format(*node["size"])
        if url := node.get("url"):
            yield self._address(url)

    def _marks(self, node: Json) -> str:
        scroll = f"({scroll_words(node['scroll'])})" if node.get("scroll") else ""
        return " ".join(filter(None, [*node["states"], scroll, self._ref(node) if "handle" in node else ""]))

    def _address(self, url: str) -> str:
        if url.startswith("javascript:") or url.endswith("#"):
            return ""
        return one_line(mask_text(url.removeprefix(self._origin if origin_of(url) == self._origin else "")), 60)


def scroll_words(room: Json) -> str:
    return ", ".join(f"{pixels}px more {side}" for side, pixels in room.items() if pixels > 1) or "at its end"


def _between(kept: list[str], text: str) -> Iterator[str]:
    """What `text` has between the pieces that masking kept."""
    rest = text.removeprefix(kept[0]).removesuffix(kept[-1])
    for piece in filter(None, kept[1:-1]):
        secret, _, rest = rest.partition(piece)
        yield secret
    yield rest


def _is_text(piece: Any) -> bool:
    return not isinstance(piece, dict) or "pre" in piece


def _text_lines(pieces: Iterator[Any]) -> Iterator[str]:
    for is_break, run in itertools.groupby(pieces, lambda piece: piece is None):
        parts = [] if is_break else list(run)
        text = "".join(each["pre"] if isinstance(each, dict) else each for each in parts)
        keeps_lines = any(isinstance(each, dict) for each in parts)
        for line in text.split("\n") if keeps_lines else [" ".join(text.split())]:
            if line.strip("\u200b\ufeff \t\xa0"):
                yield clean(line.rstrip())


def _repeats(line: Line, name: str, is_named_by_content: bool) -> bool:
    """Whether a line inside a control says only what the control's name does."""
    if line.has_ref:
        return (
            not line.children
            and line.name == name
            and line.text.startswith(("clickable", "link"))
            and "/" not in line.text
        )
    if is_named_by_content and "~~" not in line.text:
        return True
    return not line.children and "".join(line.name.split()) in "".join(name.split())
