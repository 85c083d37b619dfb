"""Ordinary values that differ only in how they display. They pickle as the built-in types."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Generator, Iterable
from contextlib import suppress
from email.message import Message
from typing import Any, Self

from repld_kernel.masking import mask, mask_text
from repld_kernel.records.preview import clean, one_line

_READ_BYTES = 100_000
_TEXTUAL = re.compile(r"^text/|[/+](json|xml)$|javascript|urlencoded|ndjson|graphql|yaml")
_ROUTINE_HEADER = re.compile(
    r"sec-|cf-|cross-origin-|content-security-|x-(frame|xss|content-type)-|accept-(encoding|language|ranges|ch)"
    r"|(host|connection|keep-alive|user-agent|upgrade-insecure-requests|priority|date|server|via|vary|alt-svc|nel"
    r"|report-to|reporting-endpoints|strict-transport-security|(referrer|permissions)-policy|content-length|pragma)$"
)


def marked(text: str) -> str:
    """`text` between marks that it cannot end early."""
    text = re.sub(r"(?i)<(?=\s*/?\s*page-content)", "&lt;", clean(text))
    gap = "\n" if "\n" in text else ""
    return f"<page-content>{gap}{text}{gap}</page-content>"


def masked_line(text: str, width: int) -> str:
    """Masked before it is cut, since part of a secret might not be recognised."""
    return one_line(mask_text(text), width)


def cut(text: str, width: int) -> str:
    return text if len(text) <= width else text[: width - 1] + "…"


def place(url: str, title: str) -> str:
    """A page's address and title in one short line."""
    return f'{masked_line(url, 100)} "{masked_line(title, 60)}"'


class Ready:
    """A result that needed no waiting, and takes a needless `await` all the same."""

    def __await__(self) -> Generator[Any, None, Self]:
        yield from ()
        return self


class _PicklesAsBuiltIn:
    def __reduce__(self) -> tuple[Any, ...]:
        built_in: Any = next(each for each in (dict, list, str, bytes) if isinstance(self, each))
        return built_in, (built_in(self),)


class Fields(_PicklesAsBuiltIn, dict[str, Any]):
    def __repr__(self) -> str:
        return repr(mask(self))


class PageDict(Fields):
    def __repr__(self) -> str:
        return marked(super().__repr__())


class Exchange(PageDict, Ready):
    """An HTTP request or reply. The headers that say nothing of an API are counted, and not shown."""

    def __repr__(self) -> str:
        shown = mask(self)
        for side, headers in shown.items():
            if side.endswith("headers") and isinstance(headers, dict):
                telling = {name: value for name, value in headers.items() if not _ROUTINE_HEADER.match(name)}
                shown[side] = telling | ({"…": len(headers) - len(telling)} if telling != headers else {})
        return marked(repr(shown))


class PageList(_PicklesAsBuiltIn, list[Any]):
    def __repr__(self) -> str:
        return marked(repr(mask(self)))


class PageText(_PicklesAsBuiltIn, str):
    label = ""

    def __repr__(self) -> str:
        return marked(mask(str(self), self.label))


class Address(_PicklesAsBuiltIn, str):
    def __repr__(self) -> str:
        return repr(mask_text(self))


class PageBytes(_PicklesAsBuiltIn, bytes):
    """A binary message or body. Its readable stretches, such as a protocol buffer's strings, say the most about it."""

    def readable(self) -> str:
        return mask_text(b" ".join(re.findall(rb"[ -~]{3,}", self[:_READ_BYTES])).decode())

    def __repr__(self) -> str:
        return marked(f"{len(self):,} bytes: {self.readable()}")


class Waited(int):
    """Milliseconds. `idle` is false if the wait ran out."""

    idle = True

    def __repr__(self) -> str:
        return str(self) if self.idle else f"{self} (the page was still busy)"

    def __str__(self) -> str:
        return str(int(self))


class Listing(PageList, Ready):
    """Rows that display one to a line, followed by a note of ours."""

    def __init__(self, rows: Iterable[Any], line: Callable[[Any], str], note: str = "") -> None:
        super().__init__(rows)
        self._line = line
        self._note = note

    def __repr__(self) -> str:
        lines = marked("\n".join(map(self._line, self))) if self else "[]"
        return f"{lines}\n{self._note}".rstrip()


class Outline(str):
    """Text that is already masked and marked."""

    def __repr__(self) -> str:
        return str(self)


class Screenshot(bytes):
    """The bytes of a PNG file."""

    def _repr_png_(self) -> bytes:
        return bytes(self)

    def __repr__(self) -> str:
        return f"<screenshot of {len(self):,} bytes; display() shows it>"


def from_json(text: str | bytes) -> Any:
    value = json.loads(text, object_hook=Fields)
    if isinstance(value, dict):
        return PageDict(value)
    if isinstance(value, list):
        return PageList(value)
    return PageText(value) if isinstance(value, str) else value


def from_body(data: bytes | str, content_type: str) -> Any:
    """An HTTP body as data, text or bytes, by its type. What is not what it claims to be stays intact."""
    mime = content_type.partition(";")[0].strip().lower()
    text = data if isinstance(data, str) else _decoded(data, content_type, mime)
    if isinstance(text, bytes):
        return PageBytes(text)
    if mime.endswith(("/json", "+json")):
        with suppress(ValueError, RecursionError):
            return from_json(text.removeprefix("\ufeff")) if text else None
    return PageText(text)


def _decoded(data: bytes, content_type: str, mime: str) -> str | bytes:
    header = Message()
    header["content-type"] = content_type
    with suppress(UnicodeError, LookupError):
        if not data or _TEXTUAL.search(mime):
            return data.decode(header.get_content_charset("utf-8"))
    return data
