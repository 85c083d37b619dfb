"""Asks a value for its MIME bundle, by the display protocol that libraries speak for Jupyter."""

from __future__ import annotations

import binascii
import json
import sys
from collections.abc import Callable, Mapping
from typing import Any

PLAIN, MARKDOWN, HTML, LATEX, JSON = "text/plain", "text/markdown", "text/html", "text/latex", "application/json"
PNG, JPEG, SVG = "image/png", "image/jpeg", "image/svg+xml"

Bundle = dict[str, Any]
"""As a notebook holds it: JSON types as data, binary ones in base64, the rest as text."""
Attempt = Callable[[str, Callable[[], Any]], Any]
"""Makes a call that has a name. If the call fails, that is noted, and the result is None."""

_METHODS = {
    PNG: "_repr_png_",
    JPEG: "_repr_jpeg_",
    SVG: "_repr_svg_",
    HTML: "_repr_html_",
    MARKDOWN: "_repr_markdown_",
    LATEX: "_repr_latex_",
    JSON: "_repr_json_",
    "application/javascript": "_repr_javascript_",
}


class Raw:
    """A ready-made bundle, as a value."""

    def __init__(self, data: Mapping[str, Any]) -> None:
        self._data = data

    def _repr_mimebundle_(self, **options: object) -> Mapping[str, Any]:
        return self._data


def speaks(value: object, method: str) -> bool:
    """Looked up on the class, since mocks and proxies claim to have every attribute."""
    return hasattr(type(value), method) and callable(getattr(value, method, None))


def bundle_of(value: Any, attempt: Attempt) -> Bundle:
    """One form that fails spoils no other."""
    bundle: Bundle = {}
    if speaks(value, "_repr_mimebundle_"):
        bundle = (
            attempt("_repr_mimebundle_", lambda: _stored(value._repr_mimebundle_(include=None, exclude=None))) or {}
        )
    for mime, method in _METHODS.items():
        if mime not in bundle and speaks(value, method) and not (mime == JPEG and PNG in bundle):
            bundle |= attempt(method, lambda: _stored({mime: _data(getattr(value, method)())})) or {}  # noqa: B023
    if not bundle and speaks(value, "_repr_pretty_") and (printer := sys.modules.get("IPython.lib.pretty")):
        bundle = attempt("_repr_pretty_", lambda: {PLAIN: printer.pretty(value)}) or {}
    return bundle


def encoded(data: bytes) -> str:
    return binascii.b2a_base64(data, newline=False).decode()


def _data(answer: Any) -> Any:
    """A method may pair its data with metadata."""
    return answer[0] if isinstance(answer, tuple) else answer


def _stored(answer: Any) -> Bundle:
    bundle: Bundle = {}
    for mime, data in (_data(answer) or {}).items():
        if data is None:
            continue
        if mime.endswith(("/json", "+json")):
            bundle[mime] = json.loads(json.dumps(data, default=str), parse_constant=lambda name: None)
        elif isinstance(data, bytes | bytearray | memoryview):
            bundle[mime] = str(data, "utf-8") if mime == SVG or mime.startswith("text/") else encoded(bytes(data))
        elif isinstance(data, str):
            bundle[mime] = data
        else:
            raise TypeError(f"{mime} has to be text, not {type(data).__name__}")
    return bundle
