"""A gist's text, parsed the way Python would read it and never run."""

from __future__ import annotations

import ast
import re
import warnings
from collections.abc import Iterator
from functools import cached_property
from importlib.util import decode_source
from typing import NamedTuple

from repld_gist.errors import GistError
from repld_gist.folders import StrPath

MAX_BYTES = 2_000_000
_FILENAME = "<repld gist>"
_HOLD_STATEMENTS = (ast.stmt, ast.ExceptHandler, ast.match_case)

Function = ast.FunctionDef | ast.AsyncFunctionDef


class Problem(NamedTuple):
    """Something wrong at a place in a gist. Lines and columns count from 1, and columns count characters."""

    line: int
    column: int
    message: str

    @classmethod
    def of(cls, error: SyntaxError) -> Problem:
        return cls(error.lineno or 1, max(error.offset or 1, 1), error.msg)


class Unparsable(GistError):
    def __init__(self, problem: Problem) -> None:
        super().__init__(f"line {problem.line}: {problem.message}")
        self.problem = problem


class TooDeep(Unparsable):
    """Python's parser ran out of stack."""


def read_bytes(path: StrPath) -> bytes:
    """A gist's content. Raises `GistError` if it cannot be read or is over the limit."""
    try:
        with open(path, "rb", buffering=0) as file:
            if file.seek(0, 2) > MAX_BYTES:
                raise GistError(f"{path} is over the limit of {MAX_BYTES:,} bytes for a gist. Move its data out.")
            file.seek(0)
            return file.read()
    except OSError as error:
        raise GistError(f"Cannot read {path}: {error.strerror}.") from None


class Source:
    """Parses `content`, or raises `Unparsable`. Bytes may have a BOM, CRLF or a coding line."""

    def __init__(self, content: bytes | str) -> None:
        self._content = content.removeprefix("\ufeff") if isinstance(content, str) else content
        # The compiler's warnings are for whoever imports the gist. `catch_warnings` is not safe among threads.
        warnings.filterwarnings("ignore", module=_FILENAME)
        try:
            self.tree = ast.parse(self._content, _FILENAME)
        except SyntaxError as error:
            raise Unparsable(Problem.of(error)) from None
        except ValueError as error:
            raise Unparsable(Problem(1, 1, str(error))) from None
        except (RecursionError, MemoryError):
            raise TooDeep(Problem(1, 1, "the file is nested too deeply")) from None

    @classmethod
    def read(cls, path: StrPath) -> Source:
        return cls(read_bytes(path))

    @cached_property
    def statements(self) -> list[ast.stmt]:
        """What runs at import: the top level, with the insides of its `if`, `try` and `with` blocks."""
        return list(_flatten(self.tree.body))

    def every_statement(self) -> Iterator[ast.stmt]:
        """At any depth, in the order of the text."""
        pending: list[ast.AST] = [self.tree]
        while pending:
            if isinstance(node := pending.pop(), ast.stmt):
                yield node
            pending += reversed([each for each in ast.iter_child_nodes(node) if isinstance(each, _HOLD_STATEMENTS)])

    def compile_problem(self) -> Problem | None:
        """What parses may still not compile, such as `await` outside a function."""
        try:
            compile(self.tree, _FILENAME, "exec", dont_inherit=True)
        except SyntaxError as error:
            return Problem.of(error)
        except ValueError as error:
            return Problem(1, 1, str(error))
        except RecursionError:
            return None  # a tree has a lower limit on its depth than the text that it came from
        return None

    def assigned(self, name: str) -> ast.expr | None:
        """The expression that the module last assigns to `name`."""
        return next((value for each in reversed(self.statements) if (value := assignments(each).get(name))), None)

    def problem(self, node: ast.expr | ast.stmt | ast.arg, message: str) -> Problem:
        before = self._lines[node.lineno - 1].encode()[: node.col_offset]
        return Problem(node.lineno, len(before.decode(errors="ignore")) + 1, message)

    @cached_property
    def _lines(self) -> list[str]:
        return re.split(r"\r\n?|\n", decoded(self._content))


def parse_expression(text: str) -> ast.expr:
    """It may span lines. Raises `Unparsable`."""
    match Source(f"({text}\n)").tree.body:
        case [ast.Expr(value)]:
            return value
    raise Unparsable(Problem(1, 1, "not an expression"))


def decoded(content: bytes | str, *, strict: bool = False) -> str:
    """The text as Python reads it. Its parser lets stray bytes pass in a comment, and so does this unless `strict`."""
    try:
        return content.removeprefix("\ufeff") if isinstance(content, str) else decode_source(content)
    except (SyntaxError, ValueError, LookupError):
        if strict:
            raise
        return str(content, "utf-8-sig", "replace")  # type: ignore[arg-type]


def assignments(statement: ast.stmt) -> dict[str, ast.expr]:
    """The plain names that a statement assigns to, each with its value."""
    match statement:
        case ast.Assign(targets, value):
            return {target.id: value for target in targets if isinstance(target, ast.Name)}
        case ast.AnnAssign(target=ast.Name(name), value=ast.expr() as value):
            return {name: value}
    return {}


def imported_names(statement: ast.AST) -> list[str]:
    """Gives "a.b" for `import a.b` and for `from a import b`, and nothing for a relative import."""
    match statement:
        case ast.Import(names):
            return [each.name for each in names]
        case ast.ImportFrom(module, names, level=0):
            return [f"{module}.{each.name}" for each in names]
    return []


def parameters(arguments: ast.arguments) -> Iterator[tuple[ast.arg, ast.expr | None]]:
    """Each named parameter, with its default."""
    positional = arguments.posonlyargs + arguments.args
    defaults = [None] * (len(positional) - len(arguments.defaults)) + arguments.defaults
    yield from zip(positional + arguments.kwonlyargs, defaults + arguments.kw_defaults, strict=True)


def _flatten(body: list[ast.stmt]) -> Iterator[ast.stmt]:
    pending = body[::-1]
    while pending:
        match statement := pending.pop():
            case ast.If(test=ast.Compare(left=ast.Name("__name__"), ops=[ast.Eq()])):
                pending += statement.orelse[::-1]
            case ast.If():
                pending += (statement.body + statement.orelse)[::-1]
            case ast.With():
                pending += statement.body[::-1]
            case ast.Try():
                # A fallback comes first, so that what it stands in for has the last word.
                fallbacks = [each for handler in statement.handlers for each in handler.body]
                pending += (fallbacks + statement.body + statement.orelse + statement.finalbody)[::-1]
            case _:
                yield statement
