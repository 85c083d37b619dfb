"""One parse and one walk of a gist. Positions and scopes cost several times as much, so they wait until asked for."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any

import libcst as cst
from libcst.metadata import (
    CodeRange,
    ExpressionContext,
    ExpressionContextProvider,
    ParentNodeProvider,
    PositionProvider,
    ProviderT,
    Scope,
    ScopeProvider,
)

from repld_gist.concrete import depth
from repld_gist.concrete.older_python import in_older_syntax
from repld_gist.source import Problem, Source, TooDeep, Unparsable, decoded

_BLOCKS = ("body", "handlers", "orelse", "finalbody", "cases")


class Tree:
    """Parses `content`, or raises `Unparsable`."""

    def __init__(self, content: bytes | str) -> None:
        text = decoded(content)
        depth.check(text)
        try:
            self.source = Source(content)
            """For what is shared with the bridge and the kernel. Its places are those of the file."""
        except TooDeep:
            raise  # libcst's parser would crash
        except Unparsable as refusal:
            # Either this Python is too old for the gist, or its account of the fault is the better one.
            try:
                self.module = _parse(decoded(content, strict=True))
                older = in_older_syntax(text, self.module, self._positions)
            except (Unparsable, SyntaxError, ValueError, LookupError):
                raise refusal from None
            self.source = Source(older)
        else:
            self.module = _parse(text)

    @cached_property
    def statements(self) -> dict[cst.CSTNode, cst.CSTNode | None]:
        """The module and every statement, block and clause in it, in order, each with its parent."""
        found: dict[cst.CSTNode, cst.CSTNode | None] = {}
        pending: list[tuple[cst.CSTNode, cst.CSTNode | None]] = [(self.module, None)]
        while pending:
            node, found[node] = pending.pop()
            if not isinstance(node, cst.BaseSmallStatement):
                blocks = (getattr(node, name, None) or () for name in _BLOCKS)
                inside = [each for block in blocks for each in ([block] if isinstance(block, cst.CSTNode) else block)]
                pending += [(each, node) for each in reversed(inside)]
        return found

    def parent(self, node: cst.CSTNode) -> cst.CSTNode | None:
        return self.statements[node] if node in self.statements else self._resolve(ParentNodeProvider)[node]

    def lineage(self, node: cst.CSTNode) -> Iterator[tuple[cst.CSTNode, cst.CSTNode]]:
        """Each ancestor, from the nearest, with its child that leads to `node`."""
        while (parent := self.parent(node)) is not None:
            yield parent, node
            node = parent

    def problem(self, node: cst.CSTNode, message: str) -> Problem:
        start = self._positions[node].start
        return Problem(start.line, start.column + 1, message)

    def line(self, node: cst.CSTNode) -> int:
        return self._positions[node].start.line

    def code(self, node: cst.CSTNode) -> str:
        with depth.room():
            return self.module.code_for_node(node)

    def is_loaded(self, node: cst.BaseExpression) -> bool:
        """Whether it is read, rather than assigned to or deleted."""
        return self._resolve(ExpressionContextProvider)[node] is ExpressionContext.LOAD

    @property
    def scopes(self) -> Mapping[cst.CSTNode, Scope | None]:
        return self._resolve(ScopeProvider)

    @property
    def _positions(self) -> Mapping[cst.CSTNode, CodeRange]:
        return self._resolve(PositionProvider)

    @cached_property
    def _wrapper(self) -> cst.MetadataWrapper:
        return cst.MetadataWrapper(self.module, unsafe_skip_copy=True)  # a parsed tree holds no node twice

    def _resolve(self, provider: ProviderT) -> Mapping[cst.CSTNode, Any]:
        with depth.room():
            return self._wrapper.resolve(provider)


def _parse(text: str) -> cst.Module:
    try:
        return cst.parse_module(text)
    except cst.ParserSyntaxError as error:
        raise Unparsable(Problem(error.editor_line, error.editor_column, "libcst cannot parse this")) from None
    except (cst.CSTValidationError, cst.CSTLogicError) as error:
        raise Unparsable(Problem(1, 1, f"libcst cannot parse this file: {error}")) from None
