"""Chooses, among a value's forms, the one that tells an agent most in the fewest characters."""

from __future__ import annotations

import binascii
import importlib.util
import json
import re
from collections.abc import Callable
from typing import Any, NamedTuple

from repld_kernel import limits
from repld_kernel.forms import drawing
from repld_kernel.forms.bundle import (
    HTML,
    JPEG,
    JSON,
    LATEX,
    MARKDOWN,
    PLAIN,
    PNG,
    SVG,
    Attempt,
    Bundle,
    Raw,
    bundle_of,
    speaks,
)

_SIGNATURES = {b"\x89PNG": "png", b"\xff\xd8\xff": "jpg"}
# What Python, and IPython's display classes, write for an object that has no repr of its own.
_SAYS_NOTHING = re.compile(r"<\S+(?: object)?(?: at 0x[0-9a-f]+)?>")
# Past this, a repr is likely a dump of the object's fields, and its HTML the thing that its author meant to show.
_LONG_REPR_CHARS = 2000


class Picture(NamedTuple):
    data: bytes
    extension: str


class Forms(NamedTuple):
    shown: str | Picture
    rich: Bundle
    """The other forms, for a page or a notebook."""


def forms_of(value: Any, plain: Callable[[], str], attempt: Attempt) -> Forms:
    """`plain` gives the repr, which is not asked for if there is a picture."""
    bundle = drawing.figure_bundle(value, attempt)
    if bundle is None:
        bundle = bundle_of(value, attempt)
    if not bundle:
        return Forms(f"[{type(value).__name__}, shown above]" if _shows_itself(value, attempt) else plain(), {})
    if SVG in bundle and not bundle.keys() & {PNG, JPEG}:
        bundle |= drawing.draw_svg(bundle[SVG], attempt)
    own_text, png, jpeg = bundle.pop(PLAIN, None), bundle.pop(PNG, None), bundle.pop(JPEG, None)
    picture = attempt("Reading the picture", lambda: _picture(png or jpeg)) if png or jpeg else None
    return Forms(picture or _text(value, own_text or plain(), bundle), bundle)


def _shows_itself(value: Any, attempt: Attempt) -> bool:
    """Such a value calls IPython's `display` for each of its pieces."""
    if not speaks(value, "_ipython_display_") or not importlib.util.find_spec("IPython"):
        return False
    return bool(attempt("_ipython_display_", lambda: [value._ipython_display_()]))


def _picture(image: str) -> Picture:
    data = binascii.a2b_base64(image)
    for signature, extension in _SIGNATURES.items():
        if data.startswith(signature):
            return Picture(data, extension)
    raise ValueError("it is neither a PNG nor a JPEG")


def _text(value: object, plain: str, bundle: Bundle) -> str:
    if MARKDOWN in bundle:
        return str(bundle[MARKDOWN])
    says_nothing = _SAYS_NOTHING.fullmatch(plain)
    if not bundle or (not says_nothing and len(plain) <= _LONG_REPR_CHARS):
        return plain
    words = _words(bundle[HTML]) if HTML in bundle else ""
    if not says_nothing:
        return words if words and len(words) < len(plain) / 3 else plain
    if words or LATEX in bundle:
        return str(words or bundle[LATEX])
    if JSON in bundle:
        return json.dumps(bundle[JSON], ensure_ascii=False)
    if SVG in bundle:
        hint = "[SVG drawing. Install vl-convert-python to see it as a picture.]"
        return f"{hint}\n{_words(bundle[SVG])}".rstrip()
    kind = "" if isinstance(value, Raw) else f"{type(value).__name__}: "
    return f"[{kind}{', '.join(bundle)} with no text. A notebook export keeps it.]"


def _words(markup: str) -> str:
    from repld_kernel.forms.markup import text_of  # late: most sessions show no such value

    words = text_of(markup[: limits.READ_MARKUP_CHARS])
    return words + "\n[… cut; the rest is not read …]" if words and len(markup) > limits.READ_MARKUP_CHARS else words
