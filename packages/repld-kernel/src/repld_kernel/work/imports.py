"""Tells which variables are imports. Those come back by being imported again, and so are never stale."""

from __future__ import annotations

import re
import sys
from types import ModuleType
from typing import NamedTuple

from repld_kernel.tasks.task import NOTHING

# A match in a string or a comment does no harm, since each is checked against the module itself.
_FROM_IMPORT = re.compile(r"\bfrom +([\w.]+) +import *(\([^)]*\)|(?:[^\n;\\]|\\\n)*)")
_DOTTED = re.compile(r"(?:\bimport|,) +(\w+(?:\.\w+)+)")


class Import(NamedTuple):
    module: str
    attribute: str = ""


def import_of(name: str, value: object, code: str) -> Import | None:
    """`code` is the cell that last set the name."""
    if issubclass(type(value), ModuleType) and (module := vars(value).get("__name__")) in sys.modules:
        return Import(module)
    for module, clause in _FROM_IMPORT.findall(code):
        if renamed := re.search(rf"(\w+)\s+as\s+{re.escape(name)}\b", clause):
            attribute = renamed[1]
        elif "*" in clause or name in re.findall(r"\w+", clause):
            attribute = name
        else:
            continue
        if module != "__main__" and getattr(sys.modules.get(module), "__dict__", {}).get(attribute, NOTHING) is value:
            return Import(module, attribute)
    return None


def submodules_in(code: str) -> set[str]:
    """`import xml.dom` binds only `xml`, and importing that again would not bring `dom`."""
    return {name for name in _DOTTED.findall(code) if name in sys.modules}
