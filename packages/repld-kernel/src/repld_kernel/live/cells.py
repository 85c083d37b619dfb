"""What cells have taken from modules. Those names follow a reload, as they would in a fresh script."""

from __future__ import annotations

import ast
from contextlib import suppress
from itertools import takewhile
from typing import Any


class CellNames:
    def __init__(self, main: dict[str, Any]) -> None:
        self.main = main
        self.imported: dict[str, tuple[str, str]] = {}
        """By its name in `__main__`: the module that it came from, and its name there."""
        self.starred: set[str] = set()
        self.latest = ""
        """The code of the latest task, if that is a cell."""
        self.first_imports: list[tuple[str, tuple[str, ...]]] = []
        """Those that it starts with: each module, and the names taken from it."""

    def read(self, code: str) -> None:
        self.latest = code
        body: list[ast.stmt] = []
        if "import" in code:
            with suppress(SyntaxError, ValueError, RecursionError):
                body = ast.parse(code).body
        pending = body[::-1]
        while pending:
            node = pending.pop()
            if isinstance(node, ast.ImportFrom) and node.module:
                self.starred.update(node.module for each in node.names if each.name == "*")
                self.imported.update({each.asname or each.name: (node.module, each.name) for each in node.names})
            elif not isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
                pending += [*getattr(node, "body", ()), *getattr(node, "orelse", ())][::-1]
        self.first_imports = []
        for node in takewhile(lambda each: isinstance(each, ast.Import | ast.ImportFrom), body):
            names = tuple(each.name for each in getattr(node, "names", ()))
            self.first_imports += (
                [(node.module or "", names)] if isinstance(node, ast.ImportFrom) else [(each, ()) for each in names]
            )
