"""Turns a cell's text into code, and decides whether it belongs on the event loop."""

from __future__ import annotations
import __future__

import ast
import inspect
import linecache
import re
import weakref
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from types import CodeType
from typing import Any

from repld_kernel.protection import nested_code
from repld_kernel.protocol.requests import as_compiled

# These need a running loop although they are not awaited.
_LOOP_FUNCTIONS = frozenset(
    {"create_task", "ensure_future", "gather", "shield", "get_running_loop", "current_task", "all_tasks"}
    | {"as_completed", "wrap_future", "add_signal_handler"}
)
_MENTIONS_LOOP = re.compile("|".join(_LOOP_FUNCTIONS))
_FUTURE_FLAGS = __future__.annotations.compiler_flag


@dataclass(frozen=True, slots=True)
class Compiled:
    parts: list[CodeType]
    """Its statements, then its last expression. Either may be missing."""
    statements: list[ast.stmt]
    on_loop: bool
    quiet: bool
    """It ends in a semicolon, so its value is not shown."""


class Compiler:
    def __init__(self, namespace: Mapping[str, Any]) -> None:
        self._namespace = namespace
        self._flags = ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
        self.class_sources: dict[str, CodeType] = {}
        """By a class's name, the newest code that defines one, which keeps its cell's text alive for `inspect`."""
        self._sources: dict[str, list[weakref.ref[CodeType]]] = {}

    def compile(self, source: str, filename: str) -> Compiled:
        source = as_compiled(source)
        tree = compile(source, filename, "exec", self._flags | ast.PyCF_ONLY_AST, True)
        assert isinstance(tree, ast.Module)
        wants_loop = bool(_MENTIONS_LOOP.search(source)) and self._calls_loop(tree)
        lines = [line + "\n" for line in source.split("\n")]
        last = tree.body[-1] if tree.body and isinstance(tree.body[-1], ast.Expr) else None
        body = expression = None
        try:
            if statements := tree.body[:-1] if last else tree.body:
                body = compile(ast.Module(statements, []), filename, "exec", self._flags, True)
                self._flags |= body.co_flags & _FUTURE_FLAGS
            if last:
                expression = compile(ast.Expression(last.value), filename, "eval", self._flags, True)
        except SyntaxError as error:
            error.text = error.text or lines[(error.lineno or 1) - 1]
            raise
        parts = [code for code in (body, expression) if code]
        self._keep_source(filename, lines, parts)
        after_last = lines[(last.end_lineno or 1) - 1].encode(errors="replace")[last.end_col_offset :] if last else b""
        on_loop = wants_loop or any(code.co_flags & inspect.CO_COROUTINE for code in parts)
        return Compiled(parts, tree.body, on_loop, after_last.lstrip().startswith(b";"))

    def _keep_source(self, filename: str, lines: list[str], parts: list[CodeType]) -> None:
        """Tracebacks and `inspect` can show the text for as long as any of its code is alive."""

        def forget(reference: weakref.ref[CodeType]) -> None:
            references[:] = [each for each in references if each is not reference]
            if not references:
                linecache.cache.pop(filename, None)
                self._sources.pop(filename, None)

        nested = [code for part in parts for code in nested_code(part)]
        self.class_sources |= {code.co_qualname: code for code in nested if _is_class_body(code)}
        references = [weakref.ref(code, forget) for code in nested]
        if references:
            self._sources[filename] = references
            linecache.cache[filename] = (len(lines), None, lines, filename)

    def _calls_loop(self, tree: ast.Module) -> bool:
        """Whether the cell calls asyncio's task functions at top level, and runs no loop of its own."""
        origins = {"asyncio": "asyncio"}
        found = False
        for node in _top_level(tree):
            if isinstance(node, ast.Import):
                origins |= {alias.asname or alias.name: alias.name for alias in node.names}
            elif isinstance(node, ast.ImportFrom):
                origins |= {alias.asname or alias.name: node.module or "" for alias in node.names}
            elif isinstance(node, ast.Call):
                match node.func:
                    case ast.Attribute(attr="run_until_complete"):
                        return False
                    case ast.Attribute(value=ast.Call(func=ast.Attribute(attr="get_event_loop")), attr=function):
                        found |= function in _LOOP_FUNCTIONS
                    case ast.Attribute(value=ast.Name(id=name), attr=function) | ast.Name(id=name as function):
                        if (origins.get(name) or self._origin_of(name)).startswith("asyncio"):
                            if function == "run":
                                return False
                            found |= function in _LOOP_FUNCTIONS
        return found

    def _origin_of(self, name: str) -> str:
        """The module that a variable is, or comes from. It touches nothing that could run user code."""
        value = self._namespace.get(name)
        if type(value) is type(ast):
            return str(vars(value).get("__name__"))
        if type(value) in (type(nested_code), type(len)):
            return str(value.__module__).lstrip("_")
        return "asyncio" if type(value).__name__ == "KernelLoop" else ""


def _top_level(tree: ast.AST) -> Iterator[ast.AST]:
    """The nodes that run with the cell itself, in source order."""
    pending = [tree]
    while pending:
        node = pending.pop()
        yield node
        if not isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda):
            pending += reversed(list(ast.iter_child_nodes(node)))


def _is_class_body(code: CodeType) -> bool:
    return not code.co_flags & inspect.CO_OPTIMIZED and code.co_name.isidentifier()
