"""Edits JSON that may have comments and trailing commas, and leaves the rest of its text as it was."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

Keys = Sequence[str | int]

_STRING = r'"(?:[^"\\\n]|\\.)*"'
_STRING_OR_COMMENT = re.compile(rf"({_STRING})|//[^\r\n]*|/\*[\s\S]*?\*/")
_STRING_OR_LAST_COMMA = re.compile(rf"({_STRING})|,(?=\s*[}}\]])")
_TOKEN = re.compile(rf"{_STRING}|[{{}}\[\]]|[^\s,:{{}}\[\]]+")


@dataclass
class _Node:
    """Where a value is. As a member of an object it begins at its key."""

    begin: int
    start: int
    end: int
    members: dict[str | int, _Node] = field(default_factory=dict)


def loads(text: str) -> Any:
    """Raises `ValueError`, with the line and column."""
    return json.loads(_plain(text), object_pairs_hook=_without_repeats)


def put(text: str, keys: Keys, value: Any) -> str:
    """Set a value, making any objects on the way to it. An index past the end of an array appends."""
    node = _outline(text)
    for depth, key in enumerate(keys):
        if key not in node.members:
            for inner in reversed(keys[depth + 1 :]):
                value = {inner: value} if isinstance(inner, str) else [value]
            return _append(text, node, key, value)
        node = node.members[key]
    return text[: node.start] + _dump(text, value, _indent_at(text, node.begin)) + text[node.end :]


def delete(text: str, keys: Keys) -> str:
    parent = _outline(text)
    for key in keys[:-1]:
        parent = parent.members[key]
    node = parent.members[keys[-1]]
    begin = node.begin
    if line_break := re.search(r"\r?\n[ \t]*\Z", text[:begin]):
        ends_its_line = re.match(r"[ \t]*,?[ \t]*\r?\n", text[node.end :])
        begin = line_break.start() if ends_its_line else begin
    comma = _comma_after(text, node)
    if comma is not None:
        return text[:begin] + text[node.end : comma] + text[comma + 1 :]
    siblings = list(parent.members.values())
    if len(siblings) > 1 and (comma := _comma_after(text, siblings[-2])) is not None:
        return text[:comma] + text[comma + 1 : begin] + text[node.end :]
    return text[:begin] + text[node.end :]


def _append(text: str, parent: _Node, key: str | int, value: Any) -> str:
    outer = _indent_at(text, parent.begin)
    last = next(reversed(parent.members.values()), None)
    indent = outer + _indent_unit(text)
    newline = _newline(text)
    member = newline + indent + (f"{json.dumps(key)}: " if isinstance(key, str) else "") + _dump(text, value, indent)
    # After any comment that follows the last member.
    at = len(text[: parent.end - 1].rstrip())
    before, after = text[:at], text[at:]
    if "\n" not in text[at : parent.end]:
        after = newline + outer + after.lstrip()
    if last is None:
        return before + member + after
    if _comma_after(text, last) is not None:
        return f"{before}{member},{after}"
    return f"{before[: last.end]},{before[last.end :]}{member}{after}"


def _blanked(pattern: re.Pattern[str], text: str) -> str:
    """Spaces in place of what matches outside strings, so that every position holds."""
    return pattern.sub(lambda found: found[1] or re.sub(r"[^\n]", " ", found[0]), text)


def _plain(text: str) -> str:
    return _blanked(_STRING_OR_LAST_COMMA, _blanked(_STRING_OR_COMMENT, text))


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members: dict[str, Any] = {}
    for key, value in pairs:
        if key in members:
            raise ValueError(f"the key {key!r} is there twice")
        members[key] = value
    return members


def _outline(text: str) -> _Node:
    """The places of the values in a text that `loads` accepts."""
    tokens = _TOKEN.finditer(_plain(text))

    def read(token: re.Match[str], begin: int) -> _Node:
        node = _Node(begin, token.start(), token.end())
        if token[0] in ("{", "["):
            while (inner := next(tokens))[0] not in ("}", "]"):
                if token[0] == "{":
                    node.members[json.loads(inner[0])] = read(next(tokens), inner.start())
                else:
                    node.members[len(node.members)] = read(inner, inner.start())
            node.end = inner.end()
        return node

    first = next(tokens)
    return read(first, first.start())


def _comma_after(text: str, node: _Node) -> int | None:
    found = re.compile(r"\s*,").match(_blanked(_STRING_OR_COMMENT, text), node.end)
    return found.end() - 1 if found else None


def _dump(text: str, value: Any, indent: str) -> str:
    dumped = json.dumps(value, indent=_indent_unit(text), ensure_ascii=False)
    return dumped.replace("\n", _newline(text) + indent)


def _indent_at(text: str, position: int) -> str:
    line = text[:position].rpartition("\n")[2]
    return line[: len(line) - len(line.lstrip())]


def _indent_unit(text: str) -> str:
    found = re.search(r'^([ \t]+)"', text, re.MULTILINE)
    return found[1] if found else "  "


def _newline(text: str) -> str:
    return "\r\n" if "\r\n" in text else "\n"
