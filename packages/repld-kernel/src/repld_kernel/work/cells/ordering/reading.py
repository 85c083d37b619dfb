"""A cell, read for what the rest of it will use and change."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Mapping
from typing import Any

from repld_kernel.work.cells.ordering import footprint, syntax
from repld_kernel.work.cells.ordering.effects import Effects
from repld_kernel.work.cells.ordering.footprint import Footprint


class Reading:
    def __init__(self, statements: list[ast.stmt], number: int | None, names: Mapping[str, Any]) -> None:
        self._statements = statements
        self._names = names
        has_value = bool(statements) and isinstance(statements[-1], ast.Expr)
        self._results = ("_", "__", "___", f"_{number}") if has_value else ()
        self._effects: dict[int, Effects] = {}

    def footprint(self, reached: tuple[int, int] = (0, 0), coming: Iterable[Footprint] = ()) -> Footprint:
        """That of the statement at the line and column `reached`, and of those after it."""
        first = max(sum((each.lineno, each.col_offset) <= reached for each in self._statements) - 1, 0)
        if first not in self._effects:
            self._effects[first] = syntax.of_statements(self._statements[first:])
        return footprint.of(self._effects[first], self._names, self._results, coming)
