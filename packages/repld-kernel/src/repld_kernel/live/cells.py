"""What cells have taken from modules. Those names follow a reload, as they would in a fresh script."""

from __future__ import annotations

import ast
import re
from contextlib import suppress
from itertools import takewhile
from typing import Any

_WORTH_READING = re.compile(r"\bimport\b|@.*cache")


class CellNames:
    def __init__(self, main: dict[str, Any]) -> None:
        self.main = main
        self.imported: dict[str, tuple[str, str]] = {}
        """By its name in `__main__`: the module that it came from, and its name there."""
        self.starred: set[str] = set()
        self.decorated: set[str] = set()
        self.latest = ""
        """The code of the latest task, if that is a cell."""

    def read(self, code: str) -> list[tuple[str, tuple[str, ...]]]:
        """Returns the imports that the cell starts with: each module, and the names taken from it."""
        self.latest = code
        body: list[ast.stmt] = []
        if _WORTH_READING.search(code):
            with suppress(SyntaxError, ValueError, RecursionError):
                body = ast.parse(code).body
        pending = body[::-1]
        while pending:
            node = pending.pop()
            if isinstance(node, ast.ImportFrom) and node.module:
                self.starred.update(node.module for each in node.names if each.name == "*")
                self.imported.update({each.asname or each.name: (node.module, each.name) for each in node.names})
            elif isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
                self.decorated.update([node.name] if node.decorator_list else ())
            else:
                pending += [*getattr(node, "body", ()), *getattr(node, "orelse", ())][::-1]
        first: list[tuple[str, tuple[str, ...]]] = []
        for node in takewhile(lambda each: isinstance(each, ast.Import | ast.ImportFrom), body):
            names = tuple(each.name for each in getattr(node, "names", ()))
            first += (
                [(node.module or "", names)] if isinstance(node, ast.ImportFrom) else [(each, ()) for each in names]
            )
        return first
