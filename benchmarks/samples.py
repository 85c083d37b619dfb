"""Generated inputs: gists, and pages for the browser."""

from __future__ import annotations

from pathlib import Path

_HEADER = '''"""Service {n}: orders and invoices."""

import json
from typing import Annotated


def _tool_add_{n}(a: Annotated[int, "The first number"], b: int = 0) -> int:
    """Add two numbers."""
    return a + b


class Service:
    """A client of service {n}."""

    def __init__(self, tab):
        self._tab = tab
'''
_METHOD = '''
    async def report_{m}(self, month: str, limit: int = {m}) -> dict:
        """One month's figures -> {{month, total, rows}}"""
        reply = await self._tab.fetch(f"/api/{m}/report?month={{month}}")
        rows = [row for row in reply["body"] if row.get("amount", 0) > {m}]
        total = sum(row["amount"] for row in rows[:limit])
        if not rows:
            raise LookupError(json.dumps({{"month": month}}))
        return {{"month": month, "total": total, "rows": rows}}
'''


def write_gists(folder: Path, count: int) -> None:
    """Clean gists of about 125 lines, each with the tool `add_N`."""
    for n in range(count):
        (folder / f"service_{n}.py").write_text(_HEADER.format(n=n) + "".join(_METHOD.format(m=m) for m in range(12)))


def table_page(rows: int) -> str:
    cells = "".join(f"<tr><td>Order {n}<td><a href='#{n}'>Open {n}</a><td><input value={n}>" for n in range(rows))
    return (
        f"<title>Orders</title><button id=save onclick='window.saves=(window.saves||0)+1'>Save</button><table>{cells}"
    )
