"""Finds a library's `with` block that a waiting task has left open, such as a transaction."""

from __future__ import annotations

import ast
import functools
import itertools
import linecache
from types import FrameType

from repld_kernel.execution import frames
from repld_kernel.records.preview import one_line
from repld_kernel.work.cells.ordering import footprint, syntax

_SHOWN_CHARS = 60


def open_in(stack: list[FrameType]) -> str | None:
    """Such as "`with db`". Whatever else runs on that thread would be inside it too."""
    for frame in itertools.takewhile(lambda each: not frames.is_ours(each.f_code.co_filename), stack):
        filename = frame.f_code.co_filename
        is_decorator = filename.endswith("contextlib.py")  # as in `@transaction.atomic`
        for manager in _managers_around(frame) if is_decorator or frames.is_users(filename) else ():
            names = frame.f_globals | dict(frame.f_locals)
            if not footprint.of(syntax.of_statements([manager]), names, (), ()).plain:
                shown = one_line(ast.unparse(manager), _SHOWN_CHARS)
                return "a library's decorator" if is_decorator else f"`with {shown}`"
    return None


def _managers_around(frame: FrameType) -> list[ast.expr]:
    code, line = frame.f_code, frames.line_of(frame)
    blocks = _blocks_in("".join(linecache.getlines(code.co_filename)))
    around = (each for each in blocks if code.co_firstlineno <= each.lineno <= line <= (each.end_lineno or 0))
    return [item.context_expr for each in around for item in each.items]


@functools.lru_cache(maxsize=20)
def _blocks_in(source: str) -> list[ast.With]:
    return [node for node in syntax.nodes_of(source) if isinstance(node, ast.With)]
