"""Finds the `_tool_*` functions, and decides which can be offered to a host."""

from __future__ import annotations

import ast
import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

from repld_gist.errors import GistError
from repld_gist.source import Function, Problem, Source, assignments, parameters
from repld_gist.tools.annotations import Resolver, TooComplex
from repld_gist.tools.metadata import with_default
from repld_gist.tools.removed_api import PREFIX, RemovedApi
from repld_gist.tools.scope import Scope
from repld_gist.tools.shapes import ANY, STRING, Field, Record, Schema, Shape, tool_schema

BUILT_IN_NAMES = ("exec", "get_task", "cancel", "wait", "restart")
MAX_SCHEMA_CHARS = 50_000

_TOOL_NAME = re.compile(r"[A-Za-z0-9_]{1,48}")
PARAMETER_NAME = re.compile(r"[A-Za-z0-9_]{1,64}")


class Tool(NamedTuple):
    name: str
    docstring: str
    schema: Schema
    is_async: bool
    line: int
    column: int


class Withheld(NamedTuple):
    name: str
    problem: Problem


class GistTools(NamedTuple):
    tools: list[Tool]
    withheld: list[Withheld]
    untyped: list[Problem]
    """Parameters with no annotation, which take a string, or with one that is not understood, listed as any JSON."""


def read_tools(source: Source) -> GistTools:
    """A gist's tools. Handlers of the removed `__repld_tools__` API are passed over in silence."""
    found = GistTools([], [], [])
    handlers = {
        each.name.removeprefix(PREFIX): each
        for each in source.statements
        if isinstance(each, Function) and each.name.startswith(PREFIX)
    }
    scope, removed = Scope(source), RemovedApi(source)
    for name, statement in _assigned_handlers(source, scope):
        if name not in handlers:
            reason = "its handler is assigned, so its parameters are unknown; write it with `def`"
            found.withheld.append(Withheld(name, source.problem(statement, _withheld(name, reason))))
    for name, handler in handlers.items():
        try:
            if not (removed.declared and handler in removed.handlers):
                found.tools.append(_Reader(source, scope, found.untyped).tool(name, handler))
        except (GistError, RecursionError, ValueError) as error:
            reason = str(error if isinstance(error, GistError) else TooComplex())
            found.withheld.append(Withheld(name, source.problem(handler, _withheld(name, reason))))
    return found


def share_names(gists: Mapping[str, GistTools]) -> dict[str, GistTools]:
    """Withhold each tool whose name an earlier gist has taken. Pass the gists by name, in the catalog's order."""
    owners: dict[str, str] = {}
    shared = {}
    for gist, found in gists.items():
        kept = shared[gist] = GistTools([], list(found.withheld), found.untyped)
        for tool in found.tools:
            if (owner := owners.setdefault(tool.name, gist)) == gist:
                kept.tools.append(tool)
            else:
                message = _withheld(tool.name, f"the gist {owner} has a tool of that name; rename one of them")
                kept.withheld.append(Withheld(tool.name, Problem(tool.line, tool.column, message)))
    return shared


def _withheld(name: str, reason: str) -> str:
    return f"the tool {name[:80]!r} is withheld: {reason}"


def _assigned_handlers(source: Source, scope: Scope) -> Iterator[tuple[str, ast.stmt]]:
    """Each `_tool_*` name that is given a lambda, or a function of this file as it is or wrapped."""
    for statement in source.statements:
        for name, value in assignments(statement).items():
            parts = value.args if isinstance(value, ast.Call) else [value]
            if name.startswith(PREFIX) and any(
                isinstance(scope.definition(each) or each, Function | ast.Lambda) for each in parts
            ):
                yield name.removeprefix(PREFIX), statement


class _Reader:
    """Reads one handler."""

    def __init__(self, source: Source, scope: Scope, untyped: list[Problem]) -> None:
        self._source = source
        self._scope = scope
        self._resolver = Resolver(scope)
        self._untyped = untyped

    def tool(self, name: str, handler: Function) -> Tool:
        if not _TOOL_NAME.fullmatch(name):
            raise GistError("hosts take names of 1 to 48 ASCII letters, digits and underscores; rename it")
        if name in BUILT_IN_NAMES:
            raise GistError("repld has a built-in tool of that name; rename it")
        fields = {each.arg: self._field(each, default) for each, default in parameters(handler.args)}
        rest = handler.args.kwarg
        extra = None if rest is None else self._shape(rest) if rest.annotation else ANY
        schema = tool_schema(Record(fields, extra), self._resolver.definitions)
        if len(json.dumps(schema)) > MAX_SCHEMA_CHARS:
            raise GistError(f"its schema is over {MAX_SCHEMA_CHARS:,} characters; simplify its types")
        line, column, _ = self._source.problem(handler, "")
        is_async = isinstance(handler, ast.AsyncFunctionDef)
        return Tool(name, ast.get_docstring(handler) or "", schema, is_async, line, column)

    def _field(self, parameter: ast.arg, default: ast.expr | None) -> Field:
        if not PARAMETER_NAME.fullmatch(parameter.arg):
            raise GistError(
                f"hosts take parameter names of up to 64 ASCII letters, digits and underscores; "
                f"rename {parameter.arg[:80]!r}"
            )
        field = with_default(self._scope, self._shape(parameter), parameter.annotation, default)
        if parameter.annotation is None and not isinstance(field.default, str | None):
            return replace(field, default=...)  # it would contradict the schema's type
        if member := self._resolver.enum_member(default):
            return replace(field, default=member.values[0])
        return field

    def _shape(self, parameter: ast.arg) -> Shape:
        if parameter.annotation is None:
            message = f"the parameter {parameter.arg!r} has no annotation, so it takes a string"
            self._untyped.append(self._source.problem(parameter, message))
            return STRING
        self._resolver.unresolved.clear()
        shape = self._resolver.shape(parameter.annotation)
        if unresolved := self._resolver.unresolved:
            message = (
                f"the parameter {parameter.arg!r} is listed as any JSON for `{unresolved[0][:80]}`, "
                "which is neither a standard type nor a data class of this file"
            )
            self._untyped.append(self._source.problem(parameter, message))
        return shape
