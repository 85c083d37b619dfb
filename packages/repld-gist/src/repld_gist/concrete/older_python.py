"""Rewrites the syntax that came after Python 3.11, so that `ast` and `compile` can judge the rest of a file.

The result is never run. Every character that stays keeps its line and column.
"""

from __future__ import annotations

import re
from collections.abc import Mapping

import libcst as cst
from libcst.metadata import CodeRange

from repld_gist.concrete.nodes import descendants
from repld_gist.source import Unparsable, parse_expression

_Interpolated = cst.FormattedString | cst.TemplatedString
_Field = cst.FormattedStringExpression | cst.TemplatedStringExpression


def in_older_syntax(text: str, module: cst.Module, positions: Mapping[cst.CSTNode, CodeRange]) -> str:
    page = _Page(re.sub(r"\r\n?", "\n", text), positions)
    for node in descendants(module):
        page.rewrite(node)
    return "".join(page.characters)


def _parses(code: str) -> bool:
    try:
        parse_expression(code)
    except Unparsable:
        return False
    return True


class _Page:
    def __init__(self, text: str, positions: Mapping[cst.CSTNode, CodeRange]) -> None:
        self.characters = list(text)
        self._text = text
        self._positions = positions
        self._line_starts = [0, 0, *(found.end() for found in re.finditer("\n", text))]
        self._rewritten: set[cst.CSTNode] = set()

    def rewrite(self, node: cst.CSTNode) -> None:
        match node:
            case cst.TypeAlias(name=name, value=value):  # `type A[T] = B` becomes `A = B`
                equals = self._text.rindex("=", 0, self._span(value.lpar[0] if value.lpar else value)[0])
                self._overwrite(self._span(node)[0], equals, name.value)
            case cst.FunctionDef() | cst.ClassDef() if node.type_parameters:
                end = self._span(node.type_parameters.rbracket)[1]
                self._overwrite(self._span(node.name)[1], self._text.index("]", end - 1) + 1)
            case cst.LazyImport() | cst.LazyImportFrom():
                keyword = "import" if isinstance(node, cst.LazyImport) else "from"
                start = self._span(node)[0]
                self._overwrite(start, self._text.index(keyword, start) + len(keyword), keyword)
            case (
                cst.ExceptHandler(type=cst.Tuple(lpar=[]) as kinds)
                | cst.ExceptStarHandler(type=cst.Tuple(lpar=[]) as kinds)
            ):  # `A, B` becomes `A| B`
                for each in kinds.elements:
                    if isinstance(each.comma, cst.Comma):
                        self.characters[self._span(each.comma)[0]] = " " if each is kinds.elements[-1] else "|"
            case cst.BaseSimpleComp(elt=cst.StarredElement() as starred):
                self.characters[self._span(starred)[0]] = " "
            case cst.StarredDictComp():
                start = self._text.index("**", self._span(node)[0])
                self._overwrite(start, start + 2)
            case cst.ConcatenatedString() | cst.FormattedString() | cst.TemplatedString() if (
                node not in self._rewritten
            ):
                self._string(node)

    def _string(self, node: cst.BaseString) -> None:
        """`t"a{b}c{d}"` becomes `(_ (b) (d))`: a value that is not known, and in which an `await` still counts."""
        pieces: list[cst.BaseString] = []
        rest = node
        while isinstance(rest, cst.ConcatenatedString):
            pieces.append(rest.left)
            self._rewritten.update((rest.left, rest.right))
            rest = rest.right
        pieces.append(rest)
        strings = [each for each in pieces if isinstance(each, _Interpolated)]
        start, end = self._span(pieces[0])[0], self._span(rest)[1]
        if not strings or _parses(self._text[start:end]):
            return
        self._overwrite(start, end, "(_")
        self.characters[end - 1] = ")"
        for field in (part for each in strings for part in each.parts if isinstance(part, _Field)):
            opening, closing = self._span(field)
            value = field.expression
            first = self._span(value.lpar[0] if value.lpar else value)[0]
            last = self._span(value.rpar[-1] if value.rpar else value)[1]
            self.characters[first:last] = self._text[first:last]
            self.characters[opening], self.characters[closing - 1] = "()"
            self._rewritten.update(descendants(*field.format_spec or ()))

    def _overwrite(self, start: int, end: int, beginning: str = "") -> None:
        """Blank a stretch of the text, and keep its lines joined."""
        blank = ["\\\n" if each == "\n" else " " for each in self._text[start + len(beginning) : end]]
        self.characters[start:end] = [*beginning, *blank]

    def _span(self, node: cst.CSTNode) -> tuple[int, int]:
        start, end = self._positions[node].start, self._positions[node].end
        return self._line_starts[start.line] + start.column, self._line_starts[end.line] + end.column
