"""Keeps secrets out of an export. Its code asks for each in place of holding it, and its other text is masked."""

from __future__ import annotations

import ast
import io
import re
import tokenize
from collections.abc import Iterable, Mapping

from repld_cli.export import source
from repld_cli.export.prelude import KERNEL
from repld_cli.export.reading import Reading
from repld_cli.secret_literals import Secret, hide, remember, remember_environment, secret_literals
from repld_kernel import known_secrets, masking


class Secrets:
    """Those of these cells, and those in the environment."""

    def __init__(self, cells: Iterable[Reading], env_file_variables: Mapping[str, str]) -> None:
        self._variables: dict[object, str] = {}
        remember_environment(env_file_variables)
        found = {cell: secret_literals(cell.nodes) for cell in cells}
        remember(secret.value for literals in found.values() for secret in literals.values())
        self._free_of_secrets = {cell for cell, literals in found.items() if not literals}

    def out_of_code(self, reading: Reading) -> tuple[str, list[str]]:
        """The code without them, and the environment variables that it takes them from."""
        code = reading.code
        # One that a later cell has labelled was not known at the first look.
        is_free = reading in self._free_of_secrets and known_secrets.mask(code) == code
        found = {} if is_free else secret_literals(reading.nodes)
        rewriter = _Rewriter({node: (secret, self._variable(secret, node)) for node, secret in found.items()})
        docstrings = {node.value for node in reading.nodes if isinstance(node, ast.Expr)} if found else set()
        for literal in sorted(_whole_literals(reading, found), key=source.start_of, reverse=True):
            if isinstance(literal, ast.Constant) and literal in docstrings:
                text = repr(found[literal].before + masking.MASK + found[literal].after)
            else:
                text = ast.unparse(rewriter.visit(literal))
            code = source.replace(code, literal, text)
        return _with_comments_masked(code) if reading.parses else code, list(dict.fromkeys(reversed(rewriter.asked)))

    def _variable(self, secret: Secret, node: ast.Constant) -> str:
        # The kernel masked its known secrets alike, so two of those need not be the same.
        key = node if known_secrets.MASK in secret.value else secret.value
        if key not in self._variables:
            words = re.findall("[A-Z0-9]+", secret.label.upper())
            self._variables[key] = "_".join(["SECRET", str(len(self._variables) + 1), *words])
        return self._variables[key]


def _whole_literals(reading: Reading, found: Mapping[ast.Constant, Secret]) -> list[ast.expr]:
    """A part of an f-string has no place of its own in the code, so the outermost f-string stands for it."""
    literals: list[ast.expr] = []
    inside: set[ast.AST] = set()
    for node in reading.nodes if found else ():
        if isinstance(node, ast.Constant | ast.JoinedStr) and node not in inside:
            inside.update(parts := set(ast.walk(node)))
            literals += [node] if parts & found.keys() else []
    return literals


class _Rewriter(ast.NodeTransformer):
    def __init__(self, found: Mapping[ast.Constant, tuple[Secret, str]]) -> None:
        self.asked: list[str] = []
        self._found = found

    def visit_Constant(self, node: ast.Constant) -> ast.expr:
        if node not in self._found:
            return node
        secret, variable = self._found[node]
        self.asked.append(variable)
        text: ast.expr = ast.parse(f"{KERNEL}.secret({variable!r})", mode="eval").body
        if secret.before or secret.after:
            text = ast.JoinedStr(
                [ast.Constant(secret.before), ast.FormattedValue(text, -1), ast.Constant(secret.after)]
            )
        if isinstance(node.value, bytes):
            return ast.Call(ast.Attribute(text, "encode"), [ast.Constant("latin-1")], [])
        return text

    def visit_JoinedStr(self, node: ast.JoinedStr) -> ast.expr:
        parts: list[ast.expr] = []
        for part in map(self.visit, node.values):
            if isinstance(part, ast.JoinedStr):
                parts += part.values
            else:
                parts.append(ast.FormattedValue(part, -1) if isinstance(part, ast.Call) else part)
        return ast.JoinedStr(parts)


def _with_comments_masked(code: str) -> str:
    if "#" not in code or hide(code) == code:
        return code
    lines = code.split("\n")
    for token in tokenize.generate_tokens(io.StringIO(code).readline):
        if token.type == tokenize.COMMENT:
            line, column = token.start
            lines[line - 1] = lines[line - 1][:column] + "#" + hide(token.string[1:])
    return "\n".join(lines)
