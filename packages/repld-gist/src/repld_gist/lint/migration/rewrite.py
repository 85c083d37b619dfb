"""Carries out a plan on the module's text. What it does not touch stays as it was, and no comment is lost."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence

import libcst as cst
from libcst.codemod import CodemodContext
from libcst.codemod.visitors import AddImportsVisitor, ImportItem

from repld_gist.concrete.nodes import assigned_to, descendants
from repld_gist.lint.migration.handler import move_handler
from repld_gist.lint.migration.plan import TYPING_NAMES, Move
from repld_gist.tools.removed_api import DECLARATION, PREFIX, Entry

_Statement = cst.SimpleStatementLine | cst.BaseCompoundStatement


def rewrite(module: cst.Module, moves: list[Move], spent: list[Entry] | None) -> cst.Module:
    """The module with these handlers moved, and without the list if its entries are given as `spent`."""
    module = _move_handlers(module, moves)
    return _import_typing_names(module if spent is None else _remove_list(module, spent), moves)


def _move_handlers(module: cst.Module, moves: list[Move]) -> cst.Module:
    planned = {move.handler: move for move in moves}
    body = list(module.body)
    for index, statement in enumerate(body):
        if isinstance(statement, cst.FunctionDef) and statement in planned:
            moved = move_handler(statement, planned[statement], module)
            body[index] = _with_comments_above(moved, _missing(_comments(statement), _comments(moved)))
    return module.with_changes(body=body)


def _import_typing_names(module: cst.Module, moves: list[Move]) -> cst.Module:
    names = {name for move in moves for parameter in move.parameters for name in parameter.names()}
    imports = [ImportItem("typing", name) for name in TYPING_NAMES if name in names]
    if not imports:
        return module
    body = list(AddImportsVisitor(CodemodContext(), imports).transform_module(module).body)
    if module.get_docstring() is not None and len(body) > len(module.body) and not body[1].deep_equals(module.body[1]):
        body[1] = body[1].with_changes(leading_lines=[cst.EmptyLine(), *body[1].leading_lines])  # the new line
    return module.with_changes(body=body)


def _remove_list(module: cst.Module, entries: list[Entry]) -> cst.Module:
    """An entry's comments go above its handler, and the others stay where the list was."""
    body = list(module.body)
    found = [(index, line, value) for index, line in enumerate(body) if (value := _declared_list(line))]
    if not found:
        return module
    index, line, value = found[0]
    notes = dict(zip((PREFIX + entry["name"] for entry in entries), _comments_by_entry(value), strict=True))
    placed: list[str] = []
    for position, statement in enumerate(body):
        if isinstance(statement, cst.FunctionDef) and (comments := notes.pop(statement.name.value, None)):
            body[position] = _with_comments_above(statement, comments)
            placed += comments
    above = list(line.leading_lines)
    above += _comment_lines(_missing(_comments(line.with_changes(leading_lines=[])), placed))
    if not any(each.comment for each in above):
        above = []
    del body[index]
    if index == len(body):
        return module.with_changes(body=body, footer=[*above, *module.footer])
    body[index] = body[index].with_changes(leading_lines=[*above, *body[index].leading_lines])
    return module.with_changes(body=body)


def _declared_list(line: _Statement) -> cst.List | cst.Tuple | None:
    """The list, if this line declares it and does nothing else."""
    alone = line.body[0] if isinstance(line, cst.SimpleStatementLine) and len(line.body) == 1 else line
    value = assigned_to(alone, DECLARATION) if len(getattr(alone, "targets", ())) <= 1 else None
    return value if isinstance(value, cst.List | cst.Tuple) else None


def _comments_by_entry(value: cst.List | cst.Tuple) -> Iterator[list[str]]:
    """For each element: the comments on the lines above it, inside it, and at the end of its line."""
    opening = value.lbracket if isinstance(value, cst.List) else value.lpar[-1] if value.lpar else None
    gap = opening.whitespace_after if opening else None
    for element in value.elements:
        above = gap.empty_lines if isinstance(gap, cst.ParenthesizedWhitespace) else ()
        gap = element.comma.whitespace_after if isinstance(element.comma, cst.Comma) else None
        beside = [gap.first_line] if isinstance(gap, cst.ParenthesizedWhitespace) else []
        yield _comments(*above, element.value, *beside)


def _comments(*nodes: cst.CSTNode) -> list[str]:
    return [each.value for each in descendants(*nodes) if isinstance(each, cst.Comment)]


def _missing(before: list[str], after: list[str]) -> list[str]:
    return list((Counter(before) - Counter(after)).elements())


def _comment_lines(comments: Sequence[str]) -> list[cst.EmptyLine]:
    return [cst.EmptyLine(comment=cst.Comment(text)) for text in comments]


def _with_comments_above(function: cst.FunctionDef, comments: list[str]) -> cst.FunctionDef:
    """They go first among the comments there, since a `gistlint` one counts only on the line just above."""
    lines = list(function.leading_lines)
    at = len(lines)
    while at and lines[at - 1].comment:
        at -= 1
    return function.with_changes(leading_lines=[*lines[:at], *_comment_lines(comments), *lines[at:]])
