"""Rewrites one handler, as planned: its parameters, its reads of the dict, and its docstring."""

from __future__ import annotations

import inspect
from typing import TypeVar

import libcst as cst

from repld_gist.lint.migration.plan import Move, Parameter
from repld_gist.lint.migration.schema import literal

_LINE_WIDTH = 88

_Assignment = TypeVar("_Assignment", cst.Assign, cst.AnnAssign)


def move_handler(function: cst.FunctionDef, move: Move, module: cst.Module) -> cst.FunctionDef:
    body = function.body
    if isinstance(body, cst.SimpleStatementSuite):
        body = cst.IndentedBlock([cst.SimpleStatementLine(body.body)], header=body.trailing_whitespace)
    assert isinstance(body, cst.IndentedBlock)
    indent = body.indent or module.default_indent
    body = _without_self_assignments(body, cst.ensure_type(body.visit(_Reads(move)), cst.IndentedBlock))
    function = function.with_changes(body=_describe(body, move, indent, module.default_newline))
    return _with_parameters(function, move.parameters, indent, module)


class _Reads(cst.CSTTransformer):
    """Puts a parameter in the place of each read of the dict."""

    def __init__(self, move: Move) -> None:
        self._keys: dict[cst.CSTNode, str] = {read.node: read.key for read in move.reads}
        self._parameters = {each.name: each for each in move.parameters}

    def leave_Subscript(self, original_node: cst.Subscript, updated_node: cst.Subscript) -> cst.BaseExpression:
        key = self._keys.get(original_node)
        return cst.Name(key, lpar=updated_node.lpar, rpar=updated_node.rpar) if key else updated_node

    def leave_Call(self, original_node: cst.Call, updated_node: cst.Call) -> cst.BaseExpression:
        if not (key := self._keys.get(original_node)):
            return updated_node
        if len(updated_node.args) == 1 or not self._parameters[key].keeps_fallbacks:
            return cst.Name(key, lpar=updated_node.lpar, rpar=updated_node.rpar)
        choice = cst.parse_expression(f"(... if {key} is None else {key})")
        return choice.with_changes(body=updated_node.args[1].value)

    def leave_Assign(self, original_node: cst.Assign, updated_node: cst.Assign) -> cst.Assign:
        return _without_added_parentheses(original_node, updated_node)

    def leave_AnnAssign(self, original_node: cst.AnnAssign, updated_node: cst.AnnAssign) -> cst.AnnAssign:
        return _without_added_parentheses(original_node, updated_node)


def _without_added_parentheses(original: _Assignment, updated: _Assignment) -> _Assignment:
    value = updated.value
    if isinstance(original.value, cst.Call) and isinstance(value, cst.IfExp):
        return updated.with_changes(value=value.with_changes(lpar=original.value.lpar, rpar=original.value.rpar))
    return updated


def _without_self_assignments(original: cst.IndentedBlock, updated: cst.IndentedBlock) -> cst.IndentedBlock:
    """Drops each `key = args["key"]`, which has become `key = key`. Its comments stay in its place."""
    kept: list[cst.BaseStatement] = []
    notes: list[cst.EmptyLine] = []
    for before, line in zip(original.body, updated.body, strict=True):
        assert isinstance(line, cst.SimpleStatementLine | cst.BaseCompoundStatement)
        if isinstance(line, cst.SimpleStatementLine) and _assigns_to_itself(line) and not line.deep_equals(before):
            beside = cst.EmptyLine(comment=line.trailing_whitespace.comment)
            notes += [each for each in (*line.leading_lines, beside) if each.comment]
        else:
            kept.append(line.with_changes(leading_lines=[*notes, *line.leading_lines]))
            notes = []
    return updated.with_changes(body=kept, footer=[*notes, *updated.footer])


def _assigns_to_itself(line: cst.SimpleStatementLine) -> bool:
    match line.body:
        case [cst.Assign(targets=[only], value=cst.Name() as value)]:
            return value.deep_equals(only.target)
    return False


def _describe(body: cst.IndentedBlock, move: Move, indent: str, newline: str) -> cst.IndentedBlock:
    """Makes the description the docstring's start."""
    description, existing = inspect.cleandoc(move.description).strip(), move.handler.get_docstring()
    if (existing or "").startswith(description):
        return body
    lines = "\n\n".join(filter(None, (description, existing))).split("\n")
    first, *rest = (literal(line)[1:-1].replace('\\"', '"').replace('"""', '\\"\\"\\"') for line in lines)
    if rest:
        text = newline.join([first, *(line and indent + line for line in rest), indent])
    else:
        text = literal(lines[0])[1:-1] if first.endswith('"') else first
    docstring = cst.Expr(cst.SimpleString(f'"""{text}"""'))
    if existing is None:
        return body.with_changes(body=[cst.SimpleStatementLine([docstring]), *body.body])
    line = cst.ensure_type(body.body[0], cst.SimpleStatementLine)
    return body.with_changes(body=[line.with_changes(body=[docstring, *line.body[1:]]), *body.body[1:]])


def _with_parameters(
    function: cst.FunctionDef, parameters: list[Parameter], indent: str, module: cst.Module
) -> cst.FunctionDef:
    written = [
        f"{each.name}: {each.annotation}" + (f" = {each.default}" if each.default else "") for each in parameters
    ]
    returns = f" -> {module.code_for_node(function.returns.annotation)}" if function.returns else ""
    inside = ", ".join(written)
    if written and len(f"async def {function.name.value}({inside}){returns}:") > _LINE_WIDTH:
        inside = "".join(f"\n{indent}{each}," for each in written) + "\n"
    model = cst.ensure_type(cst.parse_statement(f"def model({inside}): ..."), cst.FunctionDef)
    return function.with_changes(params=model.params, whitespace_before_params=model.whitespace_before_params)
