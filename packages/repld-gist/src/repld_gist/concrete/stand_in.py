"""libcst refuses some valid Python, such as `(x): int` or a very long chain. It then reads a plainer text instead.

That text has the same statements in the same order, which is all that the rules and their positions depend on.
"""

from __future__ import annotations

import ast

from repld_gist.concrete import depth
from repld_gist.source import Source

_LEVELS_KEPT = 100
_INTERPOLATED = ("JoinedStr", "TemplateStr")


def stand_in(text: str) -> str:
    """`text` laid out anew, without its comments, its f-strings and the depths of its expressions."""
    with depth.room():
        return ast.unparse(_Plainer().visit(Source(text).tree))


class _Plainer(ast.NodeTransformer):
    _level = 0

    def visit(self, node: ast.AST) -> ast.AST:
        if isinstance(node, ast.AnnAssign):
            node.simple = 1  # so its target gets no parentheses
        if not isinstance(node, ast.expr):
            return self.generic_visit(node)
        if self._level == _LEVELS_KEPT or type(node).__name__ in _INTERPOLATED:
            return ast.Name("_", ast.Load())
        self._level += 1
        self.generic_visit(node)
        self._level -= 1
        return node
