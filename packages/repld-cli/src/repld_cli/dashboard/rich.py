"""A value's richest form as HTML, for the page to put into a sandboxed frame."""

from __future__ import annotations

import html
import re
from typing import Any, TypedDict

from latex2mathml.converter import convert
from markdown_it import MarkdownIt

# Only a hint for the page. The frame's policy is what keeps it off the web.
_LOADS_FROM_THE_WEB = re.compile(r"""(?:\bsrc=|<link [^<>]*href=|url\()["']?https://|https://cdn\.""")


class RichForm(TypedDict):
    html: str
    """Empty if a browser can show none of the forms."""
    uses_web: bool


def rich_form(bundle: dict[str, Any]) -> RichForm:
    markup = _markup(bundle)
    return RichForm(html=markup, uses_web=bool(_LOADS_FROM_THE_WEB.search(markup)))


def _markup(bundle: dict[str, Any]) -> str:
    if markup := bundle.get("text/html") or bundle.get("image/svg+xml"):
        return str(markup)
    if "text/markdown" in bundle:
        return str(MarkdownIt("js-default", {"html": True}).render(bundle["text/markdown"]))
    if "text/latex" in bundle:
        return _mathematics(bundle["text/latex"])
    image = next((mime for mime in ("image/gif", "image/webp") if mime in bundle), None)
    return f'<img src="data:{image};base64,{html.escape(bundle[image])}">' if image else ""


def _mathematics(latex: str) -> str:
    """What stands between dollar signs is a formula, and so is a text that has none."""
    pieces = re.split(r"\$+", latex) if "$" in latex else ["", latex]
    try:
        return "".join(convert(piece) if number % 2 else html.escape(piece) for number, piece in enumerate(pieces))
    except Exception:  # the converter's errors have no common class
        return ""
