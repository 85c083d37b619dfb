"""A gist as the rules see it: one tree, walked once. Scopes cost much more, so they wait until asked for."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any

import libcst as cst
from libcst.metadata import (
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
from repld_gist.concrete.stand_in import stand_in
from repld_gist.source import Problem, Source, TooDeep, Unparsable, decoded

_BLOCKS = ("body", "handlers", "orelse", "finalbody", "cases")
_REFUSALS = (cst.ParserSyntaxError, cst.CSTValidationError, cst.CSTLogicError, RecursionError)
_T_PREFIX = re.compile(r"""(?<![\w'"])([rR]?)[tT](?=[rR]?['"])""")


class Tree:
    """Parses `content`, or raises `Unparsable`."""

    module: cst.Module
    source: Source
    """The same statements as the compiler, the bridge and the kernel read them, at their places in the file."""
    is_verbatim = True
    """False if libcst could read only a plainer text, so that `module` must not be written back."""

    def __init__(self, content: bytes | str) -> None:
        try:
            self.source = Source(content)
        except TooDeep:
            raise  # libcst's parser would crash
        except Unparsable as refusal:
            # Either this Python is too old for the gist, or its account of the fault is the better one.
            try:
                older = self._read_newer_syntax(decoded(content, strict=True))
            except (*_REFUSALS, SyntaxError, ValueError, LookupError):
                raise refusal from None
            self.source = Source(older)
        else:
            try:
                self.module = _parse(decoded(content))
            except _REFUSALS:
                self.module, self.is_verbatim = _parse(stand_in(decoded(content))), False

    def _read_newer_syntax(self, text: str) -> str:
        """Returns the text in syntax that this Python knows."""
        try:
            self.module = _parse(text)
        except cst.CSTLogicError:  # libcst cannot join adjacent t-strings, and f-strings have the same grammar
            self.module, self.is_verbatim = _parse(_T_PREFIX.sub(r"\1f", text)), False
        return in_older_syntax(text, self.module, self._resolve(PositionProvider))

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

    def problem(self, statement: cst.CSTNode, message: str) -> Problem:
        return self.source.problem(self._in_source[statement], message)

    def line(self, statement: cst.CSTNode) -> int:
        return self._in_source[statement].lineno

    def code(self, node: cst.CSTNode) -> str:
        with depth.room():
            return self.module.code_for_node(node)

    def is_loaded(self, node: cst.BaseExpression) -> bool:
        """Whether it is read, rather than assigned to or deleted."""
        return self._resolve(ExpressionContextProvider)[node] is ExpressionContext.LOAD

    @property
    def scopes(self) -> Mapping[cst.CSTNode, Scope | None]:
        return self._resolve(ScopeProvider)

    @cached_property
    def _in_source(self) -> dict[cst.CSTNode, ast.stmt]:
        """Python's parser knows each statement's place already. libcst would print the whole file to find it."""
        own = (each for each in self.statements if isinstance(each, cst.BaseSmallStatement | cst.BaseCompoundStatement))
        return dict(zip(own, self.source.every_statement(), strict=True))

    @cached_property
    def _wrapper(self) -> cst.MetadataWrapper:
        return cst.MetadataWrapper(self.module, unsafe_skip_copy=True)  # a parsed tree holds no node twice

    def _resolve(self, provider: ProviderT) -> Mapping[cst.CSTNode, Any]:
        with depth.room():
            return self._wrapper.resolve(provider)


def _parse(text: str) -> cst.Module:
    depth.check(text)
    return cst.parse_module(text)
