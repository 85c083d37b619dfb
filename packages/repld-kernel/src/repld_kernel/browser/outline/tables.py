"""Keeps each cell of a table in its column."""

from __future__ import annotations

from repld_kernel.browser.cdp.connection import Json
from repld_kernel.browser.outline.lines import Line, on_one_line

_MOST_COLUMNS = 200


class Table:
    def __init__(self) -> None:
        self.headers: dict[int, str] = {}
        self._spanned: dict[int, int] = {}
        """For each column, how many more rows a cell from above covers."""

    def place(self, cells: list[Json]) -> list[Json | str]:
        """The next row, a column each. "^" stands where the cell above goes on, and "<" where the one before does."""
        above = {column for column, rows in self._spanned.items() if rows > 0}
        self._spanned = {column: self._spanned[column] - 1 for column in above}
        row: list[Json | str] = []
        for cell in cells:
            span = cell["span"]
            while len(row) in above or len(row) + 1 < span["index"] <= _MOST_COLUMNS:
                row.append("^" if len(row) in above else "")
            width = min(max(span["columns"], 1), _MOST_COLUMNS)
            self._spanned |= {len(row) + each: span["rows"] - 1 for each in range(width)}
            row += [cell, *["<"] * (width - 1)]
        while len(row) in above:
            row.append("^")
        # A cell that is alone in its row lines up with nothing.
        return row[:1] if len(cells) == 1 and not above and row[0] is cells[0] else row


def row_line(marks: str, cells: list[list[Line]]) -> Line:
    """One line if the cells allow it, and else a line for each cell."""
    texts = [on_one_line(each) for each in cells]
    if None not in texts:
        joined = " | ".join(str(text).replace("|", "\\|") for text in texts)
        return Line((f"- {marks}: {joined}" if marks else f"- {joined}").rstrip())
    inside = [
        Line("|", cell) if text is None else Line(f"| {text}".rstrip()) for cell, text in zip(cells, texts, strict=True)
    ]
    return Line(f"row {marks}".rstrip(), inside)
