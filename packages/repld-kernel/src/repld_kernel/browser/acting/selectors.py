"""Reads a selector's text."""

from __future__ import annotations

import re
from typing import Literal, NamedTuple

from repld_kernel.browser.errors import BrowserError

_QUOTED = r"""(?:"((?:[^"\\]|\\.)*)"|'((?:[^'\\]|\\.)*)')"""
_ROLE = re.compile(rf"([\w-]+)(?:\[\s*name\s*(\*?)=\s*(?:{_QUOTED}|([^\]\"']+))\s*\])?")
_ROLE_NAMES = {"img": "image"}

# How well a name has to fit, as js/library/finding.js ranks it. Only the best that a page has count.
EXACT, ANY_CASE, WHOLE_WORDS, PART = range(4)


class Selector(NamedTuple):
    kind: Literal["css", "text", "label", "role", "ref"]
    value: str
    """The CSS, the ref, or the text or name to look for. A role may go without one."""
    worst_rank: int = EXACT
    role: str = ""


def parse(selector: str) -> Selector:
    if not isinstance(selector, str) or not selector.strip():
        raise BrowserError(f"A selector is text, such as '#save', 'text=Save' or 'e12', not {selector!r}.")
    text = selector.strip()
    if ref := re.fullmatch(r"\[?(?:ref=)?(e\d+)\]?", text):
        return Selector("ref", ref[1])
    kind, _, rest = text.partition("=")
    if kind == "role":
        found = _ROLE.fullmatch(rest.strip())
        if found is None:
            raise BrowserError(f'Cannot read {selector!r}. Write role=button, or role=button[name="Save"].')
        role = found[1].lower()
        name = _unquote(found[3] or found[4] or found[5] or "")
        return Selector("role", name, PART if found[2] else ANY_CASE, _ROLE_NAMES.get(role, role))
    if kind in ("text", "label"):
        quoted = re.fullmatch(_QUOTED, rest.strip())
        value = _unquote(quoted[1] or quoted[2] or "") if quoted else " ".join(rest.split())
        if not value:
            raise BrowserError(f"{selector!r} names no text.")
        return Selector("text" if kind == "text" else "label", value, EXACT if quoted else WHOLE_WORDS)
    return Selector("css", text.removeprefix("css="))


def _unquote(text: str) -> str:
    return " ".join(re.sub(r"\\(.)", r"\1", text).split())
