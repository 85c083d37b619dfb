"""What a gist says about itself, read without running it."""

from __future__ import annotations

import ast
import copy
import os
import re
from collections.abc import Callable
from typing import NamedTuple

from repld_gist.errors import GistError
from repld_gist.folders import StrPath
from repld_gist.source import Function, Source, Unparsable, assignments, parameters, read_bytes

_NAMES_IN_HINT = 4
_VALUE_CHARS = 80
_Definition = Function | ast.ClassDef
_HIDDEN = ast.Constant(...)

IsSecret = Callable[[object, str], bool]
"""Judges a value that has this name."""


class Summary(NamedTuple):
    description: str
    usage: str
    problem: str | None = None
    """Why the file could not be read or parsed."""


def summarise(path: StrPath, name: str | None = None, parse: Callable[[bytes], Source] = Source) -> Summary:
    """A file's description and import hint. It raises nothing: see `Summary.problem`."""
    name = name or os.path.basename(path).removesuffix(".py")
    try:
        source = parse(read_bytes(path))
    except GistError as error:
        problem = f"does not parse: {error}" if isinstance(error, Unparsable) else str(error)
        return Summary("", f"import {name}", problem)
    return Summary(description(source), usage(source, name))


def description(source: Source) -> str:
    """`__repld_help__`, else the first line of the module's docstring, else nothing."""
    docstring = ast.get_docstring(source.tree, clean=False) or ""
    return _setting(source, "__repld_help__") or docstring.strip().partition("\n")[0].strip()


def usage(source: Source, name: str) -> str:
    """`__repld_usage__` with the import that it needs, else a line that imports the gist's public names."""
    if hint := _setting(source, "__repld_usage__"):
        return _with_import(hint, source, name)
    public = {each.name: each for each in source.statements if _is_public(each) and isinstance(each, _Definition)}
    for each in public.values():
        if isinstance(each, ast.ClassDef) and (connect := _connect_method(each)):
            wait = "await " if isinstance(connect, ast.AsyncFunctionDef) else ""
            arguments = "..." if len(connect.args.args) - len(connect.args.defaults) > 1 else ""
            return f"from {name} import {each.name}; {wait}{each.name}.connect({arguments})"
    return f"from {name} import {', '.join(public)}" if 0 < len(public) <= _NAMES_IN_HINT else f"import {name}"


def outline(source: Source, is_secret: IsSecret = lambda value, name: False) -> str:
    """The module's docstring, constants, public signatures and tools, with their docstrings, as a Python stub."""
    try:
        return ast.unparse(ast.Module(_outlined(source.tree, source.statements, is_secret), []))
    except (RecursionError, ValueError) as error:
        raise GistError(f"The gist cannot be outlined ({error}). Read its file.") from None


def _setting(source: Source, name: str) -> str:
    value = source.assigned(name)
    return value.value.strip() if isinstance(value, ast.Constant) and isinstance(value.value, str) else ""


def _with_import(hint: str, source: Source, name: str) -> str:
    if re.search(rf"\b(from|import) +([\w.]+, *)*{re.escape(name)}\b", hint):
        return hint
    defined = {each.name for each in source.statements if isinstance(each, _Definition)}
    defined.update(*map(assignments, source.statements))
    # Words other than attributes, keywords of a call and targets of an assignment, outside of quotes and comments.
    words = re.findall(r"(?<![\w.])\w+\b(?! *=[^=])", re.sub(r"""(['"]).*?\1|#.*""", "", hint))
    used = [word for word in dict.fromkeys(words) if word in defined]
    imports = [f"import {name}"] if not used or (name in words and name not in used) else []
    imports += [f"from {name} import {', '.join(used)}"] if used else []
    return ("\n" if "\n" in hint else "; ").join([*imports, hint])


def _is_public(statement: ast.stmt) -> bool:
    return isinstance(statement, _Definition) and not statement.name.startswith("_")


def _connect_method(definition: ast.ClassDef) -> Function | None:
    methods = (each for each in definition.body if isinstance(each, Function))
    return next((each for each in methods if each.name == "connect" and each.decorator_list), None)


def _outlined(owner: ast.Module | _Definition, body: list[ast.stmt], is_secret: IsSecret) -> list[ast.stmt]:
    kept = owner.body[:1] if ast.get_docstring(owner, clean=False) else []
    for statement in body:
        if isinstance(statement, _Definition):
            if _is_public(statement) or statement.name.startswith(("_tool_", "__init__", "__call__")):
                stub = copy.copy(statement)
                inside = _outlined(statement, statement.body if isinstance(statement, ast.ClassDef) else [], is_secret)
                stub.body = inside or [ast.Expr(_HIDDEN)]
                if isinstance(stub, Function):
                    stub.args = _without_secrets(stub.args, is_secret)
                kept.append(stub)
        elif isinstance(statement, ast.Assign | ast.AnnAssign):
            target = statement.target if isinstance(statement, ast.AnnAssign) else statement.targets[0]
            if isinstance(target, ast.Name) and not target.id.startswith("_"):
                kept.append(shown := copy.copy(statement))
                if shown.value and (_is_data(shown.value, owner) or _holds(shown.value, target.id, is_secret)):
                    shown.value = _HIDDEN
    return kept


def _is_data(value: ast.expr, owner: ast.AST) -> bool:
    """At the top of a module, anything but a type may hold a credential. Anywhere, a long value is no interface."""
    is_type = isinstance(value, ast.Name | ast.Attribute | ast.Subscript) or type(getattr(value, "op", 0)) is ast.BitOr
    return (isinstance(owner, ast.Module) and not is_type) or len(ast.unparse(value)) > _VALUE_CHARS


def _holds(value: ast.expr, name: str, is_secret: IsSecret) -> bool:
    return any(isinstance(each, ast.Constant) and is_secret(each.value, name) for each in ast.walk(value))


def _without_secrets(arguments: ast.arguments, is_secret: IsSecret) -> ast.arguments:
    secret = {value for each, value in parameters(arguments) if value and _holds(value, each.arg, is_secret)}
    shown = copy.copy(arguments)
    shown.defaults = [_HIDDEN if each in secret else each for each in arguments.defaults]
    shown.kw_defaults = [_HIDDEN if each in secret else each for each in arguments.kw_defaults]
    return shown
