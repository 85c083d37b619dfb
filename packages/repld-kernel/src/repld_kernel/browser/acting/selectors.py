"""Reads a selector's text."""

from __future__ import annotations

import re
from typing import Literal, NamedTuple

from repld_kernel.browser.errors import BrowserError

_QUOTED = r"""(?:"((?:[^"\\]|\\.)*)"|'((?:[^'\\]|\\.)*)')"""
_ROLE = re.compile(rf"([\w-]+)(?:\[\s*name\s*(\*?)=\s*(?:{_QUOTED}|([^\]\"']+))\s*\])?")
_ROLE_NAMES = {"img": "image"}

NO_MATCH = 3


class Selector(NamedTuple):
    kind: Literal["css", "text", "label", "role", "ref"]
    value: str
    """The CSS, the ref, or the text or name to look for. A role may go without one."""
    worst_rank: int = 0
    role: str = ""

    def rank(self, name: str) -> int:
        """How well a name fits: 0 is exactly, 1 but for case, and 2 in part. Only the best that a page has count."""
        if not self.value or name == self.value:
            return 0
        wanted, name = self.value.casefold(), name.casefold()
        rank = 1 if name == wanted else 2 if wanted in name else NO_MATCH
        return rank if rank <= self.worst_rank else NO_MATCH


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
        name = _unquote(found[3] or found[4] or found[5] or "")
        return Selector("role", name, 2 if found[2] else 1, _ROLE_NAMES.get(found[1], found[1]))
    if kind in ("text", "label"):
        quoted = re.fullmatch(_QUOTED, rest.strip())
        value = _unquote(quoted[1] or quoted[2] or "") if quoted else " ".join(rest.split())
        if not value:
            raise BrowserError(f"{selector!r} names no text.")
        return Selector("text" if kind == "text" else "label", value, 0 if quoted else 2)
    return Selector("css", text.removeprefix("css="))


def _unquote(text: str) -> str:
    return " ".join(re.sub(r"\\(.)", r"\1", text).split())
